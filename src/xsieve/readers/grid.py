"""Rows and columns, from delimited text or from a data frame."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from xsieve.arrays import BoolArray, IntArray
from xsieve.errors import InputError
from xsieve.readers.cells import NUMBER, NumberReader
from xsieve.readers.fields import LARGEST
from xsieve.readers.headings import is_unit
from xsieve.readers.sources import check_point_count

MAX_LINES_ABOVE_TABLE = 1000
MAX_LINE_CHARACTERS = 100_000
MAX_COLUMNS = 1000

_CHUNK_ROWS = 20_000
_DELIMITERS = ("\t", ";", ",", "|", " ")
_WORD_WITH_UNIT = re.compile(
    r'"[^"]*"|(?:(?:neutron|incident|total|cross|rel\.?|stat\.?|syst?\.?) )*\S+(?: ?[(\[][^()\[\]]*[)\]])*',
    re.IGNORECASE,
)
_NO_DATA = re.compile(r'\s*(?:[#!]|//)|[-=_\s,;|"\x1a]*$')

Cells = dict[int, NDArray[Any]]


class Grid(Protocol):
    where: str
    names: list[str]

    def read(self, numbers: list[int], texts: list[int]) -> Cells:
        """These columns, as floats with NaN for blanks, and as strings. `%` in cells moves to `names`."""

    def error(self, row: int, cause: str) -> InputError: ...

    def first_nan(self, column: int, is_nan: BoolArray) -> int | None:
        """The first row where NaN is the cell's content, and does not stand for a blank."""


def refuse_nan(grid: Grid, cells: Cells, column: int) -> None:
    if (row := grid.first_nan(column, np.isnan(cells[column]))) is not None:
        raise grid.error(row, f"NaN in column {column + 1} is not a finite number")


def group_rows(keys: Sequence[NDArray[Any]], size: int) -> list[IntArray]:
    """The rows of each combination of keys, in ascending order."""
    if not keys or size == 0:
        return [np.arange(size)] if size else []
    starts = np.flatnonzero(np.r_[True, np.any([key[1:] != key[:-1] for key in keys], axis=0)])
    numbers: dict[tuple[str, ...], int] = {}
    runs = [numbers.setdefault(run, len(numbers)) for run in zip(*(key[starts] for key in keys), strict=True)]
    group = np.repeat(runs, np.diff(starts, append=size))
    return np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])


def _finish(grid: Grid, cells: Cells, numbers: list[int], reader: NumberReader, delimiter: str) -> Cells:
    reader.check_decimal_mark(delimiter)
    for column in numbers:
        if (huge := np.abs(cells[column]) > LARGEST).any():
            raise grid.error(
                int(huge.argmax()), f"{cells[column][huge][0]} is not a finite number of usable size"
            )
        if reader.in_per_cent(column):
            grid.names[column] = re.sub(r"\s*[(\[].*", "", grid.names[column]) + " (%)"
    return cells


class FrameGrid:
    """A pandas or Polars frame, or a dict of columns."""

    where = "the data frame"

    def __init__(self, frame: Any) -> None:
        keys = list(frame if isinstance(frame, dict) else frame.columns)
        self.names = [str(key).strip() for key in keys]
        self._columns = [np.asarray(frame[key]) for key in keys]
        if any(column.ndim != 1 or len(column) != len(self._columns[0]) for column in self._columns):
            raise InputError(f"{self.where} needs columns of one length, each with a name of its own")

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.where}, row {row}: {cause}")

    def first_nan(self, column: int, is_nan: BoolArray) -> int | None:
        return int(is_nan.argmax()) if is_nan.any() else None

    def read(self, numbers: list[int], texts: list[int]) -> Cells:
        check_point_count(len(self._columns[0]), self.where)
        reader, cells = NumberReader(self.error), {}
        for index in numbers:
            column = self._columns[index]
            numeric = column.dtype.kind in "fiu"
            cells[index] = column.astype(float) if numeric else reader.read(list(map(str, column)), index, 0)
        for index in texts:
            words = map(str, self._columns[index].tolist())
            cells[index] = np.array(
                ["" if word in ("nan", "None", "<NA>") else word for word in words], object
            )
        return _finish(self, cells, numbers, reader, "")


