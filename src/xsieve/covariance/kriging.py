"""Kriging: errors that are correlated by their distance in energy, whichever experiment they are from."""

import numpy as np
from scipy import linalg, sparse

from xsieve.arrays import FloatArray
from xsieve.covariance.components import diagonal_covariance, proportional_to
from xsieve.covariance.gaussian import matern52, update
from xsieve.covariance.matrix import Block, Covariance, require_memory
from xsieve.covariance.trend import Trend
from xsieve.measurements import Measurements

_SHARES = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98])
_LENGTHS = 2.0 ** np.arange(-4, 2)  # in units of the span of the data
_NEGLIGIBLE = 1e-4  # of the largest eigenvalue


def kriging_covariance(data: Measurements) -> Covariance:
    """C_ij = sigma_i sigma_j rho k(x_i - x_j), C_ii = sigma_i^2, with k a Matern-5/2 kernel.

    rho and the length of k are averaged over their marginal likelihood, with the curve integrated out.
    """
    reported = diagonal_covariance(data)
    sigma, trend = np.sqrt(reported.diagonal), Trend(data)
    reference = proportional_to(data, reported.diagonal)
    size, distance = len(trend.nodes), trend.nodes[:, None] - trend.nodes
    residual = trend.residual
    errors = sparse.diags_array(sigma) @ trend.sensitivity
    information, gradient = reported.information(sparse.hstack([trend.sensitivity, errors]), residual)
    prior = trend.wide_prior(information[:size, :size], gradient[:size])
    chi_square = (residual**2 / reported.diagonal).sum()

    def log_evidence(share: float, kernel: FloatArray) -> float:
        joint, rest = linalg.block_diag(prior, share * kernel), 1 - share
        explained = update(np.zeros(2 * size), joint, information / rest, gradient / rest).log_evidence
        return explained - (chi_square / rest + len(data) * np.log(rest)) / 2

    kernels = np.array([matern52(distance, length) for length in trend.span * _LENGTHS])
    evidence = np.array([[log_evidence(share, kernel) for kernel in kernels] for share in _SHARES])
    evidence[0] += np.log(len(_SHARES) - 1)  # no correlation at all has even odds
    weight = np.exp(evidence - evidence.max())
    weight = _SHARES @ weight / weight.sum()
    if weight.sum() < _NEGLIGIBLE:
        note = "the scatter of the points leaves no part of the reported variance to be correlated"
        return Covariance(reported.diagonal, (), "kriging", (*reported.notes, note), reference)

    values, vectors = np.linalg.eigh(np.tensordot(weight, kernels, 1))
    kept = values > _NEGLIGIBLE * values[-1]
    require_memory(2 * len(data), kept.sum())
    factor = errors @ (vectors[:, kept] * np.sqrt(values[kept]))
    length = trend.span * np.exp(weight @ np.log(_LENGTHS) / weight.sum())
    note = (
        f"took {weight.sum():.0%} of the reported variance as correlated, "
        f"over a length near {length:.3g} in {'ln E' if trend.logarithmic else 'x'}"
    )
    diagonal = reported.diagonal - np.einsum("ij,ij->i", factor, factor)
    blocks = (Block(np.arange(len(data)), factor),)
    return Covariance(diagonal, blocks, "kriging", (*reported.notes, note), reference)
