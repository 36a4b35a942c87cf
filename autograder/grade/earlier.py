"""Hold the marks that a student would lose for having followed an earlier release of a lab."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from autograder.grade.judging import verdict_on
from autograder.intake.matching import Part
from autograder.intake.reading import SentNotebook
from autograder.lab import TEST, Earlier, Lab, content_id
from autograder.sandbox.steps import Run, Step, Test
from labkit.checking.judge import PASSED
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

    Attributes
    ----------
    steps : list
        What to run: the notebook's steps, and any earlier test that asks something else.
    """

    def __init__(self, sent: SentNotebook, lab: Lab, steps: Mapping[Part, Step]) -> None:
        self._lab, self._releases = lab, releases_behind(sent, lab)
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
        held = dict(self._by_statement(failed, blank))
        for retest in (retest for retest in self._retests if retest.name in failed):
            reply = {} if retest.step in run.stopped else run.replies.get(retest.step, {})
            if verdict_on(retest.record, reply).state == PASSED:
                label = self._lab.label(self._lab.by_id[retest.name].name)
                held[retest.name] = (
                    f"{label} has been corrected since {_call(retest.release)}. "
                    "The answer passes the test as it was then, but not as it is now."
                )
        return held

    def _by_statement(self, failed: list[str], blank: set[str]) -> Iterator[tuple[str, str]]:
        """Tasks that the student was never set, and questions that were put otherwise."""
        answered = set(self._lab.questions) - blank
        for release in self._releases:
            for task in self._lab.tasks:
                if task.name not in release.statements:
                    lost = [name for name in task.points if name in failed or name in blank]
                    why = f"{task.label} was not in {_call(release)}."
                    yield from ((name, why) for name in lost)
                elif task.name in answered and release.statements[task.name] != task.statement:
                    why = f"{task.label} has been reworded since {_call(release)}."
                    yield task.name, f"{why} It then read: {release.statements[task.name]}"


def _call(release: Earlier) -> str:
    when = f"of {release.made[:10]} " if release.made else ""
    return f"the release {when}that this notebook came from"
