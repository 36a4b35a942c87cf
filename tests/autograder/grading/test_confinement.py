"""Confinement on the oldest kernels, and beside packages that must stay closed."""

import subprocess
import sys
from pathlib import Path

from autograder.sandbox.landlock import READ
from autograder.sandbox.readable import readable

FIRST_LANDLOCK = """
import os, sys
from autograder.sandbox import landlock, linux, seccomp
shared, private = sys.argv[1:]
linux.drop_privileges()
landlock.restrict([(shared, landlock.READ)], level=1)
seccomp.restrict(deny_signals=True)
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
    opened = {Path(path) for path, rights in readable([], [tmp_path / "course"]) if rights == READ}
    paths = {name: tmp_path.resolve() / name for name in files}
    assert {name: bool(opened & {path, *path.parents}) for name, path in paths.items()} == files
