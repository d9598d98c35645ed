"""The structured computations against plain dense ones."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import xsieve as xs
from tests.evaluation.cases import experiments, rebuilt
from xsieve.evaluation import posterior as posteriors
from xsieve.evaluation import sampler_kernel
from xsieve.evaluation.inference import smooth
from xsieve.evaluation.mesh import make_mesh
from xsieve.evaluation.model_fit import fit_with_defect
from xsieve.evaluation.observations import observe, point_weights
from xsieve.evaluation.priors import CurvePrior, model_prior
from xsieve.evaluation.sampler_arrays import Block, State, Update
from xsieve.evaluation.systematics import error_model
from xsieve.evaluation.witness import Witness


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
    prior = model_prior(
        observations, guess, directions, np.full(len(guess), 0.02), optical=True, witness=None
    )
    return observations, observations.linearise(guess), prior


def test_woodbury_forms_equal_the_dense_ones(problem):
    observations, linear, prior = problem
    errors = error_model(observations, linear)
    assert len(errors.members) == 4
    packed = posteriors._pack(errors, linear, prior, prior.log_weights.ravel())
    spreads = errors.typical * np.exp(np.random.default_rng(0).normal(0, 0.5, errors.typical.shape))
    state = State(np.log(spreads), np.zeros(6), np.ones(len(packed.target)), np.zeros(1, np.int64))
    cells, block, update = len(packed.target), Block.empty(packed), Update.zeros(len(prior.mean))
    matrix, vector, log_likelihood = update.matrix, update.vector, 0.0
    for e in range(len(spreads)):
        log_likelihood += sampler_kernel._log_likelihood(packed, state, e, packed.target, block)
        sampler_kernel._add_information(packed, e, block, update, 1.0)

    dense = np.zeros((cells, cells))
    for e, members in enumerate(errors.members):
        dense[np.ix_(members, members)] = errors.of_cells(e, members, spreads[e]).dense()
    target = linear.target - linear.sensitivity @ prior.mean
    weighted = np.linalg.solve(dense, linear.sensitivity).T
    expected = weighted @ linear.sensitivity
    np.testing.assert_allclose(matrix, np.tril(expected), atol=1e-9 * expected.max())
    np.testing.assert_allclose(vector, weighted @ target, atol=1e-9 * np.abs(vector).max())
    constant = cells / 2 * np.log(2 * np.pi)
    assert log_likelihood - constant == pytest.approx(multivariate_normal(cov=dense).logpdf(target), rel=1e-9)


def dense_mixture(linear, prior, noise):
    """Eq. 8-9 for each choice of prior, weighted by its evidence. A witness is more rows of data."""
    sensitivity, witness = linear.sensitivity, prior.witness
    target = linear.target - sensitivity @ prior.mean
    if witness:
        sensitivity = np.vstack([sensitivity, witness.slope * np.eye(len(prior.mean))[witness.nodes]])
        target = np.r_[target, witness.target - prior.mean[witness.nodes]]
    log_weights, means, covariances = [], [], []
    for choice, scale in enumerate(prior.parameter_scales):
        seen = scale**2 * prior.directions @ prior.directions.T + prior.misfit(prior.amplitudes[choice])
        process = seen - np.diag(prior.fluctuation)
        of_data = sensitivity @ seen @ sensitivity.T
        if witness:
            rest = (witness.unexplained * process + np.diag(prior.fluctuation + 1e-6))[
                np.ix_(*[witness.nodes] * 2)
            ]
            of_data += block_diag(noise, rest + witness.covariance)
        else:
            of_data += noise
        gain = np.linalg.solve(of_data, sensitivity @ process).T
        log_weights.append(prior.log_weights.flat[choice] + multivariate_normal(cov=of_data).logpdf(target))
        means.append(gain @ target)
        covariances.append(process - gain @ sensitivity @ process + np.outer(means[-1], means[-1]))
    weights = np.exp(log_weights - logsumexp(log_weights))
    mean = weights @ means
    return mean + prior.mean, np.tensordot(weights, covariances, 1) - np.outer(mean, mean)


@pytest.mark.parametrize("witnessed", [False, True])
def test_a_given_covariance_gives_the_dense_gaussian_mixture(problem, witnessed):
    observations, linear, prior = problem
    if witnessed:
        nodes = np.arange(20, 35)
        prior = replace(prior, witness=Witness(nodes, prior.mean[nodes] + 0.03, 1e-5 * np.eye(15), 0.7, 0.1))
    covariance = xs.estimate_covariance(observations.data, "diagonal")
    noise = covariance.project(point_weights(observations.cells)) * np.outer(linear.gain, linear.gain)
    mean, expected = dense_mixture(linear, prior, noise + np.diag(observations.unshared_variance))
    found = posteriors.GivenErrors(observations, covariance).posterior(linear, prior, 0)
    deviation = np.sqrt(np.diag(expected))
    assert np.max(np.abs(found.smooth - mean) / deviation) < 0.1
    assert np.max(np.abs(found.covariance - expected) / np.outer(deviation, deviation)) < 0.15


def test_the_sampler_visits_the_choices_of_prior_as_often_as_they_are_probable(problem):
    """With errors so large that the unrecognised ones are nothing beside them, only the witness decides."""
    observations, _, prior = problem
    vague = observe(rebuilt(observations.data, uncertainty=1e4), observations.mesh, None)
    linear, nodes = vague.linearise(prior.mean), np.arange(20, 35)
    prior = replace(prior, witness=Witness(nodes, prior.mean[nodes] + 0.08, 1e-5 * np.eye(15), 0.7, 0.1))
    found = posteriors.SampledErrors(vague, seed=0).posterior(linear, prior, 20_000)
    mean, covariance = dense_mixture(linear, prior, 1e3 * np.eye(len(linear.target)))
    assert np.max(np.abs(found.smooth - mean) / np.sqrt(np.diag(covariance))) < 0.03


def test_the_sampler_agrees_with_importance_sampling_from_the_prior():
    """Three discrepant points at one energy, and a curve that is one unknown level."""
    data = xs.Measurements([5.0] * 3, [2.0, 2.04, 2.3], [0.02] * 3, list("abc"))
    observations = observe(data, make_mesh(data, (4.9, 5.1), (4.9, 5.1), fine=False), None)
    nodes = len(observations.mesh.nodes)
    linear = observations.linearise(np.full(nodes, np.log(2)))
    level = np.ones((1, nodes, nodes))
    one = np.ones((1, 1))
    prior = CurvePrior(
        np.zeros(nodes), np.zeros((nodes, 0)), level, 10 * one, one[0], 0 * one[0], np.zeros(nodes)
    )
    found = posteriors.SampledErrors(observations, seed=0).posterior(linear, prior, 200_000)

    errors, random, count = error_model(observations, linear), np.random.default_rng(1), 400_000
    population = random.normal(0, 0.8, (count, 5))
    precisions = []
    for e in range(3):
        correlated = random.multivariate_normal(np.zeros(5), 0.6 * np.eye(5) + 0.4, count)
        logs = population + 0.7 * correlated / np.sqrt(random.chisquare(5, (count, 1)) / 5)
        variances = (errors.typical[e] * np.exp(np.column_stack([np.zeros(count), logs]))) ** 2
        uncorrelated = variances @ errors.variances[e] / (random.chisquare(5, count) / 5)
        precisions.append(1 / (variances[:, errors.kinds[e]] @ errors.columns[e][0] ** 2 + uncorrelated))
    precisions = np.array(precisions)
    total = precisions.sum(axis=0) + 1 / 10**2
    means = linear.target @ precisions / total
    log_weights = (
        np.log(precisions).sum(axis=0) - np.log(total) - linear.target**2 @ precisions + means**2 * total
    )
    weights = np.exp((log_weights - log_weights.max()) / 2)
    mean = np.average(means, weights=weights)
    scatter = np.sqrt(np.average((means - mean) ** 2, weights=weights))
    assert found.smooth[nodes // 2] == pytest.approx(mean, abs=0.05 * scatter)
    assert found.conditional_means[:, nodes // 2].std() == pytest.approx(scatter, rel=0.05)


def test_the_linear_model_still_passes_through_the_untuned_one():
    model, tweaks = xs.OpticalModel("Sn-124"), {"ORV": 1.05}
    data = experiments(hidden=0, truth=lambda e: model.values(e.ravel(), tweaks).reshape(e.shape))
    observations = observe(data, make_mesh(data, (0.2, 18), (0.1, 20), fine=False), None)
    inference = posteriors.SampledErrors(observations, seed=0)
    free = smooth(observations, inference, resolved=False, draws=100)
    fitted = fit_with_defect(observations, inference, model, free, None)
    assert fitted.parameters.pull.max() > 0.5
    untuned = model.values(observations.mesh.node_energy, {})
    np.testing.assert_allclose(np.exp(fitted.posterior.prior.mean), untuned, rtol=1e-6)


def test_cubic_interpolation_is_exact_for_cubics(problem):
    mesh = problem[0].mesh
    cubic = np.polynomial.Polynomial([1, -0.5, 0.2, 0.1])
    np.testing.assert_allclose(mesh.to_grid @ cubic(mesh.nodes), cubic(np.log(mesh.grid)), atol=1e-10)
