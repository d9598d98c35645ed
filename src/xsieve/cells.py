"""Energy-weighted means of each dataset in each bin."""

from dataclasses import dataclass

import numpy as np

from xsieve.arrays import FloatArray, IntArray, group_sums
from xsieve.binning import bin_numbers
from xsieve.errors import InputError
from xsieve.measurements import Measurements

# A step this many times the steps around it is a gap, which no point stands for.
_GAP_FACTOR = 4.0


@dataclass(frozen=True, eq=False)
class Cells:
    """One element for each (dataset, bin) that has points, ordered by dataset and then by bin."""

    edges: FloatArray
    dataset_index: IntArray
    bin: IntArray
    count: IntArray
    energy: FloatArray
    """The centroid."""
    value: FloatArray
    counting: FloatArray
    """Standard deviation of `value` if the points are independent; NaN if one reports none."""
    low: FloatArray
    high: FloatArray
    """The ends of the interval that the points stand for."""
    coverage: FloatArray
    """The share of the bin that the points stand for, gaps left out."""
    of_point: IntArray
    """For each point, its cell; -1 outside the bins."""
    weight: FloatArray
    """For each point, its share of its cell; the shares of a cell sum to one."""

    def __len__(self) -> int:
        return len(self.value)

    def total(self, per_point: FloatArray) -> FloatArray:
        """Each cell's sum of a quantity given for each point."""
        return group_sums(self.of_point + 1, per_point, len(self) + 1)[1:]

    def mean(self, per_point: FloatArray) -> FloatArray:
        """Each cell's energy-weighted mean of a quantity given for each point."""
        return self.total(self.weight * per_point)


def point_intervals(data: Measurements) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The interval (low, high) that each point stands for, and its share of that interval.

    An interval runs to the midpoints to the neighbours in the same dataset, short of gaps, unless
    the dataset states it. Points at one energy share one interval equally.
    """
    low, high, share = np.empty((3, len(data)))
    for points in data.by_dataset.values():
        energy = data.energy[points]
        is_new = np.r_[True, energy[1:] != energy[:-1]]
        which = np.cumsum(is_new) - 1
        below, above = _half_steps(energy[is_new])
        low[points], high[points] = energy - below[which], energy + above[which]
        share[points] = 1 / np.bincount(which)[which]
    stated = data.energy_high > data.energy_low
    return np.where(stated, data.energy_low, low), np.where(stated, data.energy_high, high), share


def _half_steps(energy: FloatArray) -> tuple[FloatArray, FloatArray]:
    steps = np.diff(energy)
    if len(steps) == 0:
        return np.zeros(1), np.zeros(1)
    if len(steps) > 2:
        padded = np.pad(steps, 2, mode="reflect")
        around = np.maximum(np.maximum(padded[:-4], padded[1:-3]), np.maximum(padded[3:-1], padded[4:]))
        steps = np.where(steps > _GAP_FACTOR * around, around, steps)
    return np.r_[steps[0], steps] / 2, np.r_[steps, steps[-1]] / 2


def make_cells(data: Measurements, edges: FloatArray) -> Cells:
    """Reduce `data` to cells. Negative values count like any other."""
    bins = len(edges) - 1
    bin_of = bin_numbers(data.energy, edges)
    inside = bin_of >= 0
    if not inside.any():
        raise InputError(f"no points lie inside the bins, which run from {edges[0]:g} to {edges[-1]:g}")
    low, high, share = (column[inside] for column in point_intervals(data))
    bin_of = bin_of[inside]
    low, high = np.maximum(low, edges[bin_of]), np.minimum(high, edges[bin_of + 1])
    keys, cell = np.unique(data.dataset_index[inside] * bins + bin_of, return_inverse=True)

    width = share * np.maximum(high - low, 0)
    covered = group_sums(cell, width)
    count = np.bincount(cell)
    has_width = covered[cell] > 0
    weight = np.where(has_width, width, 1) / np.where(has_width, covered[cell], count[cell])
    cell_low, cell_high = np.full(len(keys), np.inf), np.full(len(keys), -np.inf)
    np.minimum.at(cell_low, cell, low)
    np.maximum.at(cell_high, cell, high)

    of_point, point_weight = np.full(len(data), -1), np.zeros(len(data))
    of_point[inside], point_weight[inside] = cell, weight
    bin_width = np.diff(edges)[keys % bins]
    return Cells(
        edges=edges,
        dataset_index=keys // bins,
        bin=keys % bins,
        count=count,
        energy=group_sums(cell, weight * data.energy[inside]),
        value=group_sums(cell, weight * data.value[inside]),
        counting=np.sqrt(group_sums(cell, (weight * data.effective_uncertainty[inside]) ** 2)),
        low=cell_low,
        high=cell_high,
        coverage=np.minimum(covered / np.where(bin_width > 0, bin_width, 1), 1),
        of_point=of_point,
        weight=point_weight,
    )
