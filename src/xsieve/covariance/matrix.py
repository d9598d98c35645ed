"""The one covariance type: a diagonal plus low-rank blocks."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from xsieve.support.arrays import FloatArray, IntArray, as_vector
from xsieve.support.errors import InputError

Matrix = Any
"""A two-dimensional NumPy array or a SciPy sparse array."""

_ASSUMED_MEMORY = 16e9


class Block(NamedTuple):
    """Adds `factor @ factor.T` among the points `indices`. Each column is one independent error."""

    indices: IntArray
    factor: FloatArray
    """One row for each index; a vector is one column."""


@dataclass(frozen=True, eq=False, repr=False)
class Covariance:
    """C = diag(`diagonal`) + U U', where U holds the columns of all `blocks`, which may overlap.

    The diagonal is positive, so C is positive definite. Only `dense` forms the whole matrix.
    """

    diagonal: FloatArray
    """The variance of the uncorrelated part."""
    blocks: tuple[Block, ...] = ()
    method: str = "given"
    notes: tuple[str, ...] = ()
    """What was filled in, repaired or chosen."""
    reference: FloatArray | None = None
    """The values that the correlated errors are proportional to; 0 or None where they are absolute."""

    def __post_init__(self) -> None:
        diagonal = as_vector(self.diagonal, "the uncorrelated variance")
        if (diagonal <= 0).any():
            position = int((diagonal <= 0).argmax())
            raise InputError(
                f"an uncorrelated variance must be positive, but number {position} is {diagonal[position]:g}"
            )
        object.__setattr__(self, "diagonal", diagonal)
        object.__setattr__(self, "blocks", tuple(_checked(block, len(diagonal)) for block in self.blocks))

    def __len__(self) -> int:
        return len(self.diagonal)

    def __repr__(self) -> str:
        return f"<Covariance ({self.method}) of {len(self):,} points: diagonal plus rank {self.rank}>"

    @property
    def rank(self) -> int:
        """The number of correlated errors."""
        return sum(block.factor.shape[1] for block in self.blocks)

    @cached_property
    def factor(self) -> Matrix:
        """U: sparse unless one block fills it."""
        if not self.blocks:
            return np.empty((len(self), 0))
        if len(self.blocks) == 1 and np.array_equal(self.blocks[0].indices, np.arange(len(self))):
            return self.blocks[0].factor
        rows = [indices for indices, factor in self.blocks for _ in range(factor.shape[1])]
        values = np.concatenate([factor.T.ravel() for _, factor in self.blocks])
        starts = np.cumsum([0, *map(len, rows)])
        return sparse.csc_array((values, np.concatenate(rows), starts), shape=(len(self), len(rows)))

    @cached_property
    def variance(self) -> FloatArray:
        """The diagonal of C."""
        return self.diagonal + (self.factor**2).sum(axis=1)

    def dense(self) -> FloatArray:
        """The whole matrix; refused when it cannot fit in memory."""
        require_memory(len(self), len(self))
        factor = self.factor
        if sparse.issparse(factor) and self.rank <= len(self) // 16:
            factor = factor.toarray()
        matrix = as_dense(factor @ factor.T)
        np.fill_diagonal(matrix, self.variance)
        return matrix

    def solve(self, right: ArrayLike) -> FloatArray:
        """C^-1 `right`, for a vector or a matrix with one row for each point."""
        right = np.asarray(right, dtype=np.float64)
        self._require_length(len(right) if right.ndim else 1)
        weighted = _scale_rows(right, 1 / self.diagonal)
        if not self.blocks:
            return weighted
        shifts = self.factor @ self._capacitance.solve(self.factor.T @ weighted)
        return weighted - _scale_rows(shifts, 1 / self.diagonal)

    def logdet(self) -> float:
        """ln det C."""
        correlated = np.log(np.abs(self._capacitance.U.diagonal())).sum() if self.blocks else 0.0
        return float(np.log(self.diagonal).sum() + correlated)

    def sample(self, size: int | None = None, seed: int | np.random.Generator = 0) -> FloatArray:
        """Errors drawn from N(0, C): one vector, or `size` rows."""
        random = np.random.default_rng(seed)
        shape = () if size is None else (size,)
        uncorrelated = np.sqrt(self.diagonal) * random.standard_normal((*shape, len(self)))
        return uncorrelated + (self.factor @ random.standard_normal((self.rank, *shape))).T

    def scaled(self, vector: ArrayLike) -> Self:
        """D C D with D = diag(`vector`): the covariance of the values times `vector`."""
        scale = as_vector(vector, "the scale")
        self._require_length(len(scale))
        reference = None if self.reference is None else self.reference * scale
        return replace(
            self, diagonal=self.diagonal * scale**2, blocks=self._scaled_blocks(scale), reference=reference
        )

    def relative_to(self, estimate: FloatArray) -> Self:
        """With the correlated errors proportional to `estimate` in place of `reference`.

        Errors proportional to the measured values drag a fit below them all (Peelle's puzzle).
        """
        if self.reference is None or not self.blocks:
            return self
        relative = self.reference != 0
        scale = np.divide(estimate, self.reference, out=np.ones(len(self)), where=relative)
        return replace(self, blocks=self._scaled_blocks(scale), reference=np.where(relative, estimate, 0))

    def project(self, weights: Matrix) -> FloatArray:
        """The dense W C W': the covariance of the combinations of points in the rows of `weights`."""
        self._require_length(weights.shape[1])
        require_memory(weights.shape[0], weights.shape[0])
        correlated = as_dense(weights @ self.factor)
        return as_dense(weights @ _scale_rows(weights.T, self.diagonal)) + correlated @ correlated.T

    def information(self, sensitivity: Matrix, residual: FloatArray) -> tuple[FloatArray, FloatArray]:
        """S' C^-1 S and S' C^-1 r, at a cost linear in the number of points when S is sparse."""
        self._require_length(sensitivity.shape[0])
        weighted = _scale_rows(sensitivity, 1 / self.diagonal)
        matrix = as_dense(sensitivity.T @ weighted)
        if self.blocks:
            overlap = as_dense(self.factor.T @ weighted)
            matrix -= overlap.T @ self._capacitance.solve(overlap)
        return (matrix + matrix.T) / 2, sensitivity.T @ self.solve(residual)

    def relative_trace(self, other: "Covariance") -> float:
        """trace(C^-1 `other`)."""
        self._require_length(len(other))
        weighted = _scale_rows(self.factor, 1 / self.diagonal)
        trace = (other.variance / self.diagonal).sum()
        if self.blocks:
            trace -= np.trace(self._capacitance.solve(other.project(weighted.T)))
        return float(trace)

    @cached_property
    def _capacitance(self) -> Any:
        """The factors of Woodbury's I + U' D^-1 U, which is sparse where blocks do not overlap."""
        from scipy.sparse.linalg import splu

        gram = sparse.csc_array(self.factor.T @ _scale_rows(self.factor, 1 / self.diagonal))
        return splu(gram + sparse.eye_array(self.rank, format="csc"), "MMD_AT_PLUS_A", diag_pivot_thresh=0)

    def __getstate__(self) -> dict[str, Any]:
        # SuperLU cannot be pickled.
        return {name: value for name, value in vars(self).items() if name != "_capacitance"}

    def _scaled_blocks(self, scale: FloatArray) -> tuple[Block, ...]:
        return tuple(Block(indices, factor * scale[indices, None]) for indices, factor in self.blocks)

    def _require_length(self, length: int) -> None:
        if length != len(self):
            raise InputError(f"the covariance is of {len(self):,} points, not {length:,}")


def as_dense(matrix: Matrix) -> FloatArray:
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def require_memory(rows: int, columns: int) -> None:
    """Refuse a matrix that takes over a quarter of the machine's memory: work on it needs copies."""
    has_sysconf = hasattr(os, "sysconf")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if has_sysconf else _ASSUMED_MEMORY
    if (size := 8 * rows * columns) > memory / 4:
        raise InputError(
            f"a dense {rows:,} x {columns:,} matrix takes {size / 1e9:,.1f} GB, over a quarter of this "
            f"machine's {memory / 1e9:.0f} GB; use fewer points"
        )


def _scale_rows(matrix: Matrix, scale: FloatArray) -> Matrix:
    if not sparse.issparse(matrix):
        return (matrix.T * scale).T
    if matrix.format == "csc":
        values = matrix.data * scale[matrix.indices]
    else:
        matrix = matrix.tocsr()
        values = matrix.data * np.repeat(scale, np.diff(matrix.indptr))
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _checked(block: Block, size: int) -> Block:
    indices, factor = np.asarray(block[0]), np.asarray(block[1], dtype=np.float64)
    if indices.dtype.kind not in "iu" or not indices.size or indices.min() < 0 or indices.max() >= size:
        raise InputError(f"a block's indices must be whole numbers from 0 to {size - 1}")
    if factor.shape[:1] != indices.shape or not factor.size or not np.isfinite(factor).all():
        raise InputError(f"a block of {len(indices)} points needs a finite factor with as many rows")
    return Block(indices, factor.reshape(len(indices), -1))
