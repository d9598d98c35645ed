"""Scoring the points of each bin against a neighbouring bin, in logarithms."""

import heapq
import math

import numpy as np

from xsieve.support.arrays import FloatArray, IntArray
from xsieve.support.compiled import fast_kernel, kernel
from xsieve.support.elementary import decay

# Scores that differ only by rounding are tied.
_TIE = 1e-14
# No width is smaller, and a density below this counts as a tail.
_TINY = 1e-100
# The bandwidth of values without spread, relative to their size: the nearest value then wins.
_NO_SPREAD = 1e-9
# A Gaussian this many widths away adds 3e-20 of its height. That is lost in rounding where the
# density is at least 3e-4 of that height for each one left out.
_REACH, _SAFE_DENSITY = 9.5, 3e-4
_BUCKETS = 64

Triple = tuple[float, float, float]
Mixture = tuple[FloatArray, IntArray, Triple]
"""Rows of centres and 1 / width; where each bucket starts; (lowest centre, buckets a unit, widest)."""


@kernel
def choose(
    value: FloatArray, sigma: FloatArray, starts: IntArray, own_widths: bool | None, per_bin: int, both: bool
) -> IntArray:
    """The chosen points, ascending. Each row of `starts` cuts one sample into bins.

    `own_widths` tells KDE-sigma from KDE. None means percentiles: Numba then compiles only their branch.
    """
    chosen = np.empty(min(len(value), starts.size * per_bin), np.int64)
    bounds = np.empty(starts.shape[1], np.int64)
    count = 0
    for row in range(len(starts)):
        filled = 0
        bounds[0] = starts[row, 0]
        for start in starts[row]:
            if start > bounds[filled]:
                filled += 1
                bounds[filled] = start
        for b in range(1 if both else 0, filled - 1):
            low, high, end = bounds[b], bounds[b + 1], bounds[b + 2]
            first = bounds[b - 1] if both else low
            candidates = _join(value[low:low], value[low:high])
            neighbours = _join(value[first:low], value[high:end])
            scores = np.empty(high - low)
            best = [-np.inf] * min(per_bin, high - low)
            if own_widths is None:
                widths = _complete(_join(sigma[low:low], sigma[low:high]), candidates)
                _score_by_percentiles(candidates, widths, neighbours, scores, best)
            else:
                widths = _join(sigma[first:low], sigma[high:end])
                if not own_widths:
                    widths[:] = np.nan
                _score_by_density(candidates, neighbours, _complete(widths, neighbours), scores, best)
            count += _take_best(scores, best, low, chosen[count:])
    return chosen[:count]


@kernel
def _join(before: FloatArray, after: FloatArray) -> FloatArray:
    joined = np.empty(len(before) + len(after))
    rest = joined[len(before) :]
    for i in range(len(before)):
        joined[i] = before[i]
    for i in range(len(after)):
        rest[i] = after[i]
    return joined


@kernel
def _complete(sigma: FloatArray, values: FloatArray) -> FloatArray:
    """Give missing widths the median of the rest, or the KDE bandwidth if all are missing."""
    known = 0
    for i in range(len(sigma)):
        known += sigma[i] == sigma[i]
    missing = 0.0
    if known == 0:
        missing = _bandwidth(values)
    elif known < len(sigma):
        missing = _median(sigma)
    for i in range(len(sigma)):
        width = sigma[i] if sigma[i] == sigma[i] else missing
        sigma[i] = width if width > _TINY else _TINY
    return sigma


@fast_kernel
def _bandwidth(values: FloatArray) -> float:
    size = len(values)
    mean = squares = 0.0
    for i in range(size):
        mean += values[i]
    mean /= size
    for i in range(size):
        squares += (values[i] - mean) * (values[i] - mean)
    return max(math.sqrt(squares / max(size - 1, 1)) * size**-0.2, _NO_SPREAD * abs(mean))


@kernel
def _partition(values: FloatArray, order: IntArray, pivot: float) -> int:
    """Move the entries of `order` whose values are below `pivot` to the front, without branches."""
    below = np.uint64(0)
    for i in range(len(order)):
        entry = order[i]
        order[i] = order[below]
        order[below] = entry
        below += np.uint64(values[np.uint64(entry)] < pivot)
    return np.int64(below)  # type: ignore[return-value]


