"""Share the marking out as files that open in a browser, and merge the marks that come back."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from autograder.course import Course
from autograder.inert import plain
from autograder.marking import changes
from autograder.marking.changes import Change, receive
from autograder.marking.queue import Fields, Queue, fingerprint
from autograder.marking.scores import standings
from autograder.marking.server import course_key, page
from labkit.commandline import Refusal
from labkit.staging import write_whole

FORMAT = 1  # of the files of marks


def split(
    course: Course, lab: str, assistants: list[str], by_question: bool, out: Path
) -> dict[Path, Counter[str]]:
    """Write each assistant's file. Return how many answers to each task it has.

    Parameters
    ----------
    assistants : list of str
        Each is a name, or `NAME=TASK,TASK`. Tasks that are named go to those who have them, and
        the other questions to the other assistants.
    by_question : bool
        Keep each question with one marker, in place of giving everyone an equal share of it.
    """
    rows = standings(course, lab).values()
    with course.gradebook() as gradebook:
        queue = Queue(course, gradebook.db, lab)
        wishes = _wishes(assistants, [task.name for task in queue.lab.tasks])
        named = {task for tasks in wishes.values() for task in tasks}
        waiting = [answer for answer in queue.answers(rows) if answer.needs_a_person]
        wanted = [one for one in waiting if one.task.name in {*queue.lab.questions, *named}]
        shares = _shares(queue.entries(wanted), wishes, by_question)
        if not any(shares.values()):
            raise Refusal(f"No answer in {lab} waits for these markers. See `autograder mark`.")
        paths = {name: out / f"{lab}-{name}.html" for name in shares}
        write_whole({paths[name]: _file(queue, name, own) for name, own in shares.items() if own})
    return {paths[name]: Counter(entry["task"] for entry in own) for name, own in shares.items()}


def _wishes(assistants: list[str], tasks: list[str]) -> dict[str, list[str]]:
    wishes: dict[str, list[str]] = {}
    for wish in assistants:
        name, _, listed = wish.partition("=")
        if not re.fullmatch(r"\w[\w .'-]*", name):
            raise Refusal(
                f"{name!r} cannot go in a file's name. Give plain names, with spaces between them."
            )
        if name.casefold() in map(str.casefold, wishes):
            raise Refusal(f"{name} is named twice. For two questions, write {name}=ONE,OTHER.")
        wishes[name] = [task for task in listed.split(",") if task]
        if unknown := [task for task in wishes[name] if task not in tasks]:
            raise Refusal(f"There is no task {unknown[0]!r}. Choose from {', '.join(tasks)}.")
    return wishes


def _shares(
    entries: list[Fields], wishes: dict[str, list[str]], by_question: bool
) -> dict[str, list[Fields]]:
    """Deal the answers out, each to whoever has the fewest of those who may mark it."""
    shares: dict[str, list[Fields]] = {name: [] for name in wishes}
    free = [name for name, tasks in wishes.items() if not tasks]
    tasks = sorted({entry["task"] for entry in entries})
    markers = {task: [name for name in wishes if task in wishes[name]] for task in tasks}
    unclaimed = [task for task in tasks if not markers[task]]
    for place, task in enumerate(unclaimed):
        if by_question and free:  # with more assistants than questions, some share one
            markers[task] = free[place :: len(unclaimed)] or [free[place % len(free)]]
        else:
            markers[task] = free
    for entry in sorted(entries, key=lambda entry: entry["task"]):
        if markers[entry["task"]]:
            shares[min(markers[entry["task"]], key=lambda name: len(shares[name]))].append(entry)
    return shares


def _file(queue: Queue, marker: str, entries: list[Fields]) -> bytes:
    """The marking page with its answers inside. A cell that many students have is there once."""
    cells: dict[str, str] = {}
    work = {}
    for entry in entries:
        sections = queue.work(entry["submissions"][0], entry["task"])
        cells |= {fingerprint(html): html for shown in sections.values() for html in shown}
        work[entry["key"]] = {name: [*map(fingerprint, shown)] for name, shown in sections.items()}
    outline, tasks = queue.outline(), {entry["task"] for entry in entries}
    outline["tasks"] = [task for task in outline["tasks"] if task["name"] in tasks]
    share = {"queue": outline | {"entries": entries}, "work": work, "cells": cells}
    return page(queue.course, queue.lab.name, marker=marker, share=share)


def merge(course: Course, paths: list[Path]) -> Iterator[str]:
    """Save the marks in these files, and say what became of them. A bad file stops them all."""
    files = [(path, *_read(course, path)) for path in paths]
    with course.gradebook() as gradebook:
        for path, lab, sent in files:
            queue, counts, lines = Queue(course, gradebook.db, lab), Counter[str](), []
            for change in sent:
                for submission, outcome in receive(queue, change).items():
                    counts[outcome] += 1
                    if outcome in _NOT_SAVED:
                        who = queue.student(submission) or "a student who is gone"
                        lines.append(f"  {change.task} of {who}: {_NOT_SAVED[outcome]}")
                gradebook.db.commit()
            saved, already = counts[changes.SAVED], counts[changes.ALREADY]
            yield f"{path.name}: {saved} saved, {already} already here, {len(lines)} not saved."
            yield from map(plain, lines)
    for lab in dict.fromkeys(lab for _, lab, _ in files):
        rows = standings(course, lab).values()
        if left := sum(None in row.points.values() for row in rows):
            yield f"{lab}: students who wait for a marker: {left}. Run `autograder mark {lab}`."
        else:
            yield f"{lab}: all that is graded is now marked."


_NOT_SAVED = {
    changes.CONFLICT: "someone else has marked it differently. The marking page shows both.",
    changes.OUTDATED: "the answer has changed since. The marking page shows the mark beside it.",
    changes.GONE: "that work or that task is no longer in the course.",
}


def _read(course: Course, path: Path) -> tuple[str, list[Change]]:
    if path.suffix.casefold() in (".html", ".htm"):
        raise Refusal(
            f"{path} is the page to mark in, and holds no marks. Ask for the .json file that its "
            "button “Download my marks” saves."
        )
    try:
        fields = json.loads(path.read_bytes())
        if fields["labkitMarks"] > FORMAT:
            raise Refusal("It was made by a newer labkit.")
        if fields["course"] != course_key(course):
            raise Refusal("It holds marks for another course.")
        return course.assignments([fields["lab"]])[0], [
            Change.parse(one) for one in fields["changes"]
        ]
    except (KeyError, TypeError, ValueError):
        why = "It is not a whole file of marks, as “Download my marks” saves it."
    except Refusal as refusal:
        why = str(refusal)
    raise Refusal(f"{path}: {why} Nothing was merged.")
