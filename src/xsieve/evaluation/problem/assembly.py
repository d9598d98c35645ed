"""Putting a problem together from screened data, and solving it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from xsieve.covariance.gaussian import interpolation
from xsieve.evaluation.curve import Curve
from xsieve.evaluation.problem.curves import CurveBuilder
from xsieve.evaluation.problem.entered import Entered
from xsieve.evaluation.problem.errors import ErrorModel, error_model, given_error_model
from xsieve.evaluation.problem.following import ParameterFollower
from xsieve.evaluation.problem.free_prior import Seen
from xsieve.evaluation.problem.latents import Latents
from xsieve.evaluation.problem.mapping import Contribution, Factor, Mapping, Tabulated
from xsieve.evaluation.problem.neighbours import neighbour_weights
from xsieve.evaluation.problem.partner_curves import concentrate, partner_prior
from xsieve.evaluation.problem.shared_errors import SharedErrors
from xsieve.evaluation.problem.solution import Solution
from xsieve.evaluation.problem.unknowns import Request, Sum, Unknowns, sides_of
from xsieve.inference.blocks import Block
from xsieve.inference.posterior import find_posterior
from xsieve.inference.scales import Hyperprior
from xsieve.nuclear.reaction import Reaction
from xsieve.support.arrays import FloatArray

_LARGE_PART = 0.2
_LEAST_FLUCTUATION = 1e-3


class Problem:
    """`today` has each monitor and partner evaluated alone; `partners` enter as those curves."""

    def __init__(
        self,
        entered: Sequence[Entered],
        request: Request,
        today: dict[Reaction, Curve] | None = None,
        partners: Collection[Reaction] = (),
    ) -> None:
        self.request, self.latents, self._today = request, Latents(), today or {}
        self.entered, parts = entered, [entry.screened for entry in entered]
        self.unknowns = unknowns = Unknowns(parts, request, partners)
        self.sums, self.weights = unknowns.sums, unknowns.weights
        self.shared = SharedErrors(self.latents, request, parts)
        isotopes = {
            isotope for reaction in request.wanted if reaction for isotope in reaction.target.isotopes
        }
        self.builder = CurveBuilder(
            self.latents, request.priors, request.choice.physics, isotopes, request.extent, request.ends
        )
        seen = self._seen()
        self.curves = [
            partner_prior(partner, self._today[partner], self.latents, self.shared)
            if (partner := unknowns.partners.get(index))
            else self.builder.build(pieces, seen[index])
            for index, pieces in enumerate(unknowns.pieces)
        ]
        self.mappings = {entry: self._mappings(entry) for entry in entered}
        for index in unknowns.partners:
            concentrate(self.curves[index], self.all_mappings, self.shared)

    def _seen(self) -> dict[int, list[Seen]]:
        seen: dict[int, list[Seen]] = defaultdict(list)
        for entered in (entry for entry in self.entered if not entry.observations.spectrum):
            observations = entered.observations
            shares = self.unknowns.rough_shares(sides_of(entered.observable)[0], observations.cells.energy)
            largest = max(shares, key=lambda index: shares[index].mean())
            for index, share in shares.items():
                if index == largest or share.mean() > _LARGE_PART:
                    weight = self.weights(sides_of(entered.observable)[0])[index]
                    seen[index].append(
                        Seen(
                            observations,
                            entered.resolved_bins(self.request) & (index == largest),
                            share / weight,
                        )
                    )
        return seen

    def _mappings(self, entered: Entered) -> list[Mapping]:
        observations, screened, priors = entered.observations, entered.screened, self.request.priors
        deviation = np.sqrt(observations.shared_variance)
        fluctuating = (
            (deviation > _LEAST_FLUCTUATION)
            & observations.measured_bins
            & ~entered.resolved_bins(self.request)
        )
        hyperprior = Hyperprior(1000.0, priors["curve.population_width"])
        of_bins = np.full(len(deviation), -1)
        of_bins[fluctuating] = self.latents.add(
            self.latents.scales.add(int(fluctuating.sum()), entered, hyperprior)
        )

        groups: dict[tuple[Reaction | None, float | None], list[str]] = defaultdict(list)
        for label in screened.data.labels:
            monitor = screened.data.info[label].monitor if label in screened.monitors else None
            groups[screened.monitors.get(label), monitor.energy if monitor else None].append(label)
        mappings = []
        for (monitor_reaction, _), labels in groups.items():
            if entered.covariance is None:
                cells = np.concatenate([observations.of_dataset[label] for label in labels])
                model = error_model(observations, cells, priors, self.latents.scales, entered)
            else:
                model = given_error_model(observations, entered.covariance)
            factors, scale = self._factors(entered, model, monitor_reaction, labels[0])
            columns, basis = self.shared.of_cells(model, sides_of(entered.observable), monitor_reaction)
            bins = observations.cells.bin[model.members]
            mappings.append(
                Mapping(
                    model, factors, scale, columns, basis, of_bins[bins], deviation[bins] / hyperprior.rms
                )
            )
        return mappings

    def _factors(
        self, entered: Entered, model: ErrorModel, monitor: Reaction | None, example: str
    ) -> tuple[list[Factor], FloatArray | float]:
        observations, members = entered.observations, model.members

        def over_cells(grid: FloatArray) -> Any:
            return observations.averaging(grid, members)

        terms, per = sides_of(entered.observable)
        measured = self._contributions(terms, over_cells)
        if (neighbour := self.unknowns.neighbours.get(entered.screened)) is not None:
            weight, doubt = neighbour_weights(observations, members, neighbour, self.request.priors)
            share = sparse.diags_array(weight)
            for part in self._contributions([(neighbour, 1.0)], lambda grid: share @ over_cells(grid)):
                part.doubt = doubt
                measured.append(part)
        factors = [Factor(1, measured), *[Factor(-1, self._contributions(per, over_cells))] * bool(per)]
        if monitor is None:
            return factors, 1.0
        assumed, today = entered.screened.data.info[example].monitor, self._today[monitor]
        averaging: Callable[[FloatArray], Any] = over_cells
        if assumed and assumed.energy:
            averaging = partial(interpolation, np.full(len(members), assumed.energy))
        factors.append(Factor(-1, self._contributions([(monitor, 1.0)], averaging)))
        return factors, averaging(today.energy) @ today.value

    def _contributions(self, terms: Sum, averaging: Callable[[FloatArray], Any]) -> list[Contribution]:
        weighted = ((self.curves[index], weight) for index, weight in self.weights(terms).items())
        return [Contribution(curve, weight * averaging(curve.energy)) for curve, weight in weighted]

    def tabulate(self, latent: FloatArray) -> Tabulated:
        tabulated = {}
        for curve in self.curves:
            value, step = curve.values(latent), np.diff(np.log(curve.energy))
            rise = np.diff(value)
            tabulated[curve] = value, (np.r_[rise, 0] + np.r_[0, rise]) / (np.r_[step, 0] + np.r_[0, step])
        return tabulated

    @cached_property
    def all_mappings(self) -> list[Mapping]:
        return [mapping for mappings in self.mappings.values() for mapping in mappings]

    def solve(self, **limits: float) -> Solution:
        hierarchy, scale_of, size = self.latents.scales.hierarchy(), self.latents.scale_of, self.latents.size
        deviations, at_prior = np.sqrt(hierarchy.prior_variances()[scale_of]), self.tabulate(np.zeros(size))
        noticed = np.zeros(size, dtype=bool)
        for mapping in self.all_mappings:
            noticed[mapping.choose_columns(at_prior, deviations)] = True
        order, fitted = np.argsort(~noticed, kind="stable"), int(noticed.sum())
        position, follower = np.argsort(order), ParameterFollower(self.builder, self.curves)

        def linearise(mean: FloatArray) -> list[Block]:
            latent = np.pad(mean, (0, size - fitted))[position]
            follower.follow(latent)
            turned = {curve for curve in self.curves if curve.saturate(latent)}
            curves = self.tabulate(latent)
            for mapping in (mapping for mapping in self.all_mappings if mapping.curves & turned):
                mapping.choose_columns(curves, np.maximum(deviations, np.abs(latent)) * noticed)
            return [mapping.block(latent, curves, position) for mapping in self.all_mappings]

        posterior = find_posterior(linearise, fitted, scale_of[order], hierarchy, **limits)  # type: ignore[arg-type]
        latent = np.pad(posterior.mean, (0, size - fitted))[position]
        curves = self.tabulate(latent)
        blocks = {mapping: mapping.block(latent, curves, position) for mapping in self.all_mappings}
        return Solution(self, posterior, position, latent, blocks)
