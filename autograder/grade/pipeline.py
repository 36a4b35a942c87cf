"""From a download to marks in the gradebook. Read `grade_class` first: it calls all the rest."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course import Course, Files, digest_of
from autograder.grade.notebook import CORES, Graded, Grader, Job
from autograder.grade.ordinary import OrdinaryGrader, Settings
from autograder.grade.saving import Arrival, save, save_versions
from autograder.grade.summary import Summary
from autograder.intake.collecting import (
    collect,
    in_course,
    refuse_other_lab,
    submitted_folder,
    what_it_holds,
)
from autograder.intake.downloads import TIMESTAMP, Submission
from autograder.intake.files import Room, Unreadable, file_entry, folder_entries, read_entries
from autograder.intake.restoring import left_behind
from autograder.intake.versions import History, Version
from autograder.lab import Lab
from autograder.results import Result, read_result, read_results
from autograder.sandbox.limits import Limits
from autograder.sandbox.runners import start_runner
from labkit.commandline import Refusal

if TYPE_CHECKING:
    from autograder.gradebook import Marks

Progress = Callable[[int, int], None]
Wanted = Callable[[str], bool]
Pins = Mapping[str, int | None]


def grade_class(
    course: Course,
    name: str,
    submissions: Path | None = None,
    limits: Limits | None = None,
    *,
    force: bool = False,
    pins: Pins | None = None,
    only: Wanted | None = None,
    progress: Progress = lambda done, total: None,
) -> Summary:
    """Grade every submission that is new or changed, and commit each student as they finish.

    Parameters
    ----------
    course, name
    submissions : Path, optional
        A folder of `<student>/<file>`, or an LMS's zip. By default, the course's submitted/.
    limits : Limits, optional
    force : bool
        Grade unchanged work too.
    pins : mapping, optional
        By student, the number of the version that is to count, or None for the latest.
    only : callable, optional
        Says by id which students to grade. Without it, everyone who was graded against an earlier
        version of the lab is graded again, in `submissions` or not.
    progress : callable
        Called with the number of students dealt with, and their total.
    """
    lab, pins = Lab.read(course, name), pins or {}
    limits = limits or Limits(usual_seconds(course, name))
    settings = Settings.read(course, lab) if lab.ordinary else None
    source = submissions or submitted_folder(course)
    with (
        course.lock(),
        start_runner(limits, [course.root, course.secret, source]) as server,
        collect(source, course, name) as (arrived, strays),
        course.gradebook() as gradebook,  # nbgrader loads while the server does
        OrdinaryGrader(server, lab, settings) if settings else Grader(server, lab) as grader,
    ):
        from autograder.deadlines.changes import apply_deadlines
        from autograder.gradebook import Marks

        refuse_other_lab(source, arrived, course, lab)
        marks = Marks(gradebook, lab)
        summary = Summary(name, strays=["/".join(entry.parts) for entry in strays])
        sent = _whom_to_grade(course, lab, arrived, only, pins)

        # 1. Read each student's files, and settle which version counts.
        arrivals = (_receive(course, lab, each, limits, pins, summary) for each in sent)
        # 2. Pass over work that is graded already.
        changed = arrivals if force else _changed(course, marks, arrivals, summary)
        # 3. Rebuild each notebook, run it confined, and judge the values that come back.
        for arrival, graded in _graded(grader, changed):
            if arrival.history.rival:
                arrival, graded = _against_rival(grader, limits, arrival, graded, summary)
            # 4. Save the files, the verdicts and the marks, all or nothing.
            save(course, marks, arrival, graded)
            summary.add(graded.result, fresh=True)
            progress(summary.count, len(sent))
        # 5. Work out lateness, and what is left for a person.
        apply_deadlines(course, gradebook, name)
        gradebook.db.commit()
        results = {result.student: result for result in read_results(course, name)}
        summary.doubts, summary.to_mark = marks.by_hand.doubts(results), marks.count_unmarked()
    return summary


def usual_seconds(course: Course, name: str) -> float:
    """The time limit for a cell, if none is given. An ordinary assignment has nbgrader's."""
    is_ordinary = name in course.ordinary()
    return Settings.read(course, Lab.read(course, name)).seconds if is_ordinary else Limits.seconds


def grade_file(
    submitted: Path, lab: Lab, limits: Limits | None = None, private: Iterable[Path] = ()
) -> Graded:
    """Grade one notebook, archive or folder without a course. Its code cannot read `private`."""
    result, alone = Result("student", lab.name), not submitted.is_dir()
    entries = [file_entry(submitted, submitted.parent)] if alone else folder_entries(submitted)
    try:
        files = read_entries(list(entries), Room())
    except Unreadable as why:
        files, result.unreadable = {}, str(why)
    with (
        start_runner(limits or Limits(), [submitted, *private]) as server,
        Grader(server, lab) as grader,
    ):
        return grader.finish(grader.start(result, files))


def _whom_to_grade(
    course: Course, lab: Lab, arrived: list[Submission], only: Wanted | None, pins: Pins
) -> list[Submission]:
    """Those who have sent work, and those whose kept work must be graded again."""
    sent = [each for each in arrived if only is None or only(each.student)]
    again = set(pins)
    if only is None:
        results = read_results(course, lab.name)
        again |= {result.student for result in results if result.lab_digest != lab.digest}
    again -= {each.student for each in sent}
    kept = {each.student: each for each in in_course(course, lab.name)} if again else {}
    return sent + [kept.get(who, Submission(who, in_course=True)) for who in sorted(again)]


