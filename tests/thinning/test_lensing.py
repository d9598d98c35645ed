import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xsieve as xs
from tests.thinning import plain
from tests.thinning.samples import NUCLEI, awkward, resonances, total
from xsieve.simulation.toy import BINS, toy_line
from xsieve.thinning import LENSING_METHODS, fit_line, lensing_kernel

each_method = pytest.mark.parametrize("method", LENSING_METHODS)


@each_method
@settings(max_examples=200)
@given(awkward(), st.integers(2, 12), st.integers(1, 5), st.sampled_from(["log", "linear"]), st.booleans())
def test_picks_what_the_plain_version_picks(method, data, bins, per_bin, scale, both):
    options = {"bins": bins, "per_bin": min(per_bin, len(data)), "scale": scale, "both_neighbours": both}
    expected = plain.lens(data, method, **options)
    if len(expected):
        assert xs.thin(data, method, **options).indices.tolist() == expected.tolist()
    else:
        with pytest.raises(xs.InputError, match="bins with points"):
            xs.thin(data, method, **options)


@each_method
@pytest.mark.parametrize("nuclide", NUCLEI)
def test_the_four_nuclei(shared, nuclide, method):
    data = total(shared / "exfor", nuclide)
    assert xs.thin(data, method, per_bin=3).indices.tolist() == plain.lens(data, method, per_bin=3).tolist()


@each_method
@pytest.mark.parametrize("per_bin", [1, 40])
def test_dense_bins_with_one_tiny_sigma(method, per_bin):
    data = resonances(4000)
    data = data.replace(uncertainty=np.where(np.arange(4000) % 1000 == 7, 1e-12, data.uncertainty))
    kept = xs.thin(data, method, bins=4, per_bin=per_bin)
    assert kept.indices.tolist() == plain.lens(data, method, 4, per_bin).tolist()


@pytest.mark.parametrize("method", ["kde", "kde-sigma"])
@given(st.integers(0, 2**32), st.sampled_from(["normal", "uniform", "standard_cauchy"]), st.floats(0, 20))
def test_the_bounds_discard_no_winner(method, seed, shape, slope):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 2, 1500)
    data = xs.Measurements(
        x, slope * x + getattr(random, shape)(size=1500), 10 ** random.uniform(-2, -1, 1500)
    )
    assert (
        xs.thin(data, method, bins=3, per_bin=3).indices.tolist() == plain.lens(data, method, 3, 3).tolist()
    )


@pytest.mark.parametrize("narrowest", [0.1, 1e-12])
def test_few_densities_are_evaluated(narrowest):
    random = np.random.default_rng(1)
    candidates, centres = random.normal(size=(2, 30_000))
    widths, scores = np.r_[narrowest, random.uniform(0.1, 0.3, 29_999)], np.empty(30_000)
    lensing_kernel._score_by_density.py_func(candidates, centres, widths, scores, [-np.inf])
    assert 0 < np.isfinite(scores).sum() < 100


def test_percentile_by_hand():
    # The neighbour has percentiles 1, 2 and 9, so the likelihood peaks at 4, and the noisiest point wins.
    x, y = [1, 1.1, 1.2, 2.5, 2.6, 2.7], [2, 4.1, 8, 9, 1, 2]
    options = {"method": "percentile", "bins": [1, 2, 3]}
    assert xs.thin(xs.Measurements(x, y, 1.0), **options).indices.tolist() == [1]
    assert xs.thin(xs.Measurements(x, y, [1, 1, 2, 1, 1, 1]), **options).indices.tolist() == [2]


@each_method
def test_a_neighbour_far_away_does_not_underflow(method):
    data = xs.Measurements([1, 1, 1, 2, 2, 2], [0, 2, 1, 1e6, 1e6 + 0.01, 1e6 + 0.02], 0.001)
    assert xs.thin(data, method, bins=2).indices.tolist() == [1]


@each_method
@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_extreme_numbers_still_give_a_point_a_bin(method, size):
    data = toy_line(60)
    for changed in (data.replace(value=data.value * size), data.replace(uncertainty=data.uncertainty * size)):
        assert len(xs.thin(changed, method, bins=4, per_bin=2, scale="linear")) == 6


@pytest.mark.parametrize(("method", "spread"), [("percentile", 0.46), ("kde", 0.11), ("kde-sigma", 0.12)])
def test_the_distributions_of_the_toy(method, spread):
    samples = [toy_line(seed=seed) for seed in range(600)]
    slopes, intercepts = np.array([fit_line(xs.thin(data, method, bins=BINS))[:2] for data in samples]).T
    assert slopes.mean() == pytest.approx(2, abs=0.06)
    assert slopes.std() == pytest.approx(spread, rel=0.15)
    # Looking forward shifts the line by one bin: slope times width.
    assert intercepts.mean() == pytest.approx(2 + 2 / 9, abs=0.03)
    both = [fit_line(xs.thin(data, method, bins=BINS, both_neighbours=True)).intercept for data in samples]
    assert np.mean(both) == pytest.approx(2, abs=0.03)
