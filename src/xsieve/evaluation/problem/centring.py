"""Where the wide prior of a model-free curve is centred."""

from collections.abc import Sequence

import numpy as np

from xsieve.evaluation.problem.axis import Axis, is_bounded, unitarity_limit
from xsieve.evaluation.problem.free_prior import PLATEAU, Seen
from xsieve.evaluation.problem.physics import SMALLEST_BARN
from xsieve.support.arrays import FloatArray

_STRETCHES = np.geomspace(1, 30, 35)
_COST_OF_STRETCH = 0.5
_WORST_MISS = 3.0
_USUAL_SHARE = 0.7


def centred(axis: Axis, grid: FloatArray, shape: FloatArray, seen: Sequence[Seen]) -> FloatArray:
    """The rough shape at the level of the data, so that their unit does not matter."""
    plain = [
        found
        for found in seen
        if (observable := found.observations.data.observable) is None or observable.plain
    ]
    if not plain:
        return shape
    observations, _, share = max(plain, key=lambda found: found.share.sum())
    energy, averaging = observations.cells.energy, observations.averaging(grid)
    value = share * np.maximum(observations.cells.value, observations.reported)
    if axis.reaction and (axis.reaction.produced or axis.reaction.ejectiles.total() > 1):
        shape = _stretched(grid - axis.threshold, shape, energy - axis.threshold, value)
    expected = averaging @ shape
    # The foot of a rough shape says nothing of its plateau.
    telling = expected >= PLATEAU * np.interp(energy, grid, np.maximum.accumulate(shape[::-1])[::-1])
    levels = value[telling] / np.maximum(expected[telling], SMALLEST_BARN)
    shape = shape * np.median(levels) if telling.any() else shape
    return _bounded(axis, grid, shape, max(found.observations.cells.energy.max() for found in plain))


def _bounded(axis: Axis, grid: FloatArray, shape: FloatArray, last_measured: float) -> FloatArray:
    """Past the data, a channel takes a usual share of what unitarity allows at most, or the one it had."""
    if axis.reaction is None or not is_bounded(axis.reaction):
        return shape
    limit = unitarity_limit(axis.reaction, grid)
    share = max(_USUAL_SHARE, float(np.interp(last_measured, grid, shape / limit)))
    return np.where(grid > last_measured, np.minimum(shape, share * limit), shape)


def _stretched(excess: FloatArray, shape: FloatArray, measured: FloatArray, value: FloatArray) -> FloatArray:
    """The route that opens first is often not the one that counts, so a product may appear far later."""
    log_shape, log_value = (np.log(np.maximum(y, SMALLEST_BARN)) for y in (shape, value))
    high = log_value >= np.quantile(log_value, 0.9) - np.log(2)
    rising = measured <= np.quantile(measured[high], 0.25)

    def cost(stretch: float) -> float:
        miss = log_value[rising] - np.interp(measured[rising] / stretch, excess, log_shape)
        level = np.median(log_value[high]) - log_shape.max()
        # A curve is easily bent down to its data, but up from far below only with false peaks.
        return np.abs(np.maximum(miss - level, -_WORST_MISS)).sum() + _COST_OF_STRETCH * np.log(stretch)

    return np.exp(np.interp(excess / min(_STRETCHES, key=cost), excess, log_shape))
