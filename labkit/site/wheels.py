"""Wheels of the packages that Pyodide lacks, packed from those installed here, with no download."""

from collections.abc import Mapping
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from labkit.packing import contents, library, requirements, zipped
from labkit.site.pyodide import PACKAGES

BORROWED = ["comm", "ipywidgets", "seaborn"]
# All that labkit needs inside a notebook, so its wheel adds no JupyterLab to a host such as Colab.
IN_A_NOTEBOOK = {*PACKAGES, *BORROWED}
_WHEEL = "Wheel-Version: 1.0\nGenerator: labkit\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_wheels(notebooks: Mapping[str, bytes], folder: Path) -> list[Path]:
    """Write the wheels in `folder`. That of labkit carries the data and these notebooks."""
    folder.mkdir(parents=True)
    return [_labkit(notebooks, folder), *(_borrowed(name, folder) for name in BORROWED)]


def _labkit(notebooks: Mapping[str, bytes], folder: Path) -> Path:
    installed = distribution("labkit")
    version = installed.version.partition("+")[0]
    files = library("labkit/data/", left_out=("book/", "site/"))
    files |= {f"labkit/notebooks/{name}": content for name, content in notebooks.items()}
    needed = [line for name, line in requirements().items() if name in IN_A_NOTEBOOK]
    metadata = [
        "Metadata-Version: 2.1",
        "Name: labkit",
        f"Version: {version}",
        f"Requires-Python: {installed.metadata['Requires-Python']}",
        *(f"Requires-Dist: {line}" for line in needed),
    ]
    about = {"METADATA": "\n".join(metadata) + "\n", **_licences("labkit")}
    return _write("labkit", version, files, about, folder)


def _borrowed(name: str, folder: Path) -> Path:
    installed, spec = distribution(name), find_spec(name)
    assert spec and spec.origin
    files = contents(Path(spec.origin).parent, f"{name}/")
    about = {"METADATA": installed.read_text("METADATA") or "", **_licences(name)}
    return _write(name, installed.version, files, about, folder)


def _licences(name: str) -> dict[str, str]:
    files = [path for path in distribution(name).files or [] if path.name.startswith("LICENSE")]
    return {path.name: path.read_text("utf-8") for path in files}


def _write(
    name: str, version: str, files: dict[str, bytes], about: dict[str, str], folder: Path
) -> Path:
    """Write a wheel of `files`. Those in `about` describe the package."""
    info = f"{name}-{version}.dist-info"
    about = about | {"WHEEL": _WHEEL}
    files = files | {f"{info}/{part}": text.encode() for part, text in about.items()}
    files[f"{info}/RECORD"] = "".join(f'"{f}",,\n' for f in [*files, f"{info}/RECORD"]).encode()
    path = folder / f"{name}-{version}-py3-none-any.whl"
    path.write_bytes(zipped(files))
    return path
