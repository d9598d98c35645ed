"""The part of a curve's logarithm that is not linear in the latent variables: competition saturates."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from xsieve.evaluation.problem.competition import Competition
from xsieve.nuclear.reaction import Reaction
from xsieve.support.arrays import FloatArray, IntArray

# A tangent serves until the weight of some defect has changed by this much.
_LINEAR_WITHIN = 0.01


@dataclass(eq=False)
class Saturation:
    """Of one isotope's pieces in a curve. It is smooth, and so is worked out at the model's energies."""

    competition: Competition
    to_curve: sparse.csr_array
    """Takes it to the curve's grid."""
    places: IntArray
    """Among the curve's columns, those that move a competitor; one may move several."""
    moved: IntArray
    """For each of them, that competitor."""
    basis: FloatArray
    """A row each."""
    _weights: FloatArray = field(init=False)
    _tangent: FloatArray | float = 0.0

    def __post_init__(self) -> None:
        self._weights = self.competition.exposure
        self._by_competitor = np.eye(len(self._weights))[:, self.moved]

    @classmethod
    def of(
        cls,
        competition: Competition,
        to_curve: sparse.csr_array,
        columns: IntArray,
        moves: Callable[[Reaction, Reaction | None], tuple[IntArray, FloatArray]],
    ) -> "Saturation":
        """`moves` gives the latent variables that move a reaction within its whole, and their basis."""
        found = [moves(reaction, whole) for reaction, whole in competition.wholes.items()]
        moved = np.repeat(np.arange(len(found)), [len(own) for own, _ in found])
        latents, order = np.concatenate([own for own, _ in found]), columns.argsort()
        kept = np.isin(latents, columns)
        places = order[np.searchsorted(columns, latents[kept], sorter=order)]
        return cls(competition, to_curve, places, moved[kept], np.vstack([own.T for _, own in found])[kept])

    def turn(self, latent: FloatArray) -> FloatArray | None:
        """By how much the tangent at the curve's `latent` differs from the last: its basis, then its mean."""
        defects = (self._by_competitor * latent[self.places]) @ self.basis
        change, weights = self.competition.response(defects)
        if np.abs(weights - self._weights).max() < _LINEAR_WITHIN:
            return None
        tangent = np.zeros((len(latent) + 1, len(change)))
        np.add.at(tangent, self.places, (weights - self.competition.exposure)[self.moved] * self.basis)
        tangent[-1] = change - (weights * defects).sum(axis=0)
        last, self._tangent, self._weights = self._tangent, tangent, weights
        return self.to_curve @ (tangent - last).T
