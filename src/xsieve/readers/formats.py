"""Telling formats apart by their content."""

import re
from collections.abc import Iterator

from xsieve.readers import exfor
from xsieve.readers.datasets import Dataset, Query
from xsieve.readers.sources import File


def datasets_in(file: File, query: Query) -> Iterator[Dataset]:
    if re.match(rb"ENTRY|TRANS|REQUEST", file.content):
        yield from exfor.datasets(file, query)
