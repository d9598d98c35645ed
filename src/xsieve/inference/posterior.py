"""The posterior of latent variables whose prior and whose data have errors of unknown size.

Given the scales it is Gaussian, and Gauss-Newton steps find it. Each scale is then integrated over with
all else integrated out, as in expectation propagation. Nothing is sampled, so no seed enters.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from xsieve.inference.blocks import Block, Standardised
from xsieve.inference.elimination import Factorisation, Front, plan_fronts
from xsieve.inference.kernel import add_at
from xsieve.inference.scales import Evidence, Hierarchy, Update
from xsieve.support import progress
from xsieve.support.arrays import FloatArray, IntArray

TOLERANCE = 0.1
MOST_STEPS = 60
_LARGEST_CHANGE = 2.0
_MEMORY = 0.5
_LOOSE_START = 5.0


@dataclass(frozen=True, eq=False)
class Posterior:
    mean: FloatArray
    """Of the latent variables that the blocks see, which come first; the others keep the mean 0."""
    precision: Factorisation
    """Theirs, given the scales."""
    latent_scales: IntArray
    variances: FloatArray
    """The squared scales."""
    update: Update
    blocks: tuple[Standardised, ...]
    """Linearised one `step` short of the mean."""
    step: FloatArray
    steps: int
    last_change: float
    """No curve moved by more standard deviations in the last step."""

    @cached_property
    def conditional(self) -> FloatArray:
        """The covariance, given the scales."""
        return self.precision.solve(np.eye(len(self.mean)))

    @cached_property
    def covariance(self) -> FloatArray:
        """Given the scales, plus that of the mean over each scale's posterior."""
        size, doubt = len(self.mean), self.update.doubt
        of_latent = self.latent_scales[:size]
        pulls = _by_scale(of_latent, doubt[of_latent] * self.mean / self.variances[of_latent], size)
        between = (pulls.T @ pulls).toarray()
        for standardised in self.blocks:
            scale, columns = standardised.block.errors.scales.of_evidence, standardised.block.columns
            estimate, (cells, kinds) = standardised.estimates(self.step), standardised.shares.shape
            row = np.r_[np.arange(len(estimate)), np.repeat(np.arange(cells), kinds)]
            weight = doubt[scale] * estimate[row] * np.r_[np.ones(len(estimate)), standardised.shares.ravel()]
            pull = _by_scale(scale, weight, len(estimate), row) @ standardised.rows[:, :-1]
            add_at(between, columns, pull.T @ pull)
        return self.conditional + self.precision.solve(self.precision.solve(between).T)

    @property
    def prior_deviations(self) -> FloatArray:
        """Of all latent variables, under the scales that the data gave."""
        return np.sqrt(self.variances[self.latent_scales])


def _by_scale(
    scale: IntArray, weight: FloatArray, size: int, place: IntArray | None = None
) -> sparse.csr_array:
    """Sums weighted rows over each scale."""
    own = np.unique(scale, return_inverse=True)[1]
    places = np.arange(size) if place is None else place
    return sparse.csr_array((weight, (own, places)), shape=(int(own.max(initial=-1)) + 1, size))


def find_posterior(
    linearise: Callable[[FloatArray], Sequence[Block]],
    size: int,
    latent_scales: IntArray,
    hierarchy: Hierarchy,
    *,
    tolerance: float = TOLERANCE,
    most_steps: int = MOST_STEPS,
) -> Posterior:
    """`linearise` gives the blocks about an estimate of the first `size` latent variables.

    Each latent variable has the prior mean 0, and its scale as standard deviation.
    """
    mean, variances = np.zeros(size), hierarchy.prior_variances()
    of_latent = latent_scales[:size]
    pace, deviations = _Pace(len(variances)), np.sqrt(variances[of_latent])
    # From a stiff start, all experiments would take the blame for a feature that they agree on.
    variances[hierarchy.uncalibrated(of_latent)] *= _LOOSE_START**2
    planned: list[IntArray] | None = None
    with progress.task("Fitting") as advance:
        for count in range(1, most_steps + 1):
            blocks = tuple(Standardised.of(block, variances) for block in linearise(mean))
            columns = [own.block.columns for own in blocks]
            if planned is None or not all(map(np.array_equal, columns, planned)):
                planned, fronts = columns, plan_fronts(columns, size)
            prior, remaining = variances[of_latent], np.empty(size)
            step, precision, change = _gauss_newton(blocks, fronts, mean, prior)
            evidence = [
                blocks[n].evidence(step, inverse) for n, inverse in precision.inverse_blocks(remaining)
            ]
            evidence.append(Evidence(of_latent, 1 - remaining / prior, (mean + step) / np.sqrt(prior)))
            update = hierarchy.update(variances, Evidence(*map(np.concatenate, zip(*evidence, strict=True))))
            advance(1)
            if (change < tolerance and count > 3) or not blocks or count == most_steps:
                break
            mean = mean + step * pace.of_step(blocks, step, deviations)
            variances = variances * np.exp(pace.of_scales(np.log(update.variances / variances)))
    return Posterior(mean + step, precision, latent_scales, variances, update, blocks, step, count, change)


def _gauss_newton(
    blocks: Sequence[Standardised], fronts: Sequence[Front], mean: FloatArray, prior: FloatArray
) -> tuple[FloatArray, Factorisation, float]:
    """The step, the precision, and the step's length in standard deviations."""
    gradient = -mean / prior

    def gram(number: int) -> FloatArray:
        product = blocks[number].rows.T @ blocks[number].rows
        gradient[blocks[number].block.columns] += product[-1, :-1]
        # Rounding beside very precise data must not swamp the prior.
        product[np.diag_indices(len(product))] *= 1 + 1e-13 * len(mean)
        return product

    precision = Factorisation(fronts, 1 / prior, gram)
    step = precision.solve(gradient)
    return step, precision, max(float(step @ gradient), 0.0) ** 0.5


class _Pace:
    """Several scales may each explain one misfit, and overshoot together: one that turns back slows down."""

    def __init__(self, size: int) -> None:
        self._rates, self._last = np.full(size, 0.6), np.zeros(size)
        self._rate, self._step = 1.0, np.zeros(0)

    def of_scales(self, change: FloatArray) -> FloatArray:
        turned = change * self._last < 0
        self._rates = np.clip(self._rates * np.where(turned, _MEMORY, 1.3), 0.05, 1.5)
        self._last = change
        return np.clip(self._rates * change, -2, 4)

    def of_step(self, blocks: Sequence[Standardised], step: FloatArray, deviations: FloatArray) -> float:
        """By Aitken's rule, since the curvature of a sum can make a loosely known part of it swing."""
        last, self._step = self._step, step / deviations
        if len(last) and (turn := last - self._step).any():
            growing = last @ turn <= 0
            self._rate = (
                1.0 if growing else float(np.clip(self._rate * (last @ turn) / (turn @ turn), 0.1, 1))
            )
        largest = max(np.abs(b.block.rows[:, :-1] @ step[b.block.columns]).max() for b in blocks)
        self._rate = min(self._rate, _LARGEST_CHANGE / max(float(largest), 1e-9))
        return self._rate
