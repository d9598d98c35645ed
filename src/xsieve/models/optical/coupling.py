"""Collective levels, and how they are coupled (Tamura, Rev. Mod. Phys. 37 (1965) 679)."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike

from xsieve.models.optical.angular_momentum import band_element
from xsieve.models.protocol import Parameter
from xsieve.models.tweaks import within_limits
from xsieve.support.arrays import FloatArray, as_vector
from xsieve.support.errors import InputError

TERMS = 4
"""How many radial forms couple the levels, beside the spherical one."""
MOST_CHANNELS = 150
_HIGHEST_LEVEL_MEV = 20.0
_HIGHEST_RANK = 8
_SPIN = re.compile(r"(?:(?P<halves>[0-9]{1,2})/2|(?P<number>[0-9]{1,2}(?:\.[05])?))(?P<parity>[+-])")


class Level(NamedTuple):
    energy: float
    spin: str
    """With the parity, such as "2+" or "7/2-"."""

    @classmethod
    def parse(cls, pair: Any) -> "Level":
        try:
            energy, spin = pair
            energy, spin = float(energy), str(spin)
        except (TypeError, ValueError):
            raise InputError(
                f'a level is an energy in MeV and a spin, like (0.13, "2+"), not {pair!r}'
            ) from None
        match = _SPIN.fullmatch(spin.strip())
        if match is None:
            raise InputError(f"level at {energy:g} MeV: write the spin like 2+, 7/2- or 3.5-, not {spin!r}")
        if not 0 <= energy <= _HIGHEST_LEVEL_MEV:
            raise InputError(
                f"level {spin}: its energy must be 0 to {_HIGHEST_LEVEL_MEV:g} MeV, not {energy:g}"
            )
        twice = int(match["halves"] or 2 * float(match["number"]))
        return cls(energy, (f"{twice}/2" if twice % 2 else f"{twice // 2}") + match["parity"])

    @property
    def twice_spin(self) -> int:
        return int(self.spin[:-3]) if "/" in self.spin else 2 * int(self.spin[:-1])

    @property
    def is_odd(self) -> bool:
        """Of negative parity."""
        return self.spin.endswith("-")


class Expansion(NamedTuple):
    """The deformed potential as sums over stretched spherical ones; see `potential.form_factors`."""

    harmonics: FloatArray
    projection: FloatArray


SPHERE = Expansion(np.zeros((1, 0)), np.ones((1, 1)))


@dataclass(frozen=True, init=False)
class Coupling(ABC):
    """Levels as (MeV, spin) pairs, the ground state first, and deformations that a fit adjusts if `fit`."""

    levels: tuple[Level, ...]
    betas: tuple[float, ...]
    fit: bool
    kind: ClassVar[str]
    surface_prior: ClassVar[float]
    """The prior on OW: the global depth includes the absorption that coupling makes explicit."""

    def __init__(self, levels: Iterable[Any], betas: ArrayLike, fit: bool = True) -> None:
        if isinstance(levels, str) or not isinstance(levels, Iterable):
            raise InputError(f'levels must be a list like [(0, "0+"), (0.13, "2+")], not {levels!r}')
        if not isinstance(fit, bool):
            raise InputError(f"whether to fit the betas must be true or false, not {fit!r}")
        object.__setattr__(self, "levels", tuple(map(Level.parse, levels)))
        object.__setattr__(self, "betas", tuple(as_vector(betas, "betas").tolist()))
        object.__setattr__(self, "fit", fit)
        if not self.levels or self.levels[0].energy != 0 or any(x.energy == 0 for x in self.levels[1:]):
            raise InputError("the ground state, at 0 MeV, must be the first level and the only one there")
        channels = sum(level.twice_spin + 1 for level in self.levels)
        if channels > MOST_CHANNELS:
            raise InputError(f"these levels make {channels} coupled channels; the limit is {MOST_CHANNELS}")
        self._check()
        for beta in self.deformations:
            within_limits(beta.name, beta.prior)

    @property
    def deformations(self) -> tuple[Parameter, ...]:
        return tuple(
            Parameter(f"beta{rank}", beta, max(0.1 * abs(beta), 0.02), positive=False)
            for rank, beta in zip(self._ranks(), self.betas, strict=True)
        )

    @abstractmethod
    def _check(self) -> None: ...

    @abstractmethod
    def _ranks(self) -> list[int]:
        """The multipolarity of each beta."""

    @property
    @abstractmethod
    def expansion(self) -> Expansion: ...

    @abstractmethod
    def nuclear_elements(self) -> FloatArray:
        """<level||Q||other> as [term, rank, level, other], for the coupling Q . C with each term's form."""


