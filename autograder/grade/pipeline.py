"""From a download to marks in the gradebook. Read `grade_class` first: it calls all the rest."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course import Course, Files, digest_of
from autograder.grade.notebook import CORES, Graded, Grader, Job
from autograder.grade.saving import Arrival, save, save_versions
from autograder.grade.summary import Summary
from autograder.intake.collecting import collect, in_course, submitted_folder
from autograder.intake.downloads import TIMESTAMP, Submission
from autograder.intake.files import Room, Unreadable, file_entry, folder_entries, read_entries
from autograder.intake.reading import recognise
from autograder.intake.versions import History
from autograder.lab import Lab
from autograder.results import Result, read_result, read_results
from autograder.sandbox.limits import Limits
from autograder.sandbox.runners import start_runner
from labkit.commandline import Refusal

if TYPE_CHECKING:
    from autograder.gradebook import Marks

Progress = Callable[[int, int], None]
Pins = Mapping[str, int | None]


def grade_class(
    course: Course,
    name: str,
    submissions: Path | None = None,
    limits: Limits | None = None,
    *,
    force: bool = False,
    pins: Pins | None = None,
    only: Callable[[str], bool] | None = None,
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
    lab, limits = Lab.read(course, name), limits or Limits()
    source = submissions or submitted_folder(course)
    with (
        course.lock(),
        start_runner(limits, [course.root, course.secret, source]) as server,
        collect(source, course, name) as (arrived, strays),
        course.gradebook() as gradebook,  # nbgrader loads while the server does
        Grader(server, lab) as grader,
    ):
        from autograder.deadlines.changes import apply_deadlines
        from autograder.gradebook import Marks

        marks, summary = Marks(gradebook, lab), Summary(name)
        summary.strays = ["/".join(entry.parts) for entry in strays]
        waiting = [sent for sent in arrived if only is None or only(sent.student)]
        absent = (pins or {}).keys() - {sent.student for sent in waiting}
        waiting += [Submission(student, in_course=True) for student in absent]
        if only is None:
            waiting += _out_of_date(course, lab, waiting)
        total, jobs = len(waiting), dict[Job, Arrival]()
        while waiting or jobs:
            progress(total - len(waiting) - len(jobs), total)
            if waiting and len(jobs) < 2 * CORES + 2:
                sent = waiting.pop(0)
                arrival = _receive(course, lab, sent, pins or {}, summary)
                result = _begin_result(sent.student, lab, arrival, limits)
                if arrival.before and not force and _is_done(course, marks, arrival.before, result):
                    save_versions(course, arrival, result)
                    summary.add(arrival.before, fresh=False)
                else:
                    jobs[grader.start(result, arrival.files)] = arrival
                continue
            wait([job.run for job in jobs], return_when=FIRST_COMPLETED)
            job = next(job for job in jobs if job.run.done())
            save(course, marks, jobs.pop(job), grader.finish(job))
            summary.add(job.result, fresh=True)
        progress(total, total)
        apply_deadlines(course, gradebook, name)
        gradebook.db.commit()
        summary.to_mark = marks.count_unmarked()
    return summary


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


def _out_of_date(course: Course, lab: Lab, arrived: list[Submission]) -> list[Submission]:
    """The work of other students, who were graded before the lab was corrected."""
    results = read_results(course, lab.name)
    stale = {result.student for result in results if result.lab_digest != lab.digest}
    stale -= {sent.student for sent in arrived}
    return [sent for sent in in_course(course, lab.name) if sent.student in stale] if stale else []


def _receive(course: Course, lab: Lab, sent: Submission, pins: Pins, summary: Summary) -> Arrival:
    """Read the files, and settle which version counts."""
    before = read_result(course, lab.name, sent.student)
    if before and before.student != sent.student:
        raise Refusal(
            f"The students {before.student!r} and {sent.student!r} would share a folder on "
            "this disk. Rename one of them."
        )
    history = History.read(course, lab.name, sent.student, before)
    note = ""
    if sent.entries or not history.counting:  # an empty folder replaces nothing
        note = history.receive(sent, lambda files: _has_notebook(files, lab))
    if sent.student in pins:
        history.pin(pins[sent.student])
    elif note:
        summary.note(sent.student, sent.name, f"{note} See `autograder versions {lab.name}`.")
    assert history.counting is not None
    return Arrival(history, history.files(history.counting), before)


def _has_notebook(files: Files, lab: Lab) -> bool:
    try:
        recognise(files, lab)
    except Unreadable:
        return False
    return True


def _begin_result(student: str, lab: Lab, arrival: Arrival, limits: Limits) -> Result:
    version = arrival.history.counting
    assert version is not None
    result = Result(
        student,
        lab.name,
        version.name or (arrival.before.name if arrival.before else ""),
        file_name=min(arrival.files.keys() - {TIMESTAMP}, default=""),
        submitted_at=version.submitted_at,
        flagged_late=version.flagged_late,
        unread_time=version.unread_time,
        source=version.source,
        first_seen=version.first_seen,
        doubt=arrival.history.doubt,
        unreadable=version.unreadable,
        lms_id=version.lms_id,
        files_digest=version.digest,
        lab_digest=lab.digest,
    )
    result.digest = digest_of({"": f"{result.text()}{limits}".encode()})
    return result


def _is_done(course: Course, marks: "Marks", before: Result, result: Result) -> bool:
    """Whether nothing has changed, and all that the last grading wrote is still there."""
    if before.digest != result.digest:
        return False
    notebook = course.autograded(result.student, result.lab) / f"{result.lab}.ipynb"
    scores = marks.scores(result.student)
    if before.unreadable:
        return all(score is None for score in scores.values())
    expected = before.scores(marks.lab.points)
    return notebook.is_file() and all(scores.get(name) == expected[name] for name in expected)