def _split(lines: Iterator[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _fields(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(_split(iter([line]), delimiter), [])]


def _ways_to_split(heading: str) -> Iterator[tuple[str, list[str]]]:
    heading = re.sub(r"^ *(?:[#!%]+|//)(?=\s|\w)", "", heading) if heading[:2] != "%," else heading
    yield from ((mark, _fields(heading, mark)) for mark in _DELIMITERS[:-1] if mark in heading)
    for names in (_WORD_WITH_UNIT.findall(heading), re.split(r"\s{2,}", heading.strip())):
        yield " ", [name.strip('"') for name in names]


def _numbers_only(line: str) -> tuple[str, int] | None:
    """The delimiter and width of a row that holds nothing but two or more numbers."""
    for delimiter in ("\t", ";", " ", ",", "|"):
        cells = _fields(line, delimiter)
        filled = [cell for cell in cells if cell]
        if len(filled) > 1 and all(NUMBER.fullmatch(cell) and cell[-1] != "," for cell in filled):
            return delimiter, len(cells)
    return None


@dataclass
class TextGrid:
    where: str
    names: list[str]
    """All empty when there is no header."""
    delimiter: str
    lines: list[str] = field(repr=False)
    first_line: int
    above: str = ""
    """The header's line or, without a header, the last line of text above the numbers."""

    @classmethod
    def find(
        cls, where: str, text: str, is_header: Callable[[list[str]], bool], first_line: int = 1
    ) -> "TextGrid | None":
        """The table below the last header that comes before any row; or the first row of bare numbers."""
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
        head = text[: 10 * MAX_LINE_CHARACTERS].split("\n")[:MAX_LINES_ABOVE_TABLE]
        headers: list[tuple[str, list[str]]] = []
        above = ""
        for index, line in enumerate(head):
            if len(line) > MAX_LINE_CHARACTERS:
                return None
            ways = list(_ways_to_split(line))
            if found := [way for way in ways if is_header(way[1])]:
                headers, above = found, line
            elif headers and (named := _with_units(headers, ways)):
                headers = named
            elif _NO_DATA.match(line):
                continue
            elif headers:
                return cls._below(where, text, index, first_line, *_best_fit(headers, line), above)
            elif bare := _numbers_only(line):
                return cls._below(where, text, index, first_line, bare[0], [""] * bare[1], above)
            else:
                above = line
        return cls(where, headers[0][1], headers[0][0], [], first_line, above) if headers else None

    @classmethod
    def _below(
        cls, where: str, text: str, index: int, first_line: int, delimiter: str, names: list[str], above: str
    ) -> "TextGrid":
        check_point_count(text.count("\n") - index, where)
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{where}: more than the limit of {MAX_COLUMNS:,} columns")
        return cls(where, names, delimiter, text.split("\n")[index:], first_line + index, above)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        width = len(self.names)
        reader = _split(
            ("" if line == self.above or _NO_DATA.match(line) else line for line in self.lines),
            self.delimiter,
        )
        try:
            for cells in filter(None, reader):
                line = self.first_line + reader.line_num - 1
                if len(cells) != width:
                    # Only a delimiter shows which cell is missing, and a cut file ends in a short row.
                    ambiguous = (self.delimiter == " " and width > 3) or reader.line_num == len(self.lines)
                    if "".join(cells[width:]).strip() or len(cells) < 2 or (len(cells) < width and ambiguous):
                        raise InputError(
                            f"{self.where}, line {line}: {len(cells)} fields in place of {width}"
                        )
                    cells = (cells + [""] * width)[:width]
                yield line, cells
        except csv.Error as error:
            raise InputError(f"{self.where}, line {self.first_line + reader.line_num - 1}: {error}") from None

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.where}, line {next(islice(self._rows(), row, None))[0]}: {cause}")

    def first_nan(self, column: int, is_nan: BoolArray) -> int | None:
        rows = enumerate(self._rows()) if is_nan.any() else ()
        return next((row for row, (_, cells) in rows if "nan" in cells[column].lower()), None)

    def read(self, numbers: list[int], texts: list[int]) -> Cells:
        reader = NumberReader(self.error)
        cells = self._read_regular(numbers, texts) or self._read_by_cell(numbers, texts, reader)
        return _finish(self, cells, numbers, reader, self.delimiter)

    def _read_regular(self, numbers: list[int], texts: list[int]) -> Cells | None:
        """NumPy's compiled reader takes a table with full rows of plain numbers and no comments."""
        if not self.lines or (0 not in numbers and any(map(_NO_DATA.match, filter(None, self.lines)))):
            return None
        kinds = [float if i in numbers else object if i in texts else "U1" for i in range(len(self.names))]
        try:
            table = np.loadtxt(
                self.lines,
                dtype=[(str(index), kind) for index, kind in enumerate(kinds)],
                delimiter=self.delimiter.strip(" ") or None,
                comments=None,
                quotechar='"',
                ndmin=1,
            )
        except ValueError:
            return None
        return {index: table[str(index)] for index in numbers + texts}

    def _read_by_cell(self, numbers: list[int], texts: list[int], reader: NumberReader) -> Cells:
        chunks: dict[int, list[NDArray[Any]]] = {index: [np.empty(0)] for index in numbers + texts}
        rows, done = self._rows(), 0
        while chunk := [cells for _, cells in islice(rows, _CHUNK_ROWS)]:
            columns = list(zip(*chunk, strict=True))
            for index in numbers:
                chunks[index].append(reader.read(columns[index], index, done))
            for index in texts:
                chunks[index].append(np.array(columns[index], dtype=object))
            done += len(chunk)
        return {index: np.concatenate(parts) for index, parts in chunks.items()}


def _with_units(
    headers: list[tuple[str, list[str]]], ways: list[tuple[str, list[str]]]
) -> list[tuple[str, list[str]]]:
    """The headers joined with a line of units below them; none if the line is something else."""
    joined = []
    for delimiter, names in headers:
        for mark, cells in ways:
            units = [cell.strip("()[]- ") for cell in cells]
            if mark == delimiter and len(units) == len(names) and any(map(is_unit, units)):
                pairs = zip(names, units, strict=True)
                joined.append((mark, [f"{n} ({u})" if u and f"({u})" not in n else n for n, u in pairs]))
    return joined


def _best_fit(headers: list[tuple[str, list[str]]], row: str) -> tuple[str, list[str]]:
    """The reading of the header that has as many fields as the first row, whose delimiter may differ."""
    options = [*headers, *((mark, names) for mark in _DELIMITERS for _, names in headers)]
    if headers[0][0] != " " and len(_fields(row, headers[0][0])) > 1 and headers[0][0] != "\t":
        return headers[0]
    return next((way for way in options if len(_fields(row, way[0])) == len(way[1])), headers[0])
