"""Gaussian-process priors of the curve, each a family over a grid of amplitudes and lengths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from xsieve.arrays import FloatArray, IntArray
from xsieve.covariance.gaussian import matern52
from xsieve.evaluation.observations import Observations

_JITTER = 2e-4**2
_LOW_ENERGY_DEFECT = 0.07


@dataclass(frozen=True, eq=False)
class CurvePrior:
    """At the nodes, what the cells see is mean + directions u + process + fluctuation."""

    mean: FloatArray
    directions: FloatArray
    """A column for each standard normal u: a model's parameters."""
    processes: FloatArray
    """The process's covariance, by amplitude and length."""
    log_weights: FloatArray
    """Prior probabilities, by amplitude and length."""
    fluctuation: FloatArray
    """Variances of the part that is not in the recommended curve."""

    def smooth_covariance(self, choice: int) -> FloatArray:
        return self.processes[np.unravel_index(choice, self.log_weights.shape)]

    @cached_property
    def precisions(self) -> tuple[FloatArray, FloatArray]:
        """Each choice's inverse covariance, and its log weight plus half that matrix's log determinant."""
        nodes = len(self.mean)
        fixed = self.directions @ self.directions.T + np.diag(self.fluctuation)
        factors = np.linalg.cholesky(self.processes.reshape(-1, nodes, nodes) + fixed)
        inverses = np.array([lapack.dtrtri(factor.T)[0] for factor in factors])
        half_logdet = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
        return inverses @ inverses.transpose(0, 2, 1), self.log_weights.ravel() - half_logdet

    @property
    def neighbours(self) -> IntArray:
        """Each choice's eight neighbours on the grid; itself where a step would leave the grid."""
        own = np.arange(self.log_weights.size).reshape(self.log_weights.shape)
        padded = np.pad(own, 1, constant_values=-1)
        around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).reshape(-1, 9)
        return np.delete(np.where(around < 0, own.reshape(-1, 1), around), 4, axis=1).copy(order="C")


def free_prior(observations: Observations, level: float, *, resolved: bool) -> CurvePrior:
    """Flat and wide. With `resolved`, the fluctuation of the bins belongs to the curve."""
    nodes = observations.mesh.nodes
    trend = 3.0**2 + 0.5**2 * matern52(np.abs(nodes[:, None] - nodes), 5.0)
    amplitudes, lengths = np.geomspace(0.02, 5, 10), np.geomspace(0.35, 8, 7)
    log_weights = _log_normal(amplitudes, 0.4, 1.2)[:, None] + _log_normal(lengths, 1.5, 0.8)
    processes = trend + _family(nodes, np.ones(len(nodes)), amplitudes, lengths)
    fluctuation = observations.shared_variance
    if resolved:
        processes, fluctuation = processes + np.diag(fluctuation), 0 * fluctuation
    return CurvePrior(
        np.full(len(nodes), level), np.zeros((len(nodes), 0)), processes, log_weights, fluctuation
    )


def model_prior(
    observations: Observations, mean: FloatArray, directions: FloatArray, defect: FloatArray
) -> CurvePrior:
    """A linearised model, plus a defect whose size the data may revise."""
    mesh = observations.mesh
    low_energy = _LOW_ENERGY_DEFECT**2 / (1 + (mesh.node_energy / 1.2) ** 2)
    profile = np.sqrt(defect**2 + low_energy + (0.5 * observations.ripple) ** 2)
    amplitudes, lengths = np.geomspace(0.25, 32, 11), np.geomspace(0.3, 2.4, 4)
    # The heavy tail lets the curve leave a model that does not suit the nucleus.
    log_weights = -2.5 * np.log1p(np.log(amplitudes) ** 2 / (4 * 0.5**2))[:, None] + _log_normal(
        lengths, 0.8, 0.6
    )
    processes = _family(mesh.nodes, profile, amplitudes, lengths)
    return CurvePrior(mean, directions, processes, log_weights, observations.shared_variance)


def _family(
    nodes: FloatArray, profile: FloatArray, amplitudes: FloatArray, lengths: FloatArray
) -> FloatArray:
    distance = np.abs(nodes[:, None] - nodes)
    shapes = np.array([matern52(distance, length) for length in lengths]) * np.outer(profile, profile)
    return amplitudes[:, None, None, None] ** 2 * shapes + _JITTER * np.eye(len(nodes))


def _log_normal(values: FloatArray, median: float, width: float) -> FloatArray:
    return -0.5 * (np.log(values / median) / width) ** 2
