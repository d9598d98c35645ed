"""Spectrum averages of curves fitted to no measured average, against measured ones.

python -m benchmarks.averages [--widen] [--every N] [--source PATH]
"""

import argparse
import csv
from collections import defaultdict

import numpy as np

import xsieve as xs
from benchmarks.harness import YARDSTICKS
from xsieve.evaluation.study import Study

YARDSTICK = YARDSTICKS / "averages.csv"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--widen", action="store_true", help="widen the range first, as the command does")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth row")
    parser.add_argument("--source", help="default: your library")
    arguments = parser.parse_args()
    scores = defaultdict(list)
    print(
        "| Reaction | Spectrum | Ours (b) | Measured (b) | Difference | Outside |\n|---|---|--:|--:|--:|--:|"
    )
    for row in list(csv.DictReader(YARDSTICK.read_text().splitlines()))[:: arguments.every]:
        name, spectrum, measured = row["reaction"], row["spectrum"], float(row["barn"])
        keys = {"reaction": name, "sources": arguments.source, "average": [spectrum] * arguments.widen}
        try:
            ours = Study.parse(keys | {"related": False}).run().average(spectrum)
        except xs.InputError as error:
            print(f"| {name} | {spectrum} | {error} | {measured:.4g} | | |", flush=True)
            scores[spectrum].append((np.inf, False, np.inf))
            continue
        difference = ours.value / measured - 1
        inside = abs(ours.value - measured) < 2 * np.hypot(ours.uncertainty, float(row["uncertainty_b"]))
        scores[spectrum].append((abs(difference), inside, ours.uncertainty / ours.value))
        numbers = f"{ours.value:.4g} +/- {ours.uncertainty:.2g} | {measured:.4g} | {difference:+.1%}"
        print(f"| {name} | {spectrum} | {numbers} | {ours.outside:.0%} |", flush=True)

    print("\n| Spectrum | Reactions | Median difference | Inside two sigma | Median uncertainty |")
    print("|---|--:|--:|--:|--:|")
    for spectrum, rows in scores.items():
        differences, inside, widths = np.array(rows).T
        figures = f"{np.median(differences):.1%} | {inside.mean():.0%} | {np.median(widths):.1%}"
        print(f"| {spectrum} | {len(rows)} | {figures} |")


if __name__ == "__main__":
    main()
