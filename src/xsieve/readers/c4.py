"""C4 and C5: one point to a line in fixed columns, in eV and barn, with or without `#` headers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from xsieve.nuclear.channels import PARTICLES
from xsieve.nuclear.nuclide import Nuclide
from xsieve.nuclear.reaction import Reaction
from xsieve.readers.datasets import (
    STATUS_CAUTIONS,
    SUPERSEDED,
    Dataset,
    Fidelity,
    Points,
    Query,
    correlation_from_triangle,
    exfor_label,
)
from xsieve.readers.exfor.codes import Code, interpret
from xsieve.readers.fields import BadField, as_characters, parse_fields
from xsieve.readers.sources import File
from xsieve.readers.tables import tabulations
from xsieve.support.arrays import FloatArray

LINE = re.compile(
    rb"(?P<projectile>[ \d]{4}\d)(?P<target>[ \d]{5}\d)(?P<isomer>.)(?P<mf>[ \d]{2}\d)(?P<mt>[ \d]{3}\d)"
    rb"(?P<state>.)(?P<status>.)(?P<frame>.).{75}(?P<reference>.{25})\w\d{4}[ \d]{2}\d"
)
_FIELD = 9
_C4_FIELDS = slice(22, 22 + 4 * _FIELD)  # energy, its spread, value, its uncertainty
_C5_FIELDS = slice(131, 131 + 4 * _FIELD)  # systematic, statistical, other, total
_HEADER = re.compile(rb"^#(DATASET|REACTION|C5DATA|/DATA|/DATASET|METHOD)\b *(.*(?:\n#\+.*)*)", re.MULTILINE)
_YEAR = re.compile(rb"\((\d\d)\)")
_FIRST_YEAR = 1932  # When the neutron was found.
_PROJECTILES = {1000 * z + a: name for name, (z, a) in PARTICLES.items()}
_STATES = {" ": "", "T": "", "G": "g", "M": "m", "1": "m1", "2": "m2", "3": "m3"}
_STATUS_CODES = {b"P": "PRELM", b"O": "OUTDT", b"D": "DEP", b"R": "RNORM"}

Rows = list[tuple[int, bytes]]
"""Line numbers and lines."""


def datasets(file: File, query: Query) -> Iterator[Dataset]:
    for first_line, block in tabulations.blocks(file, b"\n#DATASET "):
        header = {key.decode(): text.decode("ascii", "replace") for key, text in _HEADER.findall(block)}
        if "DATASET" in header and "/DATASET" not in header:
            raise file.error(first_line, "this dataset has no #/DATASET line: the file is truncated")
        stated = interpret(header["REACTION"].replace("#+", "")) if "REACTION" in header else None
        if stated and query.dataset is None and not query.wants_subject(stated.subject):
            continue
        table, _, covariance = block.partition(b"\n#COVARIANCE")
        groups = _rows_by_dataset(file, first_line, table)
        declared = header.get("C5DATA", header.get("/DATA", "")).split()[:1]
        if declared not in ([], ["0"], [str(count := sum(map(len, groups.values())))]):
            raise file.error(first_line, f"the dataset declares {declared[0]} points, but has {count}")
        is_c5 = "C5DATA" in header
        for label, rows in groups.items():
            first = LINE.match(rows[0][1])
            assert first is not None
            code = _code(first, stated)
            if stated is None and len({line[:20] for _, line in rows}) > 1:
                code = Code(code.subject, False, "several reactions under one number")
            if query.wants(label, code.subject):
                load = partial(_load, file, label, rows, first, header, covariance)
                yield Dataset(label, file, Fidelity.C5 if is_c5 else Fidelity.C4, load, len(rows), *code)


def _rows_by_dataset(file: File, first_line: int, table: bytes) -> dict[str, Rows]:
    groups: dict[bytes, Rows] = {}
    for number, line in enumerate(table.split(b"\n"), first_line):
        if line.strip() and not line.startswith(b"#"):
            if not LINE.match(line):
                raise file.error(number, "not a C4 line of 131 columns")
            groups.setdefault(line[122:130].replace(b" ", b"0") + line[130:131].strip(), []).append(
                (number, line)
            )
    texts = {number.decode("ascii", "replace"): rows for number, rows in groups.items()}
    return {exfor_label(number) or number: rows for number, rows in texts.items()}


def _code(line: re.Match[bytes], stated: Code | None) -> Code:
    code = stated or _code_from_numbers(line)
    flagged = {b"S": SUPERSEDED, b"U": "not normalised"}.get(line["status"], "")
    return code._replace(
        reason=code.reason or flagged or ("centre-of-mass values" if line["frame"] == b"C" else "")
    )


def _code_from_numbers(line: re.Match[bytes]) -> Code:
    projectile, za, mf, mt = (
        int(line[name].replace(b" ", b"0")) for name in ("projectile", "target", "mf", "mt")
    )
    target = Nuclide(*divmod(za, 1000))
    is_known = projectile in _PROJECTILES and mf == 3 and target.is_known
    whole = Reaction.from_mt(target.simplest, mt, _PROJECTILES[projectile]) if is_known else None
    if whole is None:
        return Code(None, False, f"not a whole cross section (MF {mf}, MT {mt})")
    state = _STATES.get(line["state"].decode("latin-1"))
    if state is None or line["isomer"] not in b" G":
        return Code(whole, False, "isomeric cross section" if state is None else "isomeric target")
    return Code(replace(whole, state=state).canonical, True, "")


def _load(
    file: File, label: str, rows: Rows, first: re.Match[bytes], header: dict[str, str], covariance: bytes
) -> Points:
    characters = as_characters([line for _, line in rows], _C5_FIELDS.stop)
    wanted = [_C4_FIELDS, _C5_FIELDS] if "C5DATA" in header else [_C4_FIELDS]
    fields = np.hstack([characters[:, columns] for columns in wanted]).reshape(len(rows), -1, _FIELD)
    try:
        energy, spread, value, uncertainty, *parts = parse_fields(fields, need_point=False).T
    except BadField as bad:
        raise file.error(rows[bad.row][0], str(bad)) from None
    columns = {"energy": energy / 1e6, "value": value, "uncertainty": np.abs(uncertainty)}
    if parts:
        systematic, statistical, _, total = np.abs(parts)
        columns |= {"systematic": systematic, "statistical": statistical}
        columns["uncertainty"] = np.where(np.abs(uncertainty) > 0, np.abs(uncertainty), total)
    year = _YEAR.search(first["reference"])
    status = _STATUS_CODES.get(first["status"])
    correlation = _correlation(covariance, columns["energy"]) if np.isfinite(energy + value).all() else None
    notes = [] if "REACTION" in header else ["C4 without headers does not tell spectrum averages from points"]
    if covariance and correlation is None:
        notes.append("the correlation matrix is not used: it is generated, or on another grid")
    return tabulations.tabulated_points(
        label,
        header.get("REACTION", ""),
        columns,
        spread / 1e6,
        author=_YEAR.sub(b"", first["reference"]).decode("utf-8", "replace"),
        year=_FIRST_YEAR + (int(year[1]) - _FIRST_YEAR) % 100 if year else None,
        notes=tuple(notes),
        cautions=(STATUS_CAUTIONS[status],) if status else (),
        method=tuple(re.findall(r"\w+", header.get("METHOD", ""))),
        correlation=correlation,
    )


def _correlation(covariance: bytes, energy: FloatArray) -> FloatArray | None:
    """Each line: the two ends of a group in eV, value, deviation, then a row of the triangle in per cent."""
    title, *lines = covariance.split(b"\n")
    if not lines or b"Generated" in title:
        return None
    try:
        rows = [[float(word) for word in line.split()] for line in lines if line.strip() and line[:1] != b"#"]
        grid = np.array([(row[0] + row[1]) / 2e6 for row in rows])
    except (ValueError, IndexError):
        return None
    return correlation_from_triangle(np.array([x for row in rows for x in row[4:]]) / 100, grid, energy)
