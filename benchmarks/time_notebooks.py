"""What a student waits for: a chapter in a clean kernel, a widget's redraw, and a check."""

import json
import tempfile
import time
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from statistics import median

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


def chapter_rows(path):
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(MOVE_CONTROLS))
    with tempfile.TemporaryDirectory() as scratch:
        started = time.time()
        NotebookClient(notebook, resources={"metadata": {"path": scratch}}).execute()
    finished, redraws = json.loads(notebook.cells[-1].outputs[0].text)
    yield Row(f"Run `{path.stem}`", finished - started, target=15)
    note = f"median of {len(redraws)}: {median(redraws) * 1000:.0f} ms"
    yield Row("Its slowest redraw", max(redraws), target=0.3, note=note)


def check_row(path):
    exercises = [task for task in read_master(path).tasks if isinstance(task, Exercise)]
    with redirect_stdout(StringIO()):
        times = {
            task.name: timed(partial(labkit.check, path.stem, task.name, task.solution), 0.2)[0]
            for task in exercises
        }
    slowest = max(times, key=times.get)
    note = f"`{slowest}`; median {median(times.values()) * 1000:.0f} ms"
    return Row(f"Slowest `check` in `{path.stem}`", times[slowest], target=0.1, note=note)


def rows(options):
    for path in sorted(NOTEBOOKS.glob("chapters/*.ipynb")):
        yield from chapter_rows(path)
    yield from map(check_row, masters_in(SHIPPED))
