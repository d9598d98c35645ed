"""Scoring the points of each bin against a neighbouring bin, in logarithms."""

import heapq
import math

import numpy as np

from xsieve.arrays import FloatArray, IntArray
from xsieve.compiled import fast_kernel, kernel
from xsieve.thinning.exponential import decay

PERCENTILE, KDE, KDE_SIGMA = range(3)

# Scores that differ only by rounding are tied.
_TIE = 1e-14
# No width is smaller, and a density below this is summed relative to its nearest term.
_TINY = 1e-100
# The bandwidth of values without spread, relative to their size: the nearest value then wins.
_NO_SPREAD = 1e-9


@kernel
def choose(
    value: FloatArray, sigma: FloatArray, starts: IntArray, method: int, per_bin: int, both: bool
) -> IntArray:
    """The chosen points, ascending. Each row of `starts` cuts one sample into bins."""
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
            if method == PERCENTILE:
                widths = _complete(_join(sigma[low:low], sigma[low:high]), candidates)
                _score_by_percentiles(candidates, widths, neighbours, scores, best)
            else:
                widths = _join(sigma[first:low], sigma[high:end])
                if method == KDE:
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
    lower = upper = 0.0
    position = 0.5
    while low <= middle:
        # Golden-ratio steps keep ordered and periodic data from giving poor pivots every time.
        position += 0.618034 if position < 0.38 else -0.38
        pivot = values[order[low + int(position * (high - low))]]
        split = low + _partition(values, order[low:high], pivot)
        if split == low:
            split += _partition(values, order[low:high], np.nextafter(pivot, np.inf))
            if split > middle:
                upper = pivot
                break
        low, high = (low, split) if split > middle else (split, high)
    if size % 2 or low < middle:
        return upper
    lower = values[order[0]]
    for i in range(middle):
        lower = max(lower, values[order[i]])
    return (lower + upper) / 2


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

    Each entry of the queue is an open interval (a, b) of values, with the scores at its ends and the
    slice of `order` that holds the candidates inside it.
    """
    order = np.empty(len(candidates), np.int64)
    for i in range(len(candidates)):
        order[i], scores[i] = i, -np.inf
    weights = widths
    for j in range(len(weights)):
        weights[j] = 1 / widths[j]
    queue = [(-np.inf, 0, len(order), -np.inf, np.inf, np.inf, np.inf)]
    while queue and -queue[0][0] >= best[0] - 2 * _TIE * (1 + abs(best[0])):
        _, low, high, a, b, at_a, at_b = heapq.heappop(queue)
        inside = order[low:high]
        pivot = _pivot(candidates, inside, a, b)
        left = _partition(candidates, inside, pivot)
        right = left + _partition(candidates, inside[left:], np.nextafter(pivot, np.inf))
        score = _log_density(pivot, centres, weights)
        for i in inside[left:right]:
            scores[i] = score
            if score > best[0]:
                heapq.heapreplace(best, score)
        for part in ((low, low + left, a, pivot, at_a, score), (low + right, high, pivot, b, score, at_b)):
            if part[1] > part[0]:
                bound = _log_bound(part[2], part[3], max(part[4], part[5]), centres, weights)
                heapq.heappush(queue, (-bound, *part))


@kernel
def _pivot(values: FloatArray, inside: IntArray, a: float, b: float) -> float:
    """The value nearest the middle of (a, b); the extreme one while an end is still infinite."""
    pivot, nearest = values[inside[0]], np.inf
    for i in inside:
        value = values[i]
        distance = value if a == -np.inf else -value if b == np.inf else abs(value - (a / 2 + b / 2))
        if distance < nearest:
            pivot, nearest = value, distance
    return pivot


@fast_kernel
def _log_density(value: float, centres: FloatArray, weights: FloatArray) -> float:
    shift = total = 0.0
    for attempt in range(2):
        for j in range(len(centres)):
            z = (value - centres[j]) * weights[j]
            total += weights[j] * decay(0.5 * z * z - shift)
        if total > _TINY or attempt:
            break
        shift, total = np.inf, 0.0
        for j in range(len(centres)):
            z = (value - centres[j]) * weights[j]
            shift = min(shift, 0.5 * z * z)
        # So far out that rounding of the exponents outweighs the sum.
        if shift > 1e16:
            return -shift
    return math.log(total) - shift


@fast_kernel
def _log_bound(a: float, b: float, at_ends: float, centres: FloatArray, weights: FloatArray) -> float:
    """No log density between `a` and `b` is higher, given the higher of those at the two ends.

    A Gaussian is convex beyond one width from its centre, so only those nearer can rise above their
    chord: by at most their curvature times (b - a)^2 / 8, and never by more than their height.
    Being local, the bound lets a very narrow Gaussian spoil only the interval that it lies in.
    """
    if at_ends == np.inf:
        return at_ends
    excess = 0.0
    for j in range(len(centres)):
        below, above = a - centres[j], centres[j] - b
        outside = below if below > above else above
        z = (outside if outside > 0.0 else 0.0) * weights[j]
        rise = ((b - a) * weights[j]) ** 2 / 8
        excess += weights[j] * (rise if rise < 1.0 else 1.0) * (1 - z * z) if z < 1.0 else 0.0
    return math.log(math.exp(at_ends) + excess) if excess > 0 else at_ends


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
