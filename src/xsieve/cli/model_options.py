"""Arguments that describe an optical model."""

from typing import TYPE_CHECKING, Annotated

import typer

from xsieve.errors import InputError, unknown_choice

if TYPE_CHECKING:
    from xsieve.models.coupling import Coupling

Convention = Annotated[str, typer.Option(help="coh3 (as the CoH3 program) or kd03 (as published).")]
CouplingKind = Annotated[
    str | None, typer.Option("--coupling", help="For the levels: rotational (the default) or vibrational.")
]
Levels = Annotated[
    str | None, typer.Option(help="Levels to couple, as MeV:spin, such as 0:0+,0.13021:2+,0.38145:4+.")
]
Betas = Annotated[str | None, typer.Option(help="Deformations for the levels, such as 0.24,0.07.")]


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def parse_numbers(text: str, option: str) -> list[float]:
    try:
        return [float(item) for item in _items(text) or [text]]
    except ValueError:
        raise InputError(f"{option} must be numbers between commas, not {text!r}") from None


def parse_coupling(
    kind: str | None, levels: str | None, betas: str | None, fit: bool = True
) -> "Coupling | None":
    """The coupling that the three options describe; None if none of them is given."""
    if kind is None and levels is None and betas is None:
        return None
    from xsieve.models.coupling import COUPLINGS

    if (kind := kind or "rotational") not in COUPLINGS:
        raise unknown_choice("coupling", kind, COUPLINGS)
    if levels is None or betas is None:
        raise InputError("coupled channels need both --levels and --betas")
    for level in _items(levels):
        if level.count(":") != 1:
            raise InputError(f"--levels must be pairs of MeV and spin, like 0:0+,0.13:2+, not {level!r}")
    return COUPLINGS[kind](
        [level.split(":") for level in _items(levels)], parse_numbers(betas, "--betas"), fit
    )


def parse_tweaks(texts: list[str]) -> dict[str, float]:
    """From any number of texts like OV=1.02,OW=0.9."""
    tweaks = {}
    for item in _items(",".join(texts)):
        name, _, value = item.partition("=")
        if name in tweaks:
            raise InputError(f"--tweak gives {name} twice")
        try:
            tweaks[name] = float(value)
        except ValueError:
            raise InputError(f"--tweak must be a name and a number, like OV=1.02, not {item!r}") from None
    return tweaks
