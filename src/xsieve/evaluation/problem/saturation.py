"""The parts of a curve's logarithm that are not linear in the latent variables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from scipy import sparse

from xsieve.evaluation.problem.competition import Competition
from xsieve.nuclear.reaction import Reaction
from xsieve.support.arrays import FloatArray, IntArray

# A tangent serves until the weight of some defect has changed by this much.
_LINEAR_WITHIN = 0.01
_LARGEST_DEFECT = 30.0


class Law(Protocol):
    def response(self, defects: FloatArray) -> tuple[FloatArray, FloatArray]:
        """For a row of each defect: the change of the curve's logarithm, and its derivative by each."""


@dataclass(frozen=True, eq=False)
class Foot:
    """A defect may bring a curve's rise forward, but hardly lifts its foot above the peak that follows."""

    share: FloatArray
    """Of that peak, in the model."""

    def response(self, defects: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Its one defect is the change of the curve's logarithm, less that at the peak."""
        lifted = self.share * np.exp(defects)
        total = 1 - self.share + lifted
        return ((1 + self.share) * defects - np.log(total))[0], 1 + self.share - lifted / total


@dataclass(eq=False)
class Saturation:
    """What a law adds to the first order, which the curve's basis holds already."""

    law: Law
    to_curve: sparse.csr_array
    """From the law's energies to the curve's grid."""
    places: IntArray
    """Among the curve's columns, those that make the law's defects; one may make several."""
    of_defects: FloatArray
    """A row a defect: 1 for each of `places` that makes it."""
    basis: FloatArray
    """A row for each of `places`."""
    _tangent: FloatArray | float = field(init=False, default=0.0)

    def __post_init__(self) -> None:
        self._first = self._weights = self.law.response(0 * self.of_defects @ self.basis)[1]

    @classmethod
    def of_foot(cls, model: FloatArray, basis: FloatArray) -> "Saturation":
        """`basis` is that of the curve's first columns."""
        peaks = np.flatnonzero(model == np.maximum.accumulate(model[::-1])[::-1])
        peak, count = peaks[np.searchsorted(peaks, np.arange(len(model)))], basis.shape[1]
        same = sparse.eye_array(len(model), format="csr")
        return cls(
            Foot(model / model[peak]), same, np.arange(count), np.ones((1, count)), (basis - basis[peak]).T
        )

    @classmethod
    def of_competition(
        cls,
        competition: Competition,
        to_curve: sparse.csr_array,
        columns: IntArray,
        moves: Callable[[Reaction, Reaction | None], tuple[IntArray, FloatArray]],
    ) -> "Saturation":
        """`moves` gives the latent variables that move a reaction within its whole, and their basis."""
        found = [moves(reaction, whole) for reaction, whole in competition.wholes.items()]
        of_defects = np.repeat(np.eye(len(found)), [len(own) for own, _ in found], axis=1)
        latents, order = np.concatenate([own for own, _ in found]), columns.argsort()
        kept = np.isin(latents, columns)
        places = order[np.searchsorted(columns, latents[kept], sorter=order)]
        return cls(
            competition, to_curve, places, of_defects[:, kept], np.vstack([own.T for _, own in found])[kept]
        )

    def turn(self, latent: FloatArray) -> FloatArray | None:
        """By how much the tangent at the curve's `latent` differs from the last: its basis, then its mean."""
        defects = (self.of_defects * latent[self.places]) @ self.basis
        bounded = np.clip(defects, -_LARGEST_DEFECT, _LARGEST_DEFECT)
        change, weights = self.law.response(bounded)
        if np.abs(weights - self._weights).max() < _LINEAR_WITHIN:
            return None
        tangent = np.zeros((len(latent) + 1, len(change)))
        np.add.at(tangent, self.places, self.of_defects.T @ (weights - self._first) * self.basis)
        tangent[-1] = change - (weights * bounded).sum(axis=0)
        last, self._tangent, self._weights = self._tangent, tangent, weights
        return self.to_curve @ (tangent - last).T
