"""What the reaction model returns: cross sections and their Jacobians, by reaction."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from xsieve.nuclear.reaction import Reaction
from xsieve.support.arrays import FloatArray, IntArray
from xsieve.support.errors import InputError

if TYPE_CHECKING:
    from xsieve.models.statistical.model import ReactionModel

Name = str | Reaction
Terms = dict[int, tuple[list[int], FloatArray]]
"""For each isotope that has a part in a reaction: the places of the quantities, and their weights."""


class ReactionCrossSections(Mapping[Name, FloatArray]):
    """`out[reaction]` is in barn, at the energies asked for and in their order."""

    def __init__(
        self,
        model: "ReactionModel",
        energy: FloatArray,
        order: IntArray,
        found: dict[int, FloatArray],
        wanted: list[Reaction] | None,
    ) -> None:
        self.model, self.energy, self._order, self._found, self._wanted = model, energy, order, found, wanted

    def _sum(self, reaction: Name, rows: slice) -> FloatArray:
        terms = self.model.terms(reaction).items()
        if reaction not in self:
            raise InputError(f"{reaction} is not among the reactions that were asked for")
        parts = [self._found[isotope][rows, :, places] @ weights for isotope, (places, weights) in terms]
        return np.sum(parts, axis=0)[:, self._order]

    def __getitem__(self, reaction: Name) -> FloatArray:
        return self._sum(reaction, slice(1))[0]

    @property
    def compound_elastic(self) -> FloatArray:
        """The part of elastic scattering that passes through the compound nucleus."""
        terms = self.model.compound_elastic_terms.items()
        return np.sum([self._found[n][0][:, places] @ share for n, (places, share) in terms], axis=0)[
            self._order
        ]

    def jacobian(self, reaction: Name) -> FloatArray:
        """One row an energy, and one column for each of the model's `parameters`."""
        if not len(columns := self._sum(reaction, slice(1, None))):
            raise InputError("there is no Jacobian: call cross_sections with jacobian=True")
        return np.ascontiguousarray(columns.T)

    def __contains__(self, reaction: object) -> bool:
        if not isinstance(reaction, Name):
            return False
        if self._wanted is None:
            return self.model.gives(reaction)
        return Reaction.parse(reaction).canonical in self._wanted

    def __iter__(self) -> Iterator[Reaction]:
        return iter(self.model.reactions if self._wanted is None else self._wanted)

    def __len__(self) -> int:
        return len(self.model.reactions if self._wanted is None else self._wanted)
