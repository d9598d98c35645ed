import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xsieve as xs
from tests.thinning import plain
from tests.thinning.samples import NUCLEI, awkward, resonances, total
from xsieve.thinning import METHODS


@settings(max_examples=200)
@given(awkward(), st.integers(1, 30), st.sampled_from([0.003, 0.1, 2.0]), st.sampled_from(["log", "linear"]))
def test_picks_what_the_plain_version_picks(data, keep, bandwidth, scale):
    options = {"keep": min(keep, len(data)), "bandwidth": bandwidth, "scale": scale}
    assert xs.thin(data, "classical", **options).indices.tolist() == plain.classical(data, **options).tolist()


@given(awkward(), st.sampled_from([1e-4, 0.3, 5.1]), st.sampled_from([None, 2]))
def test_stops_at_the_threshold(data, threshold, keep):
    kept = xs.thin(data, "classical", threshold=threshold, keep=keep)
    assert kept.indices.tolist() == plain.classical(data, keep or 1, threshold=threshold).tolist()


@pytest.mark.parametrize("nuclide", NUCLEI)
def test_the_four_nuclei(shared, nuclide):
    data = total(shared / "exfor", nuclide)
    kept = xs.thin(data, "classical", keep=60, bandwidth=0.1)
    assert kept.indices.tolist() == plain.classical_updating(data, 60).tolist()


@pytest.mark.parametrize("quicker", [plain.classical_cached, plain.classical_updating])
def test_the_plain_versions_agree(quicker):
    data = resonances(300)
    assert quicker(data, 10).tolist() == plain.classical(data, 10).tolist()


def test_an_isolated_point_is_not_removed_first():
    data = xs.Measurements([1, 1.01, 1.02, 1e9], [5, 5.1, 5.2, 50])
    assert xs.thin(data, "classical", keep=3).indices.tolist() == [0, 2, 3]


def test_mutual_nearest_neighbours_lose_the_lower_index():
    data = xs.Measurements([1, 1.1, 100, 110], [0, 5, 1, 1.3])
    assert xs.thin(data, "classical", keep=3).indices.tolist() == [0, 1, 3]


def test_keeps_as_many_as_the_bins_would_by_default():
    assert len(xs.thin(resonances(500), "classical")) == 90
    assert len(xs.thin(resonances(20), "classical")) == 20


@pytest.mark.parametrize("method", METHODS)
def test_memory_is_linear(method):
    data = resonances(10_000)
    xs.thin(resonances(200), method)
    tracemalloc.start()
    xs.thin(data, method, bins=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * len(data)
