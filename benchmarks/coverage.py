"""How often the stated intervals hold the truth, in simulation: python -m benchmarks.coverage [RUNS]"""

import sys

import numpy as np

import xsieve as xs
from xsieve.data.collection import Collection
from xsieve.data.observables import Observable
from xsieve.evaluation.problem.assembly import Entered, Problem
from xsieve.evaluation.problem.errors import FREE
from xsieve.evaluation.problem.model_choice import ModelChoice
from xsieve.evaluation.problem.observations import Residuals
from xsieve.evaluation.problem.screening import as_chosen, screen
from xsieve.evaluation.problem.unknowns import Request
from xsieve.simulation.experiments import simulate

ENERGIES = np.geomspace(0.012, 19, 30)
CHANNELS = [xs.Reaction.parse(f"Cr-52(n,{channel})") for channel in ("p", "a", "2n")]
FAST = np.linspace(13, 19.5, 8)
CASES = (
    ("2% normalisations, 1.5% defect", {}, "auto"),
    ("5% normalisations, 4% defect", {"normalisation": 0.05, "defect": 0.04}, "auto"),
    ("0.5% normalisations, no defect", {"normalisation": 0.005, "defect": 0.0}, "auto"),
    ("2% normalisations, model-free", {}, "none"),
)


def errors_and_uncertainties(runs, model="auto", **hidden):
    """Both relative, with a row a run and a column an energy."""
    rows = []
    for seed in range(runs):
        simulation = simulate(seed=seed, **hidden)
        mean, covariance = xs.evaluate(simulation.data, model=model).predict(ENERGIES)
        truth = np.interp(ENERGIES, simulation.energy, simulation.truth)
        rows.append(((mean - truth) / mean, np.sqrt(np.diag(covariance)) / mean))
    return np.swapaxes(rows, 0, 1)


def from_the_prior(runs):
    """Truth and errors are drawn from the evaluation's own priors, for values, a ratio, a sum and a shape."""
    template, random, rows = _template(), np.random.default_rng(0), []
    priors, extent = xs.Priors(), (1e-5, 25.0)
    request = Request(
        CHANNELS, (0.01, 20.0), extent, priors, ModelChoice(CHANNELS, 20, 25, priors, None, auto=True)
    )
    problem = Problem(
        [
            Entered.of(screen(as_chosen(part, xs.Settings()), xs.Settings(), (0.01, 20)), request)
            for part in template
        ],
        request,
    )
    hierarchy = problem.latents.scales.hierarchy()
    at_prior = problem.tabulate(np.zeros(problem.latents.size))
    for mapping in problem.all_mappings:
        mapping.choose_columns(at_prior, np.ones(problem.latents.size))
    model = xs.ReactionModel(CHANNELS[0].target)
    for _ in range(runs):
        variances = _drawn_variances(hierarchy, random)
        latent = np.sqrt(variances[problem.latents.scale_of]) * random.standard_normal(problem.latents.size)
        for curve in problem.curves:
            curve.saturate(latent)
        curves = problem.tabulate(latent)
        parts = [_measured(mapping, latent, curves, variances, random) for mapping in problem.all_mappings]
        joint = xs.evaluate(Collection(tuple(parts)), reaction=CHANNELS, model=model)
        for reaction in CHANNELS:
            terms = ((problem.curves[index], weight) for index, weight in problem.sums[reaction].items())
            truth = sum(weight * np.interp(FAST, curve.energy, curves[curve][0]) for curve, weight in terms)
            mean, uncertainty = joint[reaction].predict(FAST, covariance=False)
            rows.append((np.log(mean / truth), uncertainty / mean))
    return np.swapaxes(rows, 0, 1)


def _template():
    proton, alpha, twice = (((reaction, 1.0),) for reaction in CHANNELS)
    observables = {
        Observable(proton): 4, Observable(twice): 3, Observable(alpha, proton): 3,
        Observable(proton + alpha): 3,
        Observable(alpha, shape=True): 2,
    }  # fmt: skip
    energy = np.linspace(13, 19.5, 5)
    model = xs.ReactionModel(CHANNELS[0].target).cross_sections(energy)
    for number, (observable, count) in enumerate(observables.items()):
        labels = np.repeat([f"simulated-{number}-{each}" for each in range(count)], len(energy))
        # Backgrounds grow with the depth below the data's peak, so the values must be about right.
        above, below = (sum(model[r] for r, _ in side) for side in (observable.terms, observable.per))
        value = np.tile(above / below if observable.per else above, count) * np.linspace(1, 1.1, len(labels))
        data = xs.Measurements(np.tile(energy, count), value, 0.04 * value, labels)
        yield data.replace(observable=observable)


def _drawn_variances(hierarchy, random):
    variances = np.ones(len(hierarchy.population))
    for number, prior in enumerate(hierarchy.hyperpriors):
        own = hierarchy.population == number
        factor = np.exp(2 * prior.population_width * random.standard_normal())
        variances[own] = factor * random.f(prior.lower_freedom, prior.freedom, own.sum())
    return variances


def _measured(mapping, latent, curves, variances, random):
    block = mapping.block(latent, curves, np.arange(len(latent)))
    observations, scales = mapping.model.observations, mapping.model.scales
    relative = observations.uncorrelated / observations.cells.value
    at = mapping.at._replace(residuals=Residuals(0, relative[mapping.model.members], 0))
    independent, sources = mapping.model.errors(at).scaled(variances)
    sources[mapping.model.kinds[scales.experiment] == FREE] = 0
    error = np.sqrt(independent.sum(axis=1)) * random.standard_normal(len(block.rows))
    error += (sources * random.standard_normal(scales.of_sources.shape)[scales.experiment]).sum(axis=1)
    of_cells = np.empty(len(error))
    of_cells[mapping.model.members] = mapping.seen * np.exp(error)
    value = of_cells[observations.cells.of_point]
    return observations.data.replace(value=value, uncertainty=0.04 * value)


def row(name, error, uncertainty):
    inside = [np.mean(np.abs(error) < width * uncertainty) for width in (1, 1.96)]
    sizes = f"{np.median(np.abs(error)):.2%} | {np.median(uncertainty):.2%}"
    return f"| {name} | {inside[0]:.0%} | {inside[1]:.0%} | {sizes} |"


def main() -> None:
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    print("| Hidden errors | Inside 68% | Inside 95% | Median error | Median uncertainty |")
    print("|---|--:|--:|--:|--:|")
    for name, hidden, model in CASES:
        print(row(name, *errors_and_uncertainties(runs, model, **hidden)), flush=True)
    print(row("All from the priors: three channels, with ratios, sums and shapes", *from_the_prior(runs)))


if __name__ == "__main__":
    main()
