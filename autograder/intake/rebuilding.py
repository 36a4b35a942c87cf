"""Rebuild a notebook from the lab's own cells and the student's code and prose."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from autograder.intake.files import Unreadable
from autograder.intake.matching import Matcher, Part, in_order
from autograder.intake.placing import place_test
from autograder.intake.reading import MOST_CELLS, SentNotebook
from autograder.intake.written import WrittenAnswer, gather
from autograder.lab import ANSWER, GIVEN, PROSE, TEST, WRITTEN, Lab, Slot, hidden_id, visible_id


@dataclass
class Rebuilt:
    parts: list[Part]  # every answer and test of the lab is the slot of exactly one
    code: dict[str, str]  # by exercise: the cell that answers it
    written: dict[str, WrittenAnswer]
    repairs: list[str]


def rebuild(sent: SentNotebook, lab: Lab) -> Rebuilt:
    matcher = Matcher(lab, sent.cells)
    parts = list(islice(matcher.parts(), 2 * MOST_CELLS))
    if len(parts) == 2 * MOST_CELLS:
        raise Unreadable(f"Cut apart, it has more than {MOST_CELLS:,} cells, the limit.")
    repairs = sent.repairs + _damage(parts, matcher, lab)
    written = gather(parts, lab)
    repairs += [answer.note for answer in written.values() if answer.note]
    repairs += _restore(parts, lab, written)
    code = _place_tests(parts, lab, repairs)
    _spare_figures(parts)
    return Rebuilt(parts, code, written, repairs)


def _damage(parts: list[Part], matcher: Matcher, lab: Lab) -> list[str]:
    """What was wrong with the graded cells, in words."""
    graded = [part for part in parts if part.role in (ANSWER, WRITTEN, TEST)]
    named = Counter(part.slot for part in graded if part.by_id)
    present = {part.slot for part in graded}
    order = [part.slot.position for part in graded if part.slot and named[part.slot] == part.by_id]
    answers = [lab.by_id[name] for name in lab.exercises]
    tests = [slot for slot in lab.slots if slot.role == TEST]
    kinds = {
        "Cells had lost their grading metadata, and were found by their content": [
            slot.name for slot in present - set(named) if slot
        ],
        "Copied cells were run in order": [
            slot.name for slot, count in named.items() if slot and count > 1
        ],
        "Edited test cells were restored": matcher.edited_tests,
        "Missing test cells were restored": [
            slot.name
            for slot in tests
            if slot not in present and (named or slot.source in lab.checks)
        ],
        "No answer cell was found": [slot.name for slot in answers if slot not in present],
    }
    notes = [f"{kind}: {_labels(names, lab)}." for kind, names in kinds.items() if names]
    if matcher.merged:
        notes.append("Merged cells were cut apart, so that each answer runs by itself.")
    if matcher.split:
        notes.append("A function that had been split over two cells was joined again.")
    if order != sorted(order) and any(named):
        notes.append("Cells were out of order, and were run as they stood.")
    return notes


def _labels(names: Iterable[str], lab: Lab) -> str:
    ordered = sorted(set(names), key=lambda name: lab.by_id[name].position)
    return ", ".join(map(lab.label, ordered))


def _restore(parts: list[Part], lab: Lab, written: dict[str, WrittenAnswer]) -> list[str]:
    """Put back the statements, the written cells and the given code that answers may need."""
    landmarks = {part.slot: part for part in in_order(parts)}
    present = {part.slot for part in parts}
    position, lost = 0, 0
    for slot in lab.slots:
        mark = landmarks.get(slot)
        if mark:
            position = parts.index(mark)
        if slot.is_groundwork and (not mark or mark.source != slot.source):
            # The student's version of the cell may fail halfway, come too late, or be an old one.
            earlier = {name for part in parts[:position] for name in part.names.binds}
            if slot.names.binds - earlier:
                parts.insert(position, Part(True, slot.source, slot, shown=slot not in present))
                position, lost = position + 1, lost + (slot not in present)
        elif slot not in present and (slot.role == WRITTEN or (slot.role == PROSE and slot.name)):
            found = written[slot.name].part if slot.role == WRITTEN else Part.restored(slot)
            parts.insert(position, found)
            position += 1
        position += bool(mark)
    return [f"The lab's own code was run for {lost} missing or changed cell(s)."] if lost else []


def _place_tests(parts: list[Part], lab: Lab, repairs: list[str]) -> dict[str, str]:
    """Swap the student's test cells for the lab's, and leave each exercise one answer cell."""
    answers = [lab.by_id[name] for name in lab.exercises]
    places = {slot: place_test(slot, parts) for slot in answers}
    holders = {holder: slot for slot, (_, holder) in reversed(places.items()) if holder}
    tested = {part.slot.name for part in parts if part.slot and part.role == TEST}
    moved = [slot.name for slot, (place, _) in places.items() if parts[place].role != TEST]
    if moved := [name for name in moved if name in tested]:
        repairs.append(f"Tests were moved below the code that they need: {_labels(moved, lab)}.")
    rebuilt = []
    for position, part in enumerate(parts):
        if part.role == TEST:
            part.shown = part.runs = False
        elif part in holders or part.role == ANSWER:
            part.slot = holders.get(part)
        rebuilt += [part] * (part.shown or part.runs)
        for slot in (slot for slot in answers if places[slot][0] == position):
            holder = places[slot][1]
            if holder is None or holders[holder] is not slot:
                rebuilt.append(_stand_in(slot, found=holder is not None))
            tests = visible_id(slot.name), hidden_id(slot.name)
            rebuilt += [Part.restored(lab.by_id[name]) for name in tests]
    parts[:] = rebuilt
    return {slot.name: holder.source if holder else "" for slot, (_, holder) in places.items()}


def _stand_in(slot: Slot, found: bool) -> Part:
    """Formgrader needs a cell to hang the exercise's comment on."""
    where = "is defined in a cell above" if found else "was not found in a cell of its own"
    return Part(True, f"# `{slot.name}` {where}.", slot, runs=False)


def _spare_figures(parts: list[Part]) -> None:
    """An unchanged figure cell need not run, unless a later cell uses a name that it sets."""
    wanted: set[str] = set()
    for position in reversed(range(len(parts))):
        part = parts[position]
        if part.role == GIVEN and part.slot and part.slot.is_figure:
            part.runs = part.source != part.slot.source or bool(part.names.binds & wanted)
        if part.runs:
            wanted = (wanted | part.names.reads) - part.names.binds
