"""A solved problem, as curves and parameters."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from xsieve.covariance.gaussian import square_root
from xsieve.evaluation.joint_curves import JointCurves, Part
from xsieve.evaluation.problem.curve_prior import CurvePrior, Parameters
from xsieve.evaluation.problem.mapping import Mapping
from xsieve.evaluation.records import FittedParameters
from xsieve.inference.blocks import Block
from xsieve.inference.posterior import Posterior
from xsieve.nuclear.reaction import Reaction
from xsieve.support.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from xsieve.evaluation.problem.assembly import Problem


@dataclass(frozen=True, eq=False)
class Solution:
    problem: "Problem"
    posterior: Posterior
    position: IntArray
    """Of each of the problem's latent variables in the posterior."""
    latent: FloatArray
    """Their means, in the problem's order."""
    blocks: dict[Mapping, Block]
    """Linearised there."""

    @cached_property
    def _units(self) -> FloatArray:
        """A latent variable that no data notice keeps its prior, and is standardised."""
        return np.where(
            self.position < len(self.posterior.mean), 1, self.posterior.prior_deviations[self.position]
        )

    @cached_property
    def _factor(self) -> FloatArray:
        covariance = self.posterior.covariance
        factor = square_root((covariance + covariance.T) / 2) if covariance.size else covariance
        return factor.astype(np.float32).astype(np.float64)  # As it is stored.

    @cached_property
    def values(self) -> list[FloatArray]:
        """Of each of the problem's curves, on its own grid."""
        return [curve.values(self.latent) for curve in self.problem.curves]

    def _part(self, curve: CurvePrior) -> Part:
        basis: Any = (curve.basis * self._units[curve.columns]).astype(np.float32)
        return Part(curve.energy, curve.values(self.latent), self.position[curve.columns], basis)

    def _joined(self, reactions: Iterable[Reaction | None], model_alone: bool) -> JointCurves:
        curves, sums = self.problem.curves, {r: self.problem.sums[r] for r in reactions}
        if model_alone:
            sums = {
                r: kept
                for r, own in sums.items()
                if (kept := {i: w for i, w in own.items() if curves[i].modelled})
            }
        used = {index: place for place, index in enumerate(sorted({i for own in sums.values() for i in own}))}
        parts = (self._part((model_alone and curves[i].model_alone) or curves[i]) for i in used)
        renumbered = {
            reaction: {used[i]: weight for i, weight in own.items()} for reaction, own in sums.items()
        }
        return JointCurves(tuple(parts), renumbered, self._factor, len(self.position))

    def curves(self, reactions: Iterable[Reaction | None]) -> JointCurves:
        return self._joined(reactions, model_alone=False)

    def model_curves(self, reactions: Iterable[Reaction | None]) -> JointCurves:
        """Of those that have a model: without defects, and so with the band that the parameters give."""
        return self._joined(reactions, model_alone=True)

    def models_of(self, reaction: Reaction | None) -> list[Parameters]:
        own = (self.problem.curves[index].modelled for index in self.problem.sums[reaction])
        return list(dict.fromkeys(parameters for modelled in own for parameters, _, _ in modelled))

    def parameters(
        self, models: Iterable[Parameters], curves: JointCurves
    ) -> tuple[FittedParameters, FloatArray]:
        """Each once, and their loading as `JointCurves.loading` gives a curve's."""
        rows: dict[str, tuple] = {}
        models = list(models)
        for model in models:
            scaling, steps = model.physics.scaling, self.latent[model.columns] * model.step
            several = len({m.physics.element for m in models}) > 1
            names = [f"{model.physics.element}:{name}" if several else name for name in scaling.names]
            slopes = scaling.slopes(steps) * model.step * self._units[model.columns]
            columns = (
                scaling.values(steps),
                scaling.prior,
                scaling.width,
                scaling.positive,
                slopes,
                self.position[model.columns],
            )
            rows = dict(zip(names, zip(*columns, strict=True), strict=True)) | rows
        if not rows:
            return FittedParameters.none(0), np.zeros((0, curves.size))
        value, prior, width, positive, slope, column = map(np.array, zip(*rows.values(), strict=True))
        response = np.zeros((len(rows), curves.size))
        response[np.arange(len(rows)), column] = slope
        loading = curves.whitened(response)
        return FittedParameters(
            tuple(rows), value, loading @ loading.T, prior, width, positive, np.zeros((len(rows), 0))
        ), loading
