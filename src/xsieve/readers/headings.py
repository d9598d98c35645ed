"""What a table's column is, from the name that a person gave it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from xsieve.readers.units import barn_per, mev_per

PER_CENT = "%"

_BRACKET = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_NO_UNIT = re.compile(
    r"|n,.*|lab|tot|total|stat\w*\.?|sys\w*\.?|abs\w*\.?|1 ?-?(?:s|sigma|\u03c3)", re.IGNORECASE
)
_TAIL = re.compile(r"(.+?)(?: in |[ _/,]+|(?=%))([^ _/,]+)")
_PER_CENT_NAMES = {"%", "percent", "per cent", "per-cent", "pct", "pc"}
_FILLERS = {
    "neutron",
    "n",
    "incident",
    "inc",
    "in",
    "lab",
    "total",
    "tot",
    "t",
    "measured",
    "exp",
    "of",
    "abs",
}
_FILLERS |= {"absolute", "kinetic", "standard", "std", "experimental", "the", "1"}
_WORDS = {
    "energy": "e en energy energies ein einc elab eneutron erg x",
    "value": "xs xsec xsection crosssection crosssections cs sig sigtot sigmatot xstot data value values y",
    "sigma": "sigma \u03c3",
    "error": "d err error errors unc uncert uncertainty uncertainties delta \u03b4 \u00b1 "
    "sd stdev stddev dev deviation u",
    "relative": "rel relative frac fractional",
    "statistical": "stat statistical s",
    "systematic": "sys syst systematic",
    "low": "low min lo lower",
    "high": "high max hi upper",
    "resolution": "resolution rsl fwhm",
    "cell": "cell",
    "dataset": "dataset datasetid set experiment subentry subent exfor x4",
    "label": "id label name source author reference ref entry",
    "reaction": "reaction reacode",
}
_MEANING = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_ROLES = {
    frozenset(meanings.split()): role
    for role, spellings in {
        "energy": ["energy"],
        "value": ["value"],
        "sigma": ["sigma"],
        "uncertainty": ["error"],
        "statistical": ["statistical", "statistical error"],
        "systematic": ["systematic", "systematic error"],
        "cell_uncertainty": ["cell error", "cell sigma"],
        "energy_spread": ["energy error"],
        "energy_low": ["energy low"],
        "energy_high": ["energy high"],
        "resolution": ["resolution", "energy resolution"],
        "dataset": ["dataset", "dataset label"],
        "label": ["label"],
        "reaction": ["reaction"],
    }.items()
    for meanings in spellings
}


class Heading(NamedTuple):
    column: int
    name: str
    role: str
    """Empty for a column that is not used."""
    unit: str
    is_error: bool = False
    is_relative: bool = False


def is_unit(text: str) -> bool:
    return text.lower() in _PER_CENT_NAMES or mev_per(text) is not None or barn_per(text) is not None


def _split_unit(name: str) -> tuple[str, str]:
    remarks = [text.strip() for text in _BRACKET.findall(name)]
    units = [text for text in remarks if not _NO_UNIT.fullmatch(text)]
    words = " ".join(
        [_BRACKET.sub(" ", name), *(r for r in remarks if r[:2].lower() in ("st", "sy"))]
    ).strip()
    if units:
        return words, ", ".join(units).removeprefix("in ")
    if (tail := _TAIL.fullmatch(words)) and is_unit(tail[2]):
        return tail[1], tail[2]
    return (words[1:], PER_CENT) if words.startswith(PER_CENT) else (words, "")


def _meanings(word: str) -> set[str]:
    """`dXS`, `yerr` and `Emin` are two words in one."""
    if word in _MEANING:
        return {_MEANING[word]}
    if parts := re.fullmatch(r"(d|delta|\u03b4|err)(.+)", word) or re.fullmatch(
        r"(.+)(err|error|unc|min|max)", word
    ):
        return {_MEANING.get(part, "unknown") for part in parts.groups()}
    return {"unknown"}


def parse_heading(column: int, name: str) -> Heading:
    words, unit = _split_unit(name[:200])
    text = re.sub(r"(cross|x|data)[-_ ]*(sec|set)", r"\1\2", words.lower().replace("+/-", " \u00b1 "))
    tokens = re.findall(r"[^\W_]+|\u00b1", text)
    meanings = {meaning for token in tokens if token not in _FILLERS for meaning in _meanings(token)}
    if tokens == ["std"] or (meanings == {"value", "sigma"} and "y" in tokens):
        meanings = {"error"}
    relative = "relative" in meanings and "error" in meanings
    if meanings & {"error", "statistical", "systematic"}:
        meanings -= {"value", "sigma", "relative"}
    elif meanings == {"value", "sigma"}:
        meanings = {"value"}
    unit = PER_CENT if unit.lower() in _PER_CENT_NAMES else unit
    is_error = "error" in meanings and "energy" not in meanings
    return Heading(column, name, _ROLES.get(frozenset(meanings), ""), unit, is_error, relative)


def parse_headings(names: Sequence[str]) -> list[Heading]:
    """`sigma` is the cross section, unless another column is: then it is a standard deviation."""
    headings = [parse_heading(column, name) for column, name in enumerate(names)]
    roles = {heading.role for heading in headings}
    settled = {
        "sigma": "uncertainty" if "value" in roles else "value",
        "label": "" if "dataset" in roles else "label",
    }
    return [heading._replace(role=settled.get(heading.role, heading.role)) for heading in headings]
