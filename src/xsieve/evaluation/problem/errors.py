"""The error sources of the cells: what was reported, and what experimenters may not have recognised."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xsieve.covariance.matrix import Covariance
from xsieve.evaluation.priors import Priors
from xsieve.evaluation.problem.observations import Observations, Residuals, point_weights
from xsieve.evaluation.problem.typical_errors import (
    depth_below,
    energy_errors,
    excess_skew,
    peak_of,
    typical_errors,
)
from xsieve.inference.blocks import Errors, ErrorScales
from xsieve.inference.scales import FIXED, Hyperprior, Scales
from xsieve.support.arrays import BoolArray, FloatArray, IntArray

KINDS = (
    *("normalisation", "run", "shape", "scatter", "structure", "background", "energy"),
    *("reported systematic", "authors' covariance", "neighbouring isotope", "free factor", "statistical"),
)
NORMALISATION, RUN, SHAPE, SCATTER, STRUCTURE, BACKGROUND, ENERGY = range(7)
REPORTED, MATRIX, NEIGHBOUR, FREE, STATISTICAL = range(7, len(KINDS))
UNRECOGNISED = ENERGY + 1
"""The kinds before this one have a scale of their own in each experiment."""

_INDEPENDENT = (STATISTICAL, SCATTER, STRUCTURE, ENERGY)
_SCALES_OF_INDEPENDENT = (STATISTICAL, SCATTER, STRUCTURE, SCATTER)
_SHAPE_LENGTH = 1.5
_LEAST_DEPTH = 0.2
_STRAY_DEPTH, _STRAY_ABOVE, _BLUNDER_ABOVE = 3.0, 2.0, 3.0
_ERROR_PER_EXCESS = 3.0
_LARGEST_STRUCTURE_BIAS = 0.2
_SHARED_BY_DATASETS = 0.7
_MOST_DATASET_COLUMNS = 12
_NUMERICAL_FLOOR = 1e-4
_FREE_FACTOR = 5.0
_LOWER_FREEDOM = 3.0


class Sensitivities(NamedTuple):
    """What the errors of some cells depend on, at an estimate of the curves."""

    residuals: Residuals
    slope: FloatArray
    """d ln(value) / d ln E."""
    neighbour: FloatArray
    """The relative uncertainty from not knowing whether a neighbouring isotope's share is included."""
    fitted: FloatArray


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """Of the cells `members` of some observations, sorted by experiment."""

    observations: Observations
    members: IntArray
    scales: ErrorScales
    variances: FloatArray
    sources: FloatArray
    """Both before they are multiplied by the `Sensitivities`."""
    kinds: IntArray
    """A row an experiment, a column one of its correlated errors."""
    of_kinds: IntArray
    """A row an experiment, a column an unrecognised kind: its scale."""
    typical: FloatArray
    """Likewise: what that scale multiplies."""
    uncorrelated_share: FloatArray
    """Of each cell's reported uncorrelated variance, what the authors' matrix does not already hold."""
    skew: FloatArray | float = 0.0
    peak: float = 0.0

    @cached_property
    def _kind_of_sources(self) -> IntArray:
        return self.kinds[self.scales.experiment]

    @cached_property
    def experiments(self) -> list[str]:
        names, first = self.observations.experiment_names, self.members[self.scales.bounds[:-1]]
        return [names[number] for number in self.observations.experiment[first]]

    def stray(self, at: Sensitivities) -> FloatArray:
        """The error of a cell far above a deep foot, where an impurity can give any multiple of the curve."""
        deep = np.clip(depth_below(self.peak, at.fitted) - _STRAY_DEPTH, 0, 1)
        deep *= np.minimum(depth_below(self.peak, self.observations.cells.value[self.members]), 1)
        return deep * _beyond(at.residuals.residual, at.residuals, _STRAY_ABOVE)

    def errors(self, at: Sensitivities, *, blunders: BoolArray | bool = False) -> Errors:
        """Where `blunders` holds, a cell that is off by a huge factor may be of another quantity or unit."""
        factors = np.ones((len(self.members), len(KINDS)))
        factors[:, REPORTED], factors[:, MATRIX] = at.residuals.correlated, at.residuals.uncorrelated
        factors[:, ENERGY], factors[:, NEIGHBOUR] = at.slope, at.neighbour
        # A background cannot explain a value that is far too low.
        factors[:, BACKGROUND] = depth_below(self.peak, at.fitted) * np.exp(
            np.minimum(at.residuals.residual, 0)
        )
        variances = self.variances * factors[:, _INDEPENDENT] ** 2
        variances[:, 0] += self.uncorrelated_share * at.residuals.uncorrelated**2 + self.stray(at) ** 2
        variances[:, 0] += (
            blunders * _beyond(np.abs(at.residuals.residual), at.residuals, _BLUNDER_ABOVE) ** 2
        )
        return Errors(
            variances,
            self.sources * np.take_along_axis(factors, self._kind_of_sources, 1),
            self.scales,
            self.skew,
        )


