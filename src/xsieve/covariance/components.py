"""The covariance that the experimenters report: none between points, or propagated from their parts."""

from collections import defaultdict

import numpy as np

from xsieve.arrays import FloatArray, IntArray, group_sums
from xsieve.covariance.filling import fill_uncertainties, filling_notes
from xsieve.covariance.matrix import Block, Covariance
from xsieve.measurements import Measurements

_CORRELATION_OF_FLAG = {"U": 0.0, "P": 0.5, "F": 1.0}
# The least share of a point's variance, and the least eigenvalue of a coded matrix, left uncorrelated.
_LEAST_UNCORRELATED = 1e-3


def diagonal_covariance(data: Measurements) -> Covariance:
    """The reported variances, without correlation."""
    sigma, filled = fill_uncertainties(data)
    return Covariance(sigma**2, method="diagonal", notes=filling_notes(data, filled))


def component_covariance(data: Measurements) -> Covariance:
    """Each dataset's coded correlation matrix, or else the sum of its partial uncertainties."""
    reported = diagonal_covariance(data)
    diagonal, correlated = reported.diagonal.copy(), reported.diagonal.copy()
    blocks, notes = [], list(reported.notes)
    shared: dict[tuple[str, str], list[Block]] = defaultdict(list)
    for (label, points), experiment in zip(data.by_dataset.items(), data.experiments, strict=True):
        remarks: list[str] = []
        total, correlation = diagonal[points], data.info[label].correlation
        if correlation is not None:
            rows = data.row[points]
            share, factor = _split_correlation(correlation[np.ix_(rows, rows)], remarks)
            blocks.append(Block(points, np.sqrt(total)[:, None] * factor))
            diagonal[points] = share * total
        elif parts := _correlated_parts(data, label, total, remarks):
            for name, part in parts.items():
                shared[experiment, name].append(Block(points, part))
            correlated[points] = np.sum([part**2 for part in parts.values()], axis=0)
            diagonal[points] = _uncorrelated_rest(data, points, total, correlated[points], remarks)
        notes += [f"{label}: {remark}" for remark in remarks]
    blocks += [Block(*map(np.concatenate, zip(*pieces, strict=True))) for pieces in shared.values()]
    if not blocks:
        notes.append("no dataset reports a correlated uncertainty")
    return Covariance(diagonal, tuple(blocks), "components", tuple(notes), proportional_to(data, correlated))


def _correlated_parts(
    data: Measurements, label: str, total: FloatArray, remarks: list[str]
) -> dict[str, FloatArray]:
    """The fully correlated standard deviations of a dataset, by name."""
    points, parts = data.by_dataset[label], {}
    for component in data.info[label].components:
        flag = component.correlation or _usual_flag(component.name)
        values = np.nan_to_num(component.values[data.row[points]]) * np.sqrt(_CORRELATION_OF_FLAG[flag])
        if values.any():
            parts[component.name] = values
            if component.correlation != "F":
                how = "with correlation 0.5" if flag == "P" else "as fully correlated, for want of a flag"
                remarks.append(f"took {component.name} {how}")
    if parts or any(component.correlation for component in data.info[label].components):
        return parts
    if (systematic := np.nan_to_num(data.systematic[points])).any():
        return {"ERR-SYS": systematic}
    rest = np.nan_to_num(data.uncertainty[points] ** 2 - data.statistical[points] ** 2)
    if (rest > _LEAST_UNCORRELATED * total).any():
        remarks.append("took the total less the statistical uncertainty as fully correlated")
        return {"ERR-SYS": np.sqrt(np.maximum(rest, 0))}
    return {}


def _usual_flag(name: str) -> str:
    """EXFOR defines ERR-SYS, ERR-1, ERR-2, ... and MONIT-ERR as systematic."""
    kind = name.removeprefix("ERR-")
    return "F" if kind == "SYS" or kind.isdigit() or name.startswith("MONIT") else "U"


def _uncorrelated_rest(
    data: Measurements, points: IntArray, total: FloatArray, correlated: FloatArray, remarks: list[str]
) -> FloatArray:
    """What the correlated parts leave of the total variance."""
    rest = total - correlated
    statistical = np.nan_to_num(data.statistical[points] ** 2)
    least = _LEAST_UNCORRELATED * total
    # A total well below its parts cannot contain them: it is the uncorrelated part itself.
    fallback = np.where(statistical > 0, statistical, np.where(rest < -0.2 * total, total, least))
    # Rounded totals may leave somewhat less than the statistical part; far less is a contradiction.
    short = rest < np.where(statistical > 0, statistical / 2, least)
    # The variance of a cell's mean is the counting error only, and so is a filled-in one.
    additive = ~np.isnan(data.cell_uncertainty[points]) | np.isnan(data.uncertainty[points])
    if count := np.count_nonzero(short & ~additive):
        remarks.append(f"raised the variance of {count:,} points, whose parts leave no room in their total")
    return np.where(additive, total, np.where(short, fallback, rest))


def _split_correlation(correlation: FloatArray, remarks: list[str]) -> tuple[float, FloatArray]:
    """(a, F) with `correlation` = a I + F F'."""
    values, vectors = np.linalg.eigh(correlation)
    share = max(values[0], _LEAST_UNCORRELATED)
    kept = values > share * (1 + 1e-12)
    kept[-1] = True
    factor = vectors[:, kept] * np.sqrt(np.maximum(values[kept] - share, 0))
    if values[0] < share:
        remarks.append(
            f"repaired the coded correlation: raised eigenvalues from {values[0]:.2g} to {share:g}"
        )
        lengths = np.linalg.norm(factor, axis=1, keepdims=True)
        factor *= np.sqrt(1 - share) / np.where(lengths > 0, lengths, 1)
    return share, factor


def proportional_to(data: Measurements, variance: FloatArray) -> FloatArray:
    """The size of each value; zero in datasets where `variance` is more nearly constant than relative."""
    size = np.abs(data.value)
    usable = (size > 0) & (variance > 0)
    group, log_error = data.dataset_index[usable], np.log(variance[usable]) / 2
    count = np.maximum(np.bincount(group, minlength=len(data.labels)), 1)

    def spread(values: FloatArray) -> FloatArray:
        means = group_sums(group, values, len(count)) / count
        return group_sums(group, (values - means[group]) ** 2, len(count))

    is_relative = spread(log_error - np.log(size[usable])) <= spread(log_error) + 1e-12
    return size * is_relative[data.dataset_index]
