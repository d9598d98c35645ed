"""`xsieve thin`."""

import math
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from xsieve.cli import options
from xsieve.cli.console import out, print_table
from xsieve.errors import InputError

if TYPE_CHECKING:
    from xsieve.measurements import Measurements
    from xsieve.thinning import Thinned

_FILES = ("thinned.csv", "bias.csv", "bootstrap.csv")


def thin(
    sources: options.Sources = None,
    output: options.OutputFolder = Path("thinned"),
    reaction: options.ReactionName = None,
    dataset: options.Dataset = None,
    emin: options.LowestEnergy = None,
    emax: options.HighestEnergy = None,
    method: Annotated[str, typer.Option(help="mean, percentile, kde, kde-sigma or classical.")] = "mean",
    bins: Annotated[str, typer.Option(help="How many bins, or their edges, such as 0.01,0.1,1.")] = "30",
    per_bin: Annotated[int | None, typer.Option(help="Points a bin: 1 for lensing, else 3.")] = None,
    scale: Annotated[str | None, typer.Option(help="log, or linear (the default with --plain).")] = None,
    both_neighbours: Annotated[
        bool, typer.Option("--both-neighbours", help="Lensing: score against the bins on both sides.")
    ] = False,
    keep: Annotated[int | None, typer.Option(help="Classical: stop at this many points.")] = None,
    threshold: Annotated[float | None, typer.Option(help="Classical: stop at this squared error.")] = None,
    bandwidth: Annotated[float | None, typer.Option(help="Classical: kernel width; 0.1 in ln E.")] = None,
    bootstrap: Annotated[int | None, typer.Option(help="Also bootstrap, with this many replicates.")] = None,
    seed: options.Seed = 0,
    plain: Annotated[bool, typer.Option("--plain", help="Read tables of x, y, sigma; no units.")] = False,
    energy_unit: options.EnergyUnit = None,
    value_unit: options.ValueUnit = None,
) -> None:
    """Choose a few measured points to stand for many, and state the bias of that choice."""
    from xsieve import thinning
    from xsieve.writers.figures.style import save_figure
    from xsieve.writers.figures.thinning import thinning_figure
    from xsieve.writers.tables import write_csv

    settings: dict[str, Any] = {
        "bins": _parse_bins(bins),
        "per_bin": per_bin,
        "scale": scale or ("linear" if plain else "log"),
        "both_neighbours": both_neighbours,
        "keep": keep,
        "threshold": threshold,
        "bandwidth": bandwidth,
    }
    read = _read_plain if plain else options.read_sources
    data = read(sources, reaction, dataset, energy_unit, value_unit).between(emin, emax)
    targets = {(output / name).resolve() for name in _FILES}
    for source in data.origin.sources:
        if Path(source.path).resolve() in targets:
            raise InputError(f"{source.path}: the output would replace this input; choose another with -o")
    kept = thinning.thin(data, method, **settings)
    tables = [kept.to_dict(), kept.bias.to_dict()]
    resampled = None
    if bootstrap is not None:
        resampled = thinning.bootstrap(data, method, replicates=bootstrap, seed=seed, **settings)
        tables.append(resampled.to_dict())
    if plain:
        labels = {"dataset": kept.dataset} if len(data.labels) > 1 else {}
        tables[0] = {"x": kept.energy, "y": kept.value, "sigma": kept.uncertainty, **labels}
        tables = [{_without_units(name): column for name, column in table.items()} for table in tables]
    for name, table in zip(_FILES, tables, strict=False):
        write_csv(output / name, table)
    save_figure(thinning_figure(kept, resampled, plain=plain), output / "thinning.png")
    _print_summary(kept, plain)
    out.print(f"Wrote {', '.join(_FILES[: len(tables)])} and thinning.png in {output}")


def _parse_bins(text: str) -> int | list[float]:
    try:
        return [float(edge) for edge in text.split(",")] if "," in text else int(text)
    except ValueError:
        raise InputError(f"--bins must be a whole number or edges between commas, not {text!r}") from None


def _read_plain(sources: list[str] | None, *nuclear_options: str | None) -> "Measurements":
    from xsieve.readers import read_plain

    if not sources or any(nuclear_options):
        raise InputError("--plain takes tables of x, y and sigma, and no reaction, dataset or units")
    return read_plain(sources)


def _without_units(name: str) -> str:
    return name.removesuffix("_mev").removesuffix("_b").replace("energy", "x").replace("value", "y")


def _print_summary(kept: "Thinned", plain: bool) -> None:
    bias, source = kept.bias, kept.source
    x_unit, y_unit = ("", "") if plain else (" (MeV)", " (b)")
    rows = zip(bias.low, bias.high, bias.count, bias.kept_mean, bias.average, bias.relative, strict=True)
    print_table(
        (f"From{x_unit}", f"To{x_unit}", "Kept", f"Their mean{y_unit}", f"Average{y_unit}", "Bias"),
        (
            (f"{low:.4g}", f"{high:.4g}", str(count), f"{mean:.4g}", f"{average:.4g}", _percent(relative))
            for low, high, count, mean, average, relative in rows
        ),
    )
    left_out = defaultdict(list)
    for omission in source.omitted:
        points = f" ({omission.points:,})" if omission.points else ""
        left_out[omission.reason].append(omission.dataset + points)
    for reason, datasets in left_out.items():
        out.print(f"Points left out ({reason}): {', '.join(datasets)}")
    for note in kept.notes:
        out.print(note)
    out.print(f"Kept {len(kept):,} of {len(source):,} points by {kept.method}.")
    average = "the average" if plain else "the energy average"
    rms = _percent(bias.rms).lstrip("+")
    out.print(f"Bias against {average}: {_percent(bias.mean)} ({rms} rms over {len(bias.count)} bins).")


def _percent(share: float) -> str:
    """An average of zero has no relative bias."""
    return "undefined" if math.isnan(share) else f"{share:+.1%}"
