"""`xsieve covariance`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from xsieve.cli import options
from xsieve.cli.console import out, print_table
from xsieve.errors import InputError

if TYPE_CHECKING:
    from xsieve.covariance import Covariance, Quality
    from xsieve.measurements import Measurements

_MOST_IN_TEXT = 1000  # points, whose matrix is 20 MB of text
_FILES = (
    "points.csv",
    "factor.csv",
    "covariance.csv",
    "covariance.npy",
    "quality.csv",
    "notes.txt",
    "correlation.png",
)


def covariance(
    sources: options.Sources = None,
    output: options.OutputFolder = Path("covariance"),
    reaction: options.ReactionName = None,
    dataset: options.Dataset = None,
    emin: options.LowestEnergy = None,
    emax: options.HighestEnergy = None,
    method: Annotated[
        str, typer.Option(help="likelihood, components, diagonal, kriging, pseudo or shrinkage.")
    ] = "likelihood",
    pseudo_measurements: Annotated[
        int | None, typer.Option(help="How many (r); by default the fewest that give an inverse.")
    ] = None,
    regression: Annotated[
        str | None, typer.Option(help="Of pseudo: svr (the default) or polynomial.")
    ] = None,
    setting: Annotated[
        list[str] | None, typer.Option(help="Of the regression, such as degree=3; else by cross-validation.")
    ] = None,
    bootstrap: Annotated[
        int | None, typer.Option(help="Measure self-consistency with this many replicates.")
    ] = None,
    dense: Annotated[
        bool, typer.Option("--dense", help="Write the whole matrix as covariance.npy, however large.")
    ] = False,
    seed: options.Seed = 0,
    energy_unit: options.EnergyUnit = None,
    value_unit: options.ValueUnit = None,
) -> None:
    """Estimate the covariance of measured points; write the matrix and a correlation heat map."""
    from xsieve.covariance import covariance_quality, estimate_covariance
    from xsieve.covariance.matrix import require_memory

    for source in sources or []:
        if Path(source).resolve() in [(output / name).resolve() for name in _FILES]:
            raise InputError(f"{source}: the output would replace this input; choose another folder with -o")
    settings = dict(map(_parse_setting, setting or []))
    chosen: dict[str, Any] = {
        "seed": seed,
        "r": pseudo_measurements,
        "regression": regression,
        "settings": settings,
    }
    data = options.read_sources(sources, reaction, dataset, energy_unit, value_unit).between(emin, emax)
    if dense:
        require_memory(len(data), len(data))
    quality = None if bootstrap is None else covariance_quality(data, method, replicates=bootstrap, **chosen)
    estimate = quality.estimate if quality else estimate_covariance(data, method, **chosen)
    notes = [f"{item.dataset}: left out {item.points:,} points: {item.reason}" for item in data.omitted]
    notes += estimate.notes
    written = _write(output, data, estimate, quality, notes, dense)

    out.print("\n".join(notes))
    out.print(f"Covariance of {len(data):,} points by {method}: a diagonal plus rank {estimate.rank}.")
    if quality:
        rows = [
            ("Frobenius (b^2)", f"{quality.frobenius_mean:.4g}", f"{quality.frobenius_variance:.3g}"),
            ("Kullback-Leibler", f"{quality.kl_mean:.4g}", f"{quality.kl_variance:.3g}"),
        ]
        print_table(("Bootstrap distance", "Mean", "Variance"), rows)
        out.print("These measure self-consistency, not the distance to the true covariance.")
    if len(data) > _MOST_IN_TEXT and not dense:
        out.print("points.csv and factor.csv hold the matrix exactly; --dense writes it in full.")
    out.print(f"Wrote {', '.join(written)} in {output}")


def _parse_setting(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise InputError(f"--setting must be a name and a number, such as degree=3, not {text!r}") from None


def _write(
    folder: Path,
    data: "Measurements",
    estimate: "Covariance",
    quality: "Quality | None",
    notes: list[str],
    dense: bool,
) -> list[str]:
    import numpy as np
    from scipy import sparse

    from xsieve.files import atomic_path, write_text
    from xsieve.writers.figures.covariance import correlation_figure
    from xsieve.writers.figures.style import save_figure
    from xsieve.writers.tables import write_csv

    factor = sparse.coo_array(estimate.factor)
    deviations = {"total_b": np.sqrt(estimate.variance), "uncorrelated_b": np.sqrt(estimate.diagonal)}
    tables: dict[str, dict[str, Any]] = {
        "points.csv": data.to_dict() | deviations,
        "factor.csv": {"point": factor.row, "error": factor.col, "factor_b": factor.data},
    }
    if len(data) <= _MOST_IN_TEXT:
        tables["covariance.csv"] = {f"point_{index}": row for index, row in enumerate(estimate.dense())}
    if quality:
        tables["quality.csv"] = {"frobenius_b2": quality.frobenius, "kl": quality.kl}
    for name, table in tables.items():
        write_csv(folder / name, table)
    if dense:
        with atomic_path(folder / "covariance.npy") as temporary:
            np.save(temporary, estimate.dense())
    write_text(folder / "notes.txt", "".join(f"{note}\n" for note in notes))
    save_figure(correlation_figure(data, estimate), folder / "correlation.png")

    written = [*tables, *["covariance.npy"] * dense, "notes.txt", "correlation.png"]
    # An earlier run's matrix would not belong to these points.
    for name in set(_FILES) - set(written):
        (folder / name).unlink(missing_ok=True)
    return written
