import numpy as np
from hypothesis import strategies as st

from xsieve import Measurements


@st.composite
def messy_measurements(draw):
    """Any size and scale, with repeated energies, wild or equal values and missing uncertainties."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    size = draw(st.sampled_from([1, 2, 3, 5, 12, 60]))
    energy = {
        "wide": 10 ** random.uniform(-9, 2, size),
        "repeated": random.integers(1, 4, size),
        "one": np.full(size, 14.1),
        "signed": random.normal(size=size),
    }[draw(st.sampled_from(["wide", "repeated", "one", "signed"]))]
    value = {
        "smooth": random.normal(5, 0.1, size),
        "resonant": random.lognormal(0, 3, size),
        "signed": random.normal(size=size),
        "equal": np.full(size, 2.0),
        "zero": np.zeros(size),
    }[draw(st.sampled_from(["smooth", "resonant", "signed", "equal", "zero"]))]
    sigma = draw(st.sampled_from([1e-4, 0.1, 10])) * (np.abs(value) if draw(st.booleans()) else np.ones(size))
    sigma[random.random(size) < draw(st.sampled_from([0, 0.3, 1]))] = np.nan
    labels = random.permutation(size) % draw(st.sampled_from([1, 3, size]))
    unit = draw(st.sampled_from([1e-9, 1, 1e5]))
    systematic = draw(st.sampled_from([0, 0.5, 1, 2])) * sigma
    return Measurements(energy, unit * value, unit * sigma, labels, systematic=unit * systematic)
