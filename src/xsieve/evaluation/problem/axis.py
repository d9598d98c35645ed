"""The coordinate in which a cross section is smooth, and its rough shape where no model gives one."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, gammainc

from xsieve.nuclear.channels import PARTICLES, PRODUCTION_MT, channel_emitting, emissions
from xsieve.nuclear.nuclide import Nuclide
from xsieve.nuclear.reaction import Reaction
from xsieve.support.arrays import FloatArray

SCATTERING = ("el", "tot", "sct", "ths")

_ORIGIN = 0.8
_COMPETITION_MEV, _TAIL = 5.0, 0.1
_ONE_OVER_V_END_MEV = 0.1
_FEATURELESS_MEV, _LIGHT_MASS = 1e-3, 21
_HYDROGEN_FEATURELESS_MEV, _HELIUM_MASS = 0.1, 4.5
# A product that lies further off is made by fragmentation or fission, not particle by particle.
_MOST_BARRIERS, _MOST_LOST = 3, 8
_NUCLEON_WAVELENGTH_FM, _RADIUS_FM = 4.55, 1.5
_FISSION_BARRIER_MEV = {74: 70.0, 83: 45.0, 88: 8.3, 90: 6.15, 98: 6.0}
_COULOMB_MEV_FM, _BARRIER_RADIUS_FM, _SOMMERFELD = 1.44, 1.7, 0.1575


def is_total(reaction: Reaction | None) -> bool:
    """Data that name no reaction are treated as a total cross section."""
    return reaction is None or reaction.channel == "tot"


def nuclear_temperature(mass: float) -> float:
    """In MeV, roughly, for a nucleus excited by a fast neutron."""
    return 9 / float(np.sqrt(mass))


def is_bounded(reaction: Reaction) -> bool:
    """By `unitarity_limit`. Scattering is not, nor what counts each emitted particle."""
    return reaction.channel not in SCATTERING and reaction.produced not in PRODUCTION_MT


def unitarity_limit(reaction: Reaction, energy: FloatArray) -> FloatArray:
    """In barn, if every partial wave that reaches the nucleus is absorbed."""
    mass, projectile = reaction.target.mass, PARTICLES[reaction.projectile][1]
    wavelength = _NUCLEON_WAVELENGTH_FM * (mass + projectile) / mass / np.sqrt(projectile * energy)
    return np.pi * (_RADIUS_FM * (mass ** (1 / 3) + projectile ** (1 / 3)) + wavelength) ** 2 / 100


@dataclass(frozen=True)
class Axis:
    """ln E, or ln(E - 0.8 threshold), which stretches the steep rise. Energies are in MeV."""

    reaction: Reaction | None

    @cached_property
    def threshold(self) -> float:
        return self.reaction.threshold if self.reaction else 0.0

    @cached_property
    def featureless_below(self) -> float:
        """A light nucleus has no resonance this low, so it absorbs by the 1/v law and scatters evenly."""
        reaction = self.reaction
        if (
            reaction is None
            or self.threshold
            or reaction.channel in SCATTERING[1:]
            or reaction.target.mass > _LIGHT_MASS
        ):
            return 0.0
        return _FEATURELESS_MEV if reaction.target.mass > _HELIUM_MASS else _HYDROGEN_FEATURELESS_MEV

    def position(self, energy: Any) -> FloatArray:
        return np.log(np.maximum(energy, self.threshold) - _ORIGIN * self.threshold)

    def energy(self, position: Any) -> FloatArray:
        return np.exp(position) + _ORIGIN * self.threshold

    def shape(self, energy: FloatArray) -> FloatArray:
        """A rough excitation function of the order of one."""
        if self.reaction is None or self.reaction.channel in SCATTERING:
            return np.ones_like(energy)
        isotopes = self.reaction.target.isotopes.items()
        return np.sum(
            [share * _shape(replace(self.reaction, target=a), energy) for a, share in isotopes], axis=0
        )


def _shape(reaction: Reaction, energy: FloatArray) -> FloatArray:
    """The 1/v law or Weisskopf's rise, held back by Coulomb barriers and cut by a further emission."""
    target, threshold, ejectiles = reaction.target, reaction.threshold, reaction.ejectiles
    excess = np.maximum(energy - threshold, 0)
    if threshold:
        count = ejectiles.total() or _particles_lost(reaction)
        shape = gammainc(max(2 * count - 2, 1), excess / nuclear_temperature(target.mass))
    else:
        shape = (
            np.sqrt(1 + _ONE_OVER_V_END_MEV / energy) if reaction.projectile == "n" else np.ones_like(energy)
        )
    shape = shape * _penetration(reaction.projectile, target, energy)
    if reaction.channel == "f":
        return _fission(reaction, energy)
    product = reaction.product
    if product is None or product in PRODUCTION_MT:
        return shape
    released = excess + max(reaction.q_value or 0.0, 0.0)
    charged = [name for name in (ejectiles or _likeliest_route(reaction, product)).elements() if name != "n"]
    for particle in charged[:_MOST_BARRIERS]:
        shape = shape * _penetration(particle, product, released / len(charged[:_MOST_BARRIERS]))
    if charged or not ejectiles or target.mass < _LIGHT_MASS:
        return shape
    following = channel_emitting(ejectiles + Counter("n"), reaction.projectile)
    opening = replace(reaction, channel=following, state="", feeding="").threshold or np.inf
    return shape * (_TAIL + (1 - _TAIL) / (1 + (np.maximum(energy - opening, 0) / _COMPETITION_MEV) ** 2))


