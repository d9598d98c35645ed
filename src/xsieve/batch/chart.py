"""The chart of nuclides on a batch's index page: which squares, where, in what colour."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from xsieve.batch.outcomes import Outcome
from xsieve.nuclear.nuclide import Nuclide

# From best to worst; colour-blind readers can tell them apart.
VERDICTS = {
    "Skipped": "#D9D9D9", "Valid": "#009E73", "Valid, with cautions": "#F0C040",
    "One reaction not valid": "#F6B497", "Not valid": "#C44500", "Failed": "#1A1A1A",
}  # fmt: skip
UNCERTAINTIES = {
    "under 2%": "#FDE725", "2-5%": "#90D743", "5-10%": "#28AE80", "10-20%": "#2C728E", "20-50%": "#472D7B",
    "over 50%": "#12001A", "No result": "#D9D9D9",
}  # fmt: skip
_UNCERTAINTY_STEPS = (0.02, 0.05, 0.1, 0.2, 0.5)
_MAGIC = (2, 8, 20, 28, 50, 82, 126)
_WIDEST, _TALLEST, _LARGEST_SQUARE, _SMALLEST_LABELLED = 1120, 720, 36, 24
_FEW, _WIDEST_OF_FEW = 60, 490
"""The two charts of so few nuclides stand side by side."""


class Square(NamedTuple):
    x: float
    y: float
    label: str
    title: str
    folder: str
    verdict: str
    uncertainty: str


class Chart(NamedTuple):
    """Lengths are in pixels, from the top left."""

    side: float
    width: float
    height: float
    squares: list[Square]
    columns: list[tuple[float, str]]
    rows: list[tuple[float, str]]
    """The ticks, like `columns`: where, and their text."""


def chart_of(outcomes: Sequence[Outcome]) -> Chart | None:
    """Natural elements have a column of their own, on the left. None for fewer than two nuclides."""
    by_nuclide = defaultdict(list)
    for outcome in outcomes:
        if outcome.nuclide:
            by_nuclide[Nuclide.parse(outcome.nuclide)].append(outcome)
    if len(by_nuclide) < 2:
        return None
    neutrons = [nuclide.a - nuclide.z for nuclide in by_nuclide if nuclide.a]
    protons = [nuclide.z for nuclide in by_nuclide]
    has_elements = len(neutrons) < len(by_nuclide)
    first, last = (min(neutrons), max(neutrons)) if neutrons else (0, -2)
    left, top = first - 2 * has_elements, max(protons)
    across, down = last - left + 1, top - min(protons) + 1
    widest = _WIDEST if len(by_nuclide) > _FEW else _WIDEST_OF_FEW
    side = round(min(widest / across, _TALLEST / down, _LARGEST_SQUARE), 1)
    labelled = side >= _SMALLEST_LABELLED

    squares = [
        _square(n, rows, (n.a - n.z - left if n.a else 0) * side, (top - n.z) * side, labelled)
        for n, rows in by_nuclide.items()
    ]
    columns = [((n - left + 0.5) * side, str(n)) for n in _ticks(first, last, labelled)]
    rows = [
        ((top - z + 0.5) * side, f"{Nuclide(z, 0).symbol} {z}") for z in _ticks(min(protons), top, labelled)
    ]
    return Chart(
        side, across * side, down * side, squares, [(side / 2, "nat")] * has_elements + columns, rows
    )


def _ticks(first: int, last: int, every: bool) -> list[int]:
    magic = [number for number in _MAGIC if first <= number <= last]
    if every or first > last:
        return list(range(first, last + 1))
    return magic if len(magic) > 2 else list(range(first, last + 1, 5))


def _square(nuclide: Nuclide, outcomes: list[Outcome], x: float, y: float, labelled: bool) -> Square:
    worst = max(outcomes, key=lambda outcome: list(VERDICTS).index(_verdict(outcome)))
    known = [row.median_uncertainty for row in outcomes if math.isfinite(row.median_uncertainty)]
    title = f"{worst.target}: {worst.verdict}" + f" (the worst of {len(outcomes)})" * (len(outcomes) > 1)
    return Square(
        round(x, 1),
        round(y, 1),
        str(nuclide.a or nuclide.symbol) if labelled else "",
        f"{title}; uncertainty {median(known):.1%}" if known else title,
        worst.folder,
        _verdict(worst),
        list(UNCERTAINTIES)[bisect(_UNCERTAINTY_STEPS, median(known)) if known else -1],
    )


def _verdict(outcome: Outcome) -> str:
    if outcome.invalid_reactions == 1:
        return "One reaction not valid"
    cautioned = outcome.status == "valid" and "caution" in outcome.verdict
    return "Valid, with cautions" if cautioned else outcome.status.capitalize()
