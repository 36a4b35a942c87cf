"""Use an installed labkit as each user would, on any system. Run it with that environment's Python.

It takes about a minute, and a few under Wine.
"""

import csv
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import nbformat
import psutil
from nbclient import NotebookClient

import labkit
from autograder.build.notebooks import student_notebook, worked_notebook

# What the two installed commands run. Under Wine there are no commands.
LABKIT = [sys.executable, "-P", "-m", "labkit"]
AUTOGRADER = [sys.executable, "-P", "-c", "from autograder.cli import main; main()"]
LOOP = "def purity(table):\n    while True:\n        pass"


def fetch(address):
    """The server prints its address before it listens."""
    for _ in range(300):
        with suppress(URLError), build_opener(ProxyHandler({})).open(address) as reply:
            return reply.read()
        time.sleep(0.2)
    raise TimeoutError(address)


def start_jupyterlab(folder):
    command = [*LABKIT, "start", folder, "--no-browser", "--ip=127.0.0.1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, errors="replace") as server:
        try:
            found = (re.search(r"(http://127[\d.:]+)\S*(\?token=\w+)", x) for x in server.stderr)
            address, token = next(filter(None, found)).groups()
            assert b"Start here" in fetch(f"{address}/api/contents/start-here.ipynb{token}")
        finally:
            for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                with suppress(psutil.Error):
                    process.terminate()
            server.communicate()


def check_an_answer(folder):
    notebook = nbformat.read(folder / "labs" / "iris.ipynb", 4)
    place = [cell.id for cell in notebook.cells].index("measurements")
    *_, answer, check = notebook.cells = notebook.cells[: place + 2]
    answer.source = "def measurements(flowers):\n    return flowers"
    where = {"metadata": {"path": str(folder / "labs")}}
    NotebookClient(notebook, resources=where, startup_timeout=300).execute()
    assert "Species is still in the table" in str(check.outputs), check.outputs


def autograder(*words, cwd, fails=False):
    run = subprocess.run([*AUTOGRADER, *words], cwd=cwd, capture_output=True, errors="replace")
    assert bool(run.returncode) == fails, run.stdout + run.stderr
    return run.stdout + run.stderr


def write_class(course, download):
    """A solved, a blank and a looping notebook, under names that Windows finds hard."""
    source = nbformat.read(course / "source" / "iris" / "iris.ipynb", 4)
    looping = worked_notebook(source)
    next(cell for cell in looping.cells if cell.id == "purity").source = LOOP
    with zipfile.ZipFile(download, "w") as archive:
        archive.writestr("Zoë 李/iris.ipynb", nbformat.writes(worked_notebook(source)))
        archive.writestr("Zoë 李/aux.py", "")
        archive.writestr(f"Zoë 李/{'long ' * 14}name/{'long ' * 36}name.txt", "")
        archive.writestr("blank/iris.ipynb", nbformat.writes(student_notebook(source)))
        archive.writestr("looping/iris.ipynb", nbformat.writes(looping))


def grade_a_class(course):
    autograder("init", course.name, "--lab", "iris", cwd=course.parent)
    write_class(course, course.parent / "class.zip")
    grade = ["grade", "iris", course.parent / "class.zip", "--timeout", "3"]
    if sys.platform == "win32":
        assert "--unconfined" in autograder(*grade, cwd=course, fails=True)
        grade.append("--unconfined")
    assert "ran for more than 3 s" in autograder(*grade, cwd=course)

    autograder("feedback", "iris", cwd=course)
    page = (course / "feedback" / "Zoë 李" / "iris" / "iris.html").read_text(encoding="utf-8")
    assert "Zoë 李" in page and "data:image/png" in page
    autograder("export", "--out", "grades.csv", cwd=course)
    with (course / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    points = {row["student"]: float(row["auto_score"]) for row in rows}
    assert points == {"Zoë 李": 23, "blank": 0, "looping": 20}, points


assert Path(labkit.__file__).is_relative_to(sys.prefix), "this labkit is not an installed one"
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    start_jupyterlab(Path(scratch, "mes études"))
    check_an_answer(Path(scratch, "mes études"))
    grade_a_class(Path(scratch, "cours d'été"))
print(f"The install works on {sys.platform}, with Python {sys.version.split()[0]}.")
