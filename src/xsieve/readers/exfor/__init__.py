"""Raw EXFOR: single entries, concatenated retrievals and TRANS files."""

from collections.abc import Iterator
from functools import partial

from xsieve.readers.datasets import SUPERSEDED, Dataset, Fidelity, Query
from xsieve.readers.exfor import codes, records
from xsieve.readers.exfor.points import load_points
from xsieve.readers.sources import File


def mentions(file: File, query: Query) -> bool:
    """Whether the text names what is asked for at all: far cheaper than parsing."""
    if query.dataset is not None:
        return query.number[:5].encode(errors="replace") in file.content
    return query.reaction is None or codes.mentions(file.content, query.reaction)


def datasets(file: File, query: Query) -> Iterator[Dataset]:
    records.check_ending(file)
    if not mentions(file, query):
        return
    for subentry in records.subentries(file):
        for pointer, text in subentry.reactions():
            label = f"{subentry.label}-{pointer}" if pointer else subentry.label
            code = codes.interpret(text)
            if query.wants(label, code.subject):
                superseded = "SPSDD" in subentry.codes("STATUS", pointer)
                yield Dataset(
                    label,
                    file,
                    Fidelity.RAW,
                    partial(load_points, subentry, pointer, code),
                    subentry.data.rows if subentry.data else 0,
                    code.subject,
                    code.measures_subject,
                    code.reason or (SUPERSEDED if superseded else ""),
                    subentry.revised,
                )
