"""The look that all figures share. Nothing here imports pyplot or changes global settings."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xsieve.errors import unknown_choice
from xsieve.files import PathLike, atomic_path

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
MARKERS = ("o", "s", "^", "D", "v")
INK = "#1A1A1A"
FAINT = "#B8B8B8"
FORMATS = ("png", "pdf", "svg")
ENERGY_LABEL = "Neutron energy (MeV)"
CROSS_SECTION_LABEL = "Cross section (b)"


def new_figure(width: float = 8.0, height: float = 4.8) -> Figure:
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#E8E8E8", linewidth=0.6)
    axes.set_axisbelow(True)
    return axes


def plain_text(text: str) -> str:
    """Users' text, kept from being read as Matplotlib's mathematics or as a hidden legend entry."""
    escaped = text.replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def save_figure(figure: Figure, path: PathLike) -> None:
    """In the format that the file's suffix names."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in FORMATS:
        raise unknown_choice("figure format", suffix, FORMATS)
    with atomic_path(path) as temporary:
        figure.savefig(temporary, format=suffix)
