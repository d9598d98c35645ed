"""ENDF-6 files: on their own, merged into a library's, and draws."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import xsieve as xs
from benchmarks.harness import EXFOR, SHARED, Row, api_cost, command_cost
from xsieve.writers.endf import endf_writers

BASE = SHARED / "endf/libraries.zip"


def _write(result: xs.Evaluation | xs.JointEvaluation, folder: Path, base: Path | None, draws: int) -> None:
    for name, write in endf_writers(result, base=base, draws=draws)[0].items():
        write(folder / name)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("Zr-90(n,tot)", "Zr-90"):
            result = xs.evaluate(name, source=EXFOR)
            for case, base, draws in (
                ("alone", None, 0),
                ("merged", BASE, 0),
                ("merged, 100 draws", BASE, 100),
                ("merged, 1,000 draws", BASE, 1000),
            ):
                cost = api_cost(partial(_write, result, Path(folder), base, draws))
                yield Row("ENDF-6 file", f"{name}, {case}", cost)
            command = partial(command_cost, "evaluate", EXFOR, "--reaction", name, repeats=2)
            cost = command("--base", BASE, "--draws", 100)
            yield Row("`xsieve evaluate --base --draws 100`", name, cost, "without them", command().seconds)
