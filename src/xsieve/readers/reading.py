"""`read`: from whatever the user has to the measurements of one reaction."""

from dataclasses import replace
from functools import partial
from typing import Any

from xsieve.data.collection import Collection
from xsieve.data.measurements import Measurements
from xsieve.data.provenance import Omission
from xsieve.nuclear.reaction import Reaction
from xsieve.readers import selection, tables
from xsieve.readers.datasets import Dataset, Fidelity, Query
from xsieve.readers.gathering import related_to
from xsieve.readers.inputs import Inputs, announce
from xsieve.readers.related import Request
from xsieve.readers.units import check_unit_options
from xsieve.support.deferred import Deferred
from xsieve.support.errors import InputError


def read(
    source: Any = None,
    *,
    reaction: str | Reaction | None = None,
    dataset: str | None = None,
    energy_unit: str | None = None,
    value_unit: str | None = None,
    element: bool = True,
) -> Measurements:
    """Read the measurements of one reaction, in MeV and barn.

    Args:
        source: A file, folder or zip archive, a pandas or Polars frame, a `Library`, or a list of
            these. None is the user's EXFOR library. Formats are recognised by their content.
        reaction: Such as `Sn-124(n,tot)`. Needed when the source holds several. Datasets that are
            no plain measurement of it are left out, and listed in the result's `omitted`; the ratios,
            sums and averages among them are in its `related`.
        dataset: Only this one, such as `13605-002`, whatever its status; or only this EXFOR entry.
        energy_unit: For tables whose header gives none.
        value_unit: Likewise.
        element: With an isotope's total cross section, offer the natural element's as `element`.
    """
    check_unit_options(energy_unit, value_unit)
    wanted = None if reaction is None else Request.of([Reaction.parse(reaction)]).reactions[0]
    inputs, query = Inputs(source), Query(wanted, dataset and str(dataset), energy_unit, value_unit)
    query = replace(query, whole_tables=query.names_whole_table)
    if inputs.has_library and wanted is None and dataset is None:
        if len(reactions := inputs.reactions(query)) != 1:
            raise selection.several_reactions(reactions, inputs.name)
        query = replace(query, reaction=reactions.pop())
    damaged: list[Omission] = []
    found = _of_one_reaction(inputs, query, damaged)
    announce(damaged)
    copies = selection.lesser_copies(found)
    found, omitted = (
        selection.best_first(item for item in found if item not in copies),
        [*copies.values(), *damaged],
    )
    subjects = {item.subject for item in found if item.subject and not query.reason_against(item)}
    query = replace(query, reaction=query.reaction or next(iter(subjects), None))
    chosen = _choose(found, query, inputs, omitted)
    origin = replace(inputs.origin, options=query.options + (("element", "false"),) * (not element))
    data = selection.load_all([item.whatever_its_status() for item in chosen], omitted, origin)
    if data is None:
        raise selection.nothing_found(query, omitted, lambda: inputs.reactions(query), inputs.name)
    if all(item.measures_subject or item.label not in data.labels for item in chosen):
        data = data.replace(reaction=query.reaction)
    if dataset is not None or data.reaction is None:
        return data
    (data,) = Collection((data,)).counted_once().parts
    monitors = {info.monitor.reaction for info in data.info.values() if info.monitor}
    return data.replace(related=Deferred(partial(related_to, inputs, query, monitors, element)))


def read_plain(source: Any) -> Measurements:
    """Read (x, y, sigma) from any field: tables or frames with no units and no reaction."""
    inputs, found = Inputs(source), list[Dataset]()
    for file, grid in inputs.grids():
        found += tables.datasets(file, grid, Query(), plain=True)
    if (data := selection.load_all(found, [], inputs.origin)) is None:
        raise InputError(f"{inputs.name}: there are no points")
    return data


def _of_one_reaction(inputs: Inputs, query: Query, damaged: list[Omission]) -> list[Dataset]:
    """Once a second reaction turns up only names are kept, so a whole library is never held in memory."""
    found, subjects = [], set()
    for item in inputs.datasets(query, damaged):
        if query.reaction is None and item.subject and not query.reason_against(item):
            subjects.add(item.subject)
        if len(subjects) < 2:
            found.append(item)
    if len(subjects) > 1:
        raise selection.several_reactions(subjects, inputs.name)
    return found


def _choose(found: list[Dataset], query: Query, inputs: Inputs, omitted: list[Omission]) -> list[Dataset]:
    unassigned, chosen = inputs.unassigned(found, query), []
    for item in found:
        reason = unassigned.get(item) or query.reason_against(item)
        if item.combination:
            reason = reason or item.reason
        if not reason:
            chosen.append(item)
        elif item.fidelity == Fidelity.TABLE or not query.reaction or query.wants_subject(item.subject):
            omitted.append(selection.left_out(item, reason))
    if query.is_one_dataset and query.reaction and any(not item.reason for item in chosen):
        omitted += [selection.left_out(item, item.reason) for item in chosen if item.reason]
        return [item for item in chosen if not item.reason]  # of a subentry's pointers, the plain ones
    return chosen
