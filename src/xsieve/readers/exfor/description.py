"""What the BIB text says about a dataset: who measured it, how, and why one might distrust it."""

import re
from dataclasses import replace

from xsieve.provenance import DatasetInfo
from xsieve.reaction import Reaction
from xsieve.readers.datasets import Points
from xsieve.readers.exfor.records import Subentry

_FLAG = re.compile(r"^\(([-+A-Z0-9]+),[^,()]*,[^,()]*,([UFP])\)", re.MULTILINE)
_AUTHOR = re.compile(r"\(\s*([^,()]+)")
_DATE = re.compile(r",\(?(\d{2,8})\)")


def correlation_flags(subentry: Subentry, pointer: str) -> dict[str, str]:
    """From codes such as `(ERR-1,,,U)`; the subentry's own come first, and win."""
    return dict(reversed(_FLAG.findall(subentry.text("ERR-ANALYS", pointer))))


def describe(subentry: Subentry, pointer: str, subject: Reaction | None, points: Points) -> DatasetInfo:
    author = _AUTHOR.match(subentry.text("AUTHOR", pointer))
    date = _DATE.search(subentry.text("REFERENCE", pointer))
    return replace(
        points.info,
        author=author[1].strip().title() if author else "",
        year=(int(date[1][:4]) if date[1][:2] in ("19", "20") else 1900 + int(date[1][:2])) if date else None,
        method=tuple(dict.fromkeys(subentry.codes("METHOD", pointer))),
    )
