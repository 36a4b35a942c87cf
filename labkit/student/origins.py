"""Tell which cells of a started notebook came with the lab, and what the student wrote in them."""

import hashlib
import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from labkit.checking.release import (
    CHECKS_CELL,
    Cell,
    Release,
    file_digest,
    ids_of,
    line_digests,
    source_of,
    without_checks,
)

NOTE_TAG = "corrections"  # on a cell that says what an update changed
_HEADING = re.compile(r"### (?P<label>\w+ \d+): (?P<title>.*) \((?P<points>[\d.]+ points?)\)")


def _marks(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader") or {}


def is_answer(cell: Cell) -> bool:
    return bool(_marks(cell).get("solution"))


def is_quiz(cell: Cell) -> bool:
    return "quiz" in cell["metadata"].get("tags", [])


def heading_of(cell: Cell) -> dict[str, str]:
    """The label, title and points of a task, if this is its statement."""
    heading = _HEADING.match(source_of(cell))
    return heading.groupdict() if heading else {}


def missing_parts(answer: str, blank: str) -> list[str]:
    """The parts of a quiz that an answer does not name."""
    parts = re.findall(r'(?m)^    "(.+)": "\?",$', blank)
    return [part for part in parts if not re.search(rf"\b{re.escape(part)}\b", answer)]


class Origins:
    """Pairs a student's cells with the lab's: those of the new release, and those that have gone.

    Attributes
    ----------
    name_at : dict
        The id that a cell had in the lab, by its place in the started notebook.
    found : dict
        The same cells, by that id.
    """

    def __init__(self, started: list[Cell], released: list[Cell], before: Release) -> None:
        for cell in started:
            cell["metadata"] = cell.get("metadata") or {}
        self.started, self.released = started, {cell["id"]: cell for cell in released}
        self._before = before.cells  # format 1 did not record these
        self.name_at: dict[int, str] = {}
        self.found: dict[str, Cell] = {}
        for clue in self._own_id, self._other_ids, self._text, self._subject:
            self._pair(clue)

    def _pair(self, clue: Callable[[int, Cell], list[str]]) -> None:
        """Each id goes to one cell. A copy of that cell is one that the student added."""
        for place, cell in enumerate(self.started):
            is_note = NOTE_TAG in cell["metadata"].get("tags", [])
            names = [] if place in self.name_at or is_note else clue(place, cell)
            if name := next((name for name in names if name not in self.found), None):
                self.name_at[place], self.found[name] = name, cell

    def _own_id(self, place: int, cell: Cell) -> list[str]:
        return [name for name in self._other_ids(place, cell) if name == cell.get("id")]

    def _other_ids(self, place: int, cell: Cell) -> list[str]:
        graded = _marks(cell).get("grade_id")
        return [
            name
            for name in ids_of(cell)
            if name in self.released
            or name in self._before
            or name == graded
            or re.fullmatch(r"[0-9a-f]{10}x*|\w+-statement", name)
        ]

    def _text(self, place: int, cell: Cell) -> list[str]:
        """For a notebook whose editor has dropped the ids."""
        lines = line_digests(source_of(cell))
        new = {name: line_digests(source_of(new)) for name, new in self.released.items()}
        names = [name for name, own in [*self._before.items(), *new.items()] if own == lines]
        last = self.name_at.get(place - 1, "").partition("-")[0]
        if source_of(cell).startswith(("YOUR ANSWER HERE", "# Hidden cases")):  # many are alike
            return [name for name in names if name.partition("-")[0] == last]
        return names

    def _subject(self, place: int, cell: Cell) -> list[str]:
        """The same, for a cell that has been edited or corrected."""
        source = source_of(cell)
        if without_checks(source) != source:
            return [CHECKS_CELL]
        if title := heading_of(cell).get("title"):
            return [n for n, new in self.released.items() if heading_of(new).get("title") == title]
        if cell.get("cell_type") == "code":
            names = re.findall(r"(?m)^(?:def +)?(\w+) *[(=]", source)
        else:
            names = re.findall(r"(.+)-statement", self.name_at.get(place - 1, ""))
        alike = [self.released[name] for name in names if name in self.released]
        return [new["id"] for new in alike if new["cell_type"] == cell.get("cell_type")]

    def is_corrected(self, name: str) -> bool:
        """Whether the release changes a cell that the student has."""
        new, cell = self.released[name], self.found[name]
        lines, own = line_digests(source_of(new)), line_digests(source_of(cell))
        if name in self._before:
            return self._before[name] != lines
        if not is_answer(new):
            return not _is_named_for(name, new) and own[: len(lines)] != lines
        if _is_blank(cell):
            return own != lines
        if (was := _marks(cell).get("checksum")) and new["cell_type"] == "code":
            return was != _marks(new)["checksum"]
        # All that is left of the blank answer is its first line, and a quiz's keys.
        opens_otherwise = new["cell_type"] == "code" and lines[0] not in own
        return opens_otherwise or bool(missing_parts(source_of(cell), source_of(new)))

    def holds_work(self, cell: Cell, name: str) -> bool:
        source = source_of(cell)
        if name in self._before and (is_answer(cell) or cell.get("cell_type") == "code"):
            return line_digests(source) != self._before[name] and bool(source.strip())
        if is_answer(self.released.get(name, cell)):
            return not _is_blank(cell)
        return bool(self.own_lines(cell, name))

    def own_lines(self, cell: Cell, name: str) -> list[str]:
        """What the student has typed in a cell that is not for an answer."""
        lines = [line for line in source_of(cell).splitlines() if line.strip()]
        if name in self._before:
            return [line for line in lines if line_digests(line)[0] not in self._before[name]]
        if name.endswith(("-visible", "-hidden")):
            return [line for line in lines if not line.startswith(("labkit.check(", "# Hidden"))]
        if not name.endswith("-statement"):
            return [] if _is_named_for(name, cell) else lines
        # Earlier wording cannot be told from the student's, except below the statement's end.
        known = source_of(self.released.get(name, {}))
        ours = [number for number, line in enumerate(lines) if number < 2 or _is_from(known, line)]
        return lines[max(ours, default=0) + 1 :]

    def due_before(self, name: str, waiting: list[Cell]) -> list[Cell]:
        """The new cells that stand just before this one in the release."""
        due: list[Cell] = []
        for other, cell in self.released.items():
            if other == name:
                break
            due = [] if other in self.found else [*due, cell]
        return [cell for cell in due if cell in waiting]

    def heir(self, place: int, waiting: list[Cell]) -> list[Cell]:
        """The new cells up to the one that replaces a cell that has gone, if one does."""
        cell = self.started[place]
        if place not in self.name_at:
            return []
        later = (self.name_at.get(n, "") for n in range(place, len(self.started)))
        due = self.due_before(next((name for name in later if name in self.released), ""), waiting)
        for count, new in enumerate(due, 1):
            if new["cell_type"] == cell.get("cell_type") and new["id"] != CHECKS_CELL:
                return due[:count]
        return []


def _is_from(statement: str, line: str) -> bool:
    """Whether a line is the statement's, perhaps wrapped or worded a little otherwise."""
    is_quoted = len(line.split()) > 1 and line in " ".join(statement.split())
    is_like = bool(get_close_matches(line, statement.splitlines(), 1))
    return is_quoted or is_like or line.startswith("*Stuck?")


def _is_named_for(name: str, cell: Cell) -> bool:
    """A cell that belongs to no task has an id made from its text, which shows any edit."""
    return name.startswith(file_digest(source_of(cell).encode(errors="replace"))[:10])


def _is_blank(answer: Cell) -> bool:
    """Whether this is surely as it was handed out: by nbgrader's checksum, or else by its look."""
    source, marks = source_of(answer), _marks(answer)
    facts = [marks.get(key) for key in ("grade", "solution", "locked", "grade_id")]
    summed = "".join(map(str, [source, answer["cell_type"], *facts])).encode(errors="replace")
    if hashlib.md5(summed, usedforsecurity=False).hexdigest() == marks.get("checksum"):
        return True
    docstring = r'    """(?:(?!""")[\s\S])*"""\n'
    stub = rf"def .*:\n({docstring})?    # YOUR CODE HERE\n    raise NotImplementedError\(\)"
    quiz = r'\w+ = \{\n(    ".+": "\?",\n)+\}'
    return bool(re.fullmatch(f"{stub}|{quiz}|YOUR ANSWER HERE|", source.strip()))
