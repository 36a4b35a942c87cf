"""Say which of the lab's cells each of a student's cells is: by its content, else by its id."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from autograder.intake.reading import SentCell
from autograder.lab import ANSWER, GIVEN, PROSE, TEST, WRITTEN, Lab, Slot, content_id, visible_id
from labkit.checking.names import Names, continues, names_in, pieces

_HIDDEN_TESTS = re.compile(
    r"(?m)^(?:### (?:BEGIN|END) HIDDEN TESTS|# Hidden cases \(.*graded\.|check_hidden\(.*"
    r"|from labkit\.checking\.feedback import check_hidden)$\n?"
)


@dataclass(eq=False)
class Part:
    """A cell of the rebuilt notebook. With no slot, it is one that the student added."""

    is_code: bool
    source: str
    slot: Slot | None = None
    attachments: Any = None
    by_id: bool = False  # it still had the slot's id
    shown: bool = True
    runs: bool = True
    of_lab: bool = False  # it has no slot, but comes from another release of the lab
    saved_pictures: list[Any] = field(default_factory=list)

    @property
    def role(self) -> str:
        return self.slot.role if self.slot else ""

    @cached_property
    def names(self) -> Names:
        return names_in(self.source) if self.is_code and self.role != TEST else Names()

    @property
    def is_unchanged(self) -> bool:
        """Whether it is as the lab hands it out."""
        return self.slot is not None and self.source == self.slot.source

    @classmethod
    def restored(cls, slot: Slot) -> "Part":
        return cls(slot.is_code, slot.source, slot)


class Matcher:
    def __init__(self, lab: Lab, cells: list[SentCell]) -> None:
        self.lab, self.cells = lab, _rejoined(cells)
        self.split = len(self.cells) < len(cells)
        self.edited_tests: list[str] = []
        self.merged = False
        slots = lab.slots
        self.given = {slot.source.strip(): slot for slot in slots if slot.role == GIVEN}
        self.prose = {slot.source.strip(): slot for slot in slots if slot.role == PROSE}
        self.openings = {_opening(slot.source): slot for slot in slots if slot.role == PROSE}
        self.lines = {line for slot in slots if slot.role == PROSE for line in _lines(slot.source)}
        found = [names_in(cell.source) for cell in self.cells if cell.is_code]
        self.defined = {name for names in found for name in names.binds - names.blank}
        # Where a test cell is whole, any other call of `check` is the student's own.
        whole = {cell.source.strip() for cell in cells if self._claims(cell, TEST)}
        self.checks = {line: name for line, name in lab.checks.items() if line not in whole}

    def parts(self) -> Iterator[Part]:
        for cell in self.cells:
            slot = self._claims(cell, WRITTEN)
            if slot and slot.is_code:
                yield from self._marked_code(slot, cell)
            elif slot:
                source = f"```\n{cell.source}\n```" if cell.is_code else cell.source
                yield Part(False, source, slot, cell.attachments, by_id=True)
                if cell.is_code:  # shown a second time only for what it prints or draws
                    shown, pictures = bool(names_in(cell.source).reads), cell.saved_pictures
                    yield Part(True, cell.source, shown=shown, saved_pictures=pictures)
            elif cell.is_code or self._holds_answer(cell):
                yield from self._code(cell)
            else:
                yield from self._prose(cell)

    def _marked_code(self, slot: Slot, cell: SentCell) -> Iterator[Part]:
        """The cell for a plot or the like. It is code, unless it has been made into prose."""
        if cell.is_code or (names_in(cell.source).reads and "(" in cell.source):
            yield Part(True, cell.source, slot, by_id=True, saved_pictures=cell.saved_pictures)
        else:
            yield Part.restored(slot)
            yield from _own_prose(cell.source.replace(slot.source, "").split("\n"), cell)

    def _claims(self, cell: SentCell, role: str) -> Slot | None:
        slots = [self.lab.by_id[name] for name in cell.ids if name in self.lab.by_id]
        return slots[0] if slots and slots[0].role == role else None

    def _holds_answer(self, cell: SentCell) -> bool:
        """An answer's cell that a slip of the keyboard has turned into text."""
        slot = self._claims(cell, ANSWER)
        if slot is None or slot.name in self.defined:
            return False
        names = names_in(cell.source)
        return names.starts is not None and slot.name in names.binds

    def _code(self, cell: SentCell) -> Iterator[Part]:
        source = _HIDDEN_TESTS.sub("", cell.source)
        if test := self._claims(cell, TEST):
            parts = list(self._test(test, source, cell))
        elif slot := self.given.get(source.strip()):
            parts = [Part(True, slot.source, slot, by_id=slot.id in cell.ids)]
        else:
            parts = list(self._own_code(source, cell))
        for part in [part for part in parts if part.role != TEST][-1:]:
            part.saved_pictures = cell.saved_pictures
        yield from parts

    def _test(self, test: Slot, source: str, cell: SentCell) -> Iterator[Part]:
        """The lab's test, and around it whatever the student typed into its cell."""
        above, *below = re.split(rf"(?m)^{re.escape(test.source)}[ \t]*$", source, maxsplit=1)
        if test.source not in self.lab.checks:  # the hidden cases, whose cell comes last
            above, below = "", [source]
        if source.strip() not in ("", test.source) or not cell.source.strip():
            self.edited_tests.append(test.name)
        yield from self._own_code(above, cell)
        yield Part(True, test.source, test, by_id=True)
        yield from self._own_code("".join(below), cell)

    def _own_code(self, source: str, cell: SentCell) -> Iterator[Part]:
        split = list(pieces(source, self.lab.exercises, self.checks))
        self.merged |= sum(piece.strip() not in self.checks for piece in split) > 1
        for piece in split:
            slot = self._slot_of(piece, cell)
            part = Part(True, piece, slot, by_id=bool(slot and slot.id in cell.ids))
            part.of_lab = content_id(cell.source) in cell.ids
            yield part

    def _slot_of(self, piece: str, cell: SentCell) -> Slot | None:
        if name := self.checks.get(piece.strip()):
            return self.lab.by_id[visible_id(name)]
        for name in self.lab.exercises:
            if defines(names_in(piece), self.lab.by_id[name]):
                return self.lab.by_id[name]
        whole = piece.strip() == cell.source.strip()
        return (self._claims(cell, GIVEN) or self._claims(cell, ANSWER)) if whole else None

    def _prose(self, cell: SentCell) -> Iterator[Part]:
        """Cut the lab's own text out of a cell, and keep what the student wrote around it."""
        digest = content_id(cell.source)
        slot = self._claims(cell, PROSE) or self.prose.get(cell.source.strip())
        own: list[str] = []
        if not slot and (digest in cell.ids or _is_quoted(cell.source, self.lines)):
            slot = self.openings.get(_opening(cell.source))
            if not slot:  # part of the lab's text, or its wording in an earlier release
                return
        if slot:
            yield Part(False, slot.source, slot, by_id=slot.id in cell.ids)
        known = _lines(slot.source) if slot else set()
        # What is left of an exercise's statement that has since been corrected is its old wording.
        is_statement = slot is not None and slot.name in self.lab.exercises
        reworded = bool(slot and is_statement and _words(slot.source) - _words(cell.source))
        known |= _lines(self.lab.earlier_wording(slot.name)) if slot else set()
        known |= _lines(cell.source) if digest in cell.ids else set()  # as some release had it
        for line in cell.source.split("\n"):
            opened = self.openings.get(_opening(line)) if line.strip() not in known else None
            if opened and opened is not slot:
                yield from _own_prose(own, cell)
                yield Part(False, opened.source, opened)
            if opened:
                slot, own, known = opened, own if opened is slot else [], _lines(opened.source)
            elif line.strip() not in known:
                own.append(line)
        for part in _own_prose(own, cell):
            part.of_lab = reworded
            yield part


