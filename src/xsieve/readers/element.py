"""Reading the natural element's total cross section beside that of one of its isotopes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from xsieve import progress
from xsieve.errors import InputError
from xsieve.measurements import Measurements
from xsieve.provenance import Omission, Origin
from xsieve.readers import formats, selection
from xsieve.readers.datasets import Dataset, Query
from xsieve.readers.sources import File, check_point_count


class ElementReader:
    """Sets files aside while the isotope is read, so that no folder is gone through twice."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self._files: list[File] = []
        self._faults: list[Omission] = []

    def consider(self, file: File, of_isotope: Iterable[Dataset]) -> None:
        if not any(item.names_no_reaction for item in of_isotope) and formats.could_matter(file, self.query):
            self._files.append(file)

    def added_to(self, data: Measurements, in_frames: Iterable[Dataset]) -> Measurements:
        found: list[Dataset] = []
        for file in self._files:
            with self._tolerance():
                found += formats.datasets_in(file, self.query)
        with self._tolerance():
            found += in_frames
        chosen, omitted = selection.without_copies(d for d in found if d.subject == self.query.reaction)
        omitted += [Omission(item.label, item.reason, item.rows) for item in chosen if item.reason]
        plain = [replace(item, load=cache(item.load)) for item in chosen if not item.reason]
        loaded = {}
        with self._tolerance():
            check_point_count(sum(item.rows for item in plain), "the input")
            loaded = selection.load_all(list(filter(self._is_readable, plain)), omitted)
        if self._faults:
            described = (f"{fault.dataset}, {fault.reason}" for fault in self._faults)
            progress.notice(f"Left out {selection.listing(described, 3)}.")
            data = data.replace(omitted=(*data.omitted, *self._faults))
        if not loaded:
            return data
        element = selection.join(loaded, self.query.reaction, omitted, Origin())
        origin = replace(data.origin, element_sources=element.origin.sources)
        return data.replace(element=element, origin=origin)

    def _is_readable(self, dataset: Dataset) -> bool:
        with self._tolerance():
            dataset.load()
            return True
        return False

    @contextmanager
    def _tolerance(self) -> Iterator[None]:
        """A fault in data that the user did not ask for is recorded, and stops nothing."""
        try:
            yield
        except InputError as error:
            self._faults.append(Omission(str(self.query.reaction), f"unreadable: {error}"))
