"""The marking page in a browser, for a class of 1,500 whose written answers all differ."""

import json
import shutil
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import nbformat
from playwright.sync_api import sync_playwright

from autograder.build.install import create_course
from autograder.demo import Synthesiser
from autograder.grade.pipeline import grade_class
from autograder.gradebook import Marks
from autograder.lab import Lab
from autograder.marking.scores import standings
from autograder.results import read_result
from benchmarks.timing import Row
from labkit.commandline import put_scripts_on_path
from labkit.staging import write_whole

MARKED = 30
# From the Enter key to the frame after the one that has the next answer in it.
NEXT_ANSWER = """() => { window.waited = new Promise((done) => {
  addEventListener("keydown", async ({ timeStamp }) => {
    const frame = () => new Promise(requestAnimationFrame);
    do await frame(); while (!document.querySelector("#answer > div"));
    await frame();
    done((performance.now() - timeStamp) / 1000);
  }, { once: true });
}) }"""


def large_class(folder, size):
    """One notebook is graded. The others are copies of its results, with other written answers."""
    course = create_course(folder / "course", ["iris"])
    write_whole({folder / "sent/0/iris.ipynb": nbformat.writes(Synthesiser(course, "iris").solved)})
    grade_class(course, "iris", folder / "sent")
    lab, first = Lab.read(course, "iris"), read_result(course, "iris", "0")
    notebook = json.loads((course.autograded("0", "iris") / "iris.ipynb").read_bytes())
    written = {cell["id"]: cell for cell in notebook["cells"] if cell["id"] in lab.questions}
    scores = dict.fromkeys(lab.questions) | first.scores(lab.points)
    with course.gradebook() as gradebook:
        marks = Marks(gradebook, lab)
        for student in map(str, range(1, size)):
            for name, cell in written.items():
                cell["source"] = f"Answer {student}. {lab.task(name).model_answer}"
            answers = first.answers | dict.fromkeys(lab.questions, student)
            result = replace(first, student=student, answers=answers)
            marks.enrol(result, full_name=False)
            marks.record(result, scores, set(), None)
            path = course.autograded(student, "iris") / "iris.ipynb"
            write_whole({result.path(course): result.text(), path: json.dumps(notebook)})
        gradebook.db.commit()
    return course


def mark_some(address):
    """The seconds until the first answer shows, and then to each next one."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        started = time.perf_counter()
        page.goto(address)
        page.locator("#answer > div").wait_for()
        opening, waits = time.perf_counter() - started, []
        for _ in range(MARKED):
            page.keyboard.type("13", delay=250)  # a very quick reader
            page.evaluate(NEXT_ANSWER)
            page.keyboard.press("Enter")
            waits.append(page.evaluate("window.waited"))
        page.get_by_text("All saved").wait_for()
    return opening, waits


def rows(options):
    put_scripts_on_path()
    size = 150 if options.quick else 1500
    with tempfile.TemporaryDirectory() as scratch:
        course = large_class(Path(scratch), size)
        command = ["autograder", "mark", "--no-browser", "--port=0", "--course", course.root]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                opening, waits = mark_some(server.stdout.readline().split()[-1])
            finally:
                server.terminate()
        marks = [row.points["hardest_species"] for row in standings(course, "iris").values()]
    yield Row(f"Open the marking page for {size:,} students", opening)
    slowest = f"the slowest of {MARKED} took {max(waits) * 1000:.0f} ms"
    agrees = marks.count(2) == MARKED
    yield Row(
        "From Enter to the next answer", median(waits), target=0.1, agrees=agrees, note=slowest
    )
