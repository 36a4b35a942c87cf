import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import pytest

import labkit

REFERENCE = Path(__file__).parent / "reference"


def pytest_configure():
    """A shell starts background jobs with Ctrl-C ignored, and some tests press it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever needs a course, a server or a browser is slow."""
    for item in items:
        if {"pristine_course", "page", "serve", "mark"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def reference():
    """Read a file of tests/reference by its name without the ending."""
    return lambda name: json.loads((REFERENCE / f"{name}.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def reference_rows():
    """The rows that a reference file was computed on."""

    def rows(dataset, values):
        table = labkit.load(dataset)[values["columns"]]
        return (table - table.mean()) / table.std() if values.get("scaled") else table

    return rows


@pytest.fixture
def page():
    """A page in headless Chromium: the system's, or else the one that Playwright installed."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(chromium).exists() and not os.environ.get("CI"):
            pytest.skip("no Chromium: put it on PATH, or run `playwright install chromium`")
        only_here = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        browser = playwright.chromium.launch(executable_path=chromium, args=[only_here])
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.set_default_timeout(120_000)
        yield page
        browser.close()


@pytest.fixture
def mark():
    """Start `autograder mark` with these arguments. Get its whole address, and its process."""
    servers = []

    def start(*arguments):
        program = [sys.executable, "-c", "from autograder.cli import main; main()", "mark"]
        command = [*program, "--no-browser", "--port=0", *map(str, arguments)]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return servers[-1].stdout.readline().split()[-1], servers[-1]

    yield start
    for server in servers:
        server.terminate()
        server.communicate()


@pytest.fixture
def serve(tmp_path):
    """Start a command that serves Jupyter on loopback, and get its address with the token."""
    servers = []

    def start(*command, cwd=tmp_path):
        runtime, log = tmp_path / "jupyter-runtime", tmp_path / "jupyter.log"
        environment = os.environ | {
            "JUPYTER_RUNTIME_DIR": str(runtime),
            "JUPYTER_CONFIG_DIR": str(tmp_path / "jupyter-config"),
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        }
        offline = [
            "--no-browser",
            "--ip=127.0.0.1",
            "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        with log.open("w") as output:
            server = subprocess.Popen(
                [*map(str, command), *offline], cwd=cwd, env=environment, stderr=output
            )
        servers.append(server)
        while not (found := re.search(r"(http://127[\d.:]+)\S*token=(\w+)", log.read_text())):
            assert server.poll() is None, log.read_text()
            time.sleep(0.2)
        while server.poll() is None:  # it prints its address before it listens
            with suppress(URLError), urlopen(f"{found[1]}/api"):
                return found[1], found[2]
            time.sleep(0.2)
        pytest.fail(log.read_text())

    yield start
    for server in servers:
        server.terminate()
        server.wait()
