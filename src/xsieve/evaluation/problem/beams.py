"""How far the energies in a charged beam spread, above all along a stack of foils."""

import numpy as np

from xsieve.data.measurements import Measurements
from xsieve.evaluation.priors import Priors
from xsieve.support.arrays import FloatArray, IntArray

RANGE_POWER = 1.8
"""An ion's range grows with this power of its energy."""

_FULL_WIDTH = 2.355
_WIDEST = 0.2
# A dataset may join several stacks, of which only the highest beam is known; these limit the harm.
_WIDEST_STRAGGLING, _SHARE_OF_STATED = 0.05, 0.6


def growth_in_stack(data: Measurements, dataset: IntArray, energy: FloatArray) -> FloatArray:
    """By how much a relative change of the beam's energy has grown where it is slowed to `energy`."""
    beams = np.array([data.info[label].beam_energy or 0.0 for label in data.labels])
    return np.minimum(np.maximum(beams[dataset] / energy, 1) ** RANGE_POWER, 20)


def energy_spread(data: Measurements, priors: Priors) -> FloatArray:
    """Relative: the standard deviation of the energies that reach each point's sample."""
    growth = growth_in_stack(data, data.dataset_index, data.energy)
    limit = np.fmin(_SHARE_OF_STATED * data.energy_uncertainty / data.energy, _WIDEST_STRAGGLING)
    straggling = np.minimum(priors["experiment.straggling"] * np.sqrt(growth**2 - 1), limit)
    return np.minimum(np.fmax(straggling, data.resolution / _FULL_WIDTH / data.energy), _WIDEST)
