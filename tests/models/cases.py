"""Reference tables and random cases for the optical model's tests."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

import xsieve as xs
from xsieve.models.tweaks import LIMITS, TWEAKS

ND150 = xs.Rotational([(0, "0+"), (0.13021, "2+"), (0.38145, "4+")], [0.24, 0.07])
TA181 = xs.Rotational([(0, "7/2+"), (0.13626, "9/2+")], [0.25, -0.09, 0.01])
CD112 = xs.Vibrational(
    [(0, "0+"), (0.6175, "2+"), (1.3124, "2+"), (1.4156, "4+"), (2.0052, "3-")], [0.17, 0.15]
)
MODELS = {
    "spherical": xs.OpticalModel("Sn-124"),
    "natural": xs.OpticalModel("Cu-nat", "kd03"),
    "even rotor": xs.OpticalModel("Nd-150", coupling=ND150),
    "odd rotor": xs.OpticalModel("Ta-181", "kd03", TA181),
    "vibrator": xs.OpticalModel("Cd-112", coupling=CD112),
}


def table(name, *keys):
    """The rows of a reference table, grouped by the columns `keys`."""
    groups = defaultdict(list)
    with (Path(__file__).parent / "reference" / f"{name}.csv").open() as file:
        for row in csv.DictReader(file):
            groups[tuple(row[key] for key in keys)].append(row)
    return groups


def column(rows, name):
    return np.array([row[name] for row in rows], float)


def likely_tweaks(rng):
    """Within three prior widths."""
    return {tweak.name: np.exp(rng.uniform(-3, 3) * tweak.width) for tweak in TWEAKS}


def any_tweaks(rng):
    return {t.name: np.exp(rng.uniform(*np.log(np.maximum(LIMITS[t.name], 0.03)))) for t in TWEAKS}


def any_energy(rng, highest=200):
    return np.exp(rng.uniform(np.log(0.001), np.log(highest)))
