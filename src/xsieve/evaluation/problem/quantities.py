"""Reactions as sums of independent curves, so that sum rules hold by construction.

A piece is one final state of one exclusive channel on one isotope. Pieces that no reaction of the problem
tells apart form one curve.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from xsieve.nuclear import levels
from xsieve.nuclear.cascades import state_feeding
from xsieve.nuclear.channels import PARTICLES, PRODUCTION_MT
from xsieve.nuclear.nuclide import Nuclide
from xsieve.nuclear.reaction import Reaction

MOST_LEVELS = 8
INCLUSIVE = ("tot", "el", "non", "abs", "sct")

_ABSORPTION, _EMISSION = ("g", "p", "d", "t", "a"), ("inl", "2n", "3n", "np", "na")
_HELIUM, _LIGHTEST_WHOLE = 4, 20
_FIRST_FISSILE = 90
_WHOLLY = 0.995


class Piece(NamedTuple):
    reaction: Reaction | None
    """None for data that name no reaction."""
    levels_apart: int = 0
    """For inelastic scattering, also to a state: how many of the first levels are pieces of their own."""
    opens_with: Reaction | None = None
    """For the rest of a reaction alone, such as what parents add to a cumulative production."""

    @property
    def opening(self) -> Reaction | None:
        """The reaction whose threshold is the piece's."""
        return self.opens_with or self.reaction


Weights = dict[Piece, float]


@dataclass(frozen=True, eq=False)
class Partition:
    curves: tuple[Weights, ...]
    sums: dict[Reaction | None, dict[int, float]]
    """Each reaction's weight of each curve. A reaction that cannot occur has none."""


def whole_channel(reaction: Reaction) -> Reaction:
    """Of which the reaction is a final state or an inelastic level."""
    return replace(reaction, channel="inl" if is_level(reaction) else reaction.channel, state="")


def is_level(reaction: Reaction) -> bool:
    return reaction.projectile == "n" and reaction.level is not None and reaction.channel[0] == "n"


def feeding_levels(inelastic: Reaction, count: int) -> dict[Reaction, float]:
    """Among the first `count` excited levels, those that feed the channel or state, and by what share."""
    shares = (
        state_feeding(inelastic.target, inelastic.state, count + 1) if inelastic.state else [1] * (count + 1)
    )
    return {
        replace(inelastic, channel=f"n{level}", state=""): float(share)
        for level, share in enumerate(shares)
        if level and share
    }


def is_exclusive(reaction: Reaction) -> bool:
    named = reaction.channel in ("g", "f") or bool(reaction.ejectiles)
    return named and not reaction.feeding and (reaction.level is None or is_level(reaction))


def is_inclusive(reaction: Reaction) -> bool:
    return reaction.channel in INCLUSIVE or reaction.produced in PRODUCTION_MT


def feeders(reaction: Reaction) -> list[tuple[Reaction, float]]:
    """The independent productions that add up to a state with its isomers' gamma decay, if known."""
    product = reaction.product
    if reaction.feeding != "m+" or product is None or (scheme := levels.level_scheme(product)) is None:
        return []
    whole, states = replace(reaction, state="", feeding=""), levels.states_of(product)
    own = states.get(reaction.state or "g")
    if own is None:
        return []
    shares = {
        s: 1.0 if level == own else float(scheme.gamma_share[level])
        for s, level in states.items()
        if level >= own
    }
    everything = len(shares) == len(states) and (not reaction.state or min(shares.values()) > _WHOLLY)
    parts = (
        [(whole, 1.0)]
        if everything
        else [(replace(whole, state=s), share) for s, share in shares.items() if share]
    )
    return [(part.canonical, weight) for part, weight in parts]


def are_kin(one: Reaction, other: Reaction) -> bool:
    """Whether they may share a piece, or be states of one channel."""
    if (one.target.z, one.projectile) != (other.target.z, other.projectile):
        return False
    if one.target != other.target and not (one.target.is_natural or other.target.is_natural):
        return False
    products = [{part.product for part in by_isotope(reaction)} for reaction in (one, other)]
    same = whole_channel(one).channel == whole_channel(other).channel != "x"
    return same or is_inclusive(one) or is_inclusive(other) or bool(products[0] & products[1] - {None})


