"""What a library holds, asked once: each of its own queries would first look through all of its files."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xsieve.evaluation.mesh import DEFAULT_RANGE
from xsieve.evaluation.settings import Settings
from xsieve.nuclide import Nuclide
from xsieve.provenance import Origin
from xsieve.reaction import Reaction
from xsieve.readers import Library, index
from xsieve.readers.datasets import Query, whole_channel
from xsieve.readers.selection import in_order
from xsieve.readers.sources import File

# A damaged file might hold any reaction, so it is listed under the empty name.
_HOLDERS = """
SELECT channel, path, member, sha256 FROM files JOIN datasets ON id = file
UNION SELECT '', path, member, sha256 FROM files WHERE length(fault)
"""


@dataclass(frozen=True, eq=False)
class Shelf(Library):
    """The part of a library that holds one reaction, small enough to send to a worker."""

    checksums: dict[index.Item, str]
    origin: Origin
    roots: tuple[str, ...]
    files: tuple[File, ...] = ()

    def with_contents(self) -> Self:
        """A shelf that needs no disk. Its files are not parsed, which is the workers' job."""
        return replace(self, files=tuple(file for _, file in index.open_items(sorted(self.checksums))))

    @property
    def paths(self) -> tuple[str, ...]:
        return self.roots

    def lookup(self, query: Query) -> tuple[Iterator[File], Origin]:
        return iter(self.files), self.origin

    def reactions(
        self, target: str | Nuclide | None = None, low: float | None = None, high: float | None = None
    ) -> dict[Reaction, int]:
        return {}


class Holdings:
    def __init__(self, library: Library) -> None:
        self._roots, self.state = library.paths, library.state
        self._origin = Origin(self._roots) if library._memory else Origin(library=self.state)
        self._holders: dict[str, dict[index.Item, str]] = defaultdict(dict)
        for channel, path, member, checksum in library._ask(_HOLDERS):
            self._holders[channel][index.Item(os.fsdecode(path), member)] = checksum
        self._energies: dict[str, list[bytes]] = defaultdict(list)
        for name, *_, reason, energies in library._best_copies(None, with_energies=True):
            if not reason:
                self._energies[name].append(energies)
        self.reactions = in_order(map(Reaction.parse, self._energies))

    def shelf(self, reaction: Reaction) -> Shelf:
        return Shelf(
            self._holders[str(whole_channel(reaction))] | self._holders[""], self._origin, self._roots
        )

    def points(self, reaction: Reaction, settings: Settings) -> int:
        """How many lie in the range that an evaluation with these settings takes."""
        threshold = reaction.threshold
        low = settings.emin or threshold or DEFAULT_RANGE[0]
        high = settings.emax or max(DEFAULT_RANGE[1], 1.5 * threshold)
        energy = np.frombuffer(b"".join(self._energies[str(reaction)]))
        return int(np.count_nonzero((energy > threshold) & (energy >= low) & (energy <= high)))
