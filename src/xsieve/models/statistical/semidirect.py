"""Direct and semidirect E1 capture of a nucleon into the empty orbits of a Woods-Saxon well."""

import math
from typing import NamedTuple

import numpy as np

from xsieve.models.optical.angular_momentum import band_element
from xsieve.models.optical.potential import BARN_PER_SQUARE_FM, HBAR_C, Geometry
from xsieve.models.statistical.particles import CHARGE_SQUARED
from xsieve.models.statistical.photons import dipole_resonance
from xsieve.models.statistical.potentials import coulomb_potential
from xsieve.models.statistical.transmission import Scatterer
from xsieve.nuclear.nuclide import Nuclide
from xsieve.support.arrays import FloatArray

# Nilsson's kappa and mu for each oscillator shell: Bengtsson and Ragnarsson, Nucl. Phys. A 436 (1985) 14.
_KAPPA = {
    "n": (0.12, 0.12, 0.105, 0.09, 0.07, 0.062, 0.062, 0.062, 0.062),
    "p": (0.12, 0.12, 0.105, 0.09, 0.065, 0.06, 0.054, 0.054, 0.054),
}
_MU = {"n": (0, 0, 0, 0.25, 0.39, 0.43, 0.34, 0.26, 0.26), "p": (0, 0, 0, 0.3, 0.57, 0.65, 0.69, 0.69, 0.6)}
_BARELY_UNBOUND_MEV = 1.5
"""Orbits up to here are narrow, and count as just bound."""
_BASIS = 28
_MAGIC = (8, 20, 28, 50, 82, 126)
_NONLOCAL_FM = 0.85
_SPIN_ORBIT = 20.2
"""In MeV fm^2, for the well of Ross, Mark and Lawson, Phys. Rev. 102 (1956) 1613."""


class Orbit(NamedTuple):
    nodes: int
    orbital: int
    twice_j: int
    energy: float
    emptiness: float


