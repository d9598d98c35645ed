"""How large the errors that an experiment did not recognise usually are, from what it reports of itself."""

import numpy as np
from numpy.typing import ArrayLike

from xsieve.evaluation.priors import Priors
from xsieve.evaluation.problem.axis import is_total
from xsieve.evaluation.problem.beams import RANGE_POWER, growth_in_stack
from xsieve.evaluation.problem.observations import Observations
from xsieve.support.arrays import FloatArray, IntArray, group_sums

_BY_FAMILY = ("normalisation", "run", "shape", "scatter")
_UNBIASED_FROM = 1995
_DEEPEST = 6.0
# A stated energy uncertainty is an rms, and the scale of a heavy-tailed error is about half of that.
_STATED_ENERGY_SHARE = 0.5


def log_factor_of(priors: Priors, total: bool, relative: ArrayLike, points: ArrayLike) -> FloatArray:
    """How unrecognised errors grow with the reported one, and for a total fall with the number of points."""
    usual = priors["total.precision" if total else "partial.precision"]
    growth = priors["experiment.imprecision_power"] * np.log(np.clip(np.divide(relative, usual), 0.25, 5))
    return growth - 0.1 * total * np.log(np.minimum(points, 3000) / 100)


def typical_errors(observations: Observations, priors: Priors) -> FloatArray:
    """By experiment and kind. Recent experiments that report precise points lie closest to the consensus."""
    data, cells, experiment = observations.data, observations.cells, observations.experiment
    total = is_total(observations.mesh.axis.reaction)
    family, count = "total" if total else "partial", np.bincount(experiment)
    relative = cells.mean(data.uncertainty) / np.maximum(np.abs(cells.value), 1e-30)
    log_factor = log_factor_of(
        priors, total, relative, group_sums(experiment, cells.count.astype(float))[experiment]
    )
    infos = [data.info[label] for label in data.labels]
    age = np.clip([1975 - (info.year or 1975) for info in infos], -20, 25)
    unpublished = np.array([not info.in_exfor for info in infos]) * np.log(
        max(priors["experiment.unpublished"], 1e-3)
    )
    log_factor += (priors[f"{family}.ageing"] * age + unpublished)[cells.dataset_index]
    factor = np.exp(group_sums(experiment, log_factor) / count)
    if data.observable and data.observable.per:
        factor *= priors["experiment.ratio"]
    sizes = np.outer(factor, [priors[f"{family}.{kind}"] for kind in _BY_FAMILY])
    return np.column_stack(
        [sizes, np.full(len(count), priors["experiment.structure"]), np.ones((len(count), 2))]
    )


def peak_of(observations: Observations) -> float:
    """The highest level of a channel's data; 0 for a quantity that has no peak over a background."""
    cells, observable = observations.cells, observations.data.observable
    reaction = observable.plain if observable else None
    peaked = reaction and (reaction.ejectiles or reaction.produced)
    if not peaked or observations.mesh.axis.featureless_below:
        return 0.0
    return float(max(np.median(np.abs(cells.value[cells.bin == number])) for number in np.unique(cells.bin)))


def depth_below(peak: float, value: FloatArray) -> FloatArray:
    """In factors of e, but for the first."""
    return np.clip(np.log(max(peak, 1e-100) / np.maximum(value, 1e-100)) - 1, 0, _DEEPEST)


def excess_skew(observations: Observations, cells: IntArray, priors: Priors) -> FloatArray | float:
    """Backgrounds and impurities add counts, and the older an experiment the less of them it removed."""
    data, reaction = observations.data, observations.mesh.axis.reaction
    if (
        reaction is None
        or is_total(reaction)
        or reaction.projectile != "n"
        or (data.observable and (data.observable.per or data.observable.shape))
    ):
        return 0.0
    years = np.array([data.info[label].year or _UNBIASED_FROM for label in data.labels])
    return (
        priors["partial.excess"]
        * np.clip(_UNBIASED_FROM - years, 0, 45)[observations.cells.dataset_index[cells]]
    )


def energy_errors(observations: Observations, cells: IntArray, priors: Priors) -> FloatArray:
    """Relative: that of the beam, that of a stack's thickness, and each cell's own."""
    data, energy, reaction = (
        observations.data,
        observations.cells.energy[cells],
        observations.mesh.axis.reaction,
    )
    if observations.spectrum:
        return np.zeros((3, len(cells)))
    if reaction is None or reaction.projectile == "n":
        return np.outer([1, 0, 1], np.full(len(cells), priors["experiment.energy"]))
    growth = growth_in_stack(data, observations.cells.dataset_index[cells], energy)
    beam = priors["experiment.beam_energy"] * np.sqrt(growth)
    stack = priors["experiment.stack"] * (growth - 1) / RANGE_POWER
    # Where the authors state an uncertainty, it takes the place of these two.
    stated = observations.cells.mean(data.energy_uncertainty)[cells] / energy
    factor = np.where(stated > 0, _STATED_ENERGY_SHARE * stated / np.hypot(beam, stack), 1)
    return factor * np.array([beam, stack, 0.3 * beam])
