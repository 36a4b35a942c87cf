"""Say what a correction changes, in sentences for the student. None of them tells an answer."""

from collections.abc import Iterator
from dataclasses import asdict
from textwrap import shorten

from labkit.checking.release import CHECKS_CELL, Release, demands, digest_of, source_of
from labkit.student.origins import Origins, heading_of, is_quiz


class Changes:
    """What differs between the release that a student started and the new one.

    Attributes
    ----------
    sentences : list of str
    to_check_again : list of str
        The exercises whose saved verdicts no longer hold.
    """

    def __init__(self, origins: Origins, before: Release, release: Release) -> None:
        self._origins, self._before, self._release = origins, before, release
        self.sentences: list[str] = []
        self.to_check_again: list[str] = []
        if before.digest == release.digest:
            return
        for name, cell in origins.released.items():
            task, heading = name.removesuffix("-statement"), heading_of(cell)
            if heading and (news := list(self._of_task(task))):
                self.sentences.append(f"{heading['label']} ({heading['title']}): {' '.join(news)}")
        self.sentences += self._of_the_rest()
        self.sentences = self.sentences or ["The checks now come in the notebook's folded cell."]

    def _of_task(self, task: str) -> Iterator[str]:
        origins, statement = self._origins, f"{task}-statement"
        if not ({task, statement} & (origins.found.keys() | self._before.cells.keys())):
            yield "This is new."
            return
        if statement in origins.found and origins.is_corrected(statement):
            yield from self._of_statement(statement)
        answer, blank = origins.found.get(task), origins.released[task]
        if answer and origins.is_corrected(task) and origins.holds_work(answer, task):
            quiz_news = "Its parts have changed."
            yield quiz_news if is_quiz(blank) else "Its blank answer has changed: see above yours."
        old, new = self._before.records.get(task), self._release.records.get(task)
        if new and (old is None or demands(old) != demands(new)):
            self.to_check_again.append(task)
            yield "Its check has changed: run it again." if old else "Run its check again."

    def _of_statement(self, name: str) -> Iterator[str]:
        old, new = self._origins.found[name], self._origins.released[name]
        if heading_of(old).get("points") != heading_of(new)["points"]:
            yield f"It is now worth {heading_of(new)['points']}."
        was, now = (source_of(cell).splitlines()[1:] for cell in (old, new))
        if added := [line for line in now if line.strip() and line not in was]:
            yield f"Read it again, from “{shorten(added[0], 90, placeholder=' …')}”."
        elif set(was) - set(now) - {"", *self._origins.own_lines(old, name)}:
            yield "Read it again: something has been taken out."

    def _of_the_rest(self) -> Iterator[str]:
        origins, before, release = self._origins, self._before, self._release
        for name, cell in origins.found.items():
            if name not in origins.released and (heading := heading_of(cell)):
                yield f"“{heading['title']}” has been taken out. Any answer of yours is kept."
        known = origins.found.keys() | before.cells.keys() | {CHECKS_CELL}
        fresh = [cell for name, cell in origins.released.items() if name not in known]
        given = [cell for cell in fresh if "nbgrader" not in cell["metadata"]]
        kinds = {cell["cell_type"] for cell in given if not heading_of(cell)}
        if "code" in kinds:
            yield "Code that the lab gives you has changed, so its results may too."
        if "markdown" in kinds:
            yield "Text between the tasks has changed."
        for name in release.files:
            if before.digest and before.files.get(name) != release.files[name]:
                yield f"The file `{name}` has changed."
        same = (before.records.keys() & release.records.keys()) - set(self.to_check_again)
        if any(_digest(before, name) != _digest(release, name) for name in same):
            yield "Some hints or explanations have changed."


def _digest(release: Release, exercise: str) -> str:
    return digest_of(asdict(release.records[exercise]))
