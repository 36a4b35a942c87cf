"""Read folders and archives within limits. Nothing is ever unpacked by the name that it claims."""

import gzip
import io
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from autograder.course import Files
from labkit.paths import files_in, is_clutter, is_reserved, long_path

MB = 1_000_000
NOTEBOOK_BYTES = 100 * MB
SUBMISSION_BYTES = 250 * MB  # unpacked
SUBMISSION_ENTRIES = 10_000
DOWNLOAD_BYTES = 50_000 * MB
DOWNLOAD_ENTRIES = 200_000
NESTING = 3

DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, ValueError)
_ZIP, _GZIP, _NAMED_IN_UTF8 = b"PK\x03\x04", b"\x1f\x8b", 0x800


class Unreadable(Exception):
    """Why a submission cannot be graded, in words fit for its student."""


@dataclass(frozen=True)
class Entry:
    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]]
    zipped: tuple[int, ...] = ()  # the date and time that a zip gives it
    on_disk: os.stat_result | None = None


def folder_entries(root: Path) -> list[Entry]:
    """The ordinary files below `root`. A link is never followed: it could lead to the solutions."""
    root = long_path(root)
    return [file_entry(path, root) for path in files_in(root).values() if not path.is_symlink()]


def file_entry(path: Path, root: Path) -> Entry:
    parts, path = path.relative_to(root).parts, long_path(path)
    on_disk = path.stat()
    return Entry(parts, on_disk.st_size, lambda: path.open("rb"), on_disk=on_disk)


def zip_entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & _NAMED_IN_UTF8:  # macOS and Canvas use it without saying so
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        parts = _parts(name)
        if parts and not member.filename.endswith(("/", "\\")) and not is_clutter(parts):
            opener = partial(_open_member, archive, member)
            yield Entry(parts, member.file_size, opener, member.date_time)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise Unreadable("The zip file is locked with a password.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python cannot unpack the other kinds a little at a time.
        raise Unreadable("The zip file uses an unusual compression. Send the notebook itself.")
    return archive.open(member)


def _parts(name: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))


class Room:
    """What is left of the limits on one submission."""

    def __init__(self) -> None:
        self.bytes, self.entries = SUBMISSION_BYTES, SUBMISSION_ENTRIES

    def spend(self, size: int, entries: int) -> None:
        self.bytes, self.entries = self.bytes - size, self.entries - entries
        if self.bytes < 0:
            raise Unreadable(f"Unpacked, it is larger than {SUBMISSION_BYTES // MB} MB, the limit.")
        if self.entries < 0:
            raise Unreadable(f"It holds more than {SUBMISSION_ENTRIES:,} files, the limit.")


def read_entries(entries: list[Entry], room: Room) -> Files:
    room.spend(sum(entry.size for entry in entries), len(entries))
    files: Files = {}
    taken: dict[str, bool] = {}
    for entry in entries:
        try:
            with entry.open() as stream:
                files[_free_name(entry.parts, taken)] = stream.read(entry.size)
        except (*DAMAGE, OSError, NotImplementedError) as error:
            why = error.strerror if isinstance(error, OSError) else "it is damaged"
            raise Unreadable(f"{entry.parts[-1]} cannot be read: {why}.") from None
    return files


def _free_name(parts: tuple[str, ...], taken: dict[str, bool]) -> str:
    """A harmless path that clashes with none in `taken`, which says whether each is a folder."""
    path, parts = "", parts[-8:]
    for depth, part in enumerate(parts, 1):
        name = re.sub(r'[\x00-\x1f<>:"|?*\\\ud800-\udfff]|^\.+', "_", part)
        name = name.encode()[-200 if depth == len(parts) else -80 :].decode(errors="ignore")
        if is_reserved(name):
            name = f"_{name}".rstrip(". ")
        is_folder, stem, number = depth < len(parts), name, 1
        while (key := f"{path}{name}".casefold()) in taken and not (is_folder and taken[key]):
            number = max(number + 1, len(taken))
            name = f"{number}-{stem}"
        taken[key] = is_folder
        path += f"{name}/" if is_folder else name
    return path


def unpacked(files: Files) -> tuple[Files, list[str]]:
    """The files, with what each archive holds under `<archive>/`, and why any would not open."""
    room, faults = Room(), []

    def walk(found: Files, prefix: str, depth: int) -> Iterator[tuple[str, bytes]]:
        for name, content in found.items():
            yield prefix + name, content
            try:
                if is_archive(content) and depth == NESTING:
                    raise Unreadable(f"Archives are nested more than {NESTING} deep, the limit.")
                if is_archive(content):
                    yield from walk(_open_archive(content, room), f"{prefix}{name}/", depth + 1)
            except Unreadable as why:
                faults.append(f"{name} was not opened. {why}")
            except (*DAMAGE, OSError, NotImplementedError):
                faults.append(f"{name} is a damaged archive.")

    return dict(walk(files, "", 0)), faults


def is_archive(content: bytes) -> bool:
    return content.startswith((_ZIP, _GZIP)) or _is_tar(content)


def _open_archive(content: bytes, room: Room) -> Files:
    if content.startswith(_ZIP):
        listed = content.count(b"PK\x01\x02")  # quicker than reading a list of millions
        Room().spend(0, listed)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return read_entries(list(zip_entries(archive)), room)
    if content.startswith(_GZIP):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(room.bytes + 1)
        if not _is_tar(content):
            room.spend(len(content), 1)
            return {"unpacked": content}
        Room().spend(len(content), 0)
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
        entries = []
        for count, member in enumerate(tar, 1):
            Room().spend(0, count)
            if member.isfile() and (parts := _parts(member.name)) and not is_clutter(parts):
                entries.append(Entry(parts, member.size, partial(_open_in_tar, tar, member)))
        return read_entries(entries, room)


def _is_tar(content: bytes) -> bool:
    return content[257:262] == b"ustar"


def _open_in_tar(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    return tar.extractfile(member) or io.BytesIO()
