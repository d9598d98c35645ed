"""Numbers in fixed columns, written as Fortran reads them: `1.2E+3`, `1.2+3`, `2. 3 - 1`."""

import numpy as np
from numpy.typing import NDArray

from xsieve.arrays import FloatArray

Characters = NDArray[np.uint8]

_SAME_EXPONENT_LETTER = bytes.maketrans(b"eDd", b"EEE")


class BadField(Exception):
    """Carries the flat position of the first field that is not a number, and its text."""


def as_characters(lines: list[bytes], width: int) -> Characters:
    """One row for each line, cut or padded with zeros to `width`."""
    return np.array(lines, dtype=f"S{width}").view(np.uint8).reshape(len(lines), width)


def is_blank(characters: Characters) -> NDArray[np.bool_]:
    return characters <= ord(" ")


def parse_fields(fields: Characters) -> FloatArray:
    """The number that the last axis spells; NaN where it is blank."""
    flat = fields.reshape(-1, fields.shape[-1])
    try:
        return _parse(flat).reshape(fields.shape[:-1])
    except ValueError:
        low, high = 0, len(flat)
        while high - low > 1:
            middle = (low + high) // 2
            try:
                _parse(flat[low:middle])
                low = middle
            except ValueError:
                high = middle
        raise BadField(low, flat[low].tobytes().strip(b" \0\r").decode("ascii", "replace")) from None


def _parse(fields: Characters) -> FloatArray:
    # Whole-buffer byte operations turn Fortran's spellings into Python's; only `float` runs for each field.
    separated = np.empty((len(fields), fields.shape[1] + 1), dtype=np.uint8)
    separated[:, 0] = ord(",")
    separated[:, 1:] = fields
    text = separated.tobytes().translate(_SAME_EXPONENT_LETTER, b" \0\r")
    if text.translate(None, b"0123456789+-.E,"):
        raise ValueError
    codes = np.frombuffer(text, dtype=np.uint8)
    signs = np.flatnonzero((codes == ord("+")) | (codes == ord("-")))
    bare = signs[(codes[signs - 1] != ord("E")) & (codes[signs - 1] != ord(","))]
    if len(bare):
        text = np.insert(codes, bare, ord("E")).tobytes()
    words = (text + b",").replace(b",,", b",nan,").replace(b",,", b",nan,").split(b",")[1:-1]
    numbers = np.fromiter(map(float, words), dtype=np.float64, count=len(words))
    if len(numbers) != len(fields) or (np.abs(numbers) > 1e100).any():
        raise ValueError
    return numbers
