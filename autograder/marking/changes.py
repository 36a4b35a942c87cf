"""Save what a marker decided, unless the answer or its mark is no longer the one that they saw.

The served page and the assistants' files send the same changes. One that cannot be saved is kept,
and the page shows it beside the answer. So nothing is overwritten unseen, and nothing is lost.
"""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

from autograder.handmarks import RECEIVED, Basis, Given, Mark
from autograder.inert import plain
from autograder.marking.queue import Answer, Queue, numbers
from labkit.commandline import Refusal

SAVED, ALREADY, CONFLICT, OUTDATED, GONE = "saved", "already", "conflict", "outdated", "gone"


@dataclass(frozen=True)
class Change:
    task: str
    submissions: list[str]  # all that gave this answer
    seen: str  # the state of the marks when the marker looked
    bases: dict[str, Basis]  # and what the marker looked at, by gradebook name
    thread: str  # the same for a marker's second thoughts on this answer, which may replace it
    revision: int
    marker: str
    marks: dict[str, Given | None]  # those that were touched; None takes a mark away
    comment: str

    @classmethod
    def parse(cls, fields: Any) -> "Change":
        try:
            bases = {name: Basis.parse(basis) for name, basis in fields["bases"].items()}
            marker = plain(fields["marker"])
            marks = {
                name: None if mark is None else _given(mark, bases[name], marker)
                for name, mark in fields["marks"].items()
            }
            where = str(fields["task"]), [str(one) for one in fields["submissions"]]
            when = str(fields["thread"]), int(fields["revision"])
            comment = plain(fields["comment"]).strip()
            return cls(*where, str(fields["seen"]), bases, *when, marker, marks, comment)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise Refusal(f"A mark is not as the marking page writes it ({error!r}).") from None


def _given(fields: dict[str, Any], basis: Basis, marker: str) -> Given:
    score, extra, ticked = float(fields["score"]), float(fields["extra"]), fields["ticked"]
    if not (0 <= score <= basis.worth + 1e-6 and math.isfinite(score + extra)):
        raise ValueError(f"{score:g} is not between 0 and {basis.worth:g}")
    if score + extra < 0:
        raise ValueError(f"extra credit of {extra:g} takes it below 0")
    if ticked is not None and not set(ticked) <= set(range(len(basis.rubric or []))):
        raise ValueError("the rubric has no such line")
    return Given(basis, score, extra, ticked and sorted(ticked), confirmed=True, marker=marker)


def receive(queue: Queue, change: Change) -> dict[str, str]:
    """What became of the change, for each of its submissions. The caller commits."""
    queue.by_hand.take_turn()
    return {submission: _receive(queue, change, submission) for submission in change.submissions}


def _receive(queue: Queue, change: Change, submission: str) -> str:
    answer = queue.answer(submission, change.task)
    if not answer or change.bases.keys() != {mark.name for mark in answer.marks}:
        return GONE
    earlier = next((row for row in answer.received if row.thread == change.thread), None)
    same_answer = all(change.bases[mark.name].is_of(mark.now) for mark in answer.marks)
    refused = CONFLICT if same_answer else OUTDATED
    if earlier and earlier.revision >= change.revision:
        return refused if earlier.waiting else ALREADY
    if same_answer and answer.state in (change.seen, earlier and earlier.left):
        _save(queue, answer, change)
        outcome = SAVED
    else:
        outcome = ALREADY if same_answer and _agrees(answer, change) else refused
    if outcome == ALREADY:  # two markers stand behind it now, so neither may change it alone
        others = RECEIVED.update().filter_by(submission=submission, task=change.task)
        queue.session.execute(others.values(left=None))
    _record(queue, answer, change, waiting=outcome == refused, saved=outcome == SAVED)
    return outcome


def _wanted(mark: Mark, change: Change) -> Mark:
    given = change.marks.get(mark.name, mark.given)
    if given and given.basis == mark.now and given.score == mark.auto and not given.extra:
        given = None  # the grader's own mark needs no override
    return replace(mark, given=given, flag="" if mark.name in change.marks else mark.flag)


def _agrees(answer: Answer, change: Change) -> bool:
    def meaning(mark: Mark) -> Any:
        if (points := replace(mark, flag="").points) is None:
            return mark.given and replace(mark.given, marker="")
        return points, (mark.mended and mark.mended.ticked) or []

    same_marks = all(meaning(mark) == meaning(_wanted(mark, change)) for mark in answer.marks)
    return same_marks and change.comment == answer.text.strip()


def _save(queue: Queue, answer: Answer, change: Change) -> None:
    if change.marks:  # the marker has seen the other markers' changes, and has decided
        settled = RECEIVED.update().filter_by(submission=answer.submission, task=change.task)
        queue.session.execute(settled.values(waiting=False))
        for mark in answer.marks:
            queue.by_hand.write(replace(_wanted(mark, change), flag=""))
    if answer.comment:
        queue.by_hand.write_comment(answer.comment, change.comment)


def _record(queue: Queue, answer: Answer, change: Change, waiting: bool, saved: bool) -> None:
    key = {"submission": answer.submission, "task": change.task, "thread": change.thread}
    queue.session.execute(RECEIVED.delete().filter_by(**key))
    offered = {name: given and numbers(given) for name, given in change.marks.items()}
    bases = {name: asdict(basis) for name, basis in change.bases.items()}
    after = queue.answer(answer.submission, change.task) if saved else None
    row = RECEIVED.insert().values(
        **key,
        revision=change.revision,
        answer=change.bases[answer.marks[0].name].answer,
        change={
            "marker": change.marker,
            "marks": offered,
            "bases": bases,
            "comment": change.comment,
        },
        left=after and after.state,
        waiting=waiting,
    )
    queue.session.execute(row)
