"""Curves with covariances between them: independent parts, and the reactions that are sums of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from xsieve.covariance.gaussian import interpolation
from xsieve.evaluation.curve import Curve, log_normal_factors
from xsieve.nuclear.reaction import Reaction
from xsieve.support.arrays import FloatArray, IntArray, as_vector


@dataclass(frozen=True, eq=False)
class Part:
    """An independent curve, for linear interpolation. It is zero below its first energy."""

    energy: FloatArray
    value: FloatArray
    columns: IntArray
    """The latent variables that it depends on."""
    basis: FloatArray
    """Its relative change with each of them: a row an energy."""

    def interpolation(self, energies: FloatArray) -> sparse.csr_array:
        weights = interpolation(energies, self.energy)
        weights.data[np.repeat(energies < self.energy[0], 2)] = 0
        return weights


@dataclass(frozen=True, eq=False)
class JointCurves:
    parts: tuple[Part, ...]
    sums: Mapping[Reaction | None, Mapping[int, float]]
    """Each reaction's weight of each part."""
    factor: FloatArray
    """F such that F F' is the covariance of the first latent variables. The rest are standard normal."""
    least_size: int = 0

    @cached_property
    def size(self) -> int:
        """The number of latent variables."""
        return max(
            len(self.factor), self.least_size, *(int(p.columns.max(initial=0)) + 1 for p in self.parts)
        )

    @cached_property
    def _moving(self) -> tuple[IntArray, FloatArray]:
        """Those of the first latent variables that move some part, ascending, and their covariance."""
        columns = np.unique(np.concatenate([part.columns for part in self.parts]))
        factor = self.factor[fitted := columns[columns < len(self.factor)]]
        return fitted, factor @ factor.T

    def grid(self, reaction: Reaction | None) -> FloatArray:
        """The energies between which the reaction is linear."""
        grids = [self.parts[index].energy for index in self.sums[reaction]]
        energy = np.unique(np.concatenate(grids))
        return energy[energy <= min(grid[-1] for grid in grids)]

    def values(self, reaction: Reaction | None, energies: ArrayLike) -> FloatArray:
        return self._summed(reaction, as_vector(energies, "energies"), [part.value for part in self.parts])

    def compact_response(
        self, reaction: Reaction | None, energies: FloatArray
    ) -> tuple[IntArray, FloatArray]:
        """The latent variables that move the reaction, ascending, and its change in barn with each."""
        terms = [(self.parts[index], weight) for index, weight in self.sums[reaction].items()]
        columns = np.unique(np.concatenate([part.columns for part, _ in terms]))
        response = np.zeros((len(columns), len(energies)))
        for part, weight in terms:
            change = part.interpolation(energies) @ (weight * part.value[:, None] * part.basis)
            response[np.searchsorted(columns, part.columns)] += change.T
        return columns, response.T

    def response(self, reaction: Reaction | None, energies: ArrayLike) -> FloatArray:
        """The change in barn with each latent variable: a row an energy."""
        columns, compact = self.compact_response(reaction, as_vector(energies, "energies"))
        response = np.zeros((len(compact), self.size))
        response[:, columns] = compact
        return response

    def whitened(self, response: FloatArray) -> FloatArray:
        """A response to the latent variables, as one to independent standard normal variables."""
        fitted = len(self.factor)
        used = np.flatnonzero(response[:, :fitted].any(axis=0))
        return np.hstack([response[:, used] @ self.factor[used], response[:, fitted:]])

    def loading(self, reaction: Reaction | None, energies: ArrayLike) -> FloatArray:
        """L in barn, a row an energy: the covariance of two reactions is L L' with an L of each."""
        return self.whitened(self.response(reaction, energies))

    def covariance_with(
        self, loading: FloatArray, reaction: Reaction | None, energies: FloatArray
    ) -> FloatArray:
        """`loading` times the transpose of the reaction's own, without forming that."""
        fitted = len(self.factor)
        columns, response = self.compact_response(reaction, energies)
        of_fitted = loading[:, :fitted] @ self.factor[columns[columns < fitted]].T
        return np.hstack([of_fitted, loading[:, columns[columns >= fitted]]]) @ response.T

    def curve(self, reaction: Reaction | None) -> Curve:
        energy = self.grid(reaction)
        columns, response = self.compact_response(reaction, energy)
        moving, between = self._moving
        places = np.searchsorted(moving, columns[columns < len(self.factor)])
        of_fitted, others = np.split(response, [len(places)], axis=1)
        covariance = of_fitted @ between[np.ix_(places, places)] @ of_fitted.T + others @ others.T
        return Curve.from_absolute(energy, self.values(reaction, energy), covariance)

    def within(self, reaction: Reaction | None, span: tuple[float, float]) -> Curve | None:
        """None if the reaction is not here, or opens past the span."""
        curve = self.curve(reaction).between(*span) if reaction in self.sums else None
        return curve if curve is not None and len(curve.energy) > 1 else None

    def draws(
        self, normals: FloatArray, energies: Mapping[Reaction | None, FloatArray]
    ) -> Iterator[tuple[Reaction | None, FloatArray]]:
        """Each reaction at its energies, a row for each row of `size` standard normal numbers.

        The parts are log-normal. Their second-order excursions would widen a sum that is known better than
        they are, so the parts of such a sum are scaled together to a log-normal draw of the sum.
        """
        drawn = []
        for part in self.parts:
            response = np.zeros((len(part.energy), self.size))
            response[:, part.columns] = part.basis
            drawn.append((part.value * log_normal_factors(self.whitened(response), normals)).T)
        for reaction in self._disjoint_sums():
            grid = self.grid(reaction)
            value = np.maximum(self.values(reaction, grid), 1e-300)
            wanted = value * log_normal_factors(self.loading(reaction, grid) / value[:, None], normals)
            scale = wanted.T / np.maximum(self._summed(reaction, grid, drawn), 1e-300)
            scale[value <= 1e-300] = 1
            for index in self.sums[reaction]:
                drawn[index] = drawn[index] * (interpolation(self.parts[index].energy, grid) @ scale)
        for reaction, wanted in energies.items():
            yield reaction, self._summed(reaction, wanted, drawn).T

    def _disjoint_sums(self) -> Iterator[Reaction | None]:
        """The smallest sums with positive weights that share no part, such as a channel of its states."""
        taken: set[int] = set()
        for reaction, weights in sorted(self.sums.items(), key=lambda item: len(item[1])):
            if len(weights) > 1 and min(weights.values()) > 0 and taken.isdisjoint(weights):
                taken |= set(weights)
                yield reaction

    def _summed(
        self, reaction: Reaction | None, energies: FloatArray, of_parts: Sequence[FloatArray]
    ) -> FloatArray:
        terms = self.sums[reaction].items()
        return np.sum([w * (self.parts[i].interpolation(energies) @ of_parts[i]) for i, w in terms], axis=0)
