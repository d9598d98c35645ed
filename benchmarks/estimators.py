"""The accuracy tables of the covariance estimators and of FBET: python -m benchmarks.estimators"""

import numpy as np

from xsieve.covariance import METHODS, Covariance, estimate_covariance, kl_distance
from xsieve.simulation.correlated import (
    Simulated,
    correlated_experiments,
    resonant_experiments,
    smooth_cross_section,
)
from xsieve.smoothing import fbet

CASES = {
    "Hidden normalisation": {"errors": "hidden"},
    "Included normalisation": {"errors": "included"},
    "No correlation": {"errors": "none"},
    "One experiment, smooth error": {"errors": "smooth", "experiments": 1, "points": 120},
}


def covers(simulated: Simulated, covariance: Covariance) -> bool:
    """Whether the 95% interval of a fitted factor on the true curve holds 1."""
    weights = covariance.solve(simulated.mean)
    error = weights @ (simulated.data.value - simulated.mean)
    return abs(error) < 1.96 * np.sqrt(weights @ simulated.mean)


def score(method: str, trials: int, **case: object) -> tuple[float, float]:
    """The mean KL distance to the truth, and the coverage."""
    scores = []
    for seed in range(trials):
        simulated = correlated_experiments(seed, **case)
        estimate = estimate_covariance(simulated.data, method, seed=seed)
        scores.append((kl_distance(estimate, simulated.covariance), covers(simulated, estimate)))
    distance, coverage = np.mean(scores, axis=0)
    return distance, coverage


def smoothing_score(covariance: str | None, trials: int, experiments: int) -> tuple[float, float, float]:
    """On raw resonant points: the rms relative error and uncertainty, and the 95% interval's coverage."""
    errors, uncertainties = [], []
    for seed in range(trials):
        result = fbet(resonant_experiments(seed, experiments=experiments), covariance=covariance)
        truth = smooth_cross_section(result.energy)
        errors.append(result.value / truth - 1)
        uncertainties.append(result.uncertainty / truth)
    error, uncertainty = np.sqrt(np.mean(np.square([errors, uncertainties]), axis=(1, 2)))
    return error, uncertainty, np.mean(np.abs(errors) < 1.96 * np.array(uncertainties))


def main(trials: int = 200) -> None:
    print(f"| Method | {' | '.join(CASES)} |\n|{'---|' * (len(CASES) + 1)}")
    for method in METHODS:
        cells = ("{:.1f}, {:.0%}".format(*score(method, trials, **case)) for case in CASES.values())
        print(f"| `{method}` | {' | '.join(cells)} |", flush=True)
    print("\n| `covariance` | Experiments | Error | Stated uncertainty | Coverage |\n|---|--:|--:|--:|--:|")
    for covariance in (None, "diagonal"):
        for experiments in (1, 4):
            figures = "{:.1%} | {:.1%} | {:.0%}".format(
                *smoothing_score(covariance, trials // 4, experiments)
            )
            print(f"| {covariance or 'default'} | {experiments} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
