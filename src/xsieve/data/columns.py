"""Checking and encoding the arrays that measurements are made from."""

import numpy as np
from numpy.typing import ArrayLike

from xsieve.support.arrays import FloatArray, IntArray, as_vector
from xsieve.support.errors import InputError


def checked_column(name: str, column: ArrayLike | None, size: int, is_uncertainty: bool) -> FloatArray:
    required = name in ("energy", "value")
    if column is None and not required:
        return np.broadcast_to(np.nan, size)
    vector = as_vector(np.asarray(column), name, allow_nan=not required)
    if np.ndim(np.asarray(column)) == 0 and not required:
        vector = np.full(size, vector[0])
    if len(vector) != size:
        raise InputError(f"{name} has {len(vector)} elements, but energy has {size}")
    if not is_uncertainty:
        return np.ascontiguousarray(vector)
    if (vector < 0).any():
        position = int((vector < 0).argmax())
        raise InputError(f"{name} must not be negative, but element {position} is {vector[position]:g}")
    return np.where(vector == 0, np.nan, vector)


def encode_labels(dataset: ArrayLike | None, size: int) -> tuple[tuple[str, ...], IntArray]:
    if dataset is None or np.ndim(dataset) == 0:
        return ("data" if dataset is None else str(dataset),), np.zeros(size, dtype=np.int64)
    labels = np.asarray(dataset)
    if labels.shape != (size,):
        raise InputError(f"dataset has shape {labels.shape}, but energy has {size} elements")
    # Labels come in runs, so sorting one of each run is far cheaper than sorting all.
    run_starts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
    unique, run_index = np.unique(labels[run_starts].astype(str), return_inverse=True)
    return tuple(unique.tolist()), np.repeat(run_index, np.diff(run_starts, append=size))


def rows_within(index: IntArray) -> IntArray:
    order = np.argsort(index, kind="stable")
    counts = np.bincount(index)
    rows = np.empty_like(index)
    rows[order] = np.arange(len(index)) - np.repeat(np.cumsum(counts) - counts, counts)
    return rows