class Decomposition:
    """`modelled` gives the whole channels that a model has for an isotope and projectile, or None."""

    def __init__(
        self,
        involved: Iterable[Reaction | None],
        measured: Collection[Reaction | None],
        indivisible: Collection[Reaction | None],
        modelled: Callable[[Nuclide, str], Sequence[Reaction] | None],
        top: float,
    ) -> None:
        self._involved = list(dict.fromkeys(involved))
        self._indivisible, self._modelled, self._top = indivisible, modelled, top
        parts = [part for r in self._involved if r and r not in indivisible for part in by_isotope(r)]
        self._on_isotopes = parts + [fed for part in parts if part.feeding for fed, _ in feeders(part)]
        named = [reaction for reaction in measured if reaction]
        named += [fed for reaction in named if reaction.feeding for fed, _ in feeders(reaction)]
        self._named = set(map(whole_channel, named))
        self._named |= {
            whole_channel(part) for r in self._named if r.channel != "x" for part in by_isotope(r)
        }
        self._divided = {(r.target, r.product) for r in self._on_isotopes if r.state and not r.feeding}
        self._expansions: dict[Reaction, Weights] = {}

    def partition(self, kind_of: Callable[[Piece], object]) -> Partition:
        """Pieces of different kinds never form one curve."""
        rows: dict[Piece, dict[int, float]] = defaultdict(dict)
        for number, reaction in enumerate(self._involved):
            for piece, weight in (self._expand(reaction) if reaction else {Piece(None): 1.0}).items():
                rows[piece][number] = weight
        alike: dict[tuple[object, ...], Weights] = defaultdict(dict)
        for piece, row in rows.items():
            first = abs(next(iter(row.values())))
            alike[(kind_of(piece), *((n, round(w / first, 9)) for n, w in row.items()))][piece] = first
        sums: dict[Reaction | None, dict[int, float]] = {reaction: {} for reaction in self._involved}
        curves = []
        for index, weights in enumerate(alike.values()):
            largest = max(weights, key=weights.__getitem__)
            curves.append({piece: weight / weights[largest] for piece, weight in weights.items()})
            for number, weight in rows[largest].items():
                sums[self._involved[number]][index] = weight
        return Partition(tuple(curves), sums)

    def _expand(self, reaction: Reaction) -> Weights:
        if reaction not in self._expansions:
            self._expansions[reaction] = self._pieces(reaction)
        return self._expansions[reaction]

    def _sum(self, terms: Iterable[tuple[Reaction, float]]) -> Weights:
        total: Weights = defaultdict(float)
        for reaction, weight in terms:
            for piece, own in self._expand(reaction).items():
                total[piece] += weight * own
        return {piece: weight for piece, weight in total.items() if abs(weight) > 1e-12}

    def _pieces(self, reaction: Reaction) -> Weights:
        alone = {Piece(reaction): 1.0}
        if reaction in self._indivisible:
            return alone
        if reaction.threshold >= self._top:
            return {}
        if reaction.target.is_natural:
            return self._sum(by_isotope(reaction).items())
        if reaction.feeding:
            return self._sum(fed) if (fed := feeders(reaction)) else self._cumulative(reaction)
        if reaction.channel in INCLUSIVE:
            return self._inclusive(reaction) if reaction.projectile == "n" else alone
        if reaction.channel == "x":
            # Of neutrons, the model has every route that matters in its range.
            complete = reaction.projectile == "n" and self._modelled(reaction.target, "n") is not None
            unmeasured = complete and whole_channel(reaction) not in self._named
            return self._production(reaction, complete) or ({} if unmeasured else self._exclusive(reaction))
        return self._exclusive(reaction) if is_exclusive(reaction) else alone

    def _cumulative(self, reaction: Reaction) -> Weights:
        """Until a parent can be made, it is the independent production; it matters if both were measured."""
        independent = replace(reaction, feeding="").canonical
        if reaction.feeding != "cum" or reaction.state or independent not in self._on_isotopes:
            return {Piece(reaction): 1.0}
        parent = min(reaction.parents(), key=lambda production: production.threshold)
        return self._expand(independent) | (
            {Piece(reaction, opens_with=parent): 1.0} if parent.threshold < self._top else {}
        )

    def _inclusive(self, reaction: Reaction) -> Weights:
        """With a model the total is known best, and elastic scattering is what the other channels leave."""
        total, elastic, others, inelastic = (
            replace(reaction, channel=c) for c in ("tot", "el", "non", "inl")
        )
        if reaction.channel == "non":
            return self._sum((channel, 1.0) for channel in self._channels(reaction)) | self._breakup(reaction)
        if reaction.channel == "abs" and reaction.target.a < _LIGHTEST_WHOLE:
            return {Piece(reaction): 1.0}  # Inelastic scattering cannot be taken out of the breakup.
        if reaction.channel in ("abs", "sct"):
            return self._sum(
                [(others, 1), (inelastic, -1)]
                if reaction.channel == "abs"
                else [(elastic, 1), (inelastic, 1)]
            )
        apart = any(r.target == reaction.target and r.channel in ("el", "sct") for r in self._on_isotopes)
        if apart and self._modelled(reaction.target, "n") is None:
            return self._sum([(elastic, 1), (others, 1)]) if reaction == total else {Piece(elastic): 1.0}
        return {Piece(total): 1.0} if reaction == total else self._sum([(total, 1), (others, -1)])

    def _production(self, reaction: Reaction, complete: bool) -> Weights:
        produced, channels = reaction.produced, self._channels(reaction)
        emitted = next((name for name, za in PARTICLES.items() if Nuclide(*za) == produced), None)
        if emitted is None:
            routes = [replace(c, state=reaction.state) for c in channels if c.product == produced]
            return self._sum((route, 1.0) for route in routes) | self._triton_route(reaction, routes)
        counts = [(c, c.ejectiles[emitted] + (c.product == produced)) for c in channels]
        # A light nucleus breaks up in more ways than its channels list.
        return self._sum(pair for pair in counts if pair[1]) if complete else {}

    def _triton_route(self, reaction: Reaction, routes: list[Reaction]) -> Weights:
        """It opens 8.5 MeV before three free nucleons do, so no modelled channel stands for it."""
        triton = Reaction(reaction.target, "t", reaction.state)
        lacking = reaction.projectile == "n" and triton not in routes and triton.product == reaction.produced
        return {Piece(triton): 1.0} if lacking and triton.threshold < self._top else {}

    def _exclusive(self, reaction: Reaction) -> Weights:
        whole, product = whole_channel(reaction), reaction.product
        if whole not in self._named and whole.ejectiles.keys() & {"d", "t", "he3"}:
            # The model counts these clusters with the free nucleons that leave the same nucleus.
            channels = self._modelled(reaction.target, reaction.projectile) or ()
            if whole not in channels and any(channel.product == product for channel in channels):
                return {}
        states = levels.states_of(product) if product and (reaction.target, product) in self._divided else {}
        apart = max(
            (r.level or 0 for r in self._on_isotopes if is_level(r) and whole_channel(r) == whole), default=0
        )
        has_isomers = len(states) > 1
        if (
            apart
            and not is_level(reaction)
            and (reaction.state in states if has_isomers else not reaction.state)
        ):
            return self._by_levels(reaction, apart, states)
        if is_level(reaction) or reaction.state:
            return {Piece(reaction): 1.0}
        if (reaction.target, product) not in self._divided:
            return {Piece(reaction): 1.0}
        named = {
            "g",
            *(
                r.state
                for r in self._on_isotopes
                if r.state and (r.target, r.product) == (whole.target, product)
            ),
        }
        return self._sum(
            (replace(whole, state=state), 1)
            for state in states or sorted(named | {"m"} if named == {"g"} else named)
        )

    def _by_levels(self, inelastic: Reaction, apart: int, states: dict[str, int]) -> Weights:
        """What the first levels feed, and the rest."""
        first = feeding_levels(inelastic, apart)
        later = (level for level in feeding_levels(inelastic, apart + MOST_LEVELS) if level not in first)
        opening = inelastic if states.get(inelastic.state, 0) > apart else next(later, None)
        opening = opening or replace(inelastic, channel=f"n{apart + 1}", state="")
        rest = {Piece(inelastic, apart, opening): 1.0} if opening.threshold < self._top else {}
        return self._sum(first.items()) | rest

    def _breakup(self, everything: Reaction) -> Weights:
        """A light nucleus breaks up by routes whose names overlap, so all with a neutron are one piece."""
        routes = [r for name in ("inl", "2n", "np", "na") if (r := replace(everything, channel=name)).product]
        routes = [route for route in routes if route.channel != "inl" or everything.target.a > _HELIUM]
        first = min(routes, key=lambda route: route.threshold, default=None)
        opens = everything.target.a < _LIGHTEST_WHOLE and first is not None and first.threshold < self._top
        return {Piece(everything, opens_with=first): 1.0} if opens else {}

    def _channels(self, like: Reaction) -> list[Reaction]:
        """The whole exclusive channels of its isotope and projectile, but for a light nucleus's breakup."""
        target, projectile = like.target, like.projectile
        channels = self._modelled(target, projectile)
        if channels is None and projectile == "n":
            names = _ABSORPTION + _EMISSION * (target.a >= _LIGHTEST_WHOLE)
            channels = [reaction for name in names if (reaction := Reaction(target, name)).product]
            if target.a < _LIGHTEST_WHOLE:
                return channels
            channels += [Reaction(target, "f")] * (target.z >= _FIRST_FISSILE)
        own = (
            r
            for r in self._on_isotopes
            if (r.target, r.projectile) == (target, projectile) and is_exclusive(r)
        )
        return list(dict.fromkeys([*(channels or ()), *map(whole_channel, own)]))


def by_isotope(reaction: Reaction) -> dict[Reaction, float]:
    """On each isotope that can give it, with that one's abundance."""
    parts = {replace(reaction, target=isotope): share for isotope, share in reaction.target.isotopes.items()}
    if not reaction.target.is_natural:
        return parts
    return {
        part.canonical: share
        for part, share in parts.items()
        if not part.produced or part.q_value is not None
    }