def _rejoined(cells: list[SentCell]) -> list[SentCell]:
    joined: list[SentCell] = []
    for cell in cells:
        last = joined[-1] if joined else None
        if last and last.is_code and cell.is_code and continues(last.source, cell.source):
            source = f"{last.source}\n{cell.source}"
            joined[-1] = replace(cell, source=source, ids=last.ids + cell.ids)
        else:
            joined.append(cell)
    return joined


def defines(names: Names, answer: Slot) -> bool:
    """Whether code gives the answer's name a value of the right sort, not merely reuses it."""
    is_function = answer.name in answer.names.functions
    return answer.name in (names.functions if is_function else names.binds)


def _own_prose(lines: list[str], cell: SentCell) -> Iterator[Part]:
    if (text := "\n".join(lines).strip("\n")).strip():
        yield Part(False, text, attachments=cell.attachments)


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {""}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _is_quoted(text: str, known: set[str]) -> bool:
    return _lines(text) <= known


def _opening(text: str) -> str:
    """The first line, less the number and the points that a correction may change."""
    line = text.strip().partition("\n")[0].strip()
    heading = re.fullmatch(r"### (?:Exercise|Question) \d+(: .*) \([\d.]+ points?\)", line)
    return f"###{heading[1]}" if heading else line


def in_order(parts: list[Part]) -> list[Part]:
    """The most parts that stand in the lab's own order: the landmarks to restore cells by."""
    chains: list[list[Part]] = []
    ends: list[int] = []
    for part in parts:
        if part.slot:
            length = bisect_left(ends, part.slot.position)
            if ends[length : length + 1] != [part.slot.position]:
                ends[length : length + 1] = [part.slot.position]
                chains[length : length + 1] = [[*(chains[length - 1] if length else []), part]]
    return chains[-1] if chains else []
