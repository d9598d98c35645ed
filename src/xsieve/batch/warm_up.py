"""Filling Numba's disk cache once, so that the workers do not each compile the same kernels."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from xsieve.errors import InputError
from xsieve.evaluation import evaluate
from xsieve.evaluation.study import Study
from xsieve.measurements import Measurements
from xsieve.reaction import Reaction

_MODELS: dict[str, Any] = {
    "none": "none",
    "spherical": "optical",
    "coupled": {
        "kind": "optical",
        "coupling": "rotational",
        "levels": [[0, "0+"], [1, "2+"]],
        "betas": [0.1],
    },
}


def compile_kernels(studies: Iterable[Study]) -> None:
    """Evaluate a few simulated points in each way that the studies call for."""
    energy = np.geomspace(1, 2, 24)
    value = 6.8 - 0.7 * energy
    data = Measurements(energy, value, 0.03 * value, np.arange(24) % 3, reaction="Sn-124(n,tot)")
    for model, recipe, thin in {(_solver(study), study.recipe, study.thin) for study in studies}:
        with suppress(Exception):  # What cannot work is for its own targets to report.
            evaluate(data, model=_MODELS[model], recipe=recipe, thin=thin)


def _solver(study: Study) -> str:
    table = study.model if isinstance(study.model, dict) else {"kind": study.model}
    if table.get("kind") == "optical":
        return "coupled" if table.get("coupling") else "spherical"
    with suppress(InputError):
        if study.model == "auto" and (not study.reaction or Reaction.parse(study.reaction).channel == "tot"):
            return "spherical"
    return "none"
