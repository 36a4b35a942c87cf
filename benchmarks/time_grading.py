"""`autograder grade` beside stock `nbgrader autograde`, as commands, start-up included.

With --quick, which takes about two minutes, nbgrader and the portable runner grade only the first
few of the class. nbgrader's time for all 60 is then estimated from its times for 1 and for those.
"""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from autograder.build.install import create_course
from autograder.course import Course
from autograder.demo import Synthesiser
from benchmarks.timing import Row
from labkit.commandline import put_scripts_on_path

LAB, SIZE, FEW = "college", 60, 10


def run(command, folder, **environment):
    """The seconds that a command takes, and the most memory that its own process holds."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(
            command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.2)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{command[0]} failed:\n{log.read().decode()[-2000:]}")
    return time.perf_counter() - started, peak


def scores(course):
    with course.gradebook() as gradebook:
        return {
            (sent.student.id, grade.name): grade.auto_score
            for sent in gradebook.notebook_submissions(LAB, LAB)
            for grade in sent.grades
        }


def copy_of(course, name):
    return Course.open(shutil.copytree(course.root, course.root.with_name(name)))


def ours(pristine, submissions, runner):
    course = copy_of(pristine, f"{runner}-{submissions.name}")
    command = ["autograder", "grade", LAB, submissions]
    return course, *run(command, course.root, AUTOGRADER_RUNNER=runner)


def stock(pristine, submissions):
    course = copy_of(pristine, f"stock-{submissions.name}")
    settings = f"c = get_config()\nc.CourseDirectory.course_id = {course.settings['id']!r}\n"
    (course.root / "nbgrader_config.py").write_text(settings, encoding="utf-8")
    for student in submissions.iterdir():
        shutil.copytree(student, course.submitted(student.name, LAB))
    return course, run(["nbgrader", "autograde", LAB], course.root)[0]


def first(count, submissions):
    part = submissions.with_name(f"first-{count}")
    for student in sorted(submissions.iterdir())[:count]:
        shutil.copytree(student, part / student.name)
    return part


def rows(options):
    put_scripts_on_path()
    with tempfile.TemporaryDirectory() as scratch:
        pristine = create_course(Path(scratch, "course"), [LAB])
        synthesiser, whole = Synthesiser(pristine, LAB), Path(scratch, "class")
        synthesiser.write_class(whole, SIZE)
        assert len({path.read_bytes() for path in whole.glob("*/*")}) == SIZE
        count = FEW if options.quick else SIZE
        compared = first(count, whole)
        by_stock, theirs = stock(pristine, compared)
        expected, for_all, peer = scores(by_stock), theirs, "nbgrader"
        if options.quick:
            each = (theirs - stock(pristine, first(1, whole))[1]) / (count - 1)
            for_all, peer = theirs + each * (SIZE - count), "nbgrader (estimated)"

        graded, seconds, memory = ours(pristine, whole, "forked")
        agrees = expected.items() <= scores(graded).items()
        work = f"Grade {SIZE} different submissions of `{LAB}`"
        note = f"{len(expected):,} marks compared; grader's peak memory {memory / 1e6:.0f} MB"
        yield Row(work, seconds, peer, for_all, 20, agrees, note)
        again, _ = run(["autograder", "grade", LAB, whole], graded.root)
        yield Row(f"The same {SIZE} again, unchanged", again)

        graded, slower, _ = ours(pristine, compared, "portable")
        work = f"Grade {count} of them with the portable runner"
        yield Row(work, slower, "nbgrader", theirs, 2, expected == scores(graded))
        if not options.quick:
            synthesiser.write_class(large := Path(scratch, "large"), 10 * SIZE, seed=1)
            _, longer, more = ours(pristine, large, "forked")
            note = f"{longer / seconds:.1f}x the time of {SIZE}; peak memory {more / 1e6:.0f} MB"
            yield Row(f"Grade {10 * SIZE} submissions", longer, target=10 * seconds, note=note)
