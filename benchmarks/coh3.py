"""Timing the CoH3 program, when `coh` is on PATH."""

import shutil
import subprocess
from pathlib import Path

from benchmarks.harness import best_time
from xsieve.models.coh3.deck import input_deck
from xsieve.models.coh3.output import PRINT_OPTION, Printed, parse_output
from xsieve.nuclear.nuclide import Nuclide

PROGRAM = shutil.which("coh")


def timed_run(deck: str, folder: str | Path) -> tuple[float, list[Printed]]:
    """Seconds without the start-up of about 0.1 s, and the results. It prefers the data files in `folder`."""
    printed = {}
    option = PRINT_OPTION if "\nHFS " in deck else "-p2"

    def seconds(deck: str) -> float:
        def run() -> None:
            printed[deck] = subprocess.run(
                [PROGRAM, option], input=deck, cwd=folder, text=True, capture_output=True, check=True
            ).stdout

        return best_time(run, budget=1.0)

    return seconds(deck) - seconds(input_deck(Nuclide(50, 124), [0.001], {})), parse_output(printed[deck])
