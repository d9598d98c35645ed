"""What `xsieve evaluate` writes: each output, all together, and the whole command."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import xsieve as xs
from benchmarks.harness import EXFOR, Row, api_cost, best_time, command_cost, process_cost
from xsieve.writers.figures.gallery import Gallery
from xsieve.writers.outputs import write_outputs
from xsieve.writers.report import report_html
from xsieve.writers.tables import write_csv

SIZES = ((300, 3), (10_000, 10), (100_000, 100))


def _simulated(points: int, datasets: int) -> xs.Measurements:
    random = np.random.default_rng(0)
    energy = np.geomspace(0.01, 20, points)
    true = np.interp(energy, grid := np.geomspace(0.01, 20, 200), xs.OpticalModel("Sn-124").values(grid, {}))
    labels = random.integers(datasets, size=points).astype(str)
    value = true * random.normal(1, 0.03, points)
    return xs.Measurements(energy, value, 0.03 * true, labels, reaction="Sn-124(n,tot)")


def _plain_figure(result: xs.Evaluation, path: Path) -> None:
    """The main figure as one would first write it."""
    figure = Figure(figsize=(7, 6.5), dpi=160, layout="constrained")
    upper, lower = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    cells, curve = result.cells, result.curve
    upper.semilogx(result.data.energy, result.data.value, ".", ms=1)
    upper.plot(curve.energy, curve.value)
    upper.fill_between(curve.energy, *curve.band(), alpha=0.2)
    for label in result.data.labels:
        own = cells.dataset == label
        upper.errorbar(cells.energy[own], cells.value[own], cells.uncertainty[own], fmt="o", label=label)
        lower.plot(cells.energy[own], ((cells.value - cells.fitted) / cells.uncertainty)[own], "o")
    figure.legend(loc="outside lower center", ncols=8)
    figure.savefig(path)


def _main_figure(result: xs.Evaluation, path: Path) -> None:
    path.write_bytes(Gallery(result).image("evaluation"))


def run() -> Iterator[Row]:
    imports = process_cost(sys.executable, "-c", "import numba, scipy.optimize, matplotlib.pyplot").seconds
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for points, datasets in SIZES:
            data, case = _simulated(points, datasets), f"{points:,} points in {datasets} datasets"
            result, image, stored = xs.evaluate(data), folder / "figure.png", folder / "result.h5"
            plain = best_time(partial(_plain_figure, result, image))
            yield Row(
                "main figure", case, api_cost(partial(_main_figure, result, image)), "plain Matplotlib", plain
            )
            yield Row("report", case, api_cost(partial(report_html, Gallery(result))))
            yield Row("save", case, api_cost(partial(result.save, stored)))
            yield Row("load", case, api_cost(partial(xs.load, stored)))
            yield Row("all outputs", case, api_cost(partial(write_outputs, result, folder / "out")))
            write_csv(table := folder / "points.csv", data.to_dict())
            cost = command_cost("evaluate", table, "--reaction", data.reaction, repeats=1)
            yield Row("xsieve evaluate", case, cost, "imports alone", imports)
    if EXFOR.is_dir():
        cost = command_cost("evaluate", EXFOR, "--reaction", "Sn-124(n,tot)")
        yield Row("xsieve evaluate", "Sn-124 from raw EXFOR", cost, "imports alone", imports, ">= 0.25")
