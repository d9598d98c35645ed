"""From the paths that a user names to the bytes of each file, within limits."""

import codecs
import hashlib
import os
import re
import reprlib
import stat
import zipfile
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from xsieve.errors import InputError

MAX_FILE_BYTES = 2 << 30
MAX_TABLE_BYTES = 1 << 30
MAX_COMPRESSION = 200
MAX_UNPACKED_BYTES = 16 << 30
MAX_MEMBERS = 500_000
MAX_POINTS = 10_000_000

_PROBE_BYTES = 4096
_SMALL_BYTES = 4 << 20
_HIDDEN = (".", "~$", "__MACOSX")
_HIDDEN_MEMBER = re.compile(r"(?:^|/)(?:\.[^./]|~\$|__MACOSX)")
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, OSError)
_OWN_OUTPUTS = {"study.toml", "result.h5"}


@dataclass(frozen=True, eq=False)
class File:
    path: str
    """Absolute; a member of an archive continues the archive's path."""
    content: bytes
    """Only the start, if the file is binary."""
    named: bool = True
    """False when it was merely found in a folder or an archive."""

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def name(self) -> str:
        return os.fsencode(Path(self.path).name).decode("utf-8", "replace")

    @property
    def stem(self) -> str:
        return Path(self.name).stem

    @property
    def start(self) -> int:
        """Where the text begins, after a byte-order mark."""
        return len(codecs.BOM_UTF8) if self.content.startswith(codecs.BOM_UTF8) else 0

    @property
    def is_binary(self) -> bool:
        return b"\0" in self.content[:_PROBE_BYTES]

    @property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", errors="replace")

    def line_at(self, offset: int) -> int:
        return self.content.count(b"\n", 0, offset) + 1

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}")


def check_point_count(count: int, where: str) -> None:
    if count > MAX_POINTS:
        raise InputError(f"{where}: more than the limit of {MAX_POINTS:,} points")


def check_size(size: int, limit: int, where: str) -> None:
    if size > limit:
        raise InputError(f"{where}: {size >> 20:,} MiB is more than the limit of {limit >> 20:,} MiB")


def is_frame(item: Any) -> bool:
    return isinstance(item, dict) or hasattr(item, "columns")


def items_of(source: Any) -> list[Any]:
    is_one = isinstance(source, str | bytes) or is_frame(source) or not isinstance(source, Iterable)
    if not (items := [source] if is_one else list(source)):
        raise InputError("the list of sources is empty")
    return items


def absolute(path: Any) -> str:
    if not isinstance(path, str | os.PathLike) or path == "" or "\0" in str(path):
        raise InputError(f"expected a path or a data frame, not {reprlib.repr(path)}")
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111


def walk(path: str) -> list[str]:
    """The files in and below a folder, or the file itself; without hidden ones and xsieve's results."""
    found, pending, seen = [], [path], set()
    try:
        if not Path(path).is_dir():
            return [path]
        while pending:
            folder = pending.pop()
            if (real := os.path.realpath(folder)) in seen:
                continue
            seen.add(real)
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not entry.name.startswith(_HIDDEN)]
            if folder == path or not _OWN_OUTPUTS.issubset(entry.name for entry in entries):
                pending += [entry.path for entry in entries if entry.is_dir()]
                found += [entry.path for entry in entries if entry.is_file() or not os.path.exists(entry)]  # noqa: PTH110
    except OSError as error:
        raise InputError(f"{error.filename}: cannot read: {error.strerror}") from None
    return sorted(found)


def open_file(path: str, named: bool, unpack: bool = True) -> Iterator[File]:
    """The file at `path`, or each member if it is a zip archive."""
    try:
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path}: not a regular file")
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
            content = stream.read(_PROBE_BYTES)
            if b"\0" not in content and status.st_size > len(content):
                check_size(status.st_size, MAX_FILE_BYTES, path)
                stream.seek(0)
                content = stream.readall()
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None
    name = path.lower()
    if (
        unpack
        and content.startswith(b"PK")
        and (name.endswith(".zip") or (named and _is_archive(name, content)))
    ):
        yield from (file for _, file in archive_members(path))
    else:
        yield File(path, content, named)


def _is_archive(name: str, content: bytes) -> bool:
    """Spreadsheets are zip archives too."""
    return content.startswith(_ZIP_STARTS) and not name.endswith((".xlsx", ".xlsm", ".ods"))


@contextmanager
def _open_archive(path: str) -> Iterator[tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]]:
    """No more than a member's declared size, which is checked here, is ever unpacked."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > MAX_MEMBERS:
                raise InputError(f"{path}: more than the limit of {MAX_MEMBERS:,} files")
            check_size(sum(member.file_size for member in members), MAX_UNPACKED_BYTES, f"{path}, unpacked")
            for member in members:
                check_size(member.file_size, MAX_FILE_BYTES, f"{path}/{member.filename}")
                # Python unpacks bzip2 and LZMA without a bound on the output.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError(f"{path}: only stored and deflated archives are read; unpack it first")
                if member.file_size > max(_SMALL_BYTES, MAX_COMPRESSION * member.compress_size):
                    raise InputError(
                        f"{path}/{member.filename}: packed beyond the limit of {MAX_COMPRESSION} to one"
                    )
            yield archive, [m for m in members if not (m.is_dir() or _HIDDEN_MEMBER.search(m.filename))]
    except _ZIP_FAULTS as error:
        raise InputError(f"{path}: cannot read the zip archive: {error}") from None


def archive_listing(path: str) -> list[zipfile.ZipInfo]:
    with _open_archive(path) as (_, members):
        return members


def archive_members(path: str, only: Container[str] | None = None) -> Iterator[tuple[str, File]]:
    with _open_archive(path) as (archive, members):
        for member in members:
            if only is None or member.filename in only:
                with archive.open(member) as stream:
                    content = stream.read(_PROBE_BYTES)
                    if b"\0" not in content:
                        content += stream.read(member.file_size)
                yield member.filename, File(f"{path}/{member.filename}", content, named=False)
