"""Hold the marks that a student would lose for having followed an earlier release of a lab."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from autograder.grade.judging import verdict_on
from autograder.intake.matching import Part
from autograder.intake.reading import SentNotebook
from autograder.intake.rebuilding import Rebuilt
from autograder.lab import TEST, Earlier, Lab, Task, content_id, wording
from autograder.sandbox.steps import Run, Step, Test
from labkit.checking.judge import PASSED
from labkit.checking.names import Statement
from labkit.checking.records import Record


def releases_behind(sent: SentNotebook, lab: Lab) -> list[Earlier]:
    """The earlier releases that a notebook may have come from.

    If it names none that the course knows, those count whose text it has most of. Any of them
    might be the one, even if the current release fits as well.
    """
    if not lab.earlier:
        return []
    known = [*lab.earlier, lab.as_earlier]
    likely = [release for release in known if release.digest in sent.releases]
    if not likely:
        texts = {content_id(cell.source) for cell in sent.cells}
        texts.update(name for cell in sent.cells for name in cell.ids)
        # A text that the notebook lacks may only have been edited, so it counts for less.
        fits = [(len(texts & {*each.texts}), -len({*each.texts} - texts)) for each in known]
        likely = [release for release, fit in zip(known, fits, strict=True) if fit == max(fits)]
    return [release for release in likely if release.face != lab.as_earlier.face]


@dataclass
class _Retest:
    """A test as it was, and the step whose reply it judges."""

    name: str
    release: Earlier
    record: Record
    step: Step


class EarlierReleases:
    """Tries a notebook's answers by the tests that have been corrected since it was handed out.

    What no test can try again, such as an earlier wording or earlier data, is held untried.

    Attributes
    ----------
    steps : list
        What to run: the notebook's steps, and any earlier test that asks something else.
    """

    def __init__(
        self, sent: SentNotebook, lab: Lab, rebuilt: Rebuilt, steps: Mapping[Part, Step]
    ) -> None:
        self._lab, self._releases = lab, releases_behind(sent, lab)
        self._trials, self._parts = rebuilt.trials, list(steps)
        self._retests: list[_Retest] = []
        self.steps: list[Step] = []
        for part, step in steps.items():
            self.steps.append(step)
            if part.slot and part.role == TEST and isinstance(step, Test):
                self._add_retests(part.slot.id, step)

    def _add_retests(self, name: str, step: Test) -> None:
        for release in self._releases:
            if record := release.record(name):
                asks_the_same = record.question() == step.question
                retest = step if asks_the_same else Test(record.question(), step.hidden)
                self._retests.append(_Retest(name, release, record, retest))
                if not asks_the_same:
                    self.steps.append(retest)

    def held(self, run: Run, failed: list[str], blank: set[str]) -> dict[str, str]:
        """Reasons by gradebook name, given the tests that failed and the questions left blank."""
        held: dict[str, str] = {}
        for release in self._releases:
            for task in self._lab.tasks:
                names = self._at_stake(task, release, failed, blank)
                if names and (why := self._correction(task, release)):
                    held |= dict.fromkeys(names, why)
        for retest in (retest for retest in self._retests if retest.name in failed):
            reply = {} if retest.step in run.stopped else run.replies.get(retest.step, {})
            if verdict_on(retest.record, reply).state == PASSED:
                label = self._lab.label(self._lab.by_id[retest.name].name)
                held[retest.name] = (
                    f"{label} has been corrected since {_call(retest.release)}. "
                    "The answer passes the test as it was then, but not as it is now."
                )
        return held

    def _at_stake(
        self, task: Task, release: Earlier, failed: list[str], blank: set[str]
    ) -> list[str]:
        """A task's marks that a correction may have cost. Work that was never begun lost none."""
        if task.name not in release.statements:
            return [name for name in task.points if name in failed or name in blank]
        if task.rubric is not None:
            return [] if task.name in blank else [task.name]
        lost = [name for name in task.points if name in failed]
        return lost if any(_may_answer(part, task, release) for part in self._parts) else []

    def _correction(self, task: Task, release: Earlier) -> str:
        """What the student may have gone by in this task, and has changed since; or nothing."""
        lab, since = self._lab, f"since {_call(release)}."
        if task.name not in release.statements:
            return f"{task.label} was not in {_call(release)}."
        for each in task, *self._drawn_on(task):
            subject = task.label if each is task else f"{task.label} draws on {each.label}, which"
            was = release.statements.get(each.name)
            if was is not None and wording(was) != wording(each.statement):
                return f"{subject} has been reworded {since} It then read: {was}"
            blank = lab.by_id[each.name]
            if was is not None and blank.is_code and content_id(blank.source) not in release.texts:
                return f"{subject} has been given another blank answer {since}"
        if task.rubric is None:
            then, now = (_above(task, each.prose) for each in (release, lab.as_earlier))
        else:  # a person reads the answer, so only its own lead-in counts
            then, now = (each.prose.get(task.name, []) for each in (release, lab.as_earlier))
        if release.prose and then != now:
            gone = " ".join(paragraph for paragraph in then if paragraph not in now)
            quoted = f" It then read: {gone}" if gone else ""
            return f"The text above {task.label} has changed {since}{quoted}"
        if self._rests_on_new_code(task, release):
            return f"The lab's own code above {task.label} has changed {since}"
        if files := ", ".join(sorted(self._files_used(task, lab.files_changed_since(release)))):
            return f"{task.label} may rest on a file that has changed {since} See {files}."
        return ""

    def _statements(self, task: Task) -> set[Statement] | None:
        """The code that makes an answer. None if the student may have read it off any output."""
        if task.rubric is not None or task.parts:
            return None
        return {each for trial in self._trials[task.name] for each in trial.statements}

    def _drawn_on(self, task: Task) -> Iterator[Task]:
        """The other tasks whose answers this one uses, or that its statement names."""
        used = self._statements(task) or set()
        cells = [part for part in self._parts if used.intersection(part.names.statements)]
        names = {part.slot.name for part in cells if part.slot}
        names = names.union(*(each.names.binds for each in used))
        for other in self._lab.tasks:
            named = re.search(rf"(`{other.name}|{other.label})\b", task.statement)
            if other is not task and (named or other.name in names):
                yield other

    def _rests_on_new_code(self, task: Task, release: Earlier) -> bool:
        """The notebook's own copy of the given code is run, so the earlier tests allow for that."""
        if not release.code:
            return False
        then, now = (_above(task, each.code) for each in (release, self._lab.as_earlier))
        if (used := self._statements(task)) is None:
            return then != now
        return any(each.text in now and each.text not in then for each in used)

    def _files_used(self, task: Task, changed: set[str]) -> set[str]:
        """Those that the text links to or the answer may read. Only their new contents are kept."""
        if (used := self._statements(task)) is None:
            return changed
        text = " ".join([*_above(task, self._lab.as_earlier.prose), task.statement])
        linked = {name for name in changed if f"({name})" in text or f'"{name}"' in text}
        code = "\n".join(each.text for each in used)
        files = changed | self._lab.as_earlier.files.keys()
        if any(name.endswith(".py") and name[:-3] in code for name in files):
            return changed  # a module may read any of them
        if named := {name for name in files if PurePosixPath(name).name in code}:
            return linked | (named & changed)
        return linked if all(each.is_definition for each in used) else changed


def _may_answer(part: Part, task: Task, release: Earlier) -> bool:
    """Whether a cell holds code of the student's, and is not plainly for another task."""
    if part.role == TEST or part.is_unchanged or content_id(part.source) in release.texts:
        return False
    return not part.slot or part.slot.name in ("", task.name) or task.name in part.names.binds


def _above(task: Task, leads: dict[str, list[str]]) -> list[str]:
    """All that leads up to a task, from the top of the notebook."""
    found = []
    for name, lead in leads.items():
        found += lead
        if name == task.name:
            break
    return found


def _call(release: Earlier) -> str:
    when = f"of {release.made[:10]} " if release.made else ""
    return f"the release {when}that this notebook came from"
