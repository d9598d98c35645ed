"""The vectorisable functions against NumPy's."""

import numpy as np

from xsieve.support.elementary import decay, exp, log

RANDOM = np.random.default_rng(0)


def test_exp():
    x = np.r_[RANDOM.uniform(-600, 700, 500), RANDOM.normal(size=500), 0]
    assert (abs(np.vectorize(exp)(x) / np.exp(x) - 1) < 4e-16 * (1 + abs(x))).all()
    assert exp(-np.inf) == exp(-600.0)


def test_decay_is_clipped():
    assert [decay(t) for t in (-3.0, 2.5, 601.0, np.inf)] == [1, exp(-2.5), 0, 0]


def test_log():
    x = np.exp(np.r_[RANDOM.uniform(-700, 700, 500), RANDOM.normal(size=500), 1e-9, -1e-9, 0])
    np.testing.assert_allclose(np.vectorize(log)(x), np.log(x), rtol=1e-15)