def _receive(
    course: Course, lab: Lab, sent: Submission, limits: Limits, pins: Pins, summary: Summary
) -> Arrival:
    """Read the files, and settle which version counts."""
    before = read_result(course, lab.name, sent.student)
    if before and before.student != sent.student:
        raise Refusal(
            f"The students {before.student!r} and {sent.student!r} would share a folder on "
            "this disk. Rename one of them."
        )
    history = History.read(course, lab.name, sent.student, before)
    look, note = partial(what_it_holds, course=course, lab=lab), ""
    if sent.entries or not history.counting:  # an empty folder replaces nothing
        note = history.receive(sent, look)
    if sent.student in pins:
        history.pin(pins[sent.student], look)
        note = ""
    assert history.counting is not None
    arrival = _arrival(sent.student, lab, limits, history, history.counting, before)
    _tell(summary, arrival.result, note)
    return arrival


def _arrival(
    student: str,
    lab: Lab,
    limits: Limits,
    history: History,
    version: Version,
    before: Result | None,
) -> Arrival:
    files = history.files(version)
    result = _begin_result(student, lab, version, history.doubt, files)
    result.name = result.name or (before.name if before else "")
    if lab.ordinary and len(history.versions) > 1:
        result.held = left_behind(files, map(history.files, history.versions), lab)
    result.digest = digest_of({"": f"{result.text()}{limits}".encode()})
    return Arrival(history, files, before, result)


def _tell(summary: Summary, result: Result, note: str) -> None:
    if note:
        summary.note(result.student, result.name, f"{note} See `autograder versions {result.lab}`.")


def _against_rival(
    grader: Grader, limits: Limits, arrival: Arrival, graded: Graded, summary: Summary
) -> tuple[Arrival, Graded]:
    """Grade the version that counted before, which may be the later, and keep one of the two."""
    history, student, lab = arrival.history, arrival.result.student, grader.lab

    def grade(version: Version | None) -> tuple[Arrival, Graded]:
        assert version is not None
        again = _arrival(student, lab, limits, history, version, arrival.before)
        return again, grader.finish(grader.start(again.result, again.files))

    tried, doubt = {history.counting: (arrival, graded)}, history.doubt
    tried[history.rival] = _, rival = grade(history.rival)
    changes = [_worth(graded, name) - _worth(rival, name) for name in lab.points]
    reworded = any(
        graded.result.answers.get(name) != rival.result.answers.get(name)
        for name in lab.questions
        if _worth(graded, name) and _worth(rival, name)
    )
    note = history.weigh(max(changes) > 0, min(changes) < 0, reworded)
    _tell(summary, arrival.result, note)
    return tried[history.counting] if history.doubt == doubt else grade(history.counting)


def _worth(graded: Graded, name: str) -> float:
    """For comparing versions. What waits for a marker is worth a little more than nothing."""
    score = 0.0 if graded.result.unreadable else graded.scores.get(name)
    return 1e-6 if score is None else score


def _begin_result(student: str, lab: Lab, version: Version, doubt: str, files: Files) -> Result:
    return Result(
        student,
        lab.name,
        version.name,
        file_name=min(files.keys() - {TIMESTAMP}, default=""),
        submitted_at=version.submitted_at,
        flagged_late=version.flagged_late,
        unread_time=version.unread_time,
        source=version.source,
        first_seen=version.first_seen,
        doubt=doubt,
        unreadable=version.unreadable,
        lms_id=version.lms_id,
        files_digest=version.digest,
        lab_digest=lab.digest,
    )


def _changed(
    course: Course, marks: "Marks", arrivals: Iterable[Arrival], summary: Summary
) -> Iterator[Arrival]:
    for arrival in arrivals:
        if arrival.before and _is_done(course, marks, arrival.before, arrival.result):
            save_versions(course, arrival)
            summary.add(arrival.before, fresh=False)
        else:
            yield arrival


def _is_done(course: Course, marks: "Marks", before: Result, result: Result) -> bool:
    """Whether nothing has changed, and all that the last grading wrote is still there."""
    if before.digest != result.digest:
        return False
    folder = course.autograded(result.student, result.lab)
    scores = marks.scores(result.student)
    if before.unreadable:
        return all(score is None for score in scores.values())
    expected = before.scores(marks.lab.points)
    written = all((folder / f"{name}.ipynb").is_file() for name in marks.lab.notebooks)
    return written and all(scores.get(name) == expected[name] for name in expected)


def _graded(grader: Grader, arrivals: Iterator[Arrival]) -> Iterator[tuple[Arrival, Graded]]:
    """Each as it finishes. Enough are under way to fill the cores, and no more are in memory."""
    jobs: dict[Job, Arrival] = {}
    while True:
        for arrival in islice(arrivals, 2 * CORES + 2 - len(jobs)):
            jobs[grader.start(arrival.result, arrival.files)] = arrival
        if not jobs:
            return
        wait([job.run for job in jobs], return_when=FIRST_COMPLETED)
        job = next(job for job in jobs if job.run.done())
        yield jobs.pop(job), grader.finish(job)
