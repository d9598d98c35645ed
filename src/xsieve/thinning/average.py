"""The energy average of each bin over all datasets, and how far a thinning is from it."""

from dataclasses import dataclass

import numpy as np

from xsieve.arrays import FloatArray, IntArray, group_sums
from xsieve.binning import bin_numbers
from xsieve.cells import Cells, make_cells
from xsieve.errors import InputError
from xsieve.measurements import Measurements


def cell_shares(cells: Cells) -> FloatArray:
    """Each cell's share of its bin's average: by the part of the bin that it covers.

    A lone point covers nothing, so a cell counts at least as one of the bin's points.
    """
    points = group_sums(cells.bin, cells.count.astype(np.float64))
    weight = np.maximum(cells.coverage, 1 / points[cells.bin])
    return weight / group_sums(cells.bin, weight)[cells.bin]


@dataclass(frozen=True, eq=False)
class Bias:
    """The plain mean of the kept points against the energy average, in each bin that kept some."""

    low: FloatArray
    high: FloatArray
    count: IntArray
    kept_mean: FloatArray
    average: FloatArray

    @property
    def relative(self) -> FloatArray:
        """(kept_mean - average) / |average|; NaN where the average is zero."""
        return (self.kept_mean - self.average) / np.where(self.average == 0, np.nan, np.abs(self.average))

    @property
    def mean(self) -> float:
        """The mean of `relative` over the bins: 0.01 is one percent too high."""
        return _known_mean(self.relative)

    @property
    def rms(self) -> float:
        return _known_mean(self.relative**2) ** 0.5

    def __repr__(self) -> str:
        return f"<Bias {self.mean:+.2%} ({self.rms:.2%} rms) over {len(self.count)} bins>"


def _known_mean(values: FloatArray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def measure_bias(data: Measurements, kept: Measurements, edges: FloatArray) -> Bias:
    cells = make_cells(data, edges)
    average = group_sums(cells.bin, cell_shares(cells) * cells.value)
    bin_of = bin_numbers(kept.energy, edges)
    inside = bin_of >= 0
    if not inside.any():
        raise InputError(f"no kept point lies inside the bins, which run from {edges[0]:g} to {edges[-1]:g}")
    bins, position, count = np.unique(bin_of[inside], return_inverse=True, return_counts=True)
    kept_mean = group_sums(position, kept.value[inside]) / count
    return Bias(edges[bins], edges[bins + 1], count, kept_mean, average[bins])
