"""study.toml, with a comment on every key."""

import json
import os
import re
import textwrap
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from xsieve.evaluation.settings import Override
from xsieve.evaluation.study import Study, with_paths
from xsieve.version import __version__

_DATA = ("sources", "reaction", "dataset", "energy_unit", "value_unit")
_OUTPUTS = ("compare", "mat")
_RECORD = ("inputs", "fingerprint")
# What a key that is not set might look like.
_EXAMPLES = {
    "sources": ["exfor"], "reaction": "Sn-124(n,tot)", "dataset": "13605-002", "energy_unit": "keV",
    "value_unit": "mb", "emin": 0.01, "emax": 20.0, "covariance": "likelihood", "thin": "mean", "bins": 30,
    "overrides": {"13605-002": {"relative": 0.05}}, "mat": 5061,
}  # fmt: skip
_FARTHEST_RELATIVE = 2


def study_text(study: Study, folder: Path) -> str:
    """For a file in `folder`. It has no table headings, so that a key may be added anywhere."""
    base = folder.resolve()
    values = with_paths(study, lambda path: _from_folder(path, base)).model_dump(exclude_none=True)
    settings = [key for key in Study.model_fields if key not in (*_DATA, *_OUTPUTS, *_RECORD)]
    lines = [f"# A study by xsieve {__version__}. Edit it, then run: xsieve evaluate THIS_FILE -o FOLDER"]
    if study.obstacle:
        lines += _comment(f"It cannot be run as it stands: {study.obstacle}.")
    for title, keys in (
        ("Data", _DATA),
        ("Evaluation", settings),
        ("Outputs", _OUTPUTS),
        ("Record", _RECORD),
    ):
        lines += ["", f"# ---- {title} ".ljust(80, "-")]
        for key in keys:
            lines += ["", *_comment(_explanation(key))]
            if values.get(key) not in (None, {}):
                lines += _assignments(key, values[key])
            elif key in _EXAMPLES:
                lines += [f"# {line}" for line in _assignments(key, _EXAMPLES[key])]
    # TOML is Unicode, and a file's name need not be.
    return ("\n".join(lines) + "\n").encode(errors="replace").decode()


def _from_folder(path: str, folder: Path) -> str:
    """Relative if the two are near each other, so that they can be moved together."""
    absolute = Path(os.path.abspath(path))  # noqa: PTH100
    near = [folder, *folder.parents[:-1]][: _FARTHEST_RELATIVE + 1]
    if any(absolute.is_relative_to(place) for place in near):
        return Path(os.path.relpath(absolute, folder)).as_posix()
    return absolute.as_posix()


def _explanation(key: str) -> str:
    field = Study.model_fields[key]
    text = field.description or key
    if key == "overrides":
        parts = (f"{name}: {part.description}" for name, part in Override.model_fields.items())
        return " ".join([text, "Fractions, not per cent.", *parts])
    kinds = (field.annotation, *get_args(field.annotation))
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    return text if all(choice in text for choice in choices) else f"{text} One of {', '.join(choices)}."


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(text, 100)]


def _assignments(key: str, value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}.{pair}" for pair in _pairs(value)]
    line = f"{key} = {_toml(value)}"
    if len(line) > 100 and isinstance(value, tuple):
        return [f"{key} = [", *(f"    {_toml(item)}," for item in value), "]"]
    return [line]


def _pairs(table: dict[str, Any]) -> list[str]:
    return [
        f"{key if re.fullmatch('[A-Za-z_]+', key) else _toml(key)} = {_toml(value)}"
        for key, value in table.items()
        if value is not None
    ]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    # JSON's strings, numbers and booleans are TOML's too, except that TOML wants DEL escaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
