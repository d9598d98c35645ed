"""Linearising a model of one curve again where its parameters have gone."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from xsieve.evaluation.problem.curve_prior import CurvePrior
from xsieve.evaluation.problem.curves import CurveBuilder
from xsieve.evaluation.problem.physics import CurvePhysics
from xsieve.support.arrays import FloatArray
from xsieve.support.errors import InputError

# In prior widths.
_LINEAR_WITHIN, _LONGEST_STEP = 0.1, 1.5
_MOST_LINEARISATIONS = 12


class ParameterFollower:
    def __init__(self, builder: CurveBuilder, curves: Sequence[CurvePrior]) -> None:
        self._moving = [
            (own, own.physics) for own in builder.parameters.values() if isinstance(own.physics, CurvePhysics)
        ]
        self._curves, self._linearisations = [curve for curve in curves if curve.modelled], 0

    def follow(self, latent: FloatArray) -> None:
        starts = [physics.steps for _, physics in self._moving]
        moves = [latent[own.columns] * own.step - physics.steps for own, physics in self._moving]
        largest = max((float(np.abs(move).max(initial=0)) for move in moves), default=0.0)
        if largest < _LINEAR_WITHIN or self._linearisations >= _MOST_LINEARISATIONS:
            return
        self._linearisations += 1
        for share in (min(1, _LONGEST_STEP / largest), 0.0):
            for (_, physics), start, move in zip(self._moving, starts, moves, strict=True):
                physics.steps = start + share * move
            with suppress(InputError):  # A model may refuse parameters; it then stays where it was.
                for curve in self._curves:
                    curve.linearise_models()
                return
