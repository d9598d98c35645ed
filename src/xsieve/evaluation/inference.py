"""The default recipe: smooth the cells, then fit a model with its defect to the same cells."""

from dataclasses import dataclass

import numpy as np

from xsieve.arrays import FloatArray
from xsieve.evaluation.curve import Curve
from xsieve.evaluation.mesh import Mesh
from xsieve.evaluation.observations import Linearised, Observations
from xsieve.evaluation.posterior import Inference, Posterior
from xsieve.evaluation.priors import CurvePrior, free_prior, model_prior
from xsieve.evaluation.records import FittedParameters
from xsieve.evaluation.systematics import common_mode
from xsieve.fitting.least_squares import Fit, Scaling, fit_model, linearise_model
from xsieve.models.protocol import Model

_PILOT_DRAWS = 50
_LARGEST_STEP = 2.0
_LIFT_WIDTH = 0.5
_MOST_PASSES = 3
_NEARLY_LINEAR = 0.03


@dataclass(frozen=True, eq=False)
class ModelFit:
    posterior: Posterior
    scaling: Scaling
    fit: Fit


def draw_count(observations: Observations) -> int:
    """Fewer for many cells, which fix the errors' unknowns well and cost more."""
    return int(np.clip(15_000 / np.sqrt(len(observations.cells)), 500, 3000))


def smooth(observations: Observations, inference: Inference, *, resolved: bool, draws: int) -> Posterior:
    """The model-free posterior, relinearised until the errors scale with the curve that they give."""
    estimate = observations.first_guess()
    prior = free_prior(observations, float(np.median(estimate)), resolved=resolved)
    linear = observations.linearise(estimate)
    for _ in range(3):
        pilot = inference.posterior(linear, prior, _PILOT_DRAWS)
        estimate = estimate + np.clip(pilot.smooth - estimate, -_LARGEST_STEP, _LARGEST_STEP)
        linear = observations.linearise(estimate, averaging_lift(observations.mesh, pilot))
    return inference.posterior(linear, prior, draws)


def averaging_lift(mesh: Mesh, posterior: Posterior) -> FloatArray:
    """The logarithm of the mean over nearby bins less the mean of their logarithms.

    The fit is made in logarithms, but the curve is the plain average over the fluctuation.
    """
    near = np.exp(-0.5 * ((mesh.nodes[:, None] - mesh.nodes) / _LIFT_WIDTH) ** 2) * np.diff(mesh.edges)
    near /= near.sum(axis=1, keepdims=True)
    return np.log(near @ np.exp(posterior.fluctuation)) - near @ posterior.fluctuation


def linearise_about(observations: Observations, posterior: Posterior) -> Linearised:
    return observations.linearise(posterior.smooth, averaging_lift(observations.mesh, posterior))


def fit_with_defect(
    observations: Observations, inference: Inference, model: Model, free: Posterior
) -> ModelFit:
    """The model-free posterior lends only its error model and a point to linearise about."""
    mesh, scaling = observations.mesh, Scaling.of(model)
    energies = mesh.node_energy
    log_shape = np.log(mesh.axis.shape(energies))
    linear = linearise_about(observations, free)

    def prior_about(steps: FloatArray, curve: FloatArray, jacobian: FloatArray) -> CurvePrior:
        # A model is least sure where its cross section is a tiny part of its peak.
        defect = np.hypot(model.defect, 0.3 * np.maximum(curve.max() - curve - 4, 0))
        return model_prior(observations, curve - log_shape - jacobian @ steps, jacobian, defect)

    def refit(posterior: Posterior, start: FloatArray) -> Fit:
        whitening, target = posterior.pseudo_data()
        return fit_model(
            model, scaling, energies, whitening, target + whitening @ log_shape,
            start=start, logarithmic=True, prior_scale=posterior.parameter_scale,
        )  # fmt: skip

    steps = np.zeros(len(scaling.names))
    prior = prior_about(steps, *linearise_model(model, scaling, energies, steps, logarithmic=True))
    for _ in range(_MOST_PASSES):
        fit = refit(inference.posterior(linear, prior, 2 * _PILOT_DRAWS), steps)
        foreseen = prior.mean + prior.directions @ fit.steps
        steps, prior = fit.steps, prior_about(fit.steps, fit.curve, fit.jacobian)
        if np.abs(fit.curve - log_shape - foreseen).max() < _NEARLY_LINEAR:
            break
    posterior = inference.posterior(linear, prior, draw_count(observations))
    return ModelFit(posterior, scaling, refit(posterior, steps))


def curve_of(observations: Observations, posterior: Posterior) -> Curve:
    mesh, at_nodes = observations.mesh, posterior.smooth.copy()
    if mesh.axis.threshold:
        # Below the data the process would return to its mean; a cross section keeps falling.
        significant = observations.position[observations.cells.value > 4 * observations.uncorrelated]
        first = min(np.searchsorted(mesh.nodes, significant.min(initial=np.inf)), len(at_nodes) - 1)
        half_shape = np.log(mesh.axis.shape(mesh.node_energy[first::-1])) / 2
        at_nodes[first::-1] = np.minimum.accumulate(at_nodes[first::-1] + half_shape) - half_shape
    covariance = posterior.covariance[: len(at_nodes), : len(at_nodes)] + common_mode(observations)
    return _tabulate(mesh, mesh.on_grid(at_nodes), covariance)


def model_curve_of(mesh: Mesh, fitted: ModelFit) -> Curve:
    """The model alone, with its parameters' covariance propagated (Eq. 14)."""
    nodes, jacobian = len(mesh.nodes), fitted.fit.jacobian
    value = mesh.on_grid(fitted.fit.curve - np.log(mesh.axis.shape(mesh.node_energy)))
    covariance = jacobian @ fitted.posterior.covariance[nodes:, nodes:] @ jacobian.T
    return _tabulate(mesh, value, covariance).between(*mesh.energy_range)


def parameters_of(mesh: Mesh, fitted: ModelFit) -> FittedParameters:
    nodes, covariance = len(mesh.nodes), fitted.posterior.covariance
    with_curve = covariance[nodes:, :nodes] @ mesh.to_grid.T
    return fitted_parameters(fitted.scaling, fitted.fit.steps, covariance[nodes:, nodes:], with_curve)


def fitted_parameters(
    scaling: Scaling, steps: FloatArray, covariance: FloatArray, with_curve: FloatArray
) -> FittedParameters:
    slopes = scaling.slopes(steps)
    return FittedParameters(
        names=scaling.names,
        value=scaling.values(steps),
        covariance=covariance * np.outer(slopes, slopes),
        prior=scaling.prior,
        prior_width=scaling.width,
        positive=scaling.positive,
        curve_covariance=slopes[:, None] * with_curve,
    )


def _tabulate(mesh: Mesh, value: FloatArray, node_covariance: FloatArray) -> Curve:
    covariance = mesh.to_grid @ node_covariance @ mesh.to_grid.T
    return Curve(mesh.grid, value, (covariance + covariance.T) / 2)
