"""What the marking page shows: each task's answers, with identical ones put together."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from autograder.course import Course, digest_of
from autograder.handmarks import RECEIVED, SUBMISSION, Basis, Comment, Given, HandMarks, Mark
from autograder.lab import TEST, Lab, Task
from autograder.marking.scores import UNREADABLE, Standing
from autograder.marking.work import ShownCell, notebook_paths, read_cells
from autograder.markup import macros, markdown, sentence
from autograder.results import Result, read_result, read_results
from labkit.commandline import Refusal

Fields = dict[str, Any]  # for the page's script, as JSON

_LIKENESSES: dict[tuple[Any, ...], dict[str, str]] = {}


def fingerprint(value: Any) -> str:
    return digest_of({"": json.dumps(value, sort_keys=True).encode()})


@dataclass
class Answer:
    """One student's answer to one task, and how it is marked at present."""

    task: Task
    marks: list[Mark]
    comment: Comment | None
    result: Result | None
    received: list[Any]  # the changes that marking pages have sent for it

    @property
    def student(self) -> str:
        return self.marks[0].student

    @property
    def submission(self) -> str:
        """Stands for the student on the page and in assistants' files."""
        return self.marks[0].submission

    @property
    def text(self) -> str:
        return self.comment.text if self.comment else ""

    @property
    def waiting(self) -> list[Any]:
        return [row for row in self.received if row.waiting]

    @property
    def state(self) -> str:
        """This changes whenever a person changes the marks or the comment."""
        given = [mark.given and asdict(replace(mark.given, marker="")) for mark in self.marks]
        return fingerprint([given, self.text, sorted(row.thread for row in self.waiting)])

    @property
    def needs_a_person(self) -> bool:
        return any(mark.points is None for mark in self.marks)


class Queue:
    """One lab's answers, as the gradebook has them now."""

    def __init__(self, course: Course, session: Session, lab: str) -> None:
        self.course, self.session, self.lab = course, session, Lab.read(course, lab)
        self.by_hand = HandMarks(session, self.lab)

    def student(self, submission: str) -> str | None:
        return self.session.scalar(select(SUBMISSION.c.student_id).filter_by(id=submission))

    def answer(self, submission: str, task: str) -> Answer | None:
        if not (student := self.student(submission)):
            return None
        result = read_result(self.course, self.lab.name, student)
        results = {student: result} if result else {}
        answers = self._answers(self.by_hand.read(results, student), results, student)
        return next((answer for answer in answers if answer.task.name == task), None)

    def answers(self, standings: Iterable[Standing]) -> list[Answer]:
        """Those of all the work that is graded, in an order that says nothing of whose they are."""
        results = {result.student: result for result in read_results(self.course, self.lab.name)}
        marks = [mark for row in standings if row.points for mark in row.marks.values()]
        return sorted(self._answers(marks, results), key=lambda answer: answer.submission)

    def _answers(
        self, marks: list[Mark], results: dict[str, Result], only: str | None = None
    ) -> Iterator[Answer]:
        by_student: dict[str, dict[str, Mark]] = defaultdict(dict)
        for mark in marks:
            by_student[mark.student][mark.name] = mark
        query = select(RECEIVED)
        if only and marks:
            query = query.filter_by(submission=marks[0].submission)
        received = defaultdict(list)
        for row in self.session.execute(query):
            received[row.submission, row.task].append(row)
        comments = self.by_hand.comments(only)
        for student, own in by_student.items():
            for task in self.lab.tasks:
                if parts := [own[name] for name in task.points if name in own]:
                    comment, result = comments.get((student, task.name)), results.get(student)
                    yield Answer(
                        task, parts, comment, result, received[parts[0].submission, task.name]
                    )

    def entries(self, answers: Iterable[Answer]) -> list[Fields]:
        """The page's stops. Answers that are the same, and marked the same so far, make one."""
        alike: dict[Any, list[Answer]] = defaultdict(list)
        for answer in answers:
            bases = [(mark.now.answer, mark.now.outcome, mark.auto) for mark in answer.marks]
            alike[answer.task.name, answer.state, *bases].append(answer)
        groups: dict[Any, list[Answer]] = defaultdict(list)
        for key, some in alike.items():
            for answer in some:
                groups[key, self._likeness(answer) if len(some) > 1 else ""].append(answer)
        return sorted(map(_entry, groups.values()), key=lambda entry: entry["submissions"])

    def _likeness(self, answer: Answer) -> str:
        """A digest of what the answer shows, with the cells and figures that the student added."""
        paths = notebook_paths(self.course, self.lab, answer.student)
        version = self.lab.name, *((path, path.stat().st_mtime_ns) for path in paths)
        if version not in _LIKENESSES:
            cells = read_cells(self.course, self.lab, answer.student)
            own = [cell for cell in cells if cell.is_students]
            figures = [cell for cell in own if cell.draws and not cell.is_answer]
            _LIKENESSES[version] = {
                task.name: fingerprint(
                    [
                        (cell.source.split(), cell.outputs)
                        for cell in own
                        if cell.task == task.name or cell in figures or self.lab.is_open(task)
                    ]
                )
                for task in self.lab.tasks
            }
        return _LIKENESSES[version].get(answer.task.name, answer.submission)

    def work(self, submission: str, task: str) -> dict[str, list[str]]:
        """The student's cells as HTML: the answer, what it may refer to, and all they wrote."""
        if not (student := self.student(submission)):
            raise Refusal("That work is no longer in the gradebook.")
        cells = list(read_cells(self.course, self.lab, student))
        place = next((n for n, cell in enumerate(cells) if cell.task == task), len(cells))
        answer = [cell for cell in cells if cell.task == task and cell.is_students]
        above = [cell for cell in reversed(cells[:place]) if _shows_something(cell)]
        below = [cell for cell in cells[place:] if _shows_something(cell)]
        sections = {
            "answer": answer,
            "above": [cell for cell in above if cell.is_code or cell.is_students],
            "below": [cell for cell in below if cell.is_students and cell not in answer],
            "all": [cell for cell in cells if cell.is_students],
        }
        return {name: [_html(cell) for cell in shown] for name, shown in sections.items()}

    def outline(self) -> Fields:
        """All that the page needs to know of the lab."""
        # nbgrader keeps comments on answers, so it has no place for one on tests that follow none.
        tasks = [
            _task(task) | {"takesComment": self.lab.by_id[task.name].role != TEST}
            for task in self.lab.tasks
        ]
        return {"lab": self.lab.name, "title": self.lab.title, "tasks": tasks}