def _beyond(distance: FloatArray, residuals: Residuals, limit: float) -> FloatArray:
    """An error that outgrows the distance past `limit` and the noise, so that the cell's pull fades."""
    return _ERROR_PER_EXCESS * np.maximum(distance - limit - residuals.uncorrelated, 0)


def error_model(
    observations: Observations, members: IntArray, priors: Priors, scales: Scales, population: Hashable
) -> ErrorModel:
    """The scales of each kind share a factor with all others of the same `population`."""
    members = members[np.argsort(observations.experiment[members], kind="stable")]
    numbers, starts = np.unique(observations.experiment[members], return_index=True)
    bounds, count = np.r_[starts, len(members)], len(numbers)
    typical = typical_errors(observations, priors)[numbers]
    freedom, width = priors["experiment.freedom"], priors["experiment.population_width"]
    hyperpriors = dict.fromkeys(range(UNRECOGNISED), Hyperprior(freedom, width))
    hyperpriors |= dict.fromkeys((SCATTER, STRUCTURE), Hyperprior(freedom, width, _LOWER_FREEDOM))
    # A wrong foot of the curve looks like these errors in every experiment, so they share no factor.
    hyperpriors |= dict.fromkeys((BACKGROUND, ENERGY), Hyperprior(freedom))
    of_kinds = np.column_stack(
        [scales.add(count, (population, kind), own) for kind, own in hyperpriors.items()]
    )
    experiment = np.repeat(np.arange(count), np.diff(bounds))
    ripple = observations.ripple[observations.cells.bin[members]]
    beam, stack, own = energy_errors(observations, members, priors)
    sizes = np.column_stack(
        [np.zeros(len(members)), typical[experiment, SCATTER], typical[experiment, STRUCTURE] * ripple, own]
    )
    variances = sizes**2 / observations.share[members, None]
    variances[:, 0] = observations.unshared_variance[members] + _NUMERICAL_FLOOR**2
    bias = _LARGEST_STRUCTURE_BIAS * np.tanh(ripple / _LARGEST_STRUCTURE_BIAS)

    columns, uncorrelated_share, peak = [], np.ones(len(members)), peak_of(observations)
    depths = depth_below(peak, np.abs(observations.cells.value[members]))
    for number, size in enumerate(typical):
        place = slice(bounds[number], bounds[number + 1])
        parts, uncorrelated_share[place] = _correlated(observations, members[place], size, bias[place])
        parts[ENERGY] = np.column_stack(
            [part[place] for part in (beam, stack) if part[place].any()] or [beam[place]]
        )
        if depths[place].max() > _LEAST_DEPTH:
            smooth = _smooth_basis(observations.position[members[place]])
            parts[BACKGROUND] = priors["experiment.background"] * smooth
        columns.append(parts)
    sources, kinds, ranks = _packed(columns, bounds)
    with_fixed = np.pad(of_kinds, ((0, 0), (0, len(KINDS) - UNRECOGNISED)), constant_values=FIXED)
    of_cells = scales.add(len(members), None, Hyperprior(priors["experiment.outlier_freedom"]))
    own_scales = ErrorScales(
        bounds,
        ranks,
        np.take_along_axis(with_fixed, kinds, 1),
        with_fixed[experiment][:, _SCALES_OF_INDEPENDENT],
        of_cells,
    )
    return ErrorModel(
        observations,
        members,
        own_scales,
        variances,
        sources,
        kinds,
        of_kinds,
        typical,
        uncorrelated_share,
        excess_skew(observations, members, priors),
        peak,
    )


def given_error_model(observations: Observations, covariance: Covariance) -> ErrorModel:
    """Takes a covariance of the points as it is; only resonance fluctuation is added."""
    members = np.arange(len(observations))
    factor, share = _low_rank(
        covariance.project(point_weights(observations.cells)), observations.uncorrelated
    )
    sources, kinds, ranks = _packed(
        [{MATRIX: factor, FREE: np.zeros((len(members), 1))}], np.array([0, len(members)])
    )
    variances = np.zeros((len(members), len(_INDEPENDENT)))
    variances[:, 0] = observations.unshared_variance + _NUMERICAL_FLOOR**2
    fixed = (np.full(shape, FIXED) for shape in (kinds.shape, variances.shape, members.shape))
    scales = ErrorScales(np.array([0, len(members)]), ranks, *fixed)
    of_kinds, typical = np.full((1, UNRECOGNISED), FIXED), np.full((1, UNRECOGNISED), np.nan)
    return ErrorModel(observations, members, scales, variances, sources, kinds, of_kinds, typical, share)


