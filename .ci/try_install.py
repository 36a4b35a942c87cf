"""Use an installed labkit as each user would. Run it with that environment's Python."""

import re
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import nbformat
from nbclient import NotebookClient

import labkit

SCRIPTS = Path(sysconfig.get_path("scripts"))


def fetch(address):
    """The server prints its address before it listens."""
    for _ in range(300):
        with suppress(URLError), urlopen(address) as reply:
            return reply.read()
        time.sleep(0.2)
    raise TimeoutError(address)


def start_jupyterlab(folder):
    command = [SCRIPTS / "labkit", "start", folder, "--no-browser", "--ip=127.0.0.1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"(http://127[\d.:]+)\S*(\?token=\w+)", x) for x in server.stderr)
            address, token = next(filter(None, found)).groups()
            assert b"Start here" in fetch(f"{address}/api/contents/start-here.ipynb{token}")
        finally:
            server.terminate()
            server.communicate()


def check_an_answer(folder):
    notebook = nbformat.read(folder / "labs" / "iris.ipynb", 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    _, answer, check = notebook.cells = code[:3]
    answer.source = "def measurements(flowers):\n    return flowers"
    NotebookClient(notebook, resources={"metadata": {"path": folder / "labs"}}).execute()
    assert "Species is still in the table" in check.outputs[0].evalue


def grade_the_demo(folder):
    subprocess.run([SCRIPTS / "autograder", "demo", folder, "--no-open"], check=True)
    (report,) = folder.glob("reports/*.html")
    assert "Synthetic student" in report.read_text(encoding="utf-8")


assert Path(labkit.__file__).is_relative_to(sys.prefix), "this labkit is not an installed one"
with tempfile.TemporaryDirectory() as scratch:
    start_jupyterlab(Path(scratch, "mes études"))
    check_an_answer(Path(scratch, "mes études"))
    grade_the_demo(Path(scratch, "démo"))
print(f"The install on Python {sys.version.split()[0]} works.")
