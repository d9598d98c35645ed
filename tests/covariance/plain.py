"""The dense formulas, as printed."""

import numpy as np


def slides_matrix(residuals, sigma):
    count = len(residuals)
    scale = np.sqrt((residuals**2).sum(axis=0) / (count - 1))
    matrix = np.outer(sigma, sigma) / count * (residuals.T @ residuals) / np.outer(scale, scale)
    np.fill_diagonal(matrix, sigma**2)
    return matrix


def distances(estimate, truth):
    """Frobenius and Kullback-Leibler."""
    ratio = np.linalg.solve(estimate, truth)
    return np.linalg.norm(estimate - truth), np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(truth)


def slides_bootstrap(matrix, n, r, replicates, random):
    sigma, root = np.sqrt(np.diag(matrix)), np.linalg.cholesky(matrix)
    found = []
    for _ in range(replicates):
        measured = random.standard_normal((n, len(sigma))) @ root.T
        pseudo = random.standard_normal((r, len(sigma))) * sigma
        found.append(distances(slides_matrix(np.vstack([measured, pseudo]), sigma), matrix))
    return np.array(found).T


def fbet(x, y, nodes, prior_mean, prior_covariance, covariance):
    """Eq. 8 and 9 of the lensing paper."""
    sensitivity = np.array([np.interp(x, nodes, unit) for unit in np.eye(len(nodes))]).T
    projected = sensitivity @ prior_covariance
    gain = np.linalg.solve(projected @ sensitivity.T + covariance, projected).T
    return prior_mean + gain @ (y - sensitivity @ prior_mean), prior_covariance - gain @ projected
