import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.special import gamma, kv

import xsieve as xs
from benchmarks.estimators import smoothing_score
from tests.covariance import plain
from tests.covariance.samples import messy_measurements
from xsieve.covariance import METHODS, Block, Covariance
from xsieve.simulation.correlated import correlated_experiments, smooth_cross_section
from xsieve.smoothing import matern52

pytestmark = pytest.mark.filterwarnings("error")


def test_matern_equals_its_bessel_form():
    scaled = np.sqrt(5) * np.array([0.1, 1, 3]) / 0.7
    assert_allclose(matern52([-0.1, 1, 3], 0.7), 2**-1.5 / gamma(2.5) * scaled**2.5 * kv(2.5, scaled))


@pytest.mark.parametrize("covariance", [None, *METHODS])
def test_equals_the_dense_formula(covariance):
    data = correlated_experiments(errors="included", points=40).data
    result = xs.fbet(data, covariance=covariance)
    priors = result.prior_mean, result.prior_covariance
    value, matrix = plain.fbet(
        np.log(data.energy), data.value, np.log(result.energy), *priors, result.data_covariance.dense()
    )
    assert_allclose(result.value, value, rtol=1e-9)
    assert_allclose(result.covariance, matrix, atol=1e-9 * matrix.max())


@pytest.mark.parametrize("prior", [np.eye(4) + 1, np.ones((4, 4))], ids=["regular", "singular"])
def test_given_matrices_are_used_as_they_are_on_x_of_any_sign(prior):
    random = np.random.default_rng(0)
    x, y, grid = np.linspace(-1, 1, 30), random.normal(size=30), np.array([-2, -0.5, 0.1, 1])
    given = Covariance(np.full(30, 0.5), (Block(np.arange(10), random.normal(size=(10, 2))),))
    result = xs.fbet(xs.Measurements(x, y), grid, covariance=given, prior_mean=2, prior_covariance=prior)
    value, matrix = plain.fbet(x, y, grid, np.full(4, 2.0), prior, given.dense())
    assert_allclose(result.value, value, rtol=1e-9)
    assert_allclose(result.covariance, matrix, rtol=1e-9)
    misfit = y - np.interp(x, grid, value)
    assert result.chi_square_per_point == pytest.approx(misfit @ np.linalg.solve(given.dense(), misfit) / 30)


def test_the_published_form_has_the_reported_variances_and_a_flat_prior():
    data = correlated_experiments().data
    result = xs.fbet(data, covariance="diagonal")
    assert_allclose(result.data_covariance.dense(), np.diag(data.uncertainty**2))
    assert np.ptp(result.prior_mean) == 0


@pytest.mark.parametrize("covariance", [None, "components"])
def test_peelles_own_example(covariance):
    """1.0 and 1.5, each 10% on its own and 20% in common, give 0.88 when taken literally."""
    value = np.array([1.0, 1.5])
    data = xs.Measurements([1, 1], value, np.hypot(0.1, 0.2) * value, systematic=0.2 * value)
    result = xs.fbet(data, covariance=covariance)
    assert 1.1 < result.value[0] < 1.3
    assert result.uncertainty[0] > 0.2 * result.value[0]


@pytest.mark.parametrize("covariance", [None, "components"])
def test_the_prior_does_not_shrink_a_curve_of_uncertain_normalisation(covariance):
    data, mean, _ = correlated_experiments(errors="none", experiments=1, points=300)
    data = data.replace(uncertainty=np.hypot(0.02 * mean, 0.1 * data.value), systematic=0.1 * data.value)
    result = xs.fbet(data, covariance=covariance)
    assert np.mean(result.value / smooth_cross_section(result.energy)) == pytest.approx(1, abs=0.015)
    assert_allclose(result.uncertainty / result.value, 0.1, rtol=0.05)


@pytest.mark.parametrize("experiments", [1, 4])
def test_the_default_is_honest_on_resonances(experiments):
    error, uncertainty, coverage = smoothing_score(None, 10, experiments)
    assert coverage > 0.85
    assert uncertainty < 1.5 * error < 0.06


def test_raw_tin_follows_the_direct_averages(shared):
    data = xs.read(shared / "exfor", reaction="Sn-124(n,tot)").between(0.01, 20)
    averages = data.take(data.by_dataset["40960-032"]).between(0.02, 0.3)
    resolved = data.take(data.by_dataset["13605-002"])
    resolved = resolved.replace(
        systematic=0.05 * resolved.value, uncertainty=np.hypot(resolved.uncertainty, 0.05 * resolved.value)
    )
    for points in (data, resolved):
        result = xs.fbet(points)
        ratio = np.interp(averages.energy, result.energy, result.value) / averages.value
        assert abs(ratio.mean() - 1) < 0.03
        assert ratio.std() < 0.06  # the direct averages fluctuate too
        assert 0.005 < np.median(result.uncertainty / result.value) < 0.07


def test_a_lone_thermal_point_is_no_outlier():
    data = correlated_experiments().data
    columns = (data.energy, data.value, data.uncertainty, data.dataset)
    result = xs.fbet(xs.Measurements(*map(np.append, columns, (2.53e-8, 3000, 30, "thermal"))))
    assert result.value[0] == pytest.approx(3000, rel=0.02)
    assert np.median(result.value[-10:] / smooth_cross_section(result.energy[-10:])) == pytest.approx(
        1, abs=0.04
    )


def test_thinned_points_carry_the_uncertainty_of_their_cells():
    data = correlated_experiments(errors="none", experiments=1, points=200).data
    precise = xs.fbet(data.replace(cell_uncertainty=data.uncertainty / 10), covariance="diagonal")
    assert_allclose(precise.data_covariance.variance, data.uncertainty**2 / 100)


@given(messy_measurements())
def test_messy_data(data):
    result = xs.fbet(data)
    assert np.isfinite([*result.value, result.chi_square_per_point]).all()
    assert (result.uncertainty > 0).all()


def test_values_and_precisions_that_span_many_decades():
    for seed in range(30):
        random = np.random.default_rng(seed)
        energy, value = 10 ** random.uniform(-9, 2, 5), random.lognormal(0, 6, 5)
        result = xs.fbet(
            xs.Measurements(energy, value, 1e-4 * value, [0, 1, 2, 0, 1], systematic=5e-5 * value)
        )
        assert np.isfinite([result.value, result.uncertainty]).all()


def test_a_million_points_need_under_500_megabytes():
    data = correlated_experiments(points=125_000).data
    tracemalloc.start()
    result = xs.fbet(data, covariance="diagonal")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 250e6
    assert_allclose(result.value, smooth_cross_section(result.energy), rtol=0.04)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": [2, 30]}, "widen the grid"),
        ({"grid": [30, 0.5]}, "increasing"),
        ({"grid": 10**7}, "number of nodes"),
        ({"grid": [-1, 30], "scale": "log"}, "needs x > 0"),
        ({"scale": "lin"}, "unknown scale"),
        ({"covariance": Covariance([1.0])}, "of 1 points"),
        ({"covariance": "diag"}, "unknown covariance method"),
        ({"covariance": np.eye(120)}, "must be a Covariance"),
        ({"prior_mean": [1, 2]}, "has 2 elements"),
        ({"grid": 2, "prior_covariance": np.eye(3)}, "shape"),
        ({"grid": 2, "prior_covariance": [[1, 0], [0.5, 1]]}, "symmetric"),
        ({"grid": 2, "prior_covariance": [[1, 2], [2, 1]]}, "semidefinite"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(xs.InputError, match=message):
        xs.fbet(correlated_experiments().data, **options)
