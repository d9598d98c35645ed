"""Small simulated data with a known truth."""

import numpy as np

import xsieve as xs


def smooth_truth(energy):
    return 4 + 1.5 * np.sin(np.log(energy)) + 0.3 / np.sqrt(energy)


def experiments(
    seed=0, count=6, points=20, hidden=0.02, error=0.02, truth=smooth_truth, span=(0.2, 18), **more
):
    random = np.random.default_rng(seed)
    energy = np.exp(random.uniform(*np.log(span), (count, points)))
    factor = 1 + hidden * random.standard_normal((count, 1))
    sigma = error * truth(energy)
    value = truth(energy) * factor + sigma * random.standard_normal(energy.shape)
    labels = np.repeat([f"set{i}" for i in range(count)], points)
    return xs.Measurements(energy.ravel(), value.ravel(), sigma.ravel(), labels, **more)


def rebuilt(data, **changes):
    """From plain arrays, as a user would."""
    columns = {name: getattr(data, name) for name in ("energy", "value", "uncertainty", "dataset")}
    return xs.Measurements(**(columns | changes), reaction=data.reaction)


def with_points(data, energy, value, uncertainty, label):
    """The same data and metadata, and one more dataset."""
    size = np.size(energy)
    extra = {"energy": energy, "value": value, "uncertainty": uncertainty}
    names = (
        "energy",
        "value",
        "uncertainty",
        "statistical",
        "systematic",
        "energy_low",
        "energy_high",
        "resolution",
    )
    columns = {n: np.r_[getattr(data, n), np.broadcast_to(extra.get(n, np.nan), size)] for n in names}
    labels = np.r_[data.dataset, [label] * size]
    return xs.Measurements(**columns, dataset=labels, reaction=data.reaction, info=data.info)


def shift_in_deviations(first, second, energies):
    mean, covariance = first.predict(energies)
    return np.max(np.abs(second.predict(energies)[0] - mean) / np.sqrt(np.diag(covariance)))


def row_of(result, dataset):
    return next(row for row in result.ledger if row.dataset == dataset)


def check_of(result, name):
    return next(check for check in result.checks if check.name == name)
