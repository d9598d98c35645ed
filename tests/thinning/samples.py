"""Simulated and real data for the thinning tests and benchmarks."""

from functools import cache

import numpy as np
from hypothesis import strategies as st

import xsieve as xs

NUCLEI = ("Sn-124", "Sm-144", "Nd-143", "Nd-150")


@cache
def total(folder, nuclide):
    return xs.read(folder, reaction=f"{nuclide}(n,tot)")


def resonances(size, seed=0, datasets=1):
    """A floor of 5 b with tall narrow peaks, measured to about 3%."""
    random = np.random.default_rng(seed)
    energy = np.exp(random.uniform(np.log(0.01), np.log(10), size))
    truth = 5 + 20 / (1 + (np.sin(200 * np.log(energy)) / 0.1) ** 2)
    sigma = truth * random.uniform(0.01, 0.05, size)
    return xs.Measurements(energy, random.normal(truth, sigma), sigma, random.integers(datasets, size=size))


@st.composite
def awkward(draw, largest=120):
    """Ties, duplicate energies, empty and one-point bins, constant and negative values, no uncertainties."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = draw(st.integers(2, largest))
    energy = draw(st.sampled_from([
        random.uniform(1, 100, size),
        random.integers(1, 20, size).astype(float),
        random.choice([1.0, 3.0, 50.0, 1000.0], size) * random.uniform(1, 1.2, size),
    ]))  # fmt: skip
    value = draw(st.sampled_from([
        random.normal(0, 1, size),
        random.integers(-3, 4, size).astype(float),
        random.standard_cauchy(size),
        np.full(size, 0.1),
        np.where(energy > np.median(energy), 7.0, random.normal(0, 1, size)),
        random.normal(energy, 0.01),
    ]))  # fmt: skip
    sigma = draw(st.sampled_from([
        random.uniform(0.01, 1, size),
        np.full(size, 0.5),
        10 ** random.uniform(-9, 2, size),
    ]))  # fmt: skip
    sigma[random.random(size) < draw(st.sampled_from([0, 0.3, 1]))] = np.nan
    return xs.Measurements(energy, value, sigma, random.integers(draw(st.integers(1, 5)), size=size))
