"""Energy-weighted means of each dataset in each bin."""

from dataclasses import dataclass

import numpy as np

from xsieve.data.binning import bin_numbers
from xsieve.data.cells_kernel import fill_intervals, group_order, reduce_cells
from xsieve.data.measurements import Measurements
from xsieve.support.arrays import FloatArray, IntArray, group_sums
from xsieve.support.errors import InputError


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


def _intervals(data: Measurements, order: IntArray, starts: IntArray) -> FloatArray:
    """The interval (low, high) that each point stands for, and its share of that interval.

    An interval runs to the midpoints to the neighbours in the same dataset, short of gaps, unless
    the dataset states it. Points of one dataset with the same interval share it equally.
    """
    intervals = np.empty((3, len(data)))
    intervals[0], intervals[1] = data.energy_low, data.energy_high
    fill_intervals(data.energy, order, starts, *intervals)
    return intervals


def make_cells(data: Measurements, edges: FloatArray) -> Cells:
    """Reduce `data` to cells. Negative values count like any other."""
    edges = np.array(edges, dtype=np.float64)
    order, starts = group_order(data.dataset_index, len(data.labels))
    of_point, weight = np.full(len(data), -1), np.zeros(len(data))
    keys, sums, size = reduce_cells(
        (data.energy, data.value, data.effective_uncertainty),
        _intervals(data, order, starts),
        bin_numbers(data.energy, edges),
        edges,
        order,
        starts,
        of_point,
        weight,
    )
    if size == 0:
        raise InputError(f"no points lie inside the bins, which run from {edges[0]:g} to {edges[-1]:g}")
    dataset_index, bin_of, count = keys[:, :size]
    energy, value, variance, low, high, covered = sums[:, :size]
    bin_width = edges[bin_of + 1] - edges[bin_of]
    return Cells(
        edges=edges,
        dataset_index=dataset_index,
        bin=bin_of,
        count=count,
        energy=energy,
        value=value,
        counting=np.sqrt(variance),
        low=low,
        high=high,
        coverage=np.minimum(covered / np.where(bin_width > 0, bin_width, 1), 1),
        of_point=of_point,
        weight=weight,
    )