class Rotational(Coupling):
    """One band of an axial rotor. `betas` are beta2 and, optionally, beta4 and beta6."""

    kind = "rotational"
    surface_prior = 0.7

    def _check(self) -> None:
        if not 1 <= len(self.betas) <= 3:
            raise InputError(
                f"a rotor takes beta2 and optionally beta4 and beta6, not {len(self.betas)} betas"
            )
        spins, ground = [level.twice_spin for level in self.levels], self.levels[0]
        spacing = 2 if min(spins) else 4
        for position, level in enumerate(self.levels):
            foreign = level.is_odd != ground.is_odd or (level.twice_spin - min(spins)) % spacing
            if foreign or level.twice_spin in spins[:position]:
                raise InputError(
                    f"level {level.spin} at {level.energy:g} MeV is not in the ground state's band: "
                    f"a band has one parity, and each spin once in steps of {spacing // 2}"
                )

    def _ranks(self) -> list[int]:
        return [2, 4, 6][: len(self.betas)]

    @cached_property
    def expansion(self) -> Expansion:
        cosines, weights = (half[32:] for half in legendre.leggauss(64))
        polynomials, ranks = legendre.legvander(cosines, _HIGHEST_RANK), np.arange(_HIGHEST_RANK + 1)
        harmonics = (polynomials * np.sqrt((2 * ranks + 1) / (4 * np.pi)))[:, self._ranks()]
        projection = (polynomials * np.outer(weights, 2 * ranks + 1)).T[::2]
        return Expansion(np.ascontiguousarray(harmonics), np.ascontiguousarray(projection))

    def nuclear_elements(self) -> FloatArray:
        spins = [level.twice_spin for level in self.levels]
        elements = np.zeros((TERMS, _HIGHEST_RANK + 1, len(spins), len(spins)))
        for term, rank in enumerate(range(2, _HIGHEST_RANK + 1, 2)):
            elements[term, rank] = [[band_element(a, 2 * rank, b, min(spins)) for b in spins] for a in spins]
        return elements


class Vibrational(Coupling):
    """A 0+ vibrator. The lowest 2+ and the 3- have one phonon each; further 0+, 2+ and 4+ levels have two.

    `betas` has one value for each one-phonon level: beta2, then beta3.
    """

    kind = "vibrational"
    surface_prior = 0.85

    def _check(self) -> None:
        if self.levels[0].spin != "0+":
            raise InputError(f"a vibrator needs a 0+ ground state, not {self.levels[0].spin}")
        free = ["2+", "3-", *(["0+", "2+", "4+"] if 2 in self._phonons() else [])]
        for level in self.levels[1:]:
            if level.spin not in free:
                raise InputError(
                    f"level {level.spin} at {level.energy:g} MeV does not fit a vibrator, which has a 2+ "
                    "and a 3- with one phonon and, built on that 2+, a 0+, a 2+ and a 4+ with two"
                )
            free.remove(level.spin)
        if not self.betas or len(self.betas) != len(self._ranks()):
            raise InputError(
                f"a vibrator takes one beta for each one-phonon level (2+, 3-): "
                f"there are {len(self._ranks())} such levels and {len(self.betas)} betas"
            )

    def _phonons(self) -> dict[int, int]:
        """The position of the one-phonon level of each rank."""
        rising = sorted(range(len(self.levels)), key=self.levels.__getitem__)
        found = {
            rank: [i for i in rising if self.levels[i].spin == spin] for rank, spin in ((2, "2+"), (3, "3-"))
        }
        return {rank: positions[0] for rank, positions in found.items() if positions}

    def _ranks(self) -> list[int]:
        return list(self._phonons())

    @cached_property
    def expansion(self) -> Expansion:
        """U, beta2 U', beta3 U' and beta2^2 U'' / 2, by central differences in the stretch."""
        small = 1e-3
        stencil = small * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
        projection = np.zeros((1 + TERMS, len(stencil)))
        projection[0, 0] = 1
        projection[1, 1:3] = projection[2, 3:5] = np.array([1, -1]) / (2 * small)
        projection[3, :3] = np.array([-2, 1, 1]) / (2 * small**2)
        return Expansion(np.ascontiguousarray(stencil[:, np.subtract(self._ranks(), 2)]), projection)

    def nuclear_elements(self) -> FloatArray:
        phonons, spins = self._phonons(), [level.twice_spin // 2 for level in self.levels]
        elements = np.zeros((TERMS, 5, len(spins), len(spins)))

        def couple(term: int, rank: int, upper: int, lower: int, element: float) -> None:
            """`element` is that of the operator beside Y, which is C times the root below."""
            element *= math.sqrt((2 * rank + 1) / (4 * math.pi))
            elements[term, rank, upper, lower] = element
            elements[term, rank, lower, upper] = element * (-1) ** (spins[upper] - spins[lower])

        for rank, level in phonons.items():
            couple(rank - 2, rank, level, 0, 1.0)
        for level in set(range(1, len(spins))) - set(phonons.values()):
            couple(0, 2, level, phonons[2], math.sqrt(2 * (2 * spins[level] + 1) / 5))
            # As in CoH3, the 0+ has no such direct coupling, a monopole that would change the volume.
            if rank := spins[level]:
                couple(2, rank, level, 0, band_element(2 * rank, 4, 4, 0) / math.sqrt(10 * math.pi))
        return elements


COUPLINGS: dict[str, type[Coupling]] = {"rotational": Rotational, "vibrational": Vibrational}
