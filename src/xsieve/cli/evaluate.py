"""`xsieve evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from xsieve.cli import options
from xsieve.cli.console import out


def evaluate(
    sources: options.Sources = None,
    output: options.OutputFolder = Path("evaluation"),
    reaction: options.ReactionName = None,
    dataset: options.Dataset = None,
    emin: options.LowestEnergy = None,
    emax: options.HighestEnergy = None,
    model: Annotated[str, typer.Option(help="auto, none, optical or coh3.")] = "auto",
    energy_unit: options.EnergyUnit = None,
    value_unit: options.ValueUnit = None,
) -> None:
    """Evaluate a cross section, with its covariance."""
    from xsieve import evaluation
    from xsieve.writers.outputs import write_outputs

    data = options.read_sources(sources, reaction, dataset, energy_unit, value_unit)
    result = evaluation.evaluate(data, emin=emin, emax=emax, model=model)
    out.print(repr(result))
    out.print(str(write_outputs(result, output)))
