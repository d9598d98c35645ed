"""A monitor's or partner's own evaluation, as the prior of its curve in another problem."""

from collections.abc import Iterable

import numpy as np

from xsieve.evaluation.curve import Curve
from xsieve.evaluation.problem.curve_prior import CurvePrior
from xsieve.evaluation.problem.latents import Latents, constant
from xsieve.evaluation.problem.mapping import Mapping
from xsieve.evaluation.problem.physics import SMALLEST_BARN
from xsieve.evaluation.problem.shared_errors import SharedErrors
from xsieve.nuclear.reaction import Reaction

_LEAST_ERROR = 2e-4


def partner_prior(reaction: Reaction, curve: Curve, latents: Latents, shared: SharedErrors) -> CurvePrior:
    sizes, directions = np.linalg.eigh(curve.relative_covariance)
    kept = sizes > len(sizes) * _LEAST_ERROR**2
    log_mean = np.log(np.maximum(curve.value, SMALLEST_BARN))
    basis = directions[:, kept] * np.sqrt(sizes[kept])
    prior = CurvePrior(curve.energy, reaction.threshold, log_mean, latents.normal(int(kept.sum())), basis)
    # It was evaluated as the experiments see it.
    prior.extend([term.times(constant(-1)) for term in shared.common(reaction)])
    return prior


def concentrate(partner: CurvePrior, mappings: Iterable[Mapping], shared: SharedErrors) -> None:
    """Turns a partner's own latent variables so that the few cells that see it notice few of them."""
    own = ~np.isin(partner.columns, list(shared.names))
    value, information = np.exp(partner.log_mean), np.zeros((own.sum(), own.sum()))
    for factor in (factor for mapping in mappings for factor in mapping.factors):
        for part in (part for part in factor.contributions if part.curve is partner):
            means = part.means(value, value)
            relative = means[:, 2:][:, own] / np.maximum(means[:, :1], SMALLEST_BARN)
            information += relative.T @ relative
    partner.basis[:, own] = partner.basis[:, own] @ np.linalg.eigh(information)[1]
