import numpy as np
import pytest

import xsieve as xs
from tests.evaluation.cases import check_of, experiments


def line_model():
    parameters = [xs.Parameter("level", 4, 1, positive=False), xs.Parameter("slope", 0, 1, positive=False)]
    return xs.FunctionModel(lambda energy, level, slope: level + slope * np.log(energy), parameters)


def test_a_linear_model_gives_generalised_least_squares_on_the_fbet_curve():
    data = experiments(hidden=0, points=80, truth=lambda energy: 5 + 0.5 * np.log(energy))
    result = xs.evaluate(data, recipe="published", model=line_model(), bins=10)

    kept = xs.thin(data, "kde", bins=10, per_bin=3)
    smoothed = xs.fbet(kept, np.geomspace(*result.energy_range, 10), covariance="diagonal")
    design = np.column_stack([np.ones(10), np.log(smoothed.energy)])
    covariance = np.linalg.inv(design.T @ np.linalg.solve(smoothed.covariance, design))
    expected = covariance @ design.T @ np.linalg.solve(smoothed.covariance, smoothed.value)
    np.testing.assert_allclose(result.parameters.value, expected, rtol=1e-5)
    np.testing.assert_allclose(result.parameters.covariance, covariance, rtol=1e-4)
    at = np.column_stack([np.ones(len(result.curve.energy)), np.log(result.curve.energy)])
    np.testing.assert_allclose(result.curve.covariance, at @ covariance @ at.T, atol=1e-4 * covariance.max())


def test_without_a_model_the_curve_is_fbet_s():
    result = xs.evaluate(experiments(points=80), recipe="published")
    assert result.model_curve is None and result.settings.thin == "kde"
    np.testing.assert_array_equal(result.curve.value, result.model_free_curve.value)


@pytest.mark.parametrize("thin", ["kde", "percentile"])
def test_the_runaway_fit_of_tin_is_not_valid_and_says_why(shared, thin):
    result = xs.evaluate(xs.read(shared / "exfor", reaction="Sn-124(n,tot)"), recipe="published", thin=thin)
    assert not result.valid
    assert "ran away" in check_of(result, "parameters").message
    assert (check_of(result, "thinning").status == "fail") == (thin == "percentile")
