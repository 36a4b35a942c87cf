"""A lab is one file: a folded cell of its notebook carries the visible checks, packed in one line.

The cell also says which release of the lab this is, so that a correction can be recognised.
"""

import hashlib
import json
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from labkit.checking.records import (
    FORMAT,
    Record,
    checks_name,
    pack_fields,
    read_checks,
    record_from,
    unpack_fields,
)

Notebook = dict[str, Any]
Cell = dict[str, Any]

CHECKS_CELL = "labkit-checks"  # the cell's id
SELF_STUDY = "self-study"  # the course of the labs that labkit ships

_OPENING = """\
# Run this cell first: it loads the lab's checks. There is nothing here to read or change.
# @title Load the checks
from labkit import load_checks
"""
_CALL = re.compile(
    r"""load_checks\(\s*["'][\w-]+["'],\s*["'](?P<digest>\w+)["'],\s*["'](?P<packed>[\w+/=]*)["']"""
    r",?\s*\)(?:  # fmt: skip)?"
)


class UnusableChecks(ValueError):
    """The checks cannot be found or read. The message says what to do."""


@dataclass
class Release:
    """One release of a lab. One from a `<lab>.checks.json` has only the first two fields."""

    lab: str
    records: dict[str, Record]  # the visible ones, by exercise, in the lab's order
    course: str = ""  # SELF_STUDY, or a code that differs for every class
    made: str = ""  # when, in ISO 8601 and UTC: it puts the releases of a course in order
    digest: str = ""  # of all that the student gets
    cells: dict[str, list[str]] = field(default_factory=dict)  # by id: `line_digests`
    files: dict[str, str] = field(default_factory=dict)  # a digest of each file beside the notebook

    @property
    def stamp(self) -> dict[str, str]:
        """What the notebook's metadata says of it."""
        return {"lab": self.lab, "course": self.course, "made": self.made, "digest": self.digest}

    def cell_source(self) -> str:
        packed = pack_fields(asdict(self) | {"format": FORMAT})
        return f'{_OPENING}\nload_checks("{self.lab}", "{self.digest}", "{packed}")  # fmt: skip'

    def corrects(self, other: "Release") -> bool:
        """Whether this is a later release of the other's course, and differs from it."""
        same_course = other.course in (self.course, "")  # a checks file does not name its course
        return same_course and self.made > other.made and self.digest != other.digest


def digest_of(value: Any) -> str:
    """A digest of plain data, less those last digits of its numbers that depend on the machine."""
    rounded = json.loads(json.dumps(value), parse_float=lambda text: f"{float(text):.9g}")
    return hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:12]


def file_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def line_digests(source: str) -> list[str]:
    """Enough to tell later whether a cell was edited, and which of its lines are the student's."""
    lines = [line.rstrip() for line in source.splitlines() if line.strip()]
    return [f"{zlib.crc32(line.encode(errors='replace')):08x}" for line in lines]


def demands(record: Record) -> str:
    """A digest of what decides whether an answer passes. Hints and explanations do not."""
    cases = [[case.args, case.expected, case.rule, case.judged_on] for case in record.cases]
    return digest_of(
        [cases, asdict(record.question()), record.marked_later, record.exact, record.starts]
    )


@lru_cache(maxsize=16)
def unpack_release(packed: str) -> Release:
    try:
        fields = unpack_fields(packed)
    except (ValueError, zlib.error):
        raise UnusableChecks(
            "The cell that loads the checks has been changed. Undo the change, or save and run "
            "labkit.update() in a new cell."
        ) from None
    with suppress(TypeError):  # from a field that this labkit does not know
        if fields.pop("format") <= FORMAT:
            records = {name: record_from(each) for name, each in fields.pop("records").items()}
            return Release(records=records, **fields)
    raise UnusableChecks("This lab was built by a newer labkit. Install your course's latest.")


def source_of(cell: Cell) -> str:
    """A notebook's file may hold a cell's text as one string, or as a list of lines."""
    return "".join(cell.get("source") or "").replace("\r\n", "\n")


def ids_of(cell: Cell) -> list[str]:
    """What a cell says it is: by its own id, by nbgrader's, and by the one that Colab keeps."""
    metadata = cell.get("metadata") or {}
    ids = cell.get("id"), (metadata.get("nbgrader") or {}).get("grade_id"), metadata.get("id")
    return [name for name in ids if isinstance(name, str)]


def release_in(notebook: Notebook) -> Release | None:
    """The release that a notebook carries, if it carries one."""
    calls = (_CALL.search(source_of(cell)) for cell in notebook["cells"])
    return next((unpack_release(call["packed"]) for call in calls if call), None)


def named_releases(sources: Iterable[str]) -> set[str]:
    """The digests that a notebook's code names. Nothing is unpacked, so nothing is trusted."""
    return {call["digest"] for source in sources for call in _CALL.finditer(source)}


def without_checks(source: str) -> str:
    """A cell's text, less whatever of it came from the cell that loads the checks."""
    if "load_checks" not in source:
        return source
    lines = _CALL.sub("", source).splitlines()
    ours = _OPENING.splitlines()
    own = [
        line for line in lines if line.strip() not in ours and not line.startswith("load_checks")
    ]
    return "\n".join(own).strip("\n")


def read_notebook(path: Path) -> Notebook:
    """Raises `ValueError` if the file is not a notebook."""
    notebook = json.loads(path.read_bytes())
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(map(_is_cell, cells)):
        raise ValueError(f"{path.name} is not a notebook.")
    return notebook


def _is_cell(cell: Any) -> bool:
    return (
        isinstance(cell, dict)
        and "cell_type" in cell
        and isinstance(cell.get("source"), str | list)
    )


def read_release(path: Path) -> Release | None:
    """The release of the lab at `path`: from its cell, or else from a checks file beside it."""
    return release_in(read_notebook(path)) or release_beside(path.parent, path.stem)


def release_beside(folder: Path, lab: str) -> Release | None:
    """Labs in format 1 came with their checks in a file."""
    path = folder / checks_name(lab)
    try:
        return Release(lab, read_checks(path)) if path.is_file() else None
    except (ValueError, KeyError, TypeError) as error:
        raise UnusableChecks(f"{path.name} cannot be read: {error}") from None
