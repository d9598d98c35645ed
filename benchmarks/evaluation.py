"""The evaluation itself, and the whole command."""

import sys
from collections.abc import Iterator

import numpy as np

import xsieve as xs
from benchmarks.harness import EXFOR, Row, api_cost, command_cost, process_cost

TANTALUM_BAND = xs.Rotational([(0, "7/2+"), (0.13626, "9/2+"), (0.30162, "11/2+")], [0.25, -0.05])


def repeated(data: xs.Measurements, times: int) -> xs.Measurements:
    noise = np.random.default_rng(0).standard_normal(times * len(data))
    energy, value, sigma, labels = (np.tile(column, times) for column in data.to_dict().values())
    return xs.Measurements(energy * (1 + 1e-4 * noise), value, sigma, labels, reaction=data.reaction)


def run() -> Iterator[Row]:
    imports = "import numba, scipy.optimize, matplotlib.pyplot"
    start_up = process_cost(sys.executable, "-c", imports, repeats=5).seconds
    yield Row("`xsieve --help`", "", command_cost("--help"), f"`{imports}`", start_up)
    yield Row("`xsieve demo`", "5,229 simulated points", command_cost("demo"), "the same", start_up)
    simulated = xs.simulate().data
    for data in (simulated, repeated(simulated, 10), repeated(simulated, 100)):
        yield Row(
            "`evaluate`", f"{len(data):,} simulated points", api_cost(lambda data=data: xs.evaluate(data))
        )
    if not EXFOR.is_dir():
        return

    for reaction, target in (("Mn-55(n,2n)", ""), ("Sn-124(n,tot)", ">= 0.25"), ("Al-27(n,tot)", "")):
        cost = command_cost("evaluate", EXFOR, "--reaction", reaction, repeats=5)
        yield Row("`xsieve evaluate`", reaction, cost, "the imports", start_up, target)
    tin, aluminium, manganese, tantalum = (
        xs.read(EXFOR, reaction=name)
        for name in ("Sn-124(n,tot)", "Al-27(n,tot)", "Mn-55(n,2n)", "Ta-181(n,tot)")
    )
    usual = api_cost(lambda: xs.evaluate(tin))
    yield Row("`evaluate`", "Mn-55(n,2n)", api_cost(lambda: xs.evaluate(manganese)))
    yield Row("`evaluate`", "Sn-124(n,tot)", usual)
    yield Row(
        "`evaluate`",
        "Al-27(n,tot)",
        api_cost(lambda: xs.evaluate(aluminium)),
        "Sn-124",
        usual.seconds,
        ">= 0.1",
    )
    yield Row(
        "`evaluate`, validated", "Sn-124(n,tot)", api_cost(lambda: xs.evaluate(tin, cross_validate=True))
    )
    yield Row(
        "`evaluate`, published", "Sn-124(n,tot)", api_cost(lambda: xs.evaluate(tin, recipe="published"))
    )
    yield Row("`xsieve reproduce`", "both papers", command_cost("reproduce", EXFOR, repeats=1))
    coupled = xs.OpticalModel("Ta-181", coupling=TANTALUM_BAND)
    yield Row("`evaluate`, coupled", "Ta-181(n,tot)", api_cost(lambda: xs.evaluate(tantalum, model=coupled)))
