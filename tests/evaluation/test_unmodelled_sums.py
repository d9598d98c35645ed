"""Sums whose parts have no model, on simulated data."""

import numpy as np
import pytest

import xsieve as xs
from xsieve.data.collection import Collection


def measured(reaction, low, high, truth, count=3):
    random = np.random.default_rng(len(reaction))
    energy = np.tile(np.geomspace(low, high, 25), count)
    value = truth(energy) * random.normal(1, 0.01, len(energy))
    labels = np.repeat([f"{reaction}-{number}" for number in range(count)], 25)
    return xs.Measurements(energy, value, 0.01 * value, labels, reaction=reaction)


def capture(energy):
    return 0.1 / (1 + (energy / 1.5) ** 2)


def test_an_element_that_is_nearly_one_isotope_takes_that_isotopes_data():
    parts = measured("U-nat(n,g)", 0.02, 0.5, capture), measured("U-238(n,g)", 0.02, 12, capture)
    energy = np.array([0.1, 2, 5])
    found = xs.evaluate(Collection(parts), reaction="U-nat(n,g)").predict(energy)[0]
    assert found == pytest.approx(capture(energy), rel=0.1)


def test_an_isotope_with_a_smaller_share_does_not_stand_for_its_element():
    parts = measured("B-nat(n,g)", 0.02, 0.5, capture), measured("B-11(n,g)", 0.02, 12, capture)
    ledger = xs.evaluate(Collection(parts), reaction="B-nat(n,g)").ledger
    assert {row.status for row in ledger if row.observable == "B-11(n,g)"} == {"left out"}


def test_a_total_bounds_elastic_scattering_where_the_rest_was_not_measured():
    parts = (
        measured("U-235(n,el)", 0.02, 0.1, lambda energy: 11 + 0 * energy),
        measured("U-235(n,tot)", 0.02, 18, lambda energy: 6 + 8 / (1 + energy)),
    )
    energy = np.array([2.0, 5, 14])
    found = xs.evaluate(Collection(parts), reaction="U-235(n,el)").predict(energy)[0]
    assert (found < 6 + 8 / (1 + energy)).all()


def test_capture_is_no_foot_of_the_channels_that_open_above_it(levels):
    sudden = measured("C-12(n,non)", 4.9, 18, lambda energy: 0.5 + 0 * energy)
    assert xs.evaluate(sudden, emin=0.01).predict([0.1, 2])[0].max() < 1e-3
