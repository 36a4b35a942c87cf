"""Take a class through the grader, a few students at a time, skipping what is done already."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait

from nbgrader.api import Gradebook

from autograder.course import Course
from autograder.grading.gradebook import Marks
from autograder.grading.grader import CORES, Grader, Job
from autograder.grading.keeping import Arrival, keep
from autograder.grading.lab import Lab, digest_of
from autograder.grading.summary import Summary
from autograder.intake.collecting import in_course
from autograder.intake.files import Allowance, Unreadable, read_entries
from autograder.intake.submission import TIMESTAMP, Submission
from autograder.results import Result, read_result, read_results
from autograder.running.sandbox import ForkServer
from labkit.checking.judge import PASSED
from labkit.commandline import Refusal


class MarkingRun:
    def __init__(
        self, course: Course, gradebook: Gradebook, server: ForkServer, into: Summary, force: bool
    ) -> None:
        self.course, self.server, self.summary, self.force = course, server, into, force
        self.lab = Lab.read(course.source(into.lab), into.lab)
        self.marks = Marks(gradebook, self.lab)

    def out_of_date(self, arrived: list[Submission]) -> list[Submission]:
        """The work of other students, who were graded before the lab was corrected."""
        results = read_results(self.course, self.lab.name)
        stale = {result.student for result in results if result.lab_digest != self.lab.digest}
        stale -= {sent.student for sent in arrived}
        return self._kept(stale) if stale else []

    def _kept(self, students: set[str]) -> list[Submission]:
        return [sent for sent in in_course(self.course, self.lab.name) if sent.student in students]

    def grade(self, submissions: list[Submission], progress: Callable[[int, int], None]) -> None:
        waiting, total = submissions[::-1], len(submissions)
        jobs: dict[Job, Arrival] = {}
        with Grader(self.server, self.lab) as grader:
            while waiting or jobs:
                progress(total - len(waiting) - len(jobs), total)
                if waiting and len(jobs) < 2 * CORES + 2:
                    arrival, result = self._receive(waiting.pop())
                    if arrival.before and self._is_done(arrival.before, result):
                        self.summary.add(arrival.before, fresh=False)
                    else:
                        jobs[grader.start(result, arrival.files)] = arrival
                    continue
                wait([job.run for job in jobs], return_when=FIRST_COMPLETED)
                job = next(job for job in jobs if job.run.done())
                keep(self.course, self.marks, jobs.pop(job), grader.finish(job))
                self.summary.add(job.result, fresh=True)
        progress(total, total)
        self.summary.to_mark = self.marks.count_unmarked()

    def _receive(self, sent: Submission) -> tuple[Arrival, Result]:
        """Read the files, and begin their result."""
        before = read_result(self.course, self.lab.name, sent.student)
        if before and before.student != sent.student:
            raise Refusal(
                f"The students {before.student!r} and {sent.student!r} would share a folder on "
                "this disk. Rename one of them."
            )
        if not self.force and _is_older(sent, before) and (kept := self._kept({sent.student})):
            note = "This work is older than what was graded before, which still counts."
            self.summary.attention[sent.student] = [f"{note} To replace it, use --force."]
            sent = kept[0]
        result = Result(sent.student, self.lab.name, sent.name, lms_id=sent.lms_id)
        result.submitted_at, result.flagged_late = sent.submitted_at, sent.flagged_late
        try:
            files = read_entries(sent.entries, Allowance())
        except Unreadable as why:
            files, result.unreadable = {}, str(why)
        result.file_name = min(files.keys() - {TIMESTAMP}, default="")
        result.files_digest, result.lab_digest = digest_of(files), self.lab.digest
        if before and sent.in_course:  # submitted/ does not hold what the LMS said
            result.name, result.lms_id = before.name, before.lms_id
            if before.files_digest == result.files_digest:
                result.submitted_at, result.flagged_late = before.submitted_at, before.flagged_late
        result.digest = digest_of({"": f"{result.text()}{self.server.limits}".encode()})
        return Arrival(sent, files, before), result

    def _is_done(self, before: Result, result: Result) -> bool:
        """Whether nothing has changed, and all that the last grading wrote is still there."""
        if self.force or before.digest != result.digest:
            return False
        notebook = self.course.autograded(result.student, result.lab) / f"{result.lab}.ipynb"
        scores = self.marks.scores(result.student)
        if before.unreadable:
            return all(score is None for score in scores.values())
        return notebook.is_file() and all(
            scores.get(name) == self.lab.points[name] * (verdict.state == PASSED)
            for name, verdict in before.verdicts.items()
        )


def _is_older(sent: Submission, before: Result | None) -> bool:
    now, then = sent.submitted_at, before.submitted_at if before else None
    if sent.in_course or not now or not then:
        return False
    return ("+" in now) == ("+" in then) and now < then
