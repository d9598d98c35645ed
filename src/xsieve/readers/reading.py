"""`read`: from whatever the user has to the measurements of one reaction."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from xsieve.errors import InputError
from xsieve.measurements import Measurements
from xsieve.provenance import Omission, Origin
from xsieve.reaction import Reaction
from xsieve.readers import selection
from xsieve.readers.datasets import Dataset, Query
from xsieve.readers.formats import datasets_in
from xsieve.readers.sources import open_file, walk
from xsieve.readers.units import check_unit_options


def read(
    source: Any = None,
    *,
    reaction: str | Reaction | None = None,
    dataset: str | None = None,
    energy_unit: str | None = None,
    value_unit: str | None = None,
) -> Measurements:
    """Read the measurements of one reaction, in MeV and barn."""
    check_unit_options(energy_unit, value_unit)
    query = Query(None if reaction is None else Reaction.parse(reaction), dataset, energy_unit, value_unit)
    items = [source] if isinstance(source, str | os.PathLike) else source
    paths = [os.path.abspath(item) for item in items]
    found, omitted = selection.without_copies(_find(paths, query))
    subjects = selection.in_order(d.subject for d in found if d.subject and (dataset or not d.reason))
    if query.reaction is None and len(subjects) > 1:
        raise InputError(f"choose a reaction: {selection.listing(subjects)}")
    wanted = query.reaction or (subjects[0] if subjects else None)
    chosen = []
    for d in found:
        reason = "" if dataset else d.reason or ("" if d.subject == wanted else "isomeric")
        if reason:
            omitted.append(Omission(d.label, reason, d.rows))
        else:
            chosen.append(d)
    loaded = selection.load_all(chosen, omitted)
    if not loaded:
        available = (d.subject for d in _find(paths, Query()) if d.subject and not d.reason)
        raise selection.no_data(wanted, available, ", ".join(paths)) if wanted else InputError("no data")
    return selection.join(
        loaded, wanted, omitted, Origin(tuple(paths), (("dataset", dataset),) if dataset else ())
    )


def _find(paths: Sequence[str], query: Query) -> Iterator[Dataset]:
    for root in paths:
        for path in walk(root):
            for file in open_file(path, path == root):
                yield from datasets_in(file, query)
