"""Each student's feedback. It holds no model answer, hidden case or rubric line not earned."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from autograder.course import Course
from autograder.deadlines.terms import Deadlines
from autograder.deadlines.times import show_time
from autograder.handmarks import ANSWER_CHANGED, HandMarks, Mark
from autograder.lab import Lab, Task
from autograder.marking.scores import UNREADABLE, Standing, standings
from autograder.marking.work import ELSEWHERE, Attempt, ShownCell, read_work
from autograder.markup import render
from autograder.results import Result, read_result
from labkit.checking.judge import PASSED, Verdict
from labkit.staging import write_whole


@dataclass
class Check:
    title: str
    earned: float | None
    worth: float
    verdict: Verdict | None
    partial: float = 0.0  # the credit that the test gave without passing

    @property
    def overridden(self) -> bool:
        if self.verdict is None or self.earned is None:
            return False
        return self.earned != (self.worth if self.verdict.state == PASSED else self.partial)


@dataclass
class Section:
    """One exercise or written question."""

    label: str
    title: str
    statement: str
    earned: float | None
    worth: float
    checks: list[Check]
    cells: list[ShownCell]
    lines: list[tuple[float, str]]  # of the rubric, that were earned; then any adjustment
    comment: str  # Markdown, in which line breaks count and a dollar sign can be a price
    outdated: bool  # the answer has changed since it was marked


def write_feedback(
    course: Course, lab: str, only: Callable[[str], bool] = lambda student: True
) -> list[Standing]:
    """Write `feedback/<student>/<lab>/<lab>.html` for all who handed in, and say how they stand."""
    with course.lock():
        chosen = [row for student, row in standings(course, lab).items() if only(student)]
        feedback = Feedback(course, lab)
        for standing in chosen:
            path = course.feedback(standing.student, lab) / f"{lab}.html"
            write_whole({path: feedback.page(standing)})
    return chosen


class Feedback:
    """What the students of one lab are told. `sections` is the content, and `page` shows it."""

    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab = course, Lab.read(course, lab)
        self.zone = Deadlines.read(course).zone
        with course.gradebook() as gradebook:
            self._comments = HandMarks(gradebook.db, self.lab).comments()

    def result(self, standing: Standing) -> Result | None:
        """What grading found, unless that was in earlier work or under an earlier lab."""
        if not standing.points and standing.status != UNREADABLE:
            return None
        return read_result(self.course, standing.lab, standing.student)

    def work(self, standing: Standing) -> dict[str, list[ShownCell]]:
        work = read_work(self.course, self.lab, standing.student) if standing.points else {}
        if self.result(standing) and not self.lab.hides_code:
            return work
        # Where hidden tests ran in the student's own process, any cell can show them.
        return {name: [replace(cell, outputs=()) for cell in cells] for name, cells in work.items()}

    def sections(self, standing: Standing) -> list[Section]:
        """One for each task. There are none for work that has not been graded."""
        if not standing.points:
            return []
        result, work = self.result(standing), self.work(standing)
        return [self._section(task, standing, result, work) for task in self.lab.tasks]

    def page(self, standing: Standing) -> bytes:
        times = {"Handed in": standing.lateness.submitted_at, "Due": standing.lateness.due}
        return render(
            "feedback.html",
            title=self.lab.title,
            synthetic=self.course.settings.get("synthetic"),
            standing=standing,
            result=self.result(standing),
            times={label: show_time(time, self.zone) for label, time in times.items() if time},
            sections=self.sections(standing),
            elsewhere=self.work(standing).get(ELSEWHERE, []),
        )

    def _section(
        self,
        task: Task,
        standing: Standing,
        result: Result | None,
        work: dict[str, list[ShownCell]],
    ) -> Section:
        points = [standing.points.get(name) for name in task.points]
        marks = [standing.marks[name] for name in task.points if name in standing.marks]
        doubts = [mark.doubt for mark in marks if mark.doubt]
        cells = [slot.id for slot in self.lab.slots if slot.name == task.name]
        comments = filter(None, (self._comments.get((standing.student, cell)) for cell in cells))
        return Section(
            task.label,
            task.title,
            task.statement,
            None if None in points else sum(filter(None, points)),
            sum(task.points.values()),
            _tests(task, points, result)
            if self.lab.ordinary
            else _checks(task, points, Attempt.at(task.name, result)),
            work.get(task.name, []),
            [line for mark in marks for line in _lines_earned(mark)],
            "" if doubts else "\n\n".join(comment.text for comment in comments if comment.text),
            ANSWER_CHANGED in doubts,
        )


def _lines_earned(mark: Mark) -> Iterator[tuple[float, str]]:
    if not (given := mark.mended) or mark.points is None:
        return
    if given.ticked and given.score is not None:
        yield from (
            line for place, line in enumerate(mark.now.rubric or []) if place in given.ticked
        )
        if adjustment := round(given.score - mark.now.total(given.ticked), 6):
            yield adjustment, "The marker's adjustment."
    if given.extra:
        yield given.extra, "Extra credit."


def _tests(task: Task, marks: list[float | None], result: Result | None) -> list[Check]:
    """Those of an ordinary assignment, which go by their grade ids."""
    verdicts, partial = (result.verdicts, result.partial) if result else ({}, {})
    return [
        Check(name.rpartition("/")[2], mark, worth, verdicts.get(name), partial.get(name, 0.0))
        for (name, worth), mark in zip(task.points.items(), marks, strict=True)
        if task.rubric is None
    ]


def _checks(item: Task, marks: list[float | None], attempt: Attempt | None) -> list[Check]:
    if item.rubric is not None:
        return []
    verdicts: list[Verdict | None] = [None, None]
    if attempt:
        repeats = attempt.same_fault or attempt.hidden.message == attempt.visible.message
        verdicts = [attempt.visible, Verdict(attempt.hidden.state) if repeats else attempt.hidden]
    titles = "Visible cases", "Hidden cases"
    return list(map(Check, titles, marks, item.points.values(), verdicts))
