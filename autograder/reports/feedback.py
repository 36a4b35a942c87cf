"""Write each student's feedback page. Its template gets no rubric, model answer or hidden case."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from nbgrader import api

from autograder.course import Course
from autograder.deadlines.terms import Deadlines
from autograder.deadlines.times import show_time
from autograder.handmarks import ANSWER_CHANGED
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

    @property
    def overridden(self) -> bool:
        if self.verdict is None or self.earned is None:
            return False
        return self.earned != self.worth * (self.verdict.state == PASSED)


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
    comment: str
    outdated: bool  # the answer has changed since it was marked


def write_feedback(
    course: Course, lab: str, only: Callable[[str], bool] = lambda student: True
) -> list[Standing]:
    """Write `feedback/<student>/<lab>/<lab>.html` for all who handed in, and say how they stand."""
    with course.lock():
        chosen = [row for student, row in standings(course, lab).items() if only(student)]
        pages = _Pages(course, lab)
        for standing in chosen:
            path = course.feedback(standing.student, lab) / f"{lab}.html"
            write_whole({path: pages.page(standing)})
    return chosen


class _Pages:
    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab = course, Lab.read(course, lab)
        self.comments = _comments(course, lab)
        self.zone = Deadlines.read(course).zone

    def page(self, standing: Standing) -> bytes:
        result = read_result(self.course, standing.lab, standing.student)
        if not standing.points and standing.status != UNREADABLE:
            result = None  # it is of earlier work, or of an earlier lab
        work = read_work(self.course, self.lab, standing.student) if standing.points else {}
        if result is None:  # under stock nbgrader, a cell can show what the hidden cases passed it
            work = {name: [replace(c, outputs=[]) for c in cells] for name, cells in work.items()}
        times = {"Handed in": standing.lateness.submitted_at, "Due": standing.lateness.due}
        return render(
            "feedback.html",
            title=self.lab.title,
            synthetic=self.course.settings.get("synthetic"),
            standing=standing,
            result=result,
            times={label: show_time(time, self.zone) for label, time in times.items() if time},
            sections=list(self._sections(standing, result, work)) if standing.points else [],
            elsewhere=work.get(ELSEWHERE, []),
        )

    def _sections(
        self, standing: Standing, result: Result | None, work: dict[str, list[ShownCell]]
    ) -> Iterator[Section]:
        for item in self.lab.tasks:
            marks = [standing.points.get(name) for name in item.points]
            earned = None if None in marks else sum(filter(None, marks))
            doubts = [standing.marks[name].doubt for name in item.points if name in standing.marks]
            yield Section(
                item.label,
                item.title,
                item.statement,
                earned,
                sum(item.points.values()),
                _checks(item, marks, Attempt.at(item.name, result)),
                work.get(item.name, []),
                "" if any(doubts) else self.comments[standing.student].get(item.name, ""),
                ANSWER_CHANGED in doubts,
            )


def _checks(item: Task, marks: list[float | None], attempt: Attempt | None) -> list[Check]:
    if item.rubric is not None:
        return []
    verdicts: list[Verdict | None] = [None, None]
    if attempt:
        repeats = attempt.same_fault or attempt.hidden.message == attempt.visible.message
        verdicts = [attempt.visible, Verdict(attempt.hidden.state) if repeats else attempt.hidden]
    titles = "Visible cases", "Hidden cases"
    return list(map(Check, titles, marks, item.points.values(), verdicts))


def _comments(course: Course, lab: str) -> dict[str, dict[str, str]]:
    """What the markers wrote, by student and exercise."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    sent = api.SubmittedAssignment
    with course.gradebook() as gradebook:
        query = (
            gradebook.db.query(sent.student_id, api.BaseCell.name, api.Comment.manual_comment)
            .select_from(sent)
            .join(sent.notebooks)
            .join(api.SubmittedNotebook.comments)
            .join(api.BaseCell, api.BaseCell.id == api.Comment.cell_id)
            .filter(sent.assignment_id == gradebook.find_assignment(lab).id)
        )
        for student, name, comment in query:
            found[student][name] = comment or ""
    return found
