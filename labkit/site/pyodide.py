"""What the site takes from Pyodide, which is Python and its packages compiled for the browser."""

import json
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION, PYODIDE_VERSION

from labkit.commandline import Refusal

# Loaded before the first cell, since an import inside labkit cannot wait for a download.
PACKAGES = [
    "ipython",
    "jedi",
    "matplotlib",
    "micropip",
    "numpy",
    "pandas",
    "scikit-learn",
    "scipy",
    "tqdm",
]
_CORE = ["pyodide-lock.json", "pyodide.mjs", "pyodide.asm.wasm", "python_stdlib.zip"]
_ADVICE = (
    f"Unpack pyodide-{PYODIDE_VERSION}.tar.bz2 from https://github.com/pyodide/pyodide/releases "
    "and name the folder that holds pyodide.mjs."
)


def check_distribution(folder: Path) -> None:
    """Refuse a folder with which the site would build, but its notebooks would not start."""
    _require(folder, _CORE)
    try:
        lock = json.loads((folder / "pyodide-lock.json").read_bytes())
        python, packages = lock["info"]["python"], lock["packages"]
    except (ValueError, KeyError, TypeError) as error:
        raise Refusal(f"{folder / 'pyodide-lock.json'} is damaged. {_ADVICE}") from error
    if not python.startswith(f"{PYODIDE_PYTHON_VERSION}."):
        raise Refusal(
            f"The Pyodide in {folder} has Python {python}, and JupyterLite needs "
            f"{PYODIDE_PYTHON_VERSION}. {_ADVICE}"
        )
    needed = list(PACKAGES)
    for name in needed:  # the list grows by what each package needs in turn
        package = packages.get(name.lower().replace("_", "-"))
        if package is None:
            raise Refusal(f"The Pyodide in {folder} has no {name}. {_ADVICE}")
        _require(folder, [package["file_name"]])
        needed += [other for other in package["depends"] if other not in needed]


def _require(folder: Path, names: list[str]) -> None:
    for name in names:
        if not (folder / name).is_file():
            raise Refusal(f"{folder} has no {name}. {_ADVICE}")
