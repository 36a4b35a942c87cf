"""From a download to marks in the gradebook. Read `grade_class` first: it calls all the rest."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, wait
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course import Course, digest_of
from autograder.grade.notebook import CORES, Graded, Grader, Job
from autograder.grade.saving import Arrival, save
from autograder.grade.summary import Summary
from autograder.intake.collecting import collect, in_course, submitted_folder
from autograder.intake.downloads import TIMESTAMP, Submission
from autograder.intake.files import Room, Unreadable, file_entry, folder_entries, read_entries
from autograder.lab import Lab
from autograder.results import Result, read_result, read_results
from autograder.sandbox.limits import Limits
from autograder.sandbox.runners import start_runner
from labkit.commandline import Refusal

if TYPE_CHECKING:
    from autograder.gradebook import Marks

Progress = Callable[[int, int], None]


def grade_class(
    course: Course,
    name: str,
    submissions: Path | None = None,
    limits: Limits | None = None,
    *,
    force: bool = False,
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
        Grade unchanged work too, and let older work replace newer.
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
        from autograder.gradebook import Marks

        marks, summary = Marks(gradebook, lab), Summary(name)
        summary.strays = ["/".join(entry.parts) for entry in strays]
        waiting = [sent for sent in arrived if only is None or only(sent.student)]
        if only is None:
            waiting += _out_of_date(course, lab, waiting)
        total, jobs = len(waiting), dict[Job, Arrival]()
        while waiting or jobs:
            progress(total - len(waiting) - len(jobs), total)
            if waiting and len(jobs) < 2 * CORES + 2:
                arrival, result = _receive(course, lab, waiting.pop(0), limits, force, summary)
                if arrival.before and not force and _is_done(course, marks, arrival.before, result):
                    summary.add(arrival.before, fresh=False)
                else:
                    jobs[grader.start(result, arrival.files)] = arrival
                continue
            wait([job.run for job in jobs], return_when=FIRST_COMPLETED)
            job = next(job for job in jobs if job.run.done())
            save(course, marks, jobs.pop(job), grader.finish(job))
            summary.add(job.result, fresh=True)
        progress(total, total)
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
    return _kept(course, lab, stale) if stale else []


def _kept(course: Course, lab: Lab, students: set[str]) -> list[Submission]:
    return [sent for sent in in_course(course, lab.name) if sent.student in students]


def _receive(
    course: Course, lab: Lab, sent: Submission, limits: Limits, force: bool, summary: Summary
) -> tuple[Arrival, Result]:
    """Read the files, and begin their result."""
    before = read_result(course, lab.name, sent.student)
    if before and before.student != sent.student:
        raise Refusal(
            f"The students {before.student!r} and {sent.student!r} would share a folder on "
            "this disk. Rename one of them."
        )
    if not force and _is_older(sent, before) and (kept := _kept(course, lab, {sent.student})):
        note = "This work is older than what was graded before, which still counts."
        summary.attention[sent.student] = [f"{note} To replace it, use --force."]
        sent = kept[0]
    result = Result(sent.student, lab.name, sent.name, lms_id=sent.lms_id)
    result.submitted_at, result.flagged_late = sent.submitted_at, sent.flagged_late
    try:
        files = read_entries(sent.entries, Room())
    except Unreadable as why:
        files, result.unreadable = {}, str(why)
    result.file_name = min(files.keys() - {TIMESTAMP}, default="")
    result.files_digest, result.lab_digest = digest_of(files), lab.digest
    if before and sent.in_course:  # submitted/ does not hold what the LMS said
        result.name, result.lms_id = before.name, before.lms_id
        if before.files_digest == result.files_digest:
            result.submitted_at, result.flagged_late = before.submitted_at, before.flagged_late
    result.digest = digest_of({"": f"{result.text()}{limits}".encode()})
    return Arrival(sent, files, before), result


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


def _is_older(sent: Submission, before: Result | None) -> bool:
    now, then = sent.submitted_at, before.submitted_at if before else None
    if sent.in_course or not now or not then:
        return False
    return ("+" in now) == ("+" in then) and now < then
