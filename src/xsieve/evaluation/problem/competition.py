"""What one channel, state or level gains its competitors lose, so none outgrows the whole that it divides."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xsieve.evaluation.problem.physics import SMALLEST_BARN, NucleusPhysics, nearest_positive
from xsieve.evaluation.problem.quantities import MOST_LEVELS, Piece, is_level, whole_channel
from xsieve.nuclear.reaction import Reaction
from xsieve.support.arrays import FloatArray

_LARGEST_DEFECT = 30.0


class Division(NamedTuple):
    whole: Reaction
    into: str


class _Route(NamedTuple):
    """From the non-elastic cross section down to a piece, or to a part of one."""

    share: FloatArray
    """Of the piece."""
    choices: dict[Division, Reaction | None]
    """What it takes at each division; None for the levels that have no defect of their own."""


@dataclass(frozen=True, eq=False)
class Competition:
    """For a sum of one isotope's pieces. The last axis of each array is the model's energies."""

    wholes: dict[Reaction, Reaction | None]
    """The reactions whose defects count, and what each is a part of."""
    shares: FloatArray
    """Of each of them in that."""
    routes: FloatArray
    """The share of each in the sum."""
    chosen: FloatArray
    """A row a route: 1 for each reaction that it passes through."""
    divided: FloatArray
    """A row a route: 1 for each division that it passes."""
    members: FloatArray
    """A row a division: 1 for each reaction that competes in it."""

    @classmethod
    def of(cls, physics: NucleusPhysics, pieces: Mapping[Piece, float]) -> "Competition":
        """Each piece comes with its weight in the sum."""
        values = np.array([weight * physics.values(piece) for piece, weight in pieces.items()])
        total = values.sum(axis=0)
        shares = (values / np.maximum(total, SMALLEST_BARN))[:, nearest_positive(total)]
        routes = [
            route._replace(share=route.share * share)
            for piece, share in zip(pieces, shares, strict=True)
            for route in _routes(physics, piece)
        ]
        members: dict[Reaction, Division] = {}
        for route in routes:
            for division, choice in route.choices.items():
                members |= dict.fromkeys(filter(None, [*_competitors(physics, division), choice]), division)
        divisions = list(dict.fromkeys(division for route in routes for division in route.choices))
        everything = divisions[0].whole
        reactions = [everything, *members]
        return cls(
            {everything: None} | {reaction: division.whole for reaction, division in members.items()},
            np.array(
                [
                    np.zeros(len(physics.energy)),
                    *(physics.share(r, Piece(d.whole)) for r, d in members.items()),
                ]
            ),
            np.array([route.share for route in routes]),
            np.array(
                [[r == everything or r in own.choices.values() for r in reactions] for own in routes], float
            ),
            np.array([[division in route.choices for division in divisions] for route in routes], float),
            np.array([[members.get(r) == division for r in reactions] for division in divisions], float),
        )

    def response(self, defects: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The change of the sum's logarithm, and its derivative by each defect."""
        defects = np.clip(defects, -_LARGEST_DEFECT, _LARGEST_DEFECT)
        claims = self.shares * np.exp(defects)
        totals = np.maximum(1 - self.members @ self.shares, 0) + self.members @ claims
        routes = self.routes * np.exp(self.chosen @ defects - self.divided @ np.log(totals))
        total = np.maximum(1 - self.routes.sum(axis=0), 0) + routes.sum(axis=0)
        routes /= total
        return np.log(total), self.chosen.T @ routes - claims * (
            self.members.T @ (self.divided.T @ routes / totals)
        )

    @cached_property
    def exposure(self) -> FloatArray:
        """The weight of each defect in the sum's logarithm, while all are small."""
        return self.response(np.zeros_like(self.shares))[1]


def _competitors(physics: NucleusPhysics, division: Division) -> list[Reaction]:
    if division.into == "levels":
        first = (replace(division.whole, channel=f"n{k + 1}") for k in range(MOST_LEVELS))
        return list(filter(physics.model.gives, first))
    return physics.states(division.whole) if division.into == "states" else physics.large_channels


def _routes(physics: NucleusPhysics, piece: Piece) -> Iterator[_Route]:
    part = piece.reaction
    assert part is not None
    whole, rest = whole_channel(part), np.ones(len(physics.energy))
    choices: dict[Division, Reaction | None] = {Division(replace(whole, channel="non"), "channels"): whole}
    levels = Division(whole, "levels")
    if part.state and physics.states(whole):
        choices[Division(whole, "states")] = part
    elif is_level(part):
        choices[levels] = part
    elif piece.levels_apart:
        choices[levels] = None
        for level in (r for r in _competitors(physics, levels) if (r.level or 0) > piece.levels_apart):
            share = np.minimum(physics.share(level, piece), rest)
            rest = rest - share
            yield _Route(share, choices | {levels: level})
    yield _Route(rest, choices)