@kernel
def _median(values: FloatArray) -> float:
    """Of the values that are not NaN, by quickselect."""
    order = np.empty(len(values), np.int64)
    size = 0
    for i in range(len(values)):
        order[size] = i
        size += values[i] == values[i]
    middle, low, high = size // 2, 0, size
    position = 0.5
    while True:
        # Golden-ratio steps keep ordered and periodic data from giving poor pivots every time.
        position += 0.618034 if position < 0.38 else -0.38
        pivot = values[order[low + int(position * (high - low))]]
        split = low + _partition(values, order[low:high], pivot)
        if split == low:
            split += _partition(values, order[low:high], np.nextafter(pivot, np.inf))
            if split > middle:
                break
        low, high = (low, split) if split > middle else (split, high)
    if size % 2:
        return pivot
    lower = values[order[0]]
    for i in range(middle):
        lower = max(lower, values[order[i]])
    return (lower + pivot) / 2


@kernel
def _score_by_percentiles(
    candidates: FloatArray, sigma: FloatArray, neighbours: FloatArray, scores: FloatArray, best: list[float]
) -> None:
    """Eq. 1. `best` is a heap of the highest scores."""
    median = _median(neighbours)
    least = most = median
    for value in neighbours:
        least, most = min(least, value), max(most, value)
    for i in range(len(candidates)):
        y = candidates[i]
        scores[i] = -0.5 * ((y - least) ** 2 + (y - median) ** 2 + (y - most) ** 2) / sigma[i] / sigma[i]
    for score in scores:
        if score > best[0]:
            heapq.heapreplace(best, score)


@kernel
def _score_by_density(
    candidates: FloatArray, centres: FloatArray, widths: FloatArray, scores: FloatArray, best: list[float]
) -> None:
    """Eq. 3 by best-first branch and bound; a candidate that cannot be among the best scores -inf.

    An entry of the queue holds minus the bound on an interval of values, the slice of `order` with the
    candidates inside it, and the scored candidates at its ends (-1 while an end is open).
    """
    order, bends = np.empty(len(candidates), np.int64), np.empty(len(candidates))
    for i in range(len(candidates)):
        order[i], scores[i] = i, -np.inf
    mixture = _arrange(centres, widths)
    queue = [(-np.inf, 0, len(order), -1, -1)]
    while queue and -queue[0][0] >= best[0] - 2 * _TIE * (1 + abs(best[0])):
        _, low, high, below, above = heapq.heappop(queue)
        inside = order[low:high]
        pivot = _pivot(candidates, inside, below, above)
        left = _partition(candidates, inside, candidates[pivot])
        right = left + _partition(candidates, inside[left:], np.nextafter(candidates[pivot], np.inf))
        score, bends[pivot] = _log_density(candidates[pivot], mixture)
        for i in inside[left:right]:
            scores[i] = score
            if score > best[0]:
                heapq.heapreplace(best, score)
        for start, end, a, b in ((low, low + left, below, pivot), (low + right, high, pivot, above)):
            if end > start:
                bound = np.inf
                if a >= 0 and b >= 0:
                    ends = (candidates[a], scores[a], bends[a]), (candidates[b], scores[b], bends[b])
                    bound = _log_bound(*ends, mixture)
                heapq.heappush(queue, (-bound, start, end, a, b))


@kernel
def _pivot(values: FloatArray, inside: IntArray, below: int, above: int) -> int:
    """The candidate nearest the middle of the interval; the extreme one while an end is open."""
    middle = values[below] / 2 + values[above] / 2
    pivot, nearest = inside[0], np.inf
    for i in inside:
        value = values[np.uint64(i)]
        distance = value if below < 0 else -value if above < 0 else abs(value - middle)
        if distance < nearest:
            pivot, nearest = i, distance
    return pivot


@kernel
def _arrange(centres: FloatArray, widths: FloatArray) -> Mixture:
    """A counting sort into equal buckets, so that the Gaussians near any value are one slice."""
    least, most, widest = centres[0], centres[0], widths[0]
    for j in range(len(centres)):
        least, most, widest = min(least, centres[j]), max(most, centres[j]), max(widest, widths[j])
    grid = least, _BUCKETS / max(most - least, widest), widest
    starts, table = np.empty(_BUCKETS + 2, np.int64), np.empty((2, len(centres)))
    starts[:] = 0
    for centre in centres:
        starts[_bucket(centre, grid) + 2] += 1
    for bucket in range(_BUCKETS):
        starts[bucket + 2] += starts[bucket + 1]
    for j in range(len(centres)):
        bucket = _bucket(centres[j], grid) + 1
        table[0, starts[bucket]], table[1, starts[bucket]] = centres[j], 1 / widths[j]
        starts[bucket] += 1
    return table, starts, grid


