"""The unknown sizes of errors and of a prior's terms, and their posteriors.

A scale is its population's factor times its own. The first is log-normal and the square of the second
has an F distribution, whose upper tail is that of Student's t. Both are integrated on a grid.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from xsieve.inference.kernel import likelihoods_on_grid
from xsieve.support.arrays import FloatArray, IntArray, group_sums

FIXED = 0
"""The scale that is always 1."""

_STEP = 0.25
_LOG_SCALES = np.arange(-4.0, 7.01, _STEP)
_LOG_FACTORS = np.arange(-4.0, 3.01, _STEP)
_VARIANCES = np.exp(2 * _LOG_SCALES)


class Hyperprior(NamedTuple):
    freedom: float
    """Of the Student's t that an error then follows; above 2, so that its variance is finite."""
    population_width: float = 0.0
    """The standard deviation of the logarithm of the factor that a population shares."""
    lower_freedom: float = 200.0
    """The smaller it is, the likelier a scale far below the typical one."""
    calibrated: bool = False
    """Whether its size is known well enough for a fit to start from."""

    @property
    def rms(self) -> float:
        return float(np.sqrt(_population_prior(self) @ _transition(self) @ _VARIANCES))


class Evidence(NamedTuple):
    """Standardised errors or terms: what all the data say of each, under the present scales."""

    scale: IntArray
    information: FloatArray
    """The share of its variance that the data remove."""
    estimate: FloatArray


class Update(NamedTuple):
    variances: FloatArray
    """The squared scales with which a Gaussian model has the same mean as the mixture over them."""
    doubt: FloatArray
    """For each scale, the standard deviation of its errors' estimates over its posterior, relative."""
    factors: FloatArray
    """For each scale, the posterior median of its population's factor."""


class Scales:
    """Collects the scales of a problem as it is built."""

    def __init__(self) -> None:
        self._populations: dict[tuple[Hashable, Hyperprior], int] = {}
        self._members: list[IntArray] = [np.full(1, -1)]
        self.size = 1

    def add(self, count: int, population: Hashable, hyperprior: Hyperprior) -> IntArray:
        number = self._populations.setdefault((population, hyperprior), len(self._populations))
        self._members.append(np.full(count, number))
        self.size += count
        return np.arange(self.size - count, self.size)

    def hierarchy(self) -> "Hierarchy":
        return Hierarchy(np.concatenate(self._members), tuple(prior for _, prior in self._populations))


@dataclass(frozen=True, eq=False)
class Hierarchy:
    population: IntArray
    hyperpriors: tuple[Hyperprior, ...]
    """Of each population."""

    @cached_property
    def _kinds(self) -> list[tuple[Hyperprior, IntArray, IntArray, IntArray]]:
        """For each hyperprior: its scales by population, where each population starts, and each one's."""
        kinds = []
        for hyperprior in dict.fromkeys(self.hyperpriors):
            wanted = [number for number, own in enumerate(self.hyperpriors) if own == hyperprior]
            scales = np.flatnonzero(np.isin(self.population, wanted))
            scales = scales[np.argsort(self.population[scales], kind="stable")]
            _, starts, member = np.unique(self.population[scales], return_index=True, return_inverse=True)
            if len(scales):
                kinds.append((hyperprior, scales, starts, member))
        return kinds

    def prior_variances(self) -> FloatArray:
        return np.array([*(hyperprior.rms**2 for hyperprior in self.hyperpriors), 1.0])[self.population]

    def uncalibrated(self, scales: IntArray) -> IntArray:
        unknown = np.array([*(not hyperprior.calibrated for hyperprior in self.hyperpriors), False])
        return scales[unknown[self.population[scales]]]

    def update(self, variances: FloatArray, evidence: Evidence) -> Update:
        """Each scale's posterior, with everything else integrated out at the present `variances`."""
        size = len(variances)
        information = np.clip(evidence.information, 0, 1 - 1e-12)
        likelihoods = likelihoods_on_grid(
            evidence.scale, information, evidence.estimate, variances, _VARIANCES
        )
        total = group_sums(evidence.scale, information, size)
        typical = group_sums(evidence.scale, information**2, size) / np.maximum(total, 1e-300)
        update = Update(np.ones(size), np.zeros(size), np.ones(size))
        for hyperprior, scales, starts, member in self._kinds:
            posterior, factors = _posteriors(hyperprior, likelihoods[scales], starts, member)
            ratio, share = _VARIANCES / variances[scales, None], typical[scales, None]
            # An estimate is proportional to this, and for an error that no data see, it is the ratio itself.
            damping = 1 / (1 + (ratio - 1) * share)
            weights = posterior * damping
            update.variances[scales] = weights @ _VARIANCES / weights.sum(axis=1)
            pull = (ratio - 1) * damping
            pull -= (posterior * pull).sum(axis=1, keepdims=True)
            update.doubt[scales] = np.sqrt((posterior * pull**2).sum(axis=1))
            update.factors[scales] = factors
        return update


def _posteriors(
    hyperprior: Hyperprior, likelihoods: FloatArray, starts: IntArray, member: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Of each scale on the grid, by passing messages through its population; and that one's factor."""
    transition, prior = _transition(hyperprior), _population_prior(hyperprior)
    if not hyperprior.population_width:
        posterior, factors = likelihoods * (prior @ transition), np.ones(len(member))
    else:
        messages = np.log(likelihoods @ transition.T)
        belief = np.log(prior + 1e-300) + np.add.reduceat(messages, starts)
        posterior = likelihoods * (_normalised(belief[member] - messages) @ transition)
        factors = np.exp(_normalised(belief) @ _LOG_FACTORS)[member]
    return posterior / posterior.sum(axis=1, keepdims=True), factors


def _normalised(logarithms: FloatArray) -> FloatArray:
    weights = np.exp(np.maximum(logarithms - logarithms.max(axis=-1, keepdims=True), -200))
    return weights / weights.sum(axis=-1, keepdims=True)


@cache
def _transition(hyperprior: Hyperprior) -> FloatArray:
    """The probability of each scale (a column) for each factor of its population (a row)."""
    own = _LOG_SCALES - _LOG_FACTORS[:, None]
    lower, upper = hyperprior.lower_freedom, hyperprior.freedom
    return _normalised(lower * own - (lower + upper) / 2 * np.log1p(lower / upper * np.exp(2 * own)))


@cache
def _population_prior(hyperprior: Hyperprior) -> FloatArray:
    return _normalised(-0.5 * (_LOG_FACTORS / max(hyperprior.population_width, 1e-3)) ** 2)
