"""Curves with detail as narrow as the bins, and others that the prior must not bend, on simulated data."""

import numpy as np
import pytest

import xsieve as xs
from tests.evaluation.cases import experiments, rebuilt, shift_in_deviations, smooth_truth, with_points
from xsieve.evaluation.mesh import make_mesh
from xsieve.evaluation.observations import observe
from xsieve.evaluation.resolution import agreed_detail, resolution_covariance


def with_peak(height, width):
    return lambda energy: smooth_truth(energy) * (1 + height / (1 + (np.log(energy / 2) / width) ** 2))


def observed(data, bins=None):
    return observe(data, make_mesh(data, (0.2, 18), (0.1, 30), fine=False, bins=bins), bins)


@pytest.mark.parametrize("bins", [None, 12, 24])
def test_the_band_covers_a_resonance_that_the_bins_blur(bins):
    truth = with_peak(1, 0.12)
    result = xs.evaluate(experiments(points=400, hidden=0.005, truth=truth, reaction="C-12(n,el)"), bins=bins)
    curve = result.curve
    assert (np.abs(np.log(curve.value / truth(curve.energy))) < 2.5 * curve.relative_uncertainty).all()
    assert bins or np.median(curve.relative_uncertainty) < 0.04


def test_bins_of_any_number_move_the_curve_by_less_than_its_band():
    data = experiments(points=400, truth=with_peak(3, 0.08), reaction="Mg-24(n,tot)")
    default = xs.evaluate(data, model="none")
    for bins in (10, 200):
        chosen = xs.evaluate(data, model="none", bins=bins)
        assert shift_in_deviations(chosen, default, chosen.curve.energy) < 1


def test_a_smooth_curve_has_no_error_of_resolution():
    observations = observed(experiments())
    nodes = observations.mesh.nodes
    inside = np.abs(nodes - 0.6) < 1.2
    variance = np.diag(resolution_covariance(observations, np.log(smooth_truth(np.exp(nodes)))))
    assert np.sqrt(variance[inside]).max() < 1e-3
    assert not agreed_detail(observations).any()


@pytest.mark.parametrize("bins", [10, 100])
def test_a_dataset_stands_for_as_many_default_cells_in_any_bins(bins):
    data = experiments(points=200)
    assert observed(data, bins).share.sum() == pytest.approx(len(observed(data).cells))


def test_a_narrow_peak_that_all_experiments_see_is_no_outlier():
    truth = with_peak(8, 0.04)
    result = xs.evaluate(experiments(points=150, truth=truth, reaction="Th-230(n,f)"))
    assert result.curve.between(1.8, 2.2).value.max() > 3 * smooth_truth(2.0)


def test_a_dataset_that_is_far_off_at_one_end_does_not_bend_the_curve_elsewhere():
    def rising_at(middle):
        return lambda energy: 3e-6 + 0.1 / (1 + (middle / energy) ** 9)

    energy = np.geomspace(0.015, 1.2, 25)
    lone, others = rising_at(3)(energy), experiments(points=40, span=(0.6, 18), truth=rising_at(1.4))
    data = with_points(others, energy, lone, 0.1 * lone, "lone")
    curves = [xs.evaluate(data, seed=seed).curve.between(0.03, 0.3) for seed in range(6)]
    errors = np.abs(np.log([curve.value / 3e-6 for curve in curves]))
    assert errors.max(axis=1).mean() < np.log(4)
    assert (errors < 2 * np.array([curve.relative_uncertainty for curve in curves])).all()


def test_a_light_nucleus_absorbs_by_one_over_v_whatever_the_data_wiggle():
    data = experiments(count=2, points=300, hidden=0, truth=lambda e: 0.15 / np.sqrt(e), span=(1e-8, 0.01))
    wiggle = 1 + 0.1 * np.sin(2 * np.log(data.energy))
    result = xs.evaluate(rebuilt(data, value=data.value * wiggle), reaction="Li-6(n,t)", emin=1e-8)
    curve = result.curve.between(1e-8, 1e-5)
    assert np.ptp(np.log(curve.value * np.sqrt(curve.energy))) < 0.01
