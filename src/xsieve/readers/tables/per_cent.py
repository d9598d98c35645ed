"""The cells of a workbook that are formatted as per cent: 5% holds 0.05, and calamine gives no formats."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator

from xsieve.readers.sources import MAX_TABLE_BYTES, File, check_size
from xsieve.support.errors import InputError

Place = tuple[str, int, int]
"""Sheet, row and column, counted from zero."""

_BUILT_IN = {9, 10}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_XLSB_RECORD = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")
_XLSB_FORMAT, _XLSB_STYLE, _XLSB_CELL_STYLES = b"\x2c", b"\x2f", b"\xe9\x04"


def cells_in_per_cent(file: File) -> set[Place]:
    if not file.data.startswith(b"PK"):
        return set(_of_xls(file))
    archive = zipfile.ZipFile(io.BytesIO(file.data))
    size = sum(member.file_size for member in archive.infolist())
    check_size(size, MAX_TABLE_BYTES, f"{file.path}, unpacked")

    def part(name: str) -> bytes:
        return archive.read(name) if name in archive.namelist() else b""

    if b'value-type="percentage"' in part("content.xml") or _xlsb_has_any(part("xl/styles.bin")):
        raise InputError(f"{file.path}: has cells that are formatted as per cent; save it as .xlsx or CSV")
    # openpyxl is ten times slower than calamine, so it is asked only if there is such a format.
    return set(_of_xlsx(file)) if re.search(rb'%|numFmtId="(?:9|10)"', part("xl/styles.xml")) else set()


def _is_per_cent(number_format: str | None) -> bool:
    return "%" in _LITERAL.sub("", number_format or "")


def _of_xlsx(file: File) -> Iterator[Place]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # Of features that it would not save.
        for sheet in openpyxl.load_workbook(io.BytesIO(file.data), read_only=True).worksheets:
            sheet.reset_dimensions()  # Some programs declare them wrongly.
            for cell in (cell for row in sheet.rows for cell in row):
                if _is_per_cent(cell.number_format):
                    yield sheet.title, cell.row - 1, cell.column - 1


def _of_xls(file: File) -> Iterator[Place]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=file.data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    formats = {key for key, known in book.format_map.items() if _is_per_cent(known.format_str)}
    for sheet in book.sheets():
        for row, cells in enumerate(sheet.get_rows()):
            for column, cell in enumerate(cells):
                if book.xf_list[cell.xf_index].format_key in formats:
                    yield sheet.name, row, column


def _xlsb_has_any(styles: bytes) -> bool:
    """No library gives the formats of .xlsb. A record is its kind, its size in groups of 7 bits, and data."""
    formats, of_cells, position = set(_BUILT_IN), False, 0
    while record := _XLSB_RECORD.match(styles, position):
        position = record.end() + sum((byte & 127) << 7 * n for n, byte in enumerate(record[2]))
        kind, data = record[1], styles[record.end() : position]
        of_cells |= kind == _XLSB_CELL_STYLES
        if kind == _XLSB_FORMAT and _is_per_cent(data[6:].decode("utf-16-le", "replace")):
            formats.add(int.from_bytes(data[:2], "little"))
        elif kind == _XLSB_STYLE and of_cells and int.from_bytes(data[2:4], "little") in formats:
            return True
    return False