def _particles_lost(reaction: Reaction) -> int:
    """Roughly, on the way to a product: nucleons and alphas mixed."""
    product = reaction.product
    if product is None or product in PRODUCTION_MT:
        return 2
    return min(max((reaction.target.a + PARTICLES[reaction.projectile][1] - product.a) // 2, 2), _MOST_LOST)


def _fission(reaction: Reaction, energy: FloatArray) -> FloatArray:
    """A step where the compound nucleus reaches its barrier; resonances below it keep a small share."""
    capture = replace(reaction, channel="g", state="")
    height = np.interp(reaction.target.z, list(_FISSION_BARRIER_MEV), list(_FISSION_BARRIER_MEV.values()))
    barrier = height - (capture.q_value or 0.0)
    passing = expit((energy - barrier) / max(0.06 * barrier, 0.1))
    if reaction.projectile != "n":
        return passing * _penetration(reaction.projectile, reaction.target, energy)
    slow = np.sqrt(1 + _ONE_OVER_V_END_MEV / energy)
    return slow if barrier < 0 else passing + slow * np.exp(-3 - 4 * min(barrier, 8))


def _likeliest_route(reaction: Reaction, product: Nuclide) -> Counter[str]:
    """The most tightly bound particles that leave the product."""
    z, a = PARTICLES[reaction.projectile]
    lost = reaction.target.z + z - product.z, reaction.target.a + a - product.a
    return Counter(next(emissions(*lost), {}) if not reaction.feeding else {})


def _penetration(particle: str, nucleus: Nuclide, energy: FloatArray) -> FloatArray | float:
    """Through the Coulomb barrier, by the WKB method below its top and a parabola above."""
    z, a = PARTICLES[particle]
    if not z:
        return 1.0
    charge, reduced = z * nucleus.z, a * nucleus.mass / (a + nucleus.mass)
    barrier = _COULOMB_MEV_FM * charge / (_BARRIER_RADIUS_FM * (nucleus.mass ** (1 / 3) + a ** (1 / 3)))
    height = np.maximum(energy / barrier, 1e-9)
    below = np.minimum(height, 1)
    action = 4 * _SOMMERFELD * charge * np.sqrt(reduced / barrier / below)
    action *= np.arccos(np.sqrt(below)) - np.sqrt(below * (1 - below))
    return expit(4 * (height - below) - action)
