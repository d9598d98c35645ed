"""The methods written straight from their equations, in vectorised NumPy. Also the benchmarks' baseline."""

import numpy as np


def split(x, bins, scale):
    """The indices in each filled bin."""
    space = np.geomspace if scale == "log" else np.linspace
    edges = space(x[0], x[-1], bins + 1) if np.ndim(bins) == 0 else np.asarray(bins)
    if x[0] == x[-1] and np.ndim(bins) == 0:
        return [np.arange(len(x))]
    number = np.digitize(x, edges)
    number[x == edges[-1]] -= 1
    return [part for part in np.split(np.arange(len(x)), np.flatnonzero(np.diff(number)) + 1)
            if 0 < number[part[0]] < len(edges)]  # fmt: skip


def bandwidth(y):
    spread = y.std(ddof=1) if len(y) > 1 else 0.0
    return max(spread * len(y) ** -0.2, 1e-9 * abs(y.mean()), 1e-100)


def completed(sigma, y):
    missing = np.isnan(sigma)
    if missing.any():
        return np.where(missing, bandwidth(y) if missing.all() else np.nanmedian(sigma), sigma)
    return sigma


def log_density(y, centres, widths):
    scores = []
    for part in np.array_split(y, 1 + len(y) * len(centres) // 1_000_000):
        exponents = -0.5 * ((part[:, None] - centres) / widths) ** 2 - np.log(widths)
        top = exponents.max(axis=1)
        scores.append(top + np.log(np.exp(exponents - top[:, None]).sum(axis=1)))
    return np.concatenate(scores)


def scores(method, y, sigma, own, other):
    if method == "percentile":
        z = (y[own, None] - np.percentile(y[other], [0, 50, 100])) / completed(sigma[own], y[own])[:, None]
        return -0.5 * (z**2).sum(axis=1)
    widths = bandwidth(y[other]) if method == "kde" else completed(sigma[other], y[other])
    return log_density(y[own], y[other], widths)


def best(scores, count):
    scores, chosen = scores.copy(), []
    for _ in range(min(count, len(scores))):
        top = scores.max()
        chosen.append(np.argmax(scores >= top - 1e-14 * (1 + abs(top))))
        scores[chosen[-1]] = -np.inf
    return np.sort(chosen)


def lens(data, method, bins=30, per_bin=1, scale="log", both_neighbours=False):
    parts = split(data.energy, bins, scale)
    kept = [np.empty(0, dtype=int)]
    for b in range(both_neighbours, len(parts) - 1):
        other = np.r_[parts[b - 1], parts[b + 1]] if both_neighbours else parts[b + 1]
        kept.append(parts[b][best(scores(method, data.value, data.uncertainty, parts[b], other), per_bin)])
    return np.concatenate(kept)


def worst_first(residuals, y):
    return np.argmax(residuals <= residuals.min() * (1 + 1e-10) + 1e-13 * np.ptp(y))


def relative_kernel(x, rows, columns, bandwidth):
    """Eq. 17 for each of `rows` without itself, over its value at the nearest of `columns`."""
    squares = np.where(rows[:, None] == columns, np.inf, (x[rows, None] - x[columns]) ** 2)
    return np.exp(-(squares - squares.min(axis=1, keepdims=True)) / (2 * bandwidth**2))


def classical(data, keep=1, bandwidth=0.1, scale="log", threshold=np.inf):
    """Eq. 16-19 with everything computed afresh at each step."""
    x, y = np.log(data.energy) if scale == "log" else data.energy, data.value
    kept = np.arange(len(x))
    while len(kept) > keep:
        kernel = relative_kernel(x, kept, kept, bandwidth)
        residuals = np.abs((kernel * (y[kept] - y[kept, None])).sum(axis=1) / kernel.sum(axis=1))
        if residuals.min() ** 2 > threshold:
            break
        kept = np.delete(kept, worst_first(residuals, y))
    return kept


def classical_cached(data, keep, bandwidth=0.1):
    """The same in ln E, with the kernel matrix cached: one matrix product a step."""
    x, y = np.log(data.energy), data.value
    kept = np.arange(len(x))
    while len(kept) > keep:
        kernel, values, present = relative_kernel(x, kept, kept, bandwidth), y[kept], np.ones(len(kept))
        # The matrix is cut down whenever a quarter of its points have gone.
        for _ in range(min(len(kept) - keep, len(kept) // 4 + 1)):
            total = kernel @ present
            if total[present > 0].min() < 1e-200:
                break
            estimate = kernel @ (present * values) / np.where(present > 0, total, 1)
            present[worst_first(np.where(present > 0, np.abs(estimate - values), np.inf), y)] = 0
        kept = kept[present > 0]
    return kept


def classical_updating(data, keep, bandwidth=0.1):
    """The same in linear memory, for large sets: sums over all points, with each removed one subtracted."""
    x, y = np.log(data.energy), data.value
    nearest, total, pull, fresh = np.zeros((4, len(x)))
    kept = np.arange(len(x))
    while len(kept) > keep:
        for i in np.flatnonzero(total <= 0.05 * fresh):
            squares = (x - x[i]) ** 2
            squares[i] = np.inf
            nearest[i] = squares.min()
            kernel = np.exp(np.maximum((nearest[i] - squares) / (2 * bandwidth**2), -300))
            total[i] = fresh[i] = kernel.sum()
            pull[i] = kernel @ (y - y[i])
        gone = worst_first(np.abs(pull / total), data.value)
        kernel = np.exp(np.clip((nearest - (x - x[gone]) ** 2) / (2 * bandwidth**2), -300, 0))
        total -= kernel
        pull -= kernel * (y[gone] - y)
        columns = (np.delete(column, gone) for column in (kept, x, y, nearest, total, pull, fresh))
        kept, x, y, nearest, total, pull, fresh = columns
    return kept
