"""How often the stated intervals hold the truth, in simulation: python -m benchmarks.coverage [RUNS]"""

import sys

import numpy as np

import xsieve as xs
from xsieve.simulation.experiments import simulate

ENERGIES = np.geomspace(0.012, 19, 30)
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


def main() -> None:
    print("| Hidden errors | Inside 68% | Inside 95% | Median error | Median uncertainty |")
    print("|---|--:|--:|--:|--:|")
    for name, hidden, model in CASES:
        error, uncertainty = errors_and_uncertainties(
            int(sys.argv[1]) if sys.argv[1:] else 100, model, **hidden
        )
        inside = [np.mean(np.abs(error) < width * uncertainty) for width in (1, 1.96)]
        medians = f"{np.median(np.abs(error)):.2%} | {np.median(uncertainty):.2%}"
        print(f"| {name} | {inside[0]:.0%} | {inside[1]:.0%} | {medians} |", flush=True)


if __name__ == "__main__":
    main()
