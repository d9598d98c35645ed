"""From the latent variables to the cells, for any observable: a product of powers of sums of curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from xsieve.evaluation.problem.curve_prior import CurvePrior
from xsieve.evaluation.problem.errors import ErrorModel, Sensitivities
from xsieve.evaluation.problem.physics import SMALLEST_BARN
from xsieve.inference.blocks import Block
from xsieve.support.arrays import FloatArray, IntArray, group_sums

# A latent variable of which all the cells together know less than this share is left at its prior.
_NOTICED = 5e-3
_NEGLIGIBLE = 1e-7
_STEEPEST = 50.0


@dataclass(eq=False)
class Contribution:
    """One curve's part in a sum, for each cell."""

    curve: CurvePrior
    averaging: sparse.csr_array
    doubt: FloatArray | None = None
    """For a neighbouring isotope: the standard deviation of its weight in each cell, over that weight."""
    own: IntArray = field(init=False)
    """The curve's columns that the cells notice."""
    places: IntArray = field(init=False)
    """Where those stand in the block."""

    def __post_init__(self) -> None:
        touched = self.averaging.indices
        self.rows = slice(
            int(touched.min(initial=len(self.curve.energy) - 1)), int(touched.max(initial=0)) + 1
        )
        self.averaging = self.averaging[:, self.rows]
        self.own = np.zeros(0, np.int64)

    def means(
        self, value: FloatArray, slope: FloatArray, columns: IntArray | slice = slice(None)
    ) -> FloatArray:
        """The cells' means of the curve, its slope and its derivatives by its `columns`, as columns."""
        value = value[self.rows, None]
        return self.averaging @ np.hstack(
            [value, slope[self.rows, None], value * self.curve.basis[self.rows, columns]]
        )


class Factor(NamedTuple):
    power: float
    contributions: Sequence[Contribution]


Tabulated = dict[CurvePrior, tuple[FloatArray, FloatArray]]
"""Each curve's values, and their derivatives by ln E."""


@dataclass(eq=False)
class Mapping:
    """Of the cells `model.members`."""

    model: ErrorModel
    factors: Sequence[Factor]
    constant: FloatArray | float
    shared_columns: IntArray
    shared_basis: FloatArray
    """Errors that reach other experiments too, in the logarithm."""
    fluctuation_columns: IntArray
    """For each cell, that of its bin; -1 for none."""
    fluctuation: FloatArray
    """For each cell, the relative size of a unit of that."""
    columns: IntArray = field(init=False)
    smooth: FloatArray = field(init=False)
    seen: FloatArray = field(init=False)
    """The cells as last predicted: without and with the fluctuation of their bins."""
    at: Sensitivities = field(init=False)

    @cached_property
    def knows_blunders(self) -> bool:
        return any(part.curve.is_calibrated for part in self.factors[0].contributions)

    @cached_property
    def curves(self) -> set[CurvePrior]:
        return {part.curve for factor in self.factors for part in factor.contributions}

    def choose_columns(self, curves: Tabulated, deviations: FloatArray) -> IntArray:
        """Adds those that the cells notice now, if each may move by its one of `deviations`."""
        observations, members = self.model.observations, self.model.members
        value, error = np.abs(observations.cells.value[members]), observations.uncorrelated[members]
        weight = 1 / (
            np.minimum(error / np.maximum(value, 1e-300), 1) ** 2 + self.model.variances.sum(axis=1)
        )
        chosen = [self.shared_columns, self.fluctuation_columns[self.fluctuation_columns >= 0]]
        for factor in self.factors:
            means = [part.means(*curves[part.curve]) for part in factor.contributions]
            total = np.maximum(np.sum([mean[:, 0] for mean in means], axis=0), SMALLEST_BARN)
            for part, mean in zip(factor.contributions, means, strict=True):
                squares = (
                    mean[:, 2:]
                    * deviations[part.curve.columns]
                    / np.maximum(np.abs(mean[:, :1]), SMALLEST_BARN)
                ) ** 2
                # The curve may turn out to be a far larger part of the sum than its prior's mean is.
                share = np.abs(mean[:, 0]) / total
                share = np.maximum(
                    share, np.minimum(share * np.exp(np.minimum(3 * np.sqrt(squares.sum(axis=1)), 50)), 1)
                )
                information = (weight * share**2) @ squares
                part.own = np.union1d(part.own, np.flatnonzero(information > _NOTICED))
                chosen.append(part.curve.columns[part.own])
        self.columns = np.unique(np.concatenate(chosen))
        for factor in self.factors:
            for part in factor.contributions:
                part.places = np.searchsorted(self.columns, part.curve.columns[part.own])
        return self.columns

    def block(self, latent: FloatArray, curves: Tabulated, position: IntArray) -> Block:
        """`position` is that of each latent variable among those that are fitted."""
        observations, members = self.model.observations, self.model.members
        count = len(members)
        rows, (slope, neighbour) = np.zeros((count, len(self.columns) + 1)), np.zeros((2, count))
        fitted = self.constant * np.exp(self.shared_basis @ latent[self.shared_columns])
        rows[:, np.searchsorted(self.columns, self.shared_columns)] = self.shared_basis
        self.smooth = self.constant * np.ones(count)
        totals = []
        for power, contributions in self.factors:
            means = [part.means(*curves[part.curve], part.own) for part in contributions]
            total = np.maximum(np.sum([mean[:, 0] for mean in means], axis=0), SMALLEST_BARN)
            totals.append(total)
            fitted, self.smooth = fitted * total**power, self.smooth * total**power
            for part, mean in zip(contributions, means, strict=True):
                mean *= (power / total)[:, None]
                slope += mean[:, 1]
                neighbour += 0 if part.doubt is None else part.doubt * mean[:, 0]
                rows[:, part.places] += mean[:, 2:]
        # The cube of a normal variable is nearly gamma-distributed, so the curve is the bins' plain mean.
        own = np.flatnonzero(self.fluctuation_columns >= 0)
        columns, size = self.fluctuation_columns[own], self.fluctuation[own]
        root = np.maximum(1 + size * latent[columns] / 3, 0.1)
        fitted[own] *= root**3
        rows[own, np.searchsorted(self.columns, columns)] = size / root
        if observations.data.observable and observations.data.observable.shape:
            free = _free_factors(
                observations.cells.dataset_index[members], observations.cells.value[members], fitted
            )
            fitted, self.smooth = fitted * free, self.smooth * free
        self.seen = fitted * np.exp(-self.shared_basis @ latent[self.shared_columns])
        self.at = Sensitivities(
            observations.residuals(fitted, members), np.clip(slope, -_STEEPEST, _STEEPEST), neighbour, fitted
        )
        rows[:, -1] = self.at.residuals.residual
        peak = max(curves[part.curve][0].max() for part in self.factors[0].contributions)
        blunders = self.knows_blunders | (totals[0] < _NEGLIGIBLE * peak)
        return Block(position[self.columns], rows, self.model.errors(self.at, blunders=blunders))


def _free_factors(dataset: IntArray, value: FloatArray, fitted: FloatArray) -> FloatArray:
    """Near enough for the errors to scale rightly; the fit finds the rest."""
    return (
        np.maximum(group_sums(dataset, np.abs(value))[dataset], 1e-300) / group_sums(dataset, fitted)[dataset]
    )