def _shows_something(cell: ShownCell) -> bool:
    return cell.draws or any(kind != "error" for kind, _ in cell.outputs)


@lru_cache(maxsize=256)  # most of a notebook is the same for the whole class
def _html(cell: ShownCell) -> str:
    return str(macros("parts.html").show(cell))


def _task(task: Task) -> Fields:
    """Each of its marks has lines to tick. A test, or a question with no rubric, has just one."""
    parts = []
    for name, worth in task.points.items():
        title = {"visible": "The visible cases", "hidden": "The hidden cases"}
        whole = title.get(name.rpartition("-")[2], name) if task.rubric is None else "Full marks"
        lines = task.rubric or [(worth, whole)]
        shown = [{"points": n, "text": text, "html": markdown(text)} for n, text in lines]
        parts.append({"name": name, "worth": worth, "lines": shown, "rubric": bool(task.rubric)})
    return {
        "name": task.name,
        "label": task.label,
        "title": task.title,
        "isQuestion": task.rubric is not None,
        "statement": markdown(task.statement),
        "modelAnswer": markdown(task.model_answer),
        "parts": parts,
    }


def _entry(group: list[Answer]) -> Fields:
    first, submissions = group[0], [answer.submission for answer in group]
    bases = {mark.name: asdict(mark.now) for mark in first.marks}
    # With its past in the key, an answer that is sent out again is new to the marker's browser.
    past = sorted([row.thread, row.revision] for row in first.received)
    return {
        "key": fingerprint([submissions, first.state, bases, past]),
        "task": first.task.name,
        "submissions": submissions,
        "seen": first.state,
        "bases": bases,
        "parts": [_part(mark, first.result) for mark in first.marks],
        "comment": first.text,
        "earlier": [text for text in first.comment.earlier.values() if text != first.text]
        if first.comment
        else [],
        "offers": [_offer(row, first.marks) for row in first.waiting],
    }


def _offer(row: Any, marks: list[Mark]) -> Fields:
    """A change that was not saved, as it would stand under today's rubric and points."""
    offered = dict(row.change["marks"])
    for mark in marks:
        if offered.get(mark.name) and (basis := row.change.get("bases", {}).get(mark.name)):
            given = Given(Basis.parse(basis), **offered[mark.name])
            offered[mark.name] = numbers(_likeliest(replace(mark, given=given), given))
    return row.change | {"marks": offered, "outdated": row.answer != marks[0].now.answer}


def _part(mark: Mark, result: Result | None) -> Fields:
    held = result.held.get(mark.name, "") if result else ""
    verdict = result.verdicts.get(mark.name) if result else None
    return {
        "name": mark.name,
        "auto": mark.auto,
        "points": mark.points,
        "given": mark.given and numbers(mark.mended or mark.given),
        "marker": mark.given.marker if mark.given else "",
        "reason": sentence(mark.doubt or held),
        "keep": numbers(_likeliest(mark, mark.given)) if mark.given and mark.doubt else None,
        "onlyTheRubric": bool(
            mark.given and not mark.mended and not mark.flag and mark.given.basis.is_of(mark.now)
        ),
        "verdict": verdict and [verdict.state, str(macros("parts.html").message(verdict.message))],
    }


def numbers(given: Given) -> Fields:
    return {"score": given.score, "extra": given.extra, "ticked": given.ticked}


def _likeliest(mark: Mark, given: Given) -> Given:
    """A guess at what a held mark should be now. The page offers it, and a person decides."""
    then, now = given.basis, mark.now
    guess = mark.mended or given
    score, ticked = (mark.auto or 0.0) if guess.score is None else guess.score, guess.ticked
    if not mark.mended and given.ticked is not None and given.score == then.total(given.ticked):
        old, new = ([text for _, text in basis.rubric or []] for basis in (then, now))
        if len(old) != len(new) or any(t in old and t != old[n] for n, t in enumerate(new)):
            ticked = [n for n, t in enumerate(new) if t in old and old.index(t) in given.ticked]
        score = now.total(ticked or [])
    elif not mark.mended:
        score, ticked = round(score * now.worth / then.worth, 2) if then.worth else score, None
    within = min(max(score, 0.0), now.worth)
    extra = round(guess.extra + max(score - now.worth, 0.0), 6)
    return replace(guess, score=within, ticked=ticked, extra=extra)


def notices(standings: Iterable[Standing]) -> list[Fields]:
    """What holds a student's whole score, and is not settled by a mark. Each has its remedy."""
    found = defaultdict(list)
    for row in standings:
        why = row.lateness.remedy if row.points else row.note
        if row.status == UNREADABLE:
            why += " Ask for the saved notebook, and give that to `autograder grade`."
        if why and row.score is None:
            found[why].append(row.student)
    return [{"reason": sentence(why), "students": students} for why, students in found.items()]
