"""`xsieve demo`."""

from pathlib import Path

from xsieve.cli import options
from xsieve.cli.console import out, print_table

_SHOWN_ENERGIES = (0.02, 0.1, 0.5, 1, 2, 5, 10, 14, 19)


def demo(output: options.OutputFolder = Path("demo"), seed: options.Seed = 0) -> None:
    """Evaluate simulated experiments.

    The truth is shown beside the result. No data or network are needed.
    """
    import numpy as np

    from xsieve.evaluation import evaluate
    from xsieve.simulation.experiments import simulate
    from xsieve.writers.outputs import Overlay, check_outputs, write_outputs

    check_outputs(output, ())
    simulation = simulate(seed=seed)
    result = evaluate(simulation.data, seed=seed)
    truth = Overlay("Simulated truth", simulation.energy, simulation.truth, "All data here are simulated.")
    written = write_outputs(result, output, overlays=[truth])

    out.print(f"Simulated experiments with hidden normalisation errors.\n\n{result!r}\n")
    mean, covariance = result.predict(_SHOWN_ENERGIES)
    true = np.interp(_SHOWN_ENERGIES, simulation.energy, simulation.truth)
    rows = zip(_SHOWN_ENERGIES, true, mean, np.sqrt(np.diag(covariance)), strict=True)
    print_table(
        ("Energy (MeV)", "Truth (b)", "Evaluation (b)"),
        (
            (f"{energy:g}", f"{truth:.3f}", f"{value:.3f} +/- {sigma:.3f}")
            for energy, truth, value, sigma in rows
        ),
    )
    out.print()
    print_table(
        ("Dataset", "Hidden normalisation", "Fitted"),
        (
            (
                row.dataset,
                f"{simulation.normalisations[row.dataset]:.3f}",
                f"{row.normalisation:.3f} +/- {row.normalisation_uncertainty:.3f}",
            )
            for row in result.ledger
        ),
    )
    out.print(f"\n{written}")
