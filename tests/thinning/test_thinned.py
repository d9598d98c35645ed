import pickle

import numpy as np
import pytest

import xsieve as xs
from tests.thinning.samples import resonances
from xsieve.thinning import METHODS

each_method = pytest.mark.parametrize("method", METHODS)
DATA = resonances(1500, datasets=3)


@each_method
def test_points_keep_their_originals_through_later_cuts(method):
    kept = xs.thin(DATA, method)
    for each in (
        kept,
        kept.between(0.1, 5),
        kept.exclude("1").between(high=2),
        pickle.loads(pickle.dumps(kept)),
    ):
        assert isinstance(each, xs.Thinned)
        assert each.method == method
        assert (np.diff(each.indices) > 0).all()
        for name in ("energy", "value", "uncertainty", "dataset", "row"):
            assert getattr(each, name).tolist() == getattr(DATA, name)[each.indices].tolist()
        assert len(each) + sum(omission.points for omission in each.omitted) == len(DATA)


def test_thinning_twice():
    first = xs.thin(DATA.between(0.1), per_bin=9)
    assert first.omitted
    second = xs.thin(first, "kde")
    assert first.value[second.indices].tolist() == second.value.tolist()
    assert len(second) + sum(omission.points for omission in second.omitted) == len(DATA)
    assert {omission.reason for omission in second.omitted} >= {"thinned away (mean)", "thinned away (kde)"}


def test_defaults():
    assert (xs.thin(DATA).method, len(xs.thin(DATA)), len(xs.thin(DATA, "kde", bins=9))) == ("mean", 90, 8)


def test_bias_by_hand():
    # The first bin's points stand for 1, 2 and 1 of its 4 MeV: an average of 3.5.
    data = xs.Measurements([0, 2, 4, 6, 8], [2, 2, 8, 8, 8], 1.0)
    bias = xs.thin(data, "kde", bins=[0, 4.000001, 8], scale="linear").bias
    assert (*bias.kept_mean, *bias.average) == pytest.approx((8, 3.5), rel=1e-5)
    assert (bias.mean, bias.rms) == pytest.approx((4.5 / 3.5, 4.5 / 3.5), rel=1e-5)


def test_bias_has_the_known_signs_among_resonances():
    data = resonances(6000)
    bias = {method: xs.thin(data, method, bins=10).bias.mean for method in METHODS}
    assert abs(bias["mean"]) < 0.003
    assert max(bias["kde"], bias["kde-sigma"]) < -0.2
    assert min(bias["percentile"], bias["classical"]) > 0.3


def test_bias_follows_later_cuts():
    kept = xs.thin(DATA, "kde")
    whole = kept.bias
    assert kept.between(high=whole.high[9]).bias.relative.tolist() == whole.relative[:10].tolist()


@each_method
def test_plain_data_of_any_sign(method):
    x = np.linspace(-5, 5, 400)
    kept = xs.thin(xs.Measurements(x, np.sin(x)), method, bins=8, scale="linear")
    assert kept.energy[0] < 0 < kept.energy[-1]
    assert np.isfinite(kept.bias.rms)


@pytest.mark.parametrize("method", ["mean", "classical"])
def test_points_at_a_single_energy(method):
    assert len(xs.thin(xs.Measurements([3.0], [1.0]), method)) == 1
    assert len(xs.thin(xs.Measurements([3.0] * 9, range(9)), method, bins=1, per_bin=2)) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kde_sigma"}, "did you mean 'kde-sigma'"),
        ({"method": "classical", "keep": 1501}, "there are only 1,500"),
        ({"per_bin": 1501}, "there are only 1,500"),
        ({"per_bin": 0}, "at least 1"),
        ({"per_bin": 2.5}, "whole number"),
        ({"method": "kde", "bins": 1}, "two bins with points"),
        ({"method": "kde", "bins": 2, "both_neighbours": True}, "three bins with points"),
        ({"both_neighbours": True}, "only lensing"),
        ({"keep": 10}, "for classical thinning"),
        ({"method": "classical", "bandwidth": float("nan")}, "positive number"),
        ({"method": "classical", "threshold": -1}, "positive number"),
        ({"bins": [20, 30]}, "no points lie inside"),
        ({"scale": "lin"}, "unknown scale"),
    ],
)
def test_requests_that_cannot_be_met(options, message):
    with pytest.raises(xs.InputError, match=message):
        xs.thin(DATA, **options)


@each_method
def test_logarithmic_bins_need_positive_x(method):
    with pytest.raises(xs.InputError, match="x > 0"):
        xs.thin(xs.Measurements([0, 1, 2], [1, 2, 3]), method)
