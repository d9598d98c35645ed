"""The structured computations against plain dense ones."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import xsieve as xs
from tests.evaluation.cases import experiments, rebuilt
from xsieve.evaluation import posterior as posteriors
from xsieve.evaluation import sampler_kernel
from xsieve.evaluation.mesh import make_mesh
from xsieve.evaluation.observations import observe, point_weights
from xsieve.evaluation.priors import model_prior
from xsieve.evaluation.systematics import error_model


@pytest.fixture(scope="module")
def problem():
    data = experiments(count=5, points=12)
    # Two datasets of one EXFOR entry share an experiment.
    labels = {"set0": "10001-002", "set1": "10001-003"}
    data = rebuilt(data, dataset=[labels.get(label, label) for label in data.dataset])
    mesh = make_mesh(data, (0.2, 18), (0.15, 20), fine=False)
    observations = observe(data, mesh, None)
    guess = observations.first_guess()
    directions = 0.03 * np.column_stack([np.ones_like(guess), np.sin(mesh.nodes)])
    prior = model_prior(observations, guess, directions, np.full(len(guess), 0.02), optical=True)
    return observations, observations.linearise(guess), prior


def test_woodbury_forms_equal_the_dense_ones(problem):
    observations, linear, prior = problem
    errors = error_model(observations, linear)
    assert len(errors.members) == 4
    packed = posteriors._pack(errors, linear, prior)
    spreads = errors.typical * np.exp(np.random.default_rng(0).normal(0, 0.5, errors.typical.shape))
    state = sampler_kernel.State(
        np.log(spreads), np.zeros(5), np.ones(len(packed.target)), np.zeros(1, np.int64)
    )
    cells, rank = packed.columns.shape
    nodes = len(prior.mean)
    work = np.empty(cells), np.empty((rank, rank)), np.empty(rank)
    matrix, vector, log_likelihood = np.zeros((nodes, nodes)), np.zeros(nodes), 0.0
    for e in range(len(spreads)):
        log_likelihood += sampler_kernel._log_likelihood(packed, state, e, packed.target, *work, np.empty(5))
        sampler_kernel._add_information(packed, e, *work, np.empty((rank, nodes)), matrix, vector)

    dense = np.zeros((cells, cells))
    for e, members in enumerate(errors.members):
        diagonal, factor = errors.of_cells(e, members, spreads[e])
        dense[np.ix_(members, members)] = np.diag(diagonal) + factor @ factor.T
    target = linear.target - linear.sensitivity @ prior.mean
    weighted = np.linalg.solve(dense, linear.sensitivity).T
    expected = weighted @ linear.sensitivity
    np.testing.assert_allclose(matrix, np.tril(expected), atol=1e-9 * expected.max())
    np.testing.assert_allclose(vector, weighted @ target, atol=1e-9 * np.abs(vector).max())
    constant = cells / 2 * np.log(2 * np.pi)
    assert log_likelihood - constant == pytest.approx(multivariate_normal(cov=dense).logpdf(target), rel=1e-9)


def dense_mixture(linear, prior, noise):
    """Eq. 8-9 for each choice of prior, weighted by its evidence."""
    sensitivity = linear.sensitivity
    target = linear.target - sensitivity @ prior.mean
    log_weights, means, covariances = [], [], []
    for choice, scale in enumerate(prior.parameter_scales):
        seen = scale**2 * prior.directions @ prior.directions.T + prior.misfit(prior.amplitudes[choice])
        smooth = seen - np.diag(prior.fluctuation)
        of_data = sensitivity @ seen @ sensitivity.T + noise
        gain = np.linalg.solve(of_data, sensitivity @ smooth).T
        log_weights.append(prior.log_weights.flat[choice] + multivariate_normal(cov=of_data).logpdf(target))
        means.append(gain @ target)
        covariances.append(smooth - gain @ sensitivity @ smooth + np.outer(means[-1], means[-1]))
    weights = np.exp(log_weights - logsumexp(log_weights))
    mean = weights @ means
    return mean + prior.mean, np.tensordot(weights, covariances, 1) - np.outer(mean, mean)


def test_a_given_covariance_gives_the_dense_gaussian_mixture(problem):
    observations, linear, prior = problem
    covariance = xs.estimate_covariance(observations.data, "diagonal")
    noise = covariance.project(point_weights(observations.cells)) * np.outer(linear.gain, linear.gain)
    mean, expected = dense_mixture(linear, prior, noise + np.diag(observations.unshared_variance))
    found = posteriors.GivenErrors(observations, covariance).posterior(linear, prior, 0)
    deviation = np.sqrt(np.diag(expected))
    assert np.max(np.abs(found.smooth - mean) / deviation) < 0.1
    assert np.max(np.abs(found.covariance - expected) / np.outer(deviation, deviation)) < 0.15


def test_a_lone_point_has_the_posterior_that_direct_simulation_gives():
    """Under a flat prior, the curve's error there is the error model's own: draw that directly."""
    data = xs.Measurements([5.0], [2.0], [0.01])
    result = xs.evaluate(data, emin=4.9, emax=5.1)
    observations = observe(data, make_mesh(data, (4.9, 5.1), (0, np.inf), fine=False), None)
    errors = error_model(observations, observations.linearise(observations.first_guess()))

    random, count = np.random.default_rng(1), 200_000
    correlated = random.multivariate_normal(np.zeros(4), 0.6 * np.eye(4) + 0.4, count)
    own = 0.7 * correlated / np.sqrt(random.chisquare(5, (count, 1)) / 5)
    logs = np.column_stack([np.zeros(count), own + random.normal(0, 0.8, (count, 4))])
    variances = (errors.typical[0] * np.exp(logs)) ** 2
    total = (
        variances[:, errors.kinds[0]] @ errors.columns[0][0] ** 2 + 5 / 3 * variances @ errors.variances[0]
    )
    # The mean of this variance is set by its far tail, so bracket the result by quantiles.
    low, high = np.sqrt(np.quantile(total, [0.5, 0.98]))
    mean, covariance = result.predict([5.0])
    assert mean[0] == pytest.approx(2, rel=2e-3)
    assert low < np.sqrt(covariance[0, 0]) / 2 < high


def test_cubic_interpolation_is_exact_for_cubics(problem):
    mesh = problem[0].mesh
    cubic = np.polynomial.Polynomial([1, -0.5, 0.2, 0.1])
    np.testing.assert_allclose(mesh.to_grid @ cubic(mesh.nodes), cubic(np.log(mesh.grid)), atol=1e-10)
