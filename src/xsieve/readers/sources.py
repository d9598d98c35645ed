"""From the paths that a user names to the bytes of each file, within limits."""

import hashlib
import os
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from xsieve.errors import InputError

MAX_FILE_BYTES = 2 << 30
MAX_MEMBER_BYTES = 512 << 20
MAX_UNPACKED_BYTES = 16 << 30
MAX_MEMBERS = 500_000
MAX_POINTS = 10_000_000

_PROBE_BYTES = 4096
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


def _check_size(size: int, limit: int, where: str) -> None:
    if size > limit:
        raise InputError(f"{where}: {size >> 20:,} MiB is more than the limit of {limit >> 20:,} MiB")


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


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
                entries = [entry for entry in listing if not _is_hidden(entry.name)]
            if folder == path or not _OWN_OUTPUTS.issubset(entry.name for entry in entries):
                pending += [entry.path for entry in entries if entry.is_dir()]
                found += [entry.path for entry in entries if entry.is_file() or not os.path.exists(entry)]  # noqa: PTH110
    except OSError as error:
        raise InputError(f"{error.filename}: cannot read: {error.strerror}") from None
    return sorted(found)


def open_file(path: str, named: bool) -> Iterator[File]:
    """The file at `path`, or each member if it is a zip archive."""
    try:
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path}: not a regular file")
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
            content = stream.read(_PROBE_BYTES)
            if b"\0" not in content:
                _check_size(status.st_size, MAX_FILE_BYTES, path)
                stream.seek(0)
                content = stream.readall()
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None
    if content.startswith(_ZIP_STARTS) and not path.lower().endswith((".xlsx", ".ods", ".docx", ".npz")):
        yield from (File(f"{path}/{name}", member, named=False) for name, member in archive_members(path))
    else:
        yield File(path, content, named)


@contextmanager
def _reading_archive(path: str) -> Iterator[None]:
    try:
        yield
    except _ZIP_FAULTS as error:
        raise InputError(f"{path}: cannot read the zip archive: {error}") from None


def archive_members(path: str) -> Iterator[tuple[str, bytes]]:
    """Names and contents. No more than a member's declared size, checked here, is ever unpacked."""
    with _reading_archive(path), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if len(members) > MAX_MEMBERS:
            raise InputError(f"{path}: more than the limit of {MAX_MEMBERS:,} files")
        _check_size(sum(member.file_size for member in members), MAX_UNPACKED_BYTES, f"{path}, unpacked")
        for member in members:
            _check_size(member.file_size, MAX_MEMBER_BYTES, f"{path}/{member.filename}")
            # Python unpacks bzip2 and LZMA without a bound on the output.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{path}: only stored and deflated zip archives are read; unpack it first")
        for member in members:
            parts = [part for part in member.filename.split("/") if part != "."]
            if not member.is_dir() and not any(map(_is_hidden, parts)):
                with archive.open(member) as stream:
                    binary = b"\0" in stream.peek(_PROBE_BYTES)[:_PROBE_BYTES]
                    yield member.filename, stream.read(_PROBE_BYTES if binary else member.file_size + 1)
