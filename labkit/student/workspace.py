"""A student's working folder: fill it without touching saved work, and open JupyterLab on it."""

import os
import subprocess
import sys
from pathlib import Path

from labkit.commandline import Refusal, serve_jupyterlab
from labkit.paths import NOTEBOOKS
from labkit.staging import write_whole

FIRST_PAGE = "start-here.ipynb"


def copy_course(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy what is missing. Return the notebooks copied and the notebooks kept."""
    if folder.exists() and not folder.is_dir():
        raise Refusal(f"{folder} is a file. Name a folder to work in.")
    files = [
        path.relative_to(NOTEBOOKS)
        for path in sorted(NOTEBOOKS.rglob("*"))
        if path.is_file() and ".ipynb_checkpoints" not in path.parts
    ]
    missing = [name for name in files if not os.path.lexists(folder / name)]
    for name in files:
        # Checks must match their notebook, so they are renewed only together with it.
        if name in missing or Path(str(name).replace(".checks.json", ".ipynb")) in missing:
            write_whole({folder / name: (NOTEBOOKS / name).read_bytes()})
    notebooks = [name for name in files if name.suffix == ".ipynb"]
    return [n for n in notebooks if n in missing], [n for n in notebooks if n not in missing]


def open_jupyterlab(folder: Path, options: list[str]) -> None:
    """Serve `folder` until the student quits, compiling the library meanwhile."""
    warm = [sys.executable, "-P", "-m", "labkit.warm"]  # -P: not a `labkit` folder that lies here
    warming = subprocess.Popen(warm, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        serve_jupyterlab(folder, f"/lab/tree/{FIRST_PAGE}", options)
    finally:
        warming.terminate()
