"""The same numbers under two labels, rounded or in part, are one experiment.

Two points match if they are equal at the precision of the coarser dataset. Distinct experiments match now
and then too, so each match counts by the odds against it: the value's scatter over its last digit.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xsieve.data.measurements import Measurements
from xsieve.support.arrays import BoolArray, FloatArray, IntArray

_MOST_DIGITS = 6  # What survives single precision.
_TIE = 0.05  # Of a last digit: a number that was rounded before may have gone either way.
_PROBES = (12, 64)  # Points that stand for a dataset: among very many datasets, and among few.
_USUAL_UNCERTAINTY = 0.03
_WIDTH_OF_A_DIFFERENCE = 2 * math.sqrt(math.pi)  # One over its density at zero, in standard deviations.
_ODDS_OF_EQUAL_UNCERTAINTIES = 30.0
_LEAST_SHARE = 0.5  # Of the probes at whose energies the other dataset has points.
_MATCHES_PER_NEAR_MISS = 5  # Chance misses by one last digit twice as often as it hits.


class _Precision(NamedTuple):
    """A column is written to a number of significant digits, or down to a decimal place."""

    digits: int
    place: float

    def step(self, numbers: FloatArray) -> FloatArray:
        return np.maximum(10.0 ** (_magnitude(numbers) + 1 - self.digits), self.place)

    def coarser(self, other: "_Precision") -> "_Precision":
        return _Precision(min(self.digits, other.digits), max(self.place, other.place))

    def cell(self, numbers: FloatArray, shift: float = 0.0) -> NDArray[np.uint64]:
        """Equal for numbers that round alike."""
        step = self.step(numbers)
        with np.errstate(over="ignore"):
            rounded = (np.rint(numbers / step + shift) * step + 0.0).astype(np.float32)
        return rounded.view(np.uint32).astype(np.uint64)


class _Dataset(NamedTuple):
    points: IntArray
    probes: IntArray
    energy: _Precision
    value: _Precision


def without_duplicates(data: Measurements) -> Measurements:
    """Without the points that repeat another dataset's, which are recorded in `omitted`.

    A copy that has points of its own keeps them, and joins the experiment of the original. The original is
    the one in EXFOR, else the one with uncertainties, with more digits, or with more points.
    """
    if len(data.labels) < 2:
        return data
    datasets = _describe(data)
    gone, left = np.zeros(len(data), dtype=bool), [len(dataset.points) for dataset in datasets]
    info, omitted, experiments = dict(data.info), list(data.omitted), list(data.experiments)
    repeats: list[tuple[int, int]] = []
    for copy, original, prober, rivals in _suspects(data, datasets):
        one, other = datasets[prober], datasets[copy + original - prober]
        if not (left[copy] and left[original] and _share_numbers(data, one, other, rivals)):
            continue
        points = datasets[copy].points[~gone[datasets[copy].points]]
        repeated = points[_matches(data, points, datasets[original].points, one, other)]
        if len(repeated):
            gone[repeated], left[copy] = True, left[copy] - len(repeated)
            repeats.append((copy, original))
            label, source = data.labels[copy], data.labels[original]
            reason = f"counted once: a copy of the numbers of {source}"
            omitted.append(info[label].omission(label, reason, len(repeated)))
            note = f"{len(repeated):,} of its points are repeated in {label}, and count once"
            info[source] = replace(info[source], notes=(*info[source].notes, note))
    for copy, original in repeats:
        if left[copy]:
            experiments = [experiments[original] if e == experiments[copy] else e for e in experiments]
            label, note = data.labels[copy], f"one experiment with {data.labels[original]}, which it repeats"
            info[label] = replace(info[label], notes=(*info[label].notes, f"{note} in part"))
    for label, before, after in zip(data.labels, data.experiments, experiments, strict=True):
        if before != after:
            info[label] = replace(info[label], experiment=after)
    return data.take(np.flatnonzero(~gone)).replace(info=info, omitted=tuple(omitted)) if repeats else data


def _magnitude(numbers: FloatArray) -> FloatArray:
    return np.floor(np.log10(np.maximum(np.abs(numbers), 1e-30)) + 1e-9)


def _precisions(samples: list[FloatArray]) -> list[_Precision]:
    """What most of each sample shows. Changes of unit are powers of ten, and keep the digits."""
    numbers, sizes = np.concatenate(samples), np.array([len(sample) for sample in samples])
    magnitude = _magnitude(numbers)
    whole = np.rint(numbers / 10.0 ** (magnitude + 1 - _MOST_DIGITS))
    digits = _MOST_DIGITS - (whole[:, None] % 10 ** np.arange(1, _MOST_DIGITS) == 0).sum(axis=1)
    owner, middle = np.repeat(np.arange(len(sizes)), sizes), np.cumsum(sizes) - (sizes + 1) // 2
    most, decimals = (x[np.lexsort((x, owner))][middle] for x in (digits, digits - magnitude - 1))
    return [_Precision(max(int(n), 2), 10.0**-d) for n, d in zip(most, decimals, strict=True)]


def _describe(data: Measurements) -> list[_Dataset]:
    count = int(np.clip(10_000 // len(data.labels), *_PROBES))
    # Closer towards the ends, where datasets that overlap in part do so.
    places = (1 - np.cos(np.linspace(0, np.pi, count))) / 2
    index = data.dataset_index.astype(np.min_scalar_type(len(data.labels)))  # Sorted by radix.
    groups = np.split(np.argsort(index, kind="stable"), np.cumsum(np.bincount(index))[:-1])
    probes = [
        g if len(g) <= count else g[np.unique(np.rint(places * (len(g) - 1))).astype(int)] for g in groups
    ]
    energy, value = (_precisions([column[p] for p in probes]) for column in (data.energy, data.value))
    return list(map(_Dataset, groups, probes, energy, value))


def _log_odds(data: Measurements, points: IntArray, precision: _Precision) -> FloatArray:
    """Against another experiment's finding each of these values to the last digit."""
    size = np.abs(data.value[points])
    stated = np.fmin(data.statistical[points], data.uncertainty[points])
    scatter = np.minimum(np.where(np.isnan(stated), _USUAL_UNCERTAINTY * size, stated), size / 10)
    return np.log(np.maximum(_WIDTH_OF_A_DIFFERENCE * scatter / precision.step(size), 1))


