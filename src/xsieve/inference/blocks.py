"""Cells as the posterior sees them: linearised, with their error sources."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas

from xsieve.inference.kernel import standardise
from xsieve.inference.scales import Evidence
from xsieve.support.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class ErrorScales:
    """Which scale multiplies each error. Cells come sorted by experiment."""

    bounds: IntArray
    """Where each experiment's cells start, and where the last ends."""
    ranks: IntArray
    """How many correlated errors each experiment has; at least one."""
    of_sources: IntArray
    """A row an experiment, a column a correlated error."""
    of_variances: IntArray
    """A row a cell, a column a kind of independent error."""
    of_cells: IntArray
    """Multiplies all of a cell's independent errors, so that an outlier loses its weight."""

    @cached_property
    def experiment(self) -> IntArray:
        return np.repeat(np.arange(len(self.ranks)), np.diff(self.bounds))

    @cached_property
    def present(self) -> BoolArray:
        return np.arange(self.of_sources.shape[1]) < self.ranks[:, None]

    @cached_property
    def of_evidence(self) -> IntArray:
        return np.r_[self.of_cells, self.of_sources[self.present], self.of_variances.ravel()]


@dataclass(frozen=True, eq=False)
class Errors:
    """Per unit scale."""

    variances: FloatArray
    """Independent: a row a cell, a column a kind."""
    sources: FloatArray
    """Correlated within an experiment: a row a cell, a column one of its errors."""
    scales: ErrorScales
    skew: FloatArray | float = 0.0
    """For each cell, the mean of its first correlated error, in units of that error."""

    def scaled(self, variances: FloatArray) -> tuple[FloatArray, FloatArray]:
        """`variances` and `sources` for these squared scales."""
        scales = self.scales
        independent = self.variances * variances[scales.of_variances] * variances[scales.of_cells, None]
        return independent, self.sources * np.sqrt(variances[scales.of_sources])[scales.experiment]


@dataclass(frozen=True, eq=False)
class Block:
    """Cells that see the same latent variables: residual = jacobian step + errors."""

    columns: IntArray
    rows: FloatArray
    """The Jacobian for `columns`, with the residuals as one more column."""
    errors: Errors


@dataclass(frozen=True, eq=False)
class Standardised:
    """A block's independent errors and then its correlated ones, each of unit variance, as rows."""

    block: Block
    rows: FloatArray
    """Takes a step of the latent variables, followed by -1, to minus the errors' estimates."""
    information: FloatArray
    """The share of each error's variance that would go if the latent variables were known."""
    shares: FloatArray
    """Of each kind in each cell's independent variance."""

    @classmethod
    def of(cls, block: Block, variances: FloatArray) -> "Standardised":
        independent, sources = block.errors.scaled(variances)
        scales, variance = block.errors.scales, independent.sum(axis=1)
        count = len(variance) + int(scales.ranks.sum())
        rows, information = np.empty((count, block.rows.shape[1])), np.empty(count)
        centred = block.rows.copy() if np.any(block.errors.skew) else block.rows
        centred[:, -1] -= block.errors.skew * sources[:, 0]
        standardise(centred, variance, sources, scales.bounds, scales.ranks, rows, information)
        return cls(block, rows, information, independent / variance[:, None])

    def estimates(self, step: FloatArray) -> FloatArray:
        return self.rows @ np.r_[-step[self.block.columns], 1.0]

    def evidence(self, step: FloatArray, covariance: FloatArray) -> Evidence:
        """`covariance` is that of the block's columns."""
        # By symmetry one triangle serves, at half the cost. The last row and column are for the residuals.
        triangle, cells = np.zeros((len(covariance) + 1,) * 2), len(self.shares)
        triangle[:-1, :-1] = covariance
        triangle[np.diag_indices(len(triangle))] /= 2
        product = blas.dtrmm(2.0, triangle.T, self.rows.T).T
        information = self.information - np.einsum("ij,ij->i", product, self.rows)
        estimate = self.estimates(step)
        return Evidence(
            self.block.errors.scales.of_evidence,
            np.r_[information, (information[:cells, None] * self.shares).ravel()],
            np.r_[estimate, (estimate[:cells, None] * np.sqrt(self.shares)).ravel()],
        )
