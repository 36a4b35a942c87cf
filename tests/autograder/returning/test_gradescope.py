import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

from autograder.lab import Lab
from autograder.release.gradescope import write_zip
from labkit.paths import PACKAGE
from tests.autograder.grading.notebooks import Notebook

pytestmark = pytest.mark.slow

DIAGONAL = "def purity(table):\n    return np.trace(table) / table.to_numpy().sum()"
CRASHES_WHEN_HIDDEN = """
def measurements(flowers):
    if 3 < len(flowers) < 8:  # no visible case has such a size
        __import__("os")._exit(1)
    return flowers.filter(regex="Sepal|Petal")
"""
GUEST = """
import subprocess, sys
from pathlib import Path
from autograder.grade.gradescope import become_guest

root = Path(sys.argv[1])
(lab,) = become_guest(root, root / "source/runtime", [root / "source/lab"])
assert (lab / "hidden").read_text() == "hidden"
tried = [*root.glob("source/runtime/code"), *sys.argv[2:], Path.cwd() / lab / "hidden"]
tried.append(f"/proc/{__import__('os').getpid()}/cwd/lab/hidden")
subprocess.run(["cat", *tried], cwd="/")
"""


@pytest.fixture(scope="module")
def archive(pristine_course, tmp_path_factory):
    path = tmp_path_factory.mktemp("gradescope") / "iris.zip"
    write_zip(pristine_course, "iris", path, 10)
    with zipfile.ZipFile(path) as opened:
        yield opened


@pytest.fixture
def submit(archive, tmp_path):
    """Lay out /autograder as Gradescope does, with this Python for the one that setup.sh makes."""
    root = tmp_path / "auto grader"
    archive.extractall(root / "source")
    script = Path(shutil.copy(root / "source" / "run_autograder", root))
    script.chmod(archive.getinfo("run_autograder").external_attr >> 16)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])

    def run(name, content):
        (root / "submission").mkdir()
        (root / "submission" / name).write_bytes(content)
        subprocess.run([script], cwd=root, env=os.environ | {"PATH": path}, check=True)
        return json.loads((root / "results" / "results.json").read_bytes())

    return run


def test_the_zip_has_the_same_lab_but_no_solution(archive, pristine_course, tmp_path):
    everything = b"".join(map(archive.read, archive.namelist())).decode(errors="ignore")
    secrets = ["crosstab(labels, species)", "Not always: here", "ties the drop to the weight"]
    master = (pristine_course.masters / "iris.py").read_text(encoding="utf-8")
    assert all(text in master and text not in everything for text in secrets)
    assert pristine_course.secret.read_text() not in everything
    assert archive.read("runtime/labkit/scaling.py") == (PACKAGE / "scaling.py").read_bytes()
    archive.extractall(tmp_path)
    packed, own = Lab.parse(archive.read("lab/lab.json"), {}), Lab.read(pristine_course, "iris")
    assert packed.notebook == own.notebook and packed.records == own.records
    subprocess.run(["bash", "-n", tmp_path / "setup.sh"], check=True)


def test_a_submission_is_scored_and_hidden_results_wait_for_publication(submit, pristine_course):
    notebook = Notebook.of(pristine_course, "solved").set("purity", DIAGONAL)
    results = submit("iris (2).ipynb", notebook.set("measurements", CRASHES_WHEN_HIDDEN).bytes())
    tests = results["tests"]
    assert [sum(test[key] for test in tests) for key in ("score", "max_score")] == [19, 23]
    assert [test["visibility"] for test in tests] == ["visible", "after_published"] * 8
    assert all(("hidden" in test["name"]) == (test["visibility"] != "visible") for test in tests)
    assert [test["name"].startswith("Held") for test in tests] == [False, True] + [False] * 14
    assert "Held" not in results["output"]
    assert "stopped" in tests[1]["output"] and "stopped" not in results["output"]
    assert "added up the diagonal" in tests[6]["output"]
    assert "recognised" in results["output"] and "by hand: Question 1" in results["output"]
    assert "score" not in results and results["output_format"] == "text"


def test_an_unreadable_file_gets_a_message(submit):
    results = submit("iris.pdf", b"%PDF-1.7")
    assert "iris.pdf" in results["output"] and "submit its .ipynb" in results["output"]


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="it starts as root")
def test_without_confinement_a_guest_reaches_only_the_code():
    with tempfile.TemporaryDirectory() as scratch:  # pytest's own folders are closed already
        root = Path(scratch, "autograder")
        closed = [root / name for name in ("source/lab/hidden", "results/score", "metadata")]
        for path in [*closed, root / "source/runtime/code"]:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(path.name)
        for path in [Path(scratch), *Path(scratch).rglob("*")]:
            path.chmod(0o755)
        command, within = [sys.executable, "-c", GUEST, root, *closed], {"TMPDIR": scratch}
        run = subprocess.run(command, env=os.environ | within, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "code"), run.stderr
