"""Spectrum averages, groups, plans, and what a measurement changes."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import xsieve as xs
from benchmarks.harness import Row, api_cost, best_time, command_cost

REACTION = "Co-59(n,2n)"


def _by_hand(result: xs.Evaluation, spectrum: xs.Maxwellian) -> tuple[float, float]:
    energy = np.geomspace(1e-4, 1, 1000)
    weights = spectrum.density(energy) * np.gradient(energy)
    mean, covariance = result.predict(energy)
    return weights @ mean, np.sqrt(weights @ covariance @ weights)


def _of_the_library() -> Iterator[Row]:
    alone = command_cost("evaluate", REACTION, repeats=2).seconds
    for options in ("--average Cf-252", "--groups ECCO-33", "--groups SAND-II-640", "--plan 0.02"):
        cost = command_cost("evaluate", REACTION, *options.split(), repeats=2)
        yield Row(f"`xsieve evaluate {options}`", REACTION, cost, "without it", alone)
    result, random = xs.evaluate(REACTION), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for count in (3, 30, 300):
            energy, path = np.linspace(13, 19, count), Path(folder) / f"mine-{count}.csv"
            value = result.predict(energy)[0] * random.normal(1, 0.03, count)
            header = "energy_mev,value_b,uncertainty_b"
            np.savetxt(path, np.c_[energy, value, 0.03 * value], delimiter=",", header=header, comments="")
            case = f"{REACTION}, {count} simulated points"
            yield Row("`my_measurement`", case, api_cost(partial(xs.my_measurement, REACTION, path)))
            cost = command_cost("evaluate", REACTION, path, repeats=2)
            yield Row("`xsieve evaluate` with your file", case, cost, "without it", alone)


def run() -> Iterator[Row]:
    result, spectrum = xs.evaluate(xs.simulate().data), xs.Maxwellian(0.03)
    baseline = "predict at 1,000 energies, then sum", best_time(partial(_by_hand, result, spectrum))
    yield Row("`average`", "Maxwellian", api_cost(partial(result.average, spectrum)), *baseline, ">= 2")
    for count in (33, 330, 3300):
        yield Row(
            "`groups`",
            f"{count:,} groups",
            api_cost(partial(result.groups, np.geomspace(0.01, 20, count + 1))),
        )
    for count in (20, 200, 2000):
        plan = partial(result.plan, energies=np.geomspace(0.01, 20, count))
        yield Row("`plan`", f"{count:,} energies", api_cost(plan))
    yield Row("`shares`", "the curve", api_cost(result.shares))
    if xs.Library().paths:
        yield from _of_the_library()
