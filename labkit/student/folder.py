"""Find a student's working folder, and the labs in it under whatever names they now have."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from labkit.checking.release import (
    Notebook,
    Release,
    UnusableChecks,
    read_notebook,
    release_beside,
    release_in,
    source_of,
)
from labkit.paths import files_in

FIRST_PAGE = "start-here.ipynb"
EARLIER = "earlier"  # the folder, beside a lab, that keeps it as it was before each correction

_LANDMARKS = [FIRST_PAGE, "own-data.ipynb", "chapters/01-exploration.ipynb"]
_CHECK = re.compile(r"""labkit\.check\(["']([\w-]+)["']""")


@dataclass
class FoundLab:
    path: Path
    name: str
    notebook: Notebook | None = None  # None if the file cannot be read
    release: Release | None = None  # None if its checks are lost


def is_working_folder(folder: Path) -> bool:
    return (folder / "labs").is_dir() and any((folder / name).is_file() for name in _LANDMARKS)


def working_folder_around(place: Path) -> Path | None:
    """The working folder that `place` is, or lies in."""
    place = place.resolve()
    return next(filter(is_working_folder, [place, *place.parents]), None)


def labs_in(folder: Path) -> Iterator[FoundLab]:
    """Any other folder may be huge, so only a working folder is searched to its full depth."""
    if is_working_folder(folder):
        paths = [path for path in files_in(folder).values() if path.suffix == ".ipynb"]
    else:
        paths = sorted([*folder.glob("[!.]*.ipynb"), *folder.glob("[!.]*/[!.]*.ipynb")])
    for path in paths:
        if EARLIER not in path.relative_to(folder).parts and (found := _lab_at(path)):
            yield found


def _lab_at(path: Path) -> FoundLab | None:
    try:
        notebook = read_notebook(path)
    except (OSError, ValueError):
        return FoundLab(path, path.stem) if path.parent.name == "labs" else None
    name, release = _lab_name(notebook), None
    with suppress(UnusableChecks):
        release = release_in(notebook) or release_beside(path.parent, name)
    name = release.lab if release else name
    return FoundLab(path, name, notebook, release) if name else None


def _lab_name(notebook: Notebook) -> str:
    """What the metadata says. Failing that, the lab whose tests the notebook has."""
    if name := stamp_of(notebook).get("lab"):
        return name
    code = [source_of(cell) for cell in notebook["cells"] if cell.get("cell_type") == "code"]
    has_tests = any(source.startswith("# Hidden cases") for source in code)
    named = Counter(_CHECK.findall("\n".join(code))).most_common(1)
    return named[0][0] if named and has_tests else ""


def stamp_of(notebook: Notebook) -> dict[str, str]:
    return (notebook.get("metadata") or {}).get("labkit") or {}
