import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.thinning.samples import awkward, resonances
from xsieve.data.binning import bin_edges, bin_numbers
from xsieve.data.cells import _intervals, make_cells
from xsieve.data.cells_kernel import group_order
from xsieve.data.measurements import Measurements
from xsieve.support.errors import InputError


def point_intervals(data):
    return _intervals(data, *group_order(data.dataset_index, len(data.labels)))


def test_intervals_run_to_the_midpoints_within_each_dataset():
    low, high, share = point_intervals(Measurements([1, 1.5, 2, 2, 4], [0] * 5, dataset=list("abaaa")))
    assert low.tolist() == [0.5, 1.5, 1.5, 1.5, 3]
    assert high.tolist() == [1.5, 1.5, 3, 3, 5]
    assert share.tolist() == [1, 1, 0.5, 0.5, 1]


@pytest.mark.parametrize("before", range(1, 7))
def test_no_point_stands_for_a_gap(before):
    energy = np.arange(7.0) + 100 * (np.arange(7) >= before)
    low, high, _ = point_intervals(Measurements(energy, energy))
    assert (high - low).tolist() == [1] * 7


def test_stated_intervals_win():
    data = Measurements([1, 3], [10, 2], [1, 1], energy_low=[0.5, 1.5], energy_high=[1.5, 4.5])
    cells = make_cells(data, np.array([0.5, 8.5]))
    assert (*cells.value, *cells.energy, *cells.coverage) == pytest.approx((4, 2.5, 0.5))
    assert cells.counting == pytest.approx([np.hypot(0.25, 0.75)])


@given(awkward(), st.integers(1, 8), st.booleans())
def test_agrees_with_a_loop_over_cells(data, bins, whole):
    edges = (
        bin_edges(data.energy, bins) if whole else np.linspace(data.energy[len(data) // 2], 1500, bins + 1)
    )
    cells, bin_of = make_cells(data, edges), bin_numbers(data.energy, edges)
    low, high, share = point_intervals(data)
    keys = sorted({(d, b) for d, b in zip(data.dataset_index, bin_of, strict=True) if b >= 0})
    assert list(zip(cells.dataset_index, cells.bin, strict=True)) == keys
    for cell, (dataset, b) in enumerate(keys):
        mine = (data.dataset_index == dataset) & (bin_of == b)
        ends = np.clip([low[mine], high[mine]], edges[b], edges[b + 1])
        width = share[mine] * (ends[1] - ends[0])
        weight = width / width.sum() if width.any() else np.full(mine.sum(), 1 / mine.sum())
        assert ((cells.of_point == cell) == mine).all()
        assert (cells.count[cell], cells.low[cell], cells.high[cell]) == (mine.sum(), ends.min(), ends.max())
        assert cells.value[cell] == pytest.approx(weight @ data.value[mine])
        counting = np.linalg.norm(weight * data.uncertainty[mine])
        assert cells.counting[cell] == pytest.approx(counting, nan_ok=True)
    assert cells.mean(data.energy) == pytest.approx(cells.energy)


def test_thousands_of_datasets():
    data = resonances(20_000, datasets=5000)
    cells = make_cells(data, bin_edges(data.energy, 30))
    assert cells.count.sum() == 20_000
    assert cells.total(cells.weight) == pytest.approx(np.ones(len(cells)))


def test_bins_that_miss_the_data():
    with pytest.raises(InputError, match="no points lie inside"):
        make_cells(Measurements([1], [1]), np.array([2.0, 3.0]))