@kernel
def _bucket(value: float, grid: Triple) -> int:
    position = (value - grid[0]) * grid[1]
    return int(min(position, _BUCKETS - 1.0)) if position > 0 else 0


@kernel
def _within_reach(a: float, b: float, mixture: Mixture) -> tuple[FloatArray, FloatArray]:
    table, starts, grid = mixture
    low, high = starts[_bucket(a - _REACH * grid[2], grid)], starts[_bucket(b + _REACH * grid[2], grid) + 1]
    return table[0, low:high], table[1, low:high]


@fast_kernel
def _log_density(value: float, mixture: Mixture) -> tuple[float, float]:
    """ln f, up to a constant, and the bend -f''/f."""
    table, _, grid = mixture
    centres, weights = _within_reach(value, value, mixture)
    enough = _TINY + _SAFE_DENSITY * (table.shape[1] - len(centres)) / grid[2]
    shift = 0.0
    for attempt in range(2):
        total = bend = 0.0
        for j in range(len(centres)):
            z = (value - centres[j]) * weights[j]
            term = weights[j] * decay(0.5 * z * z - shift)
            total += term
            bend += term * weights[j] * weights[j] * (1 - z * z)
        if total > enough or attempt:
            break
        # In the tails every Gaussian counts, and the sum is taken relative to the nearest.
        centres, weights, shift = table[0], table[1], np.inf
        for j in range(len(centres)):
            z = (value - centres[j]) * weights[j]
            shift = min(shift, 0.5 * z * z)
        # So far out that rounding of the exponents outweighs the sum.
        if shift > 1e16:
            return -shift, 0.0
    return math.log(total) - shift, bend / total


@fast_kernel
def _log_bound(left: Triple, right: Triple, mixture: Mixture) -> float:
    """No log density between two ends, each (value, ln f, bend), is higher.

    A function rises above its chord by at most its greatest -f'' times (b - a)^2 / 8. That is used twice.
    `coarse` adds up the Gaussians within one width, since the rest are convex; none adds more than its
    height, so a very narrow one spoils only its own interval. `fine` bounds -f'' itself from its values
    at the ends and the fourth derivative, which keeps the flat top of a smooth density cheap.
    """
    (a, score_a, bend_a), (b, score_b, bend_b) = left, right
    centres, weights = _within_reach(a, b, mixture)
    coarse = fine = 0.0
    for j in range(len(centres)):
        weight, below, above = weights[j], a - centres[j], centres[j] - b
        outside = below if below > above else above
        z = (outside if outside > 0.0 else 0.0) * weight
        rise = ((b - a) * weight) * ((b - a) * weight) / 8
        concave = 1 - z * z if z < 1.0 else 0.0
        coarse += weight * (rise if rise < 1.0 else 1.0) * concave
        # The fourth derivative of exp(-z^2 / 2) is below this from z outwards.
        fourth = 2.65 * (z < 0.7) + 0.348 * (z < 5.0) + 0.002 * (z < 40.0)
        fine += weight * rise * rise * fourth
    at_a, at_b = math.exp(score_a), math.exp(score_b)
    # Overflow makes this NaN, and then `coarse` serves alone.
    fine += (b - a) ** 2 / 8 * np.maximum(at_a * bend_a, at_b * bend_b)
    steepness = abs(at_a - at_b) / 4
    fine = 0.0 if fine <= steepness else fine * (1 - steepness / fine) ** 2
    excess = fine if fine < coarse else coarse
    return math.log(max(at_a, at_b) + excess) if excess > 0 else max(score_a, score_b)


@kernel
def _take_best(scores: FloatArray, best: list[float], offset: int, chosen: IntArray) -> int:
    """Write the positions of the `len(best)` highest scores; a tie goes to the lowest index."""
    last = best[0]
    margin = _TIE * (1 + abs(last)) if last > -np.inf else 0.0
    open_places = 0
    for score in best:
        open_places += score <= last + margin
    count = 0
    for i in range(len(scores)):
        if scores[i] >= last - margin and (scores[i] > last + margin or open_places > 0):
            open_places -= scores[i] <= last + margin
            chosen[count] = offset + i
            count += 1
    return count
