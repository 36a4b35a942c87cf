"""What a student waits for: a chapter in a clean kernel, a widget's redraw, and a check."""

import json
import os
import tempfile
import time
from contextlib import redirect_stdout
from functools import partial
from io import StringIO

import nbformat
from nbclient import NotebookClient

import labkit
from autograder.authoring import Exercise
from autograder.build.master import SHIPPED, masters_in, read_master
from benchmarks.timing import Row, timed
from labkit.paths import NOTEBOOKS

MOVE_CONTROLS = """
import json, time
from labkit.widgets import Explorer

finished, redraws = time.time(), []
for explorer in [shown for shown in Out.values() if isinstance(shown, Explorer)]:
    for control in explorer.inputs.values():
        for index in [i for i in range(len(control.options)) if i != control.index]:
            started = time.perf_counter()
            control.index = index
            redraws.append(time.perf_counter() - started)
print(json.dumps([finished, redraws]))
"""


def chapter_seconds(path):
    """The time to run the chapter, and that of its slowest redraw."""
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(MOVE_CONTROLS))
    with tempfile.TemporaryDirectory() as scratch:
        started = time.time()
        NotebookClient(notebook, resources={"metadata": {"path": scratch}}).execute()
    finished, redraws = json.loads(notebook.cells[-1].outputs[0].text)
    return finished - started, max(redraws)


def slowest_check(path):
    exercises = [task for task in read_master(path).tasks if isinstance(task, Exercise)]
    with redirect_stdout(StringIO()):
        times = {
            task.name: timed(partial(labkit.check, path.stem, task.name, task.solution), 0.05)[0]
            for task in exercises
        }
    return max(times.values())


def slowest(work, times, limit):
    name = max(times, key=times.get)
    return Row(f"Slowest {work}", times[name], target=limit, note=f"in `{name}`")


def rows(options):
    os.environ["LABKIT_NUMBA"] = "0"
    chapters = {path.stem: chapter_seconds(path) for path in NOTEBOOKS.glob("chapters/*.ipynb")}
    yield slowest("chapter, in a new kernel", {name: t[0] for name, t in chapters.items()}, 15)
    yield slowest("redraw", {name: t[1] for name, t in chapters.items()}, 0.3)
    yield slowest("check", {path.stem: slowest_check(path) for path in masters_in(SHIPPED)}, 0.1)
    del os.environ["LABKIT_NUMBA"]
