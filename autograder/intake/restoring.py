"""Find an ordinary nbgrader assignment's notebooks, and put back the cells that are locked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from autograder.course import Files
from autograder.intake.files import Unreadable, is_archive, unpacked
from autograder.intake.matching import Part
from autograder.intake.reading import (
    Copy,
    SentCell,
    SentNotebook,
    files_beside,
    is_named_as_notebook,
    read_notebook,
    why_not,
)
from autograder.lab import ANSWER, TEST, WRITTEN, Lab, Slot
from autograder.ordinary import full_name


@dataclass
class Found:
    copies: dict[str, Copy]  # by the assignment's name for the notebook
    doubts: dict[str, str]  # likewise: why another file may hold better answers
    others: Files  # whatever else the student sent


def find_notebooks(files: Files, lab: Lab) -> Found:
    """Know each notebook by its cells, or raise `Unreadable` if there is none."""
    assert lab.ordinary
    sent, faults = unpacked(files)
    other_files, candidates = list[str](), dict[str, dict[str, SentNotebook]]()
    kernels = ["python3", *(kernel.get("name", "") for kernel in lab.ordinary.kernels.values())]
    for name in (name for name in sent if not is_archive(sent[name])):
        try:
            notebook = read_notebook(name, sent[name], kernels)
            candidates.setdefault(_which(name, notebook, lab), {})[name] = notebook
        except Unreadable as fault:
            (faults if is_named_as_notebook(name) else other_files).append(str(fault))
    if not candidates:
        raise Unreadable(why_not(files, faults, other_files))
    known = {name for notebooks in candidates.values() for name in notebooks}
    found = Found({}, {}, {name: sent[name] for name in sent.keys() - known})
    for book in lab.notebooks:
        notebooks, slots = candidates.get(book, {}), lab.slots_in(book)
        names = _worked_on(notebooks, book, slots)
        if names:
            found.copies[book] = Copy(names[0], notebooks[names[0]], files_beside(names[0], sent))
        if names[1:]:
            found.doubts[book] = f"{names[0]} was graded, but {names[1]} has other answers."
        elif faults and not (names and _own_cells(notebooks[names[0]], slots)):
            found.doubts[book] = f"No work on {book}.ipynb was found. {faults[0]}"
    return found


def _which(name: str, notebook: SentNotebook, lab: Lab) -> str:
    """The notebook that a file has most of.

    Another assignment may have the same grade ids, or the same name and header. So it takes two
    signs, unless the file has most of the text and some of the tests.
    """
    texts = {cell.source.strip() for cell in notebook.cells}
    ids = {cell_id for cell in notebook.cells for cell_id in cell.ids}
    stem, fits = PurePosixPath(name).stem, {}
    for book in lab.notebooks:
        slots = lab.slots_in(book)
        given = [slot.source.strip() for slot in slots if slot.role not in (ANSWER, WRITTEN)]
        text = _share(source in texts for source in given if source)
        named = _share(slot.grade_id in ids for slot in slots if slot.grade_id)
        tests = {slot.source.strip() for slot in slots if slot.role == TEST} - {""}
        by_text = text > 0.5 and (named or not tests or tests & texts)
        by_ids = named and (stem == book or (named == 1 and (text or not given)))
        if by_text or by_ids:
            fits[book] = named + text + 0.5 * (stem == book), book in stem
    if not fits:
        raise Unreadable(f"{name} is not one of the notebooks of {lab.name}.")
    return max(fits, key=fits.__getitem__)


def _share(present: Iterable[bool]) -> float:
    found = list(present)
    return sum(found) / len(found) if found else 0.0


def _own_cells(notebook: SentNotebook, slots: list[Slot]) -> tuple[str, ...]:
    handed_out = {"", *(slot.source.strip() for slot in slots)}
    return tuple(cell.source for cell in notebook.cells if cell.source.strip() not in handed_out)


def _worked_on(notebooks: dict[str, SentNotebook], book: str, slots: list[Slot]) -> list[str]:
    """The copies that differ, less a spare blank one. The one that counts comes first."""
    work = {name: _own_cells(notebook, slots) for name, notebook in notebooks.items()}
    distinct: dict[tuple[str, ...], str] = {}
    for name in sorted(work, key=lambda name: (PurePosixPath(name).stem != book, -len(work[name]))):
        distinct.setdefault(work[name], name)
    return [name for cells, name in distinct.items() if cells] or list(distinct.values())


def left_behind(files: Files, earlier: Iterable[Files], lab: Lab) -> dict[str, str]:
    """Hold the marks of a notebook that is missing now, but came with another version."""

    def notebooks(version: Files) -> set[str]:
        try:
            return set(find_notebooks(version, lab).copies)
        except Unreadable:
            return set()

    present = notebooks(files)
    missing = set(lab.notebooks) - present
    before = set().union(*map(notebooks, earlier)) if present and missing else set()
    return {
        slot.id: f"{book}.ipynb is not in the version that counts, but is in another one."
        for book in sorted(missing & before)
        for slot in lab.slots_in(book)
        if slot.id in lab.points
    }


@dataclass
class Restored:
    """One notebook, with the assignment's locked cells and the student's own in their order."""

    parts: list[Part] = field(default_factory=list)
    missing: list[Slot] = field(default_factory=list)  # their places are a guess
    repairs: list[str] = field(default_factory=list)


def restore(sent: SentNotebook, lab: Lab, book: str) -> Restored:
    """Each cell is known by its grade id, else by its text, else by its place."""
    slots, cells = lab.slots_in(book), sent.cells
    claims = _claims(cells, lab, book)
    claimed = set(claims.values())
    expected = [slot if slot in claimed else slot.source.strip() for slot in slots]
    seen = [claims.get(place) or cell.source.strip() for place, cell in enumerate(cells)]
    restored = Restored()
    for kind, *bounds in SequenceMatcher(None, expected, seen, autojunk=False).get_opcodes():
        lacking, places = slots[bounds[0] : bounds[1]], range(*bounds[2:])
        if kind == "equal":
            restored.parts += [
                _part(cells[n], slot) for n, slot in zip(places, lacking, strict=True)
            ]
        else:
            parts = [_part(cells[place], claims.get(place)) for place in places]
            parts = list(_with_statements(parts, lacking))
            lost = [slot for slot in lacking if slot.grade_id and slot not in claimed]
            restored.parts += _filled(parts, lost, restored.missing)
    edited = [
        s for n, s in claims.items() if s.is_locked and cells[n].source.strip() != s.source.strip()
    ]
    kinds = {
        "Locked cells had been changed, and were restored": edited,
        "Missing cells were put back": restored.missing,
        "Cells had lost their grading metadata, and were found by their text or place": [
            slot for slot in slots if slot.grade_id and slot not in [*claimed, *restored.missing]
        ],
    }
    notes = [
        f"{kind}: {', '.join(s.grade_id for s in some)}." for kind, some in kinds.items() if some
    ]
    restored.repairs = [f"{book}: {note}" for note in sent.repairs + notes]
    return restored


def _claims(cells: list[SentCell], lab: Lab, book: str) -> dict[int, Slot]:
    """The cell that each place holds. Of copies, the last counts, unless it is still blank."""
    places: dict[Slot, int] = {}
    for place, cell in enumerate(cells):
        slots = (lab.by_id.get(full_name(book, cell_id)) for cell_id in cell.ids)
        if slot := next((slot for slot in slots if slot and slot.grade_id), None):
            is_spare = slot in places and not slot.is_locked and cell.source == slot.source
            places[slot] = places[slot] if is_spare else place
    return {place: slot for slot, place in places.items()}


def _part(cell: SentCell, slot: Slot | None) -> Part:
    if slot and slot.is_locked:
        return Part.restored(slot)
    is_code = slot.is_code if slot and slot.grade_id else cell.is_code
    if slot and slot.is_code != is_code:
        slot = None
    return Part(is_code, cell.source, slot, cell.attachments, saved_pictures=cell.saved_pictures)


def _with_statements(parts: list[Part], lacking: list[Slot]) -> Iterator[Part]:
    """Where the student has typed into the assignment's text, put that text above theirs."""
    texts = [
        slot for slot in lacking if not (slot.grade_id or slot.is_code) and slot.source.strip()
    ]
    for part in parts:
        for slot in [] if part.slot or part.is_code else texts:
            if part.source.startswith(slot.source):
                part.source = part.source.removeprefix(slot.source).strip("\n")
                yield Part.restored(slot)
        yield part


def _filled(parts: list[Part], lost: list[Slot], missing: list[Slot]) -> list[Part]:
    """Fit lost cells into the stretch where they belong, and add those not found to `missing`."""
    position = 0
    for number, slot in enumerate(lost):
        free = [part for part in parts[position:] if not part.slot and part.is_code == slot.is_code]
        if free and not slot.is_locked:
            defining = [part for part in free if part.names.binds & slot.names.binds]
            answer = (defining or free)[0]
            answer.slot, position = slot, parts.index(answer) + 1
            continue
        if slot.role == TEST and all(later.is_locked for later in lost[number:]):
            position = len(parts)  # below all of the student's code
        parts.insert(position, Part(slot.is_code, slot.source, slot, runs=slot.is_locked))
        position += 1
        missing.append(slot)
    return parts
