"""Rebuild a notebook from the lab's own cells and the student's code and prose."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from autograder.course import Files
from autograder.intake.files import Unreadable
from autograder.intake.matching import Matcher, Part, in_order
from autograder.intake.placing import other_places, place_test
from autograder.intake.reading import MOST_CELLS, SentNotebook
from autograder.intake.written import WrittenAnswer, gather
from autograder.lab import ANSWER, GIVEN, PROSE, TEST, WRITTEN, Lab, Slot, hidden_id, visible_id
from labkit.checking.names import Origins, Statement

MOST_TRIALS = 4  # for one exercise, besides the one at its check
_CHECKED = re.compile(r"""\bcheck\(\s*["'][\w-]+["'],\s*["'](\w+)""")


@dataclass(eq=False)
class Trial:
    """An exercise's two tests at one place in the notebook, and the answer as it stands there."""

    holder: Part | None  # the cell that defines it
    visible: Part
    hidden: Part
    names: set[str] = field(default_factory=set)  # that it needs, directly or not
    statements: set[Statement] = field(default_factory=set)  # likewise

    @property
    def tests(self) -> tuple[Part, Part]:
        return self.visible, self.hidden


@dataclass
class Rebuilt:
    parts: list[Part]  # every answer and test of the lab is the slot of exactly one that is shown
    trials: dict[str, list[Trial]]  # by exercise; the first is the one that is shown
    untried: set[str]  # exercises with more versions than are tested
    written: dict[str, WrittenAnswer]
    repairs: list[str]
    saved_passes: set[str]  # exercises whose check had passed, by the notebook's own account

    @property
    def code(self) -> dict[str, str]:
        """By exercise, the cell that answers it."""
        holders = {name: trials[0].holder for name, trials in self.trials.items()}
        return {name: holder.source if holder else "" for name, holder in holders.items()}

    def prefer(self, answer: Slot, trial: Trial) -> None:
        """Show this trial of an exercise in place of its first."""
        trials = self.trials[answer.name]
        for old, new in zip(trials[0].tests, trial.tests, strict=True):
            old.shown, new.shown = False, True
        if trial.holder and not trial.holder.slot and trial.holder.shown:
            old = next(part for part in self.parts if part.slot is answer)
            old.slot, old.shown, trial.holder.slot = None, old.runs, answer
        trials.sort(key=lambda other: other is not trial)


def rebuild(sent: SentNotebook, lab: Lab, others: Files) -> Rebuilt:
    """`others` are the student's other files, which a written answer may point to."""
    matcher = Matcher(lab, sent.cells)
    parts = list(islice(matcher.parts(), 2 * MOST_CELLS))
    if len(parts) == 2 * MOST_CELLS:
        raise Unreadable(f"Cut apart, it has more than {MOST_CELLS:,} cells, the limit.")
    repairs = sent.repairs + _damage(parts, matcher, lab)
    written = gather(parts, lab, others)
    repairs += [answer.note for answer in written.values() if answer.note]
    repairs += _restore(parts, lab, written)
    _drop_stubs(parts)
    trials, untried = _place_tests(parts, lab, repairs)
    _spare_figures(parts)
    _trace(parts, trials, written)
    return Rebuilt(parts, trials, untried, written, repairs, _saved_passes(sent, lab))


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
        "Edited test cells were restored, and code typed into them was run": matcher.edited_tests,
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
            found = [Part.restored(slot)] if slot.is_code or slot.role == PROSE else []
            if slot.role == WRITTEN and written[slot.name].part not in parts:
                found.append(written[slot.name].part)
            parts[position:position] = found
            position += len(found)
        position += bool(mark)
    return [f"The lab's own code was run for {lost} missing or changed cell(s)."] if lost else []


def _drop_stubs(parts: list[Part]) -> None:
    """An answer's cell that was left untouched must not undo an answer written above it."""
    answered: set[str] = set()
    for part in list(parts):
        if part.slot and part.role == ANSWER:
            if not part.is_unchanged:
                answered |= (part.names.binds - part.names.blank) & {part.slot.name}
            elif part.slot.name in answered:
                parts.remove(part)


def _place_tests(
    parts: list[Part], lab: Lab, repairs: list[str]
) -> tuple[dict[str, list[Trial]], set[str]]:
    """Swap the student's test cells for the lab's, and leave each exercise one answer cell."""
    answers = [lab.by_id[name] for name in lab.exercises]
    places = {slot: place_test(slot, parts) for slot in answers}
    holders = {
        holder: slot
        for slot, (_, holder) in reversed(places.items())
        if holder and holder.role != WRITTEN
    }
    tested = {part.slot.name for part in parts if part.slot and part.role == TEST}
    moved = [slot.name for slot, (place, _) in places.items() if parts[place].role != TEST]
    if moved := [name for name in moved if name in tested]:
        repairs.append(f"Tests were moved below the code that they need: {_labels(moved, lab)}.")
    trials, untried, added = dict[str, list[Trial]](), set[str](), dict[int, list[Part]]()
    for slot, (first, holder) in places.items():
        if holder is None or holders.get(holder) is not slot:
            added.setdefault(first, []).append(_stand_in(slot, found=holder is not None))
        others = other_places(slot, parts, first, MOST_TRIALS + 1)
        if len(others) > MOST_TRIALS:
            untried.add(slot.name)
        for place, cell in (first, holder), *others[-MOST_TRIALS:]:
            tests = lab.by_id[visible_id(slot.name)], lab.by_id[hidden_id(slot.name)]
            shown = slot.name not in trials
            visible, hidden = (Part(True, test.source, test, shown=shown) for test in tests)
            trial = Trial(cell, visible, hidden)
            trials.setdefault(slot.name, []).append(trial)
            added.setdefault(place, []).extend(trial.tests)
    rebuilt = []
    for position, part in enumerate(parts):
        if part.role != TEST:
            if part in holders or part.role == ANSWER:
                part.slot = holders.get(part)
            rebuilt.append(part)
        rebuilt += added.get(position, [])
    parts[:] = rebuilt
    return trials, untried


def _trace(
    parts: list[Part], trials: dict[str, list[Trial]], written: dict[str, WrittenAnswer]
) -> None:
    """Note in each trial what its answer rests on, and likewise for code that a person marks."""
    by_cell = {cell: answer for answer in written.values() for cell in answer.cells}
    by_test = {trial.visible: (name, trial) for name in trials for trial in trials[name]}
    origins = Origins()
    for part in parts:
        for name in part.names.reads if part in by_cell else ():
            by_cell[part].rests_on |= origins.needs(name)[1]
        origins.read(part.names)
        if part in by_test:
            name, trial = by_test[part]
            trial.names, trial.statements = origins.needs(name)


def _saved_passes(sent: SentNotebook, lab: Lab) -> set[str]:
    """A check is known by its exercise's title or, as a correction may change that, by its code."""
    passed = set()
    for cell in (cell for cell in sent.cells if "Passed" in cell.saved_text):
        checked = set(_CHECKED.findall(cell.source))
        for name in lab.exercises:
            heading = rf"(?m)Passed: {re.escape(lab.task(name).title)}(?![\w ])"
            if checked == {name} or re.search(heading, cell.saved_text):
                passed.add(name)
    return passed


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