class SemidirectCapture:
    def __init__(self, scatterer: Scatterer, binding: float) -> None:
        self._scatterer, self._waves = scatterer, scatterer.distorted_waves
        target, (knots, k, radii, functions, potential) = scatterer.nuclide, self._waves
        resonance, width, area = dipole_resonance(target.a)
        radius, diffuseness = Geometry.of(target.a)[:2]
        charge = target.z / target.a if scatterer.particle == "n" else 1 - target.z / target.a
        collective = 3 * HBAR_C * area / (160 * math.pi * CHARGE_SQUARED * target.a * resonance)
        collective /= (3 * radius**2 + 7 * (math.pi * diffuseness) ** 2) / 5 * (4e-5 * target.a + 0.0014)
        forms = radii * np.array(
            [np.full(len(radii), charge), collective / (1 + np.exp((radii - radius) / diffuseness))]
        )
        # Perey's factor: a non-local potential damps the wave inside the nucleus.
        functions = functions / np.sqrt(1 - _NONLOCAL_FM**2 / 4 * potential.real)
        amplitudes = []
        self.orbits: list[Orbit] = []
        """The final orbit of each transition."""
        orbits = _free_orbits(target, scatterer.particle, binding)
        for orbit, bound in zip(orbits, self._bound_states(orbits), strict=True):
            _, wave, twice_j, energy, empty = orbit
            photon = knots.energy - energy
            response = np.array([np.ones(len(photon)), 1 / (photon - resonance + 0.5j * width)])
            for initial in {abs(wave - 1), wave + 1}:
                spins = [twice for twice in (2 * initial + 1, 2 * initial - 1) if twice > 0]
                angular = 3 * sum(band_element(twice_j, 2, twice, 1) ** 2 for twice in spins)
                overlaps = (forms * bound * radii[0]) @ functions[initial]
                amplitudes.append(overlaps * response * np.sqrt(empty * angular * (photon / HBAR_C) ** 3))
                self.orbits.append(orbit)
        scale = 8 * math.pi / 9 * BARN_PER_SQUARE_FM * CHARGE_SQUARED * scatterer.mass / (HBAR_C**2 * k**3)
        self._amplitudes = np.array(amplitudes).reshape(-1, 2, len(k)) * np.sqrt(scale)

    def cross_section(self, energies: FloatArray, coupling_factor: float, endings: FloatArray) -> FloatArray:
        """[centre-of-mass energy, ending] in barn. `endings[transition]` are the shares that each gets."""
        knots, gamow = self._waves.ladder, self._scatterer.gamow
        found = (abs(self._amplitudes[:, 0] + coupling_factor * self._amplitudes[:, 1]) ** 2).T @ endings
        whole, between = found.sum(axis=1) + 1e-300, knots.interpolation(energies)
        logarithms = between @ (np.log(whole) + gamow / np.sqrt(knots.energy)) - gamow / np.sqrt(energies)
        shares = np.exp(between @ np.log(found / whole[:, None] + 1e-30))
        return shares * (np.exp(logarithms) / shares.sum(axis=1))[:, None]

    def _bound_states(self, orbits: list[Orbit]) -> FloatArray:
        """[orbit, radius], each in a well of the depth that binds it by its energy."""
        target, particle, radii = self._scatterer.nuclide, self._scatterer.particle, self._waves.radii
        per_mev, box = 2 * self._scatterer.mass / HBAR_C**2, radii[-1] + radii[0]
        momenta = math.pi / box * np.arange(1, _BASIS + 1)
        basis = math.sqrt(2 * radii[0] / box) * np.sin(np.outer(momenta, radii))
        well = 1 / (1 + np.exp((radii - 1.3 * target.a ** (1 / 3)) / 0.69))
        forms = (
            well,
            well * (1 - well) / (0.69 * radii),
            radii**-2,
            coulomb_potential(target, particle, radii),
        )
        central, spin_orbit, centrifugal, coulomb = ((basis * form) @ basis.T for form in forms)
        nodes, wave, twice_j, energy, _ = np.array(orbits).reshape(-1, 5).T[:, :, None, None]
        rest = (
            np.diag(momenta**2)
            + wave * (wave + 1) * centrifugal
            + coulomb
            - per_mev * energy * np.eye(_BASIS)
        )
        rest -= per_mev * _SPIN_ORBIT * np.where(twice_j > 2 * wave, wave, -wave - 1) * spin_orbit
        # The depths are the eigenvalues of rest u = depth central u.
        whitening = np.linalg.inv(np.linalg.cholesky(rest))
        inverse_depths, vectors = np.linalg.eigh(whitening @ central @ whitening.mT)
        each, wanted = np.arange(len(orbits)), -1 - nodes.ravel().astype(int)
        functions = (vectors[each, None, :, wanted] @ whitening)[:, 0] @ basis
        functions /= np.sqrt(1 + _NONLOCAL_FM**2 / 4 * well / inverse_depths[each, wanted, None])
        return functions / np.sqrt(radii[0] * (functions**2).sum(axis=1))[:, None]


def _free_orbits(target: Nuclide, particle: str, binding: float) -> list[Orbit]:
    """The shell model's bound orbits, with the first free place at `binding`, and their BCS emptiness."""
    rows = []
    for shell, (kappa, mu) in enumerate(zip(_KAPPA[particle], _MU[particle], strict=True)):
        for wave in range(shell % 2, shell + 1, 2):
            for twice_j, ls in ((2 * wave + 1, wave), (2 * wave - 1, -wave - 1))[: 1 + (wave > 0)]:
                shift = kappa * (ls + mu * (wave * (wave + 1) - shell * (shell + 3) / 2))
                rows.append((shell - shift, (shell - wave) // 2, wave, twice_j))
    rows.sort()
    energies, places = 41 * target.a ** (-1 / 3) * np.array(rows)[:, 0], np.array(rows)[:, 3] + 1
    nucleons = target.z if particle == "p" else target.a - target.z
    first_free = places.cumsum().searchsorted(nucleons, "right")
    energies -= energies[first_free] + binding
    energies = np.minimum(energies[energies < _BARELY_UNBOUND_MEV], -0.1)
    empty = (np.arange(len(energies)) >= first_free).astype(float)
    if nucleons not in _MAGIC:
        trials = np.linspace(-binding - 6, -binding + 4, 101)
        offsets = np.subtract.outer(trials, energies)
        filled = (1 + offsets / np.hypot(offsets, 12 / math.sqrt(target.a))) @ places[: len(energies)] / 2
        offsets = energies - np.interp(nucleons, filled, trials)
        empty = (1 + offsets / np.hypot(offsets, 12 / math.sqrt(target.a))) / 2
    return [Orbit(*rows[n][1:], energies[n], empty[n]) for n in np.flatnonzero(empty > 0.005)]
