"""`autograder grade` beside stock `nbgrader autograde`, as commands, start-up included."""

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
from labkit.warm import warm

LAB = "college"


def run(command, folder):
    """The seconds that a command takes, and the most memory that its own process holds."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=log)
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


def ours(pristine, submissions):
    course = copy_of(pristine, f"graded-{submissions.name}")
    return course, *run(["autograder", "grade", LAB, submissions], course.root)


def stock(pristine, submissions):
    course = copy_of(pristine, "stock")
    settings = f"c = get_config()\nc.CourseDirectory.course_id = {course.settings['id']!r}\n"
    (course.root / "nbgrader_config.py").write_text(settings, encoding="utf-8")
    for student in submissions.iterdir():
        shutil.copytree(student, course.submitted(student.name, LAB))
    return course, run(["nbgrader", "autograde", LAB], course.root)[0]


def rows(options):
    put_scripts_on_path()
    warm()  # neither side should pay for the first compilation
    size = 6 if options.quick else 60
    with tempfile.TemporaryDirectory() as scratch:
        pristine = create_course(Path(scratch, "course"), [LAB])
        synthesiser = Synthesiser(pristine, LAB)
        small, large = Path(scratch, "small"), Path(scratch, "large")
        synthesiser.write_class(small, size)
        different = len({path.read_bytes() for path in small.glob("*/*")})
        graded, seconds, memory = ours(pristine, small)
        by_stock, theirs = stock(pristine, small)
        agrees = different == size and scores(graded) == scores(by_stock)
        work = f"Grade {size} different submissions of `{LAB}`"
        note = f"{len(scores(graded)):,} marks compared; grader's peak memory {memory / 1e6:.0f} MB"
        yield Row(work, seconds, "nbgrader", theirs, None if options.quick else 10, agrees, note)
        again, _ = run(["autograder", "grade", LAB, small], graded.root)
        yield Row(f"The same {size} again, unchanged", again)
        if not options.quick:
            synthesiser.write_class(large, 10 * size, seed=1)
            _, longer, more = ours(pristine, large)
            note = f"{longer / seconds:.1f}x the time of {size}; peak memory {more / 1e6:.0f} MB"
            yield Row(f"Grade {10 * size} submissions", longer, target=10 * seconds, note=note)