def _correlated(
    observations: Observations, cells: IntArray, typical: FloatArray, bias: FloatArray
) -> tuple[dict[int, FloatArray], FloatArray | float]:
    """One experiment's correlated errors by kind, and what they leave of the uncorrelated ones."""
    data, datasets = observations.data, observations.cells.dataset_index[cells]
    whole, runs = np.ones((len(cells), 1)), _run_columns(datasets)
    smooth = _smooth_basis(observations.position[cells])
    shared = _SHARED_BY_DATASETS if runs.size else 1.0
    parts = {
        NORMALISATION: typical[NORMALISATION] * whole,
        RUN: typical[RUN] * runs,
        SHAPE: typical[SHAPE] * _principal(smooth - smooth.mean(axis=0)),
        STRUCTURE: typical[STRUCTURE] * bias[:, None] * smooth,
        REPORTED: np.hstack([np.sqrt(shared) * whole, np.sqrt(1 - shared) * runs]),
    }
    infos = {index: data.info[data.labels[index]] for index in np.unique(datasets)}
    if any(info.neighbours == "unknown" for info in infos.values()):
        parts[NEIGHBOUR] = whole
    if data.observable and data.observable.shape:
        parts[FREE] = _FREE_FACTOR * (datasets[:, None] == list(infos))
    share, matrices = np.ones(len(cells)), []
    for index, info in infos.items():
        if info.correlation is not None:
            own, points = datasets == index, data.by_dataset[data.labels[index]]
            weights = point_weights(observations.cells)[cells[own]][:, points] * data.uncertainty[points]
            of_points = info.correlation[np.ix_(data.row[points], data.row[points])]
            factor, share[own] = _low_rank(
                weights @ (weights @ of_points).T, observations.uncorrelated[cells[own]]
            )
            matrices.append(np.eye(len(cells))[:, own] @ factor)
            parts[REPORTED] = parts[REPORTED] * ~own[:, None]
    return parts | ({MATRIX: np.hstack(matrices)} if matrices else {}), share


def _packed(columns: list[dict[int, FloatArray]], bounds: IntArray) -> tuple[FloatArray, IntArray, IntArray]:
    ranks = np.array([sum(part.shape[1] for part in parts.values()) for parts in columns])
    sources, kinds = np.zeros((bounds[-1], ranks.max())), np.full((len(ranks), ranks.max()), FREE)
    for number, (parts, rank) in enumerate(zip(columns, ranks, strict=True)):
        sources[bounds[number] : bounds[number + 1], :rank] = np.hstack(list(parts.values()))
        kinds[number, :rank] = np.repeat(list(parts), [part.shape[1] for part in parts.values()])
    return sources, kinds, ranks


def _low_rank(covariance: FloatArray, unit: FloatArray) -> tuple[FloatArray, FloatArray]:
    """F and d such that `covariance` is F F' + diag(d), in units of `unit`."""
    deviation = np.sqrt(np.maximum(np.diag(covariance), 1e-300))
    sizes, directions = np.linalg.eigh(covariance / np.outer(deviation, deviation))
    least = max(float(sizes[0]), 1e-4)
    kept, scale = sizes > 1.01 * least, deviation / unit
    return scale[:, None] * directions[:, kept] * np.sqrt(sizes[kept] - least), least * scale**2


def _run_columns(dataset: IntArray) -> FloatArray:
    """A unit error for each of one experiment's datasets; none if there is only one."""
    if dataset[0] == dataset[-1]:
        return np.zeros((len(dataset), 0))
    own = np.unique(dataset, return_inverse=True)[1]
    # Past the limit datasets share columns, which errs towards more correlation.
    count = min(int(own.max()) + 1, _MOST_DATASET_COLUMNS)
    return np.eye(count)[own % count]


def _smooth_basis(position: FloatArray) -> FloatArray:
    """Few columns whose outer products sum to a Gaussian correlation along the axis."""
    span = np.ptp(position)
    if span < 0.1 * _SHAPE_LENGTH:
        return np.ones((len(position), 1))
    reach = 0.5 * _SHAPE_LENGTH
    centres = np.linspace(position.min() - reach, position.max() + reach, int(span / _SHAPE_LENGTH) + 2)
    bumps = np.exp(-(((position[:, None] - centres) / _SHAPE_LENGTH) ** 2))
    return bumps / np.linalg.norm(bumps, axis=1, keepdims=True)


def _principal(columns: FloatArray) -> FloatArray:
    """Orthogonal columns with the same outer product, without those that are next to nothing."""
    if columns.shape[1] < 2:
        return columns[:, :0]
    directions, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return (directions * sizes)[:, sizes > 0.01 * np.sqrt(len(columns))]
