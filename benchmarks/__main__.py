"""`python -m benchmarks [AREA...]` prints every timing beside its peer or baseline, as Markdown."""

import importlib
import sys

import numba

from benchmarks.harness import Row
from xsieve.support.compiled import serial_blas

AREAS = (
    "reading",
    "tables",
    "thinning",
    "covariance",
    "smoothing",
    "optical",
    "coupled",
    "reaction",
    "evaluation",
    "joint",
    "answers",
    "outputs",
    "endf",
    "yields",
    "batch",
)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def cells(row: Row) -> list[str]:
    memory = "" if row.cost.peak_mb is None else f"{row.cost.peak_mb:,.0f} MB"
    ours = [row.feature, row.case, duration(row.cost.seconds), memory, row.baseline]
    if row.baseline_seconds is None:
        return [*ours, "", "", row.target]
    ratio = row.baseline_seconds / row.cost.seconds
    return [*ours, duration(row.baseline_seconds), f"{ratio:,.{0 if ratio > 20 else 2}f}", row.target]


def main() -> None:
    for area in sys.argv[1:] or AREAS:
        if area not in AREAS:
            sys.exit(f"unknown area {area!r}; choose from {', '.join(AREAS)}")
        print(f"\n### {area.capitalize()}\n")
        print("| Feature | Case | Time | Peak memory | Baseline | Its time | Ratio | Target |")
        print("|---|---|--:|--:|---|--:|--:|---|")
        # API rows use one core unless they ask for more.
        numba.set_num_threads(1)
        with serial_blas():
            for row in importlib.import_module(f"benchmarks.{area}").run():
                print(f"| {' | '.join(cells(row))} |", flush=True)


if __name__ == "__main__":
    main()