def _needed(matches: IntArray | int, rivals: int) -> FloatArray:
    """The log odds that make a copy: more for one or two points, and where many datasets could agree."""
    return np.log(np.maximum(10.0 ** np.maximum(8 - 2 * matches, 3), 50.0 * rivals * (rivals - 1)))


def _windows(energy: FloatArray, around: FloatArray, precision: _Precision) -> list[slice]:
    reach = (0.5 + _TIE) * precision.step(around)
    ends = np.searchsorted(energy, [around - reach, around + reach]).tolist()
    return list(map(slice, *ends))


def _suspects(data: Measurements, datasets: list[_Dataset]) -> Iterator[tuple[int, int, int, int]]:
    """Copy, original, the one whose probes met the other, and the number of datasets at those energies."""
    count, found = len(datasets), []
    for index, (_, probes, energy, value) in enumerate(datasets):
        windows, values = _windows(data.energy, data.energy[probes], energy), data.value[probes]
        probe = np.repeat(np.arange(len(probes)), [window.stop - window.start for window in windows])
        owner = np.concatenate([data.dataset_index[window] for window in windows])
        theirs = np.concatenate([data.value[window] for window in windows])
        hit = np.abs(theirs - values[probe]) <= ((0.5 + _TIE) * value.step(values))[probe]
        if not (hit := hit & (owner != index)).any():
            continue
        met, matched = np.zeros((2, len(probes), count), dtype=bool)
        met[probe, owner] = matched[probe[hit], owner[hit]] = True
        meetings, hits = met.sum(axis=0), matched.sum(axis=0)
        rivals = int(np.count_nonzero(meetings))
        often = np.flatnonzero(hits >= np.maximum(_LEAST_SHARE * meetings, min(len(probes), 2)))
        at_best = _log_odds(data, probes, value) @ matched[:, often] + np.log(_ODDS_OF_EQUAL_UNCERTAINTIES)
        found += [(index, other, rivals) for other in often[at_best >= _needed(hits[often], rivals)].tolist()]

    def merit(index: int) -> tuple[bool, bool, int, int]:
        points, probes, energy, value = datasets[index]
        has_uncertainties = not np.isnan(data.uncertainty[probes]).all()
        return data.info[data.labels[index]].in_exfor, has_uncertainties, energy[0] + value[0], len(points)

    order = sorted(range(count), key=merit, reverse=True) if found else []
    rank = {index: place for place, index in enumerate(order)}
    pairs = sorted((max(rank[a], rank[b]), min(rank[a], rank[b]), a, rivals) for a, b, rivals in found)
    return ((order[copy], order[original], prober, rivals) for copy, original, prober, rivals in pairs)


