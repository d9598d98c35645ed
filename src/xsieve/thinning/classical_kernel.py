"""Removing, one at a time, the point that the others predict best.

For each point the state holds the sums of K and of K (y_j - y_i) over the other points. K is taken
relative to that of the nearest neighbour, so that an isolated point does not give 0/0.
"""

import math

import numpy as np

from xsieve.support.arrays import FloatArray
from xsieve.support.compiled import fast_kernel, kernel
from xsieve.support.elementary import decay

# The rows of the state. A point is summed afresh once its TOTAL is below its FLOOR.
X, Y, PRESENT, NEAREST, TOTAL, PULL, FLOOR, RESIDUAL = range(8)
ROWS = 8

# In bandwidths. Beyond it K is below 3e-20 of the nearest neighbour's.
_REACH = 9.5
# Subtraction may cancel this much of a sum; more would change the order of removal.
_FLOOR = 0.01
_TIE = 1e-10
_BLOCK = 256


@kernel
def remove_points(state: FloatArray, bandwidth: float, count: int, limit: float, rounding: float) -> int:
    """Remove up to `count` points whose residual is at most `limit`, and return how many went.

    Residuals closer than `rounding` are tied. At least one point must remain.
    """
    x, present, residual = state[X], state[PRESENT], state[RESIDUAL]
    size = len(x)
    block_least = np.empty((size + _BLOCK - 1) // _BLOCK)
    low, high, stale = 0, size, True
    for removed in range(count):
        if stale:
            for i in range(low, high):
                if present[i] and state[TOTAL, i] < state[FLOOR, i]:
                    _sum_afresh(state, i, bandwidth)
        for block in range(low // _BLOCK, (high - 1) // _BLOCK + 1):
            block_least[block] = _least(residual[block * _BLOCK : (block + 1) * _BLOCK])
        least = _least(block_least)
        if least > limit or least == np.inf:
            return removed
        tied = least * (1 + _TIE) + rounding
        gone = _first_up_to(block_least, tied) * _BLOCK
        gone += _first_up_to(residual[gone:], tied)
        present[gone], residual[gone] = 0.0, np.inf

        # A point beyond reach feels the removal only if nothing else beyond reach lies between.
        low, high = _window(x, x[gone], _REACH * bandwidth)
        low, high = (
            max(_next_present(present, low - 1, -1), 0),
            min(_next_present(present, high, 1) + 1, size),
        )
        stale = _subtract(state, gone, low, high, bandwidth)
    return count


@kernel
def _least(values: FloatArray) -> float:
    """Non-negative floats order like their bits, and an integer minimum vectorises."""
    least = np.float64(np.inf).view(np.int64)
    for i in range(len(values)):
        least = min(least, np.float64(values[i]).view(np.int64))
    return np.int64(least).view(np.float64)


@kernel
def _first_up_to(values: FloatArray, limit: float) -> int:
    i = 0
    while values[i] > limit:
        i += 1
    return i


@kernel
def _next_present(present: FloatArray, i: int, step: int) -> int:
    while 0 <= i < len(present) and not present[i]:
        i += step
    return i


@kernel
def _window(x: FloatArray, centre: float, reach: float) -> tuple[int, int]:
    return _count_below(x, centre - reach), _count_below(x, np.nextafter(centre + reach, np.inf))


@kernel
def _count_below(x: FloatArray, limit: float) -> int:
    low, high = 0, len(x)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if x[middle] < limit else (low, middle)
    return low


@fast_kernel
def _weight(distance: float, nearest: float, inverse_bandwidth: float) -> float:
    return decay(0.5 * (abs(distance) - nearest) * (abs(distance) + nearest) * inverse_bandwidth**2)


@fast_kernel
def _sum_afresh(state: FloatArray, i: int, bandwidth: float) -> None:
    own_x, own_y, inverse = state[X, i], state[Y, i], 1 / bandwidth
    nearest = np.inf
    for step in (-1, 1):
        j = _next_present(state[PRESENT], i + step, step)
        if 0 <= j < state.shape[1]:
            nearest = min(nearest, abs(state[X, j] - own_x))
    # The margin keeps the nearest neighbour inside, whatever the rounding.
    low, high = _window(state[X], own_x, math.hypot(1.000001 * nearest, _REACH * bandwidth))
    x, y, present = state[X, low:high], state[Y, low:high], state[PRESENT, low:high]
    total = pull = 0.0
    state[PRESENT, i] = 0.0
    for j in range(len(x)):
        weight = present[j] * _weight(x[j] - own_x, nearest, inverse)
        total += weight
        pull += weight * (y[j] - own_y)
    state[PRESENT, i], state[NEAREST, i], state[TOTAL, i], state[PULL, i] = 1.0, nearest, total, pull
    state[FLOOR, i], state[RESIDUAL, i] = _FLOOR * total, abs(pull / total)


@fast_kernel
def _subtract(state: FloatArray, gone: int, low: int, high: int, bandwidth: float) -> bool:
    """Take a point out of the sums from `low` to `high`; true if one of them must be summed afresh."""
    gone_x, gone_y, inverse = state[X, gone], state[Y, gone], 1 / bandwidth
    x, y, present = state[X, low:high], state[Y, low:high], state[PRESENT, low:high]
    nearest, total, pull = state[NEAREST, low:high], state[TOTAL, low:high], state[PULL, low:high]
    floor, residual = state[FLOOR, low:high], state[RESIDUAL, low:high]
    for i in range(len(x)):
        weight = _weight(x[i] - gone_x, nearest[i], inverse)
        total[i] -= weight
        pull[i] -= weight * (gone_y - y[i])
    stale = 0
    for i in range(len(x)):
        miss = abs(pull[i] / total[i])
        residual[i] = miss if present[i] else np.inf
        stale += (total[i] < floor[i]) & (present[i] > 0)
    return stale > 0
