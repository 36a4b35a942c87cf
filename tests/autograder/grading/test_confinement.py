"""Confinement on the oldest kernels, beside packages that must stay closed, and its proof."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from autograder.sandbox import confinement, linux
from autograder.sandbox.confinement import CannotConfine
from autograder.sandbox.limits import Limits
from autograder.sandbox.runners import start_runner
from labkit.commandline import Refusal

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses Landlock")

FIRST_LANDLOCK = """
import os, sys
from autograder.sandbox import linux
shared, private = sys.argv[1:]
linux.landlock_version = lambda: 1
linux.confine([(shared, "read")], supervised=False)
print(open(shared).read())
for attempt in [
    lambda: os.open(shared, os.O_RDONLY | os.O_TRUNC),
    lambda: os.truncate(shared, 0),
    lambda: open(shared, "w"),
    lambda: open(private),
    lambda: os.kill(os.getppid(), 0),
]:
    try:
        attempt()
    except PermissionError:
        print("denied")
"""


def test_seccomp_makes_up_for_what_the_first_landlock_lacks(tmp_path):
    paths = [tmp_path / "shared", tmp_path / "private"]
    for path in paths:
        path.write_text("text")
    shown = subprocess.check_output([sys.executable, "-c", FIRST_LANDLOCK, *paths], text=True)
    assert shown.split() == ["text"] + ["denied"] * 5


def test_installed_masters_and_a_checkout_are_closed(tmp_path, monkeypatch):
    files = {
        "installed/numbers_/__init__.py": True,
        "installed/autograder/__init__.py": False,
        "installed/autograder/labs/iris.py": False,
        "checkout/pyproject.toml": False,
        "checkout/.git/config": False,
        "checkout/tests/__init__.py": False,
        "course/venv/package/__init__.py": True,
        "course/secret": False,
    }
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for folder in "installed", "checkout", "course/venv":
        monkeypatch.syspath_prepend(tmp_path / folder)
    rules = confinement.file_rules([tmp_path / "course"])
    opened = {Path(path) for path, access in linux.landlock_rules(rules) if access == "read"}
    paths = {name: tmp_path.resolve() / name for name in files}
    assert {name: bool(opened & {path, *path.parents}) for name, path in paths.items()} == files
    profile = confinement.sandbox_exec(rules)
    assert {name: macos_allows_reading(profile, path) for name, path in paths.items()} == files


STARTING = """
import sys
read = set()
sys.addaudithook(lambda event, of: event in ("open", "os.listdir") and read.add(str(of[0])))
from autograder.sandbox.worker import load_libraries
load_libraries()
print(*read, sep="\\n")
"""


@pytest.mark.slow
def test_on_macos_a_worker_may_read_the_code_that_it_starts_with():
    read = subprocess.check_output([sys.executable, "-P", "-c", STARTING], text=True).splitlines()
    grader = Path(confinement.__file__).resolve().parent.parent
    ours = [Path(path).resolve() for path in read if Path(path).exists()]
    homes = {grader.parent, Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()}
    code = [path for path in ours if homes & {path, *path.parents}]
    profile = confinement.sandbox_exec(confinement.file_rules([]))
    denied = {path for path in code if not macos_allows_reading(profile, path)}
    assert grader in code and {path.parent for path in denied} <= {grader / "__pycache__"}
    assert not macos_allows_reading(profile, grader / "labs" / "iris.py")


def macos_allows_reading(command, path):
    """A model of sandbox-exec, in which the last line that matches a path decides."""
    values = dict(word.split("=", 1) for word in command[2:-2:2])
    lines = re.findall(r'\((\w+) file-read\*.* \((\w+) \(param "(\w+)"', command[-1])
    assert len(lines) == len(values)
    verdict = "deny"
    for action, reach, name in lines:
        if Path(values[name]) in ([path, *path.parents] if reach == "subpath" else [path]):
            verdict = action
    return verdict == "allow"


# Each breaks the confinement in the worker's own process, as a system with a fault would.
FAULTS = {
    "can read .*secret": "linux._restrict_files = lambda *_: None",
    "can open a socket": "linux._install = lambda *_: None",
    "cannot use the libraries": "linux.landlock_rules = lambda _: []",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runner", "flaw"), list(zip(["forked", "portable", "forked"], FAULTS, strict=True))
)
def test_nothing_runs_unless_confinement_proves_itself(runner, flaw, tmp_path, monkeypatch):
    fault = f"from autograder.sandbox import linux\n{FAULTS[flaw]}"
    (tmp_path / "sitecustomize.py").write_text(fault, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("AUTOGRADER_RUNNER", runner)
    with (
        start_runner(Limits(), []) as started,
        pytest.raises(CannotConfine, match=flaw),
        started.sandbox({}),
    ):
        pytest.fail("a student's code would have run")


def test_a_misspelt_runner_is_refused(monkeypatch):
    monkeypatch.setenv("AUTOGRADER_RUNNER", "fresh")
    with pytest.raises(Refusal, match="forked or portable"):
        start_runner(Limits(), [])
