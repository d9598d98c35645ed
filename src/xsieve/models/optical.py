"""The Koning-Delaroche optical model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import spherical_jn, spherical_yn

from xsieve.arrays import FloatArray, as_vector
from xsieve.compiled import fast_kernel
from xsieve.errors import InputError, unknown_choice
from xsieve.models.protocol import Parameter
from xsieve.models.tweaks import TWEAKS
from xsieve.nuclide import AMU_MEV, NEUTRON_MASS_AMU, Nuclide


@dataclass(frozen=True)
class CrossSections:
    total: FloatArray
    shape_elastic: FloatArray
    reaction: FloatArray
    jacobian: FloatArray | None


@fast_kernel
def _numerov(central: Any, spin: Any, wave: int, ls: float, u: Any) -> None:
    for e in range(u.shape[0]):
        before, w = 0j, 1e-30 + 0j
        for n in range(u.shape[1]):
            t = central[e, n] + ls * spin[e, n] + wave * (wave + 1) / (n + 1) ** 2
            u[e, n] = w * (1 + t / 12)
            before, w = w, (2 + t + t * t / 12) * w - before


def _solve(nuclide: Nuclide, convention: str, lab: FloatArray, tweaks: list[float]) -> FloatArray:
    a, c, h = nuclide.a, nuclide.a ** (1 / 3), 0.08
    m, big = NEUTRON_MASS_AMU * AMU_MEV, nuclide.mass * AMU_MEV
    e = lab * big / (m + big)
    mu, spin_factor = m * big / (m + big), 2.04553
    k = np.sqrt(2 * mu * e) / 197.3269804
    if convention == "kd03":
        s = (m + big) ** 2 + 2 * big * lab
        p = big * np.sqrt(lab * (lab + 2 * m) / s)
        e, k, mu, spin_factor = lab, p / 197.3269804, np.hypot(p, m) * np.hypot(p, big) / np.sqrt(s), 2.0
    x, asym = e + 11.2814 - 0.02646 * a, 1 - 2 * nuclide.z / a
    scale = 2 * mu / 197.3269804**2 * h * h
    v = scale * (59.3 - 21 * asym - 0.024 * a)
    v = v * (1 - x * (7.228e-3 - 1.48e-6 * a - x * (1.994e-5 - 2e-8 * a - 7e-9 * x)))
    wv = scale * (12.195 + 0.0167 * a) * x * x / (x * x + (73.55 + 0.0795 * a) ** 2)
    wd = scale * 64 * (1 - asym) * x * x / (x * x + 132.25)
    wd = wd * np.exp(-(0.018 + 3.802e-3 / (1 + np.exp((a - 156) / 8))) * x)
    so = scale * spin_factor * ((5.922 + 0.003 * a) * np.exp(-0.004 * x) - 3.1j * x * x / (x * x + 25600))
    rv, av, rd, ad = (
        1.3039 * c - 0.4054,
        0.6778 - 1.487e-4 * a,
        (1.3424 - 0.01585 * c) * c,
        0.5446 - 1.656e-4 * a,
    )
    ov, ow, orv, orw, oav, oaw = tweaks
    r = h * np.arange(1, int((rv * orv + 16 * max(av * oav, ad * oaw)) / h))
    zv, zd = (r - rv * orv) / (av * oav), (r - rd * orw) / (ad * oaw)
    f, d, fw, fs = (1 / (1 + np.exp(z)) for z in (zv, zd, (r - rv) / av, (r - 1.1854 * c + 0.647) / 0.59))
    g, gd = f * (1 - f), d * (1 - d)
    central = -np.outer(v, ov * f) - 1j * (np.outer(wv, fw) + np.outer(wd, ow * gd)) - (k * h)[:, None] ** 2
    spin = -np.outer(so, fs * (1 - fs) / (0.59 * r))
    gg = ow * gd * (1 - 2 * d)
    forms = np.array(
        [f, gd, ov * g * rv / (av * oav), gg * rd / (ad * oaw), ov * g * zv / oav, gg * zd / oaw]
    )
    depth = np.array([v, 1j * wd] * 3).T
    out, u = np.zeros((len(lab), 8)), np.empty_like(central)
    for wave in range(int(k.max() * r[-1]) + 5):
        n = int((k * r[-1] + 5 > wave).sum())
        on = np.argsort(-k)[:n]
        rho = np.outer(k[on], r[-2:])
        outgoing = rho * (1j * spherical_jn(wave, rho) - spherical_yn(wave, rho))
        for ls, weight in ((wave, wave + 1), (-wave - 1, wave)):
            _numerov(central[on], spin[on], wave, float(ls), u[:n])
            p, q = u[:n, -2], u[:n, -1]
            norm = p * outgoing[:, 1] - q * outgoing[:, 0]
            t = (q * outgoing[:, 0].imag - p * outgoing[:, 1].imag) / norm
            psi = u[:n] * ((outgoing[:, 1].imag + t * outgoing[:, 1]) / q)[:, None]
            out[on, 0] += weight * t.imag
            out[on, 1] += weight * abs(t) ** 2
            out[on, 2:] += weight * (psi**2 @ forms.T * depth[on]).imag / (k[on] * h)[:, None]
    return out * (0.04 * np.pi / k**2)[:, None]


class OpticalModel:
    energy_range = (0.001, 200.0)
    parameters: tuple[Parameter, ...] = TWEAKS

    def __init__(self, target: str | Nuclide, convention: str = "coh3") -> None:
        if convention not in ("coh3", "kd03"):
            raise unknown_choice("convention", convention, ("coh3", "kd03"))
        self.target, self.convention = Nuclide.parse(target), convention
        self.description = f"spherical Koning-Delaroche optical model of {self.target}"
        self.defect = 0.03 if 150 <= round(self.target.mass) <= 190 or self.target.mass > 220 else 0.015
        self.settings = {"kind": "optical", "target": str(self.target), "convention": convention}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "OpticalModel":
        return cls(settings["target"], settings.get("convention", "coh3"))

    def cross_sections(
        self, energies: ArrayLike, tweaks: Mapping[str, float] | None = None, jacobian: bool = False
    ) -> CrossSections:
        lab = as_vector(energies, "energies")
        values = [(tweaks or {}).get(p.name, 1.0) for p in TWEAKS]
        if not all(0.01 < value < 10 for value in values):
            raise InputError(f"impossible tweaks {tweaks}")
        out: Any = sum(w * _solve(n, self.convention, lab, values) for n, w in self.target.isotopes.items())
        return CrossSections(out[:, 0], out[:, 1], out[:, 0] - out[:, 1], out[:, 2:] if jacobian else None)

    def values(self, energies: FloatArray, parameters: Mapping[str, float]) -> FloatArray:
        return self.cross_sections(energies, parameters).total

    def values_and_jacobian(
        self, energies: FloatArray, parameters: Mapping[str, float]
    ) -> tuple[FloatArray, FloatArray]:
        out = self.cross_sections(energies, parameters, jacobian=True)
        assert out.jacobian is not None
        return out.total, out.jacobian
