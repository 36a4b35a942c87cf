"""Grade any nbgrader course's assignments with labkit and with stock nbgrader, and compare.

    python -m benchmarks.try_assignments SOURCE SUBMITTED [--students N]

The two folders are only read. Times are those of whole commands, with all that they start.
Stock nbgrader runs the submissions with no confinement, so give it only work that you trust.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from autograder.build.install import create_course
from benchmarks.time_grading import copy_of
from labkit.commandline import put_scripts_on_path


def run(course, *command):
    """The seconds that a command takes: of the processor, and by the clock."""
    before, started = os.times(), time.perf_counter()
    done = subprocess.run(command, cwd=course.root, capture_output=True, text=True)
    if done.returncode:
        print(f"`{' '.join(command)}` failed:\n{done.stderr[-1000:]}")
    return sum(os.times()[2:4]) - sum(before[2:4]), time.perf_counter() - started


def marks(course, name):
    with course.gradebook() as gradebook:
        return {
            (sent.student_id, book.name, grade.name): (grade.auto_score, grade.needs_manual_grade)
            for sent in gradebook.assignment_submissions(name)
            for book in sent.notebooks
            for grade in book.grades
        }


def compare(pristine, name, handed_in, size):
    for number, folder in zip(range(size), cycle(handed_in)):
        student = folder.parent.name if number < len(handed_in) else f"copy-{number}"
        shutil.copytree(folder, pristine.submitted(student, name))
    run(pristine, "nbgrader", "generate_assignment", name)
    ours, stock = copy_of(pristine, f"ours-{name}"), copy_of(pristine, f"stock-{name}")
    settings = f"c = get_config()\nc.CourseDirectory.course_id = {stock.settings['id']!r}\n"
    (stock.root / "nbgrader_config.py").write_text(settings, encoding="utf-8")
    times = run(ours, "autograder", "grade", name), run(stock, "nbgrader", "autograde", name)
    found, expected = marks(ours, name), marks(stock, name)
    differing = [key for key in sorted(found | expected) if found.get(key) != expected.get(key)]
    print(f"{name}: {size} students, {len(expected)} marks, {len(differing)} differ")
    for kind, mine, theirs in zip(["processor", "clock"], *times, strict=True):
        print(f"  {kind}: labkit {mine:.1f} s, nbgrader {theirs:.1f} s, {theirs / mine:.1f}x")
    for key in differing:
        print(f"  {'/'.join(key)}: labkit {found.get(key)}, nbgrader {expected.get(key)}")
    return bool(expected) and not differing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="holds <assignment>/<notebook>")
    parser.add_argument("submitted", type=Path, help="holds <student>/<assignment>/<notebook>")
    parser.add_argument("--students", type=int, help="repeat the submissions to make this many")
    arguments = parser.parse_args()
    put_scripts_on_path()
    with tempfile.TemporaryDirectory() as scratch:
        pristine = create_course(Path(scratch, "course"), ["iris"])
        shutil.copytree(arguments.source, pristine.root / "source", dirs_exist_ok=True)
        for autotests in arguments.source.parent.glob("autotests.yml"):
            shutil.copy(autotests, pristine.root)
        agreed = [
            compare(pristine, folder.name, handed_in, arguments.students or len(handed_in))
            for folder in sorted(arguments.source.glob("*/"))
            if (handed_in := sorted(arguments.submitted.glob(f"*/{folder.name}/")))
        ]
    sys.exit(0 if agreed and all(agreed) else "The marks differ, or there were none to compare.")


if __name__ == "__main__":
    main()