def _matches(
    data: Measurements, points: IntArray, others: IntArray, one: _Dataset, other: _Dataset, off: int = 0
) -> BoolArray:
    """Which of `points` are among `others`, when their values are moved by `off` last digits."""
    energy, value = one.energy.coarser(other.energy), one.value.coarser(other.value)

    def keys(rows: IntArray, shift: int) -> NDArray[np.uint64]:
        energies = [energy.cell(data.energy[rows], tie) << np.uint64(32) for tie in (-_TIE, _TIE)]
        values = [value.cell(data.value[rows], shift + tie) for tie in (-_TIE, _TIE)]
        return np.array([e | v for e, v in product(energies, values)])

    mine, theirs = keys(points, off), np.sort(keys(others, 0), axis=None)
    return np.any(theirs[np.searchsorted(theirs, mine) % len(theirs)] == mine, axis=0)


def _share_numbers(data: Measurements, one: _Dataset, other: _Dataset, rivals: int) -> bool:
    """Judged by the probes of `one` at whose energies `other` has points."""
    windows = _windows(data.energy[other.points], data.energy[one.probes], one.energy.coarser(other.energy))
    tries = np.array([window.stop - window.start for window in windows])
    probes, near = one.probes[tries > 0], np.concatenate([other.points[window] for window in windows])
    hit = _matches(data, probes, near, one, other)
    # A value that recurs along a flat curve is no new evidence.
    distinct = np.flatnonzero(hit)[np.unique(data.value[probes[hit]], return_index=True)[1]]
    odds = _log_odds(data, probes, one.value.coarser(other.value)) - np.log(tries[tries > 0])
    hits = int(hit.sum())
    evidence = np.maximum(odds[distinct], 0).sum() - math.log(math.comb(len(probes), hits))
    if hits and _equal_uncertainties(data, probes[hit], near):
        evidence += np.log(_ODDS_OF_EQUAL_UNCERTAINTIES)
    if evidence < _needed(hits, rivals):
        return False
    near_misses = sum(_matches(data, probes[~hit], near, one, other, off).sum() for off in (-1, 1))
    return bool(_MATCHES_PER_NEAR_MISS * near_misses <= hits)


def _equal_uncertainties(data: Measurements, points: IntArray, others: IntArray) -> bool:
    """Whether each of `points` has the uncertainty of one of `others`, but for rounding."""
    mine, theirs = data.uncertainty[points], data.uncertainty[others]
    theirs = np.unique(theirs[~np.isnan(theirs)])
    if np.isnan(mine).any() or not len(theirs):
        return False
    own, their = _precisions([mine, theirs])
    return all(window.stop > window.start for window in _windows(theirs, mine, own.coarser(their)))
