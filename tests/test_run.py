"""run.py decides when to install. Here the installer is a stand-in: CI runs the real one."""

import os
import runpy
import shutil

import pytest

from labkit.paths import RUN_SCRIPT


@pytest.fixture
def install():
    """Install in a folder, and return the words of the installer's commands."""

    def run(folder, *extras):
        folder.mkdir(exist_ok=True)
        script = runpy.run_path(shutil.copy(RUN_SCRIPT, folder))["install"].__globals__
        steps = []

        def step(*command):
            steps.extend(map(str, command))
            if "venv" in command:
                shutil.rmtree(script["VENV"], ignore_errors=True)
                script["SCRIPTS"].mkdir(parents=True)
                (script["SCRIPTS"] / ("python.exe" if os.name == "nt" else "python")).touch(0o755)

        script.update(step=step, find_uv=lambda: "uv")
        script["install"](list(extras))
        return steps

    return run


def test_it_installs_once_and_again_when_more_is_needed(install, tmp_path):
    (tmp_path / "pyproject.toml").write_text("first", encoding="utf-8")
    assert "venv" in install(tmp_path)
    assert install(tmp_path) == []
    assert install(tmp_path, "site")[-1] == ".[site]"
    assert install(tmp_path) == install(tmp_path, "site") == []
    (tmp_path / "pyproject.toml").write_text("second", encoding="utf-8")
    again = install(tmp_path)
    assert "install" in again and "venv" not in again


def test_a_folder_that_was_renamed_gets_a_new_environment(install, tmp_path):
    install(tmp_path / "course 2")
    assert "venv" in install((tmp_path / "course 2").rename(tmp_path / "course"))
    assert install(tmp_path / "course") == []
