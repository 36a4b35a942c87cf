"""Find the record that an answer is checked against, and never one that has been corrected."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from labkit.checking.practice import is_practice, practice_record
from labkit.checking.records import Record, record_from
from labkit.checking.release import (
    SELF_STUDY,
    Release,
    UnusableChecks,
    demands,
    read_notebook,
    read_release,
    release_beside,
    release_in,
    unpack_release,
)
from labkit.paths import NOTEBOOKS, SOLUTIONS

IN_A_BROWSER = sys.platform == "emscripten"  # where the page saves and updates a lab by itself
HOW_TO_UPDATE = (
    "Reload this page, and the site will bring the lab up to date."
    if IN_A_BROWSER
    else "Save, run labkit.update() in a new cell, and do as it says."
)
_loaded: dict[str, Release] = {}


def load_checks(lab: str, digest: str, packed: str) -> None:
    """Load the checks that a lab carries. Its first code cell calls this.

    `digest` names the release for the grader, which unpacks nothing that a student sends.
    """
    release = _loaded[lab] = unpack_release(packed)
    if correction_of(release):
        print(f"The {lab} lab has been corrected since this copy was made.\n{HOW_TO_UPDATE}")
    else:
        print(f"The checks of the {lab} lab are ready.")


def find_record(lab: str, exercise: str, notebook: Mapping[str, Any]) -> Record:
    """An exercise's record as it now stands. If the notebook is behind, this prints a notice.

    `notebook` holds the notebook's variables.
    """
    if is_practice(lab):
        return practice_record(lab, exercise)
    own = own_release(lab, notebook)
    latest = correction_of(own) or own
    if exercise not in latest.records:
        if exercise in own.records:
            raise UnusableChecks(f"A correction has taken this exercise out. {HOW_TO_UPDATE}")
        raise UnusableChecks(
            f"The {lab} lab has no {exercise!r}. It has: {', '.join(latest.records)}."
        )
    if exercise in changed_exercises(own, latest):
        print(
            "↻ Out of date: this exercise has been corrected since your copy was made.\n"
            f"It is checked as it now stands.\n{HOW_TO_UPDATE}\n"
            "If you have done that, run the folded cell at the top again.\n"
        )
    return records_to_check(latest)[exercise]


def records_to_check(release: Release) -> dict[str, Record]:
    """Nobody grades someone who studies alone, so then every part of a quiz is checked."""
    records = dict(release.records)
    solutions = _solutions(release.lab) if release.course == SELF_STUDY else {}
    for name, record in records.items():
        if record.marked_later and (parts := solutions.get(name, {}).get("hidden_parts")):
            later = record_from(parts)
            cases = [case for case in later.cases if case.args[0] in record.marked_later]
            records[name] = replace(
                record,
                cases=record.cases + cases,
                explanations=record.explanations | later.explanations,
                marked_later=[],
            )
    return records


def solutions_to(lab: str, notebook: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The solutions to a chapter or a lab, by task. A class's lab has none, wherever it is run."""
    is_alone = is_practice(lab) or own_release(lab, notebook).course == SELF_STUDY
    return _solutions(lab) if is_alone else {}


def solutions_name(lab: str) -> str:
    return f"{lab.replace(' ', '-')}.json"


def _solutions(lab: str) -> dict[str, dict[str, Any]]:
    with suppress(OSError):
        return json.loads((SOLUTIONS / solutions_name(lab)).read_bytes())
    return {}


def changed_exercises(own: Release, latest: Release) -> list[str]:
    """Those whose statement, blank answer or demands a correction has changed, and new ones."""
    return [name for name in latest.records if latest is not own and _differs(name, own, latest)]


def _differs(exercise: str, own: Release, latest: Release) -> bool:
    if exercise not in own.records:
        return True
    cells = {exercise, f"{exercise}-statement"} & own.cells.keys()
    reworded = any(own.cells[name] != latest.cells.get(name) for name in cells)
    return reworded or demands(own.records[exercise]) != demands(latest.records[exercise])


def correction_of(own: Release) -> Release | None:
    """The installed release of the lab, if it is a correction of this one."""
    installed = installed_release(own.lab)
    if installed is None or not installed.corrects(own):
        return None
    # A checks file may be a class's own, and then labkit's lab is no correction of it.
    return installed if own.course or installed.course != SELF_STUDY else None


def installed_release(lab: str) -> Release | None:
    with suppress(OSError, ValueError):
        return read_release(NOTEBOOKS / "labs" / f"{lab}.ipynb")
    return None


def own_release(lab: str, notebook: Mapping[str, Any]) -> Release:
    """The release that the notebook came with."""
    if release := _loaded.get(lab) or next(filter(None, _on_disk(lab, notebook)), None):
        return release
    raise UnusableChecks(
        f"The checks of a lab called {lab!r} are not loaded. Run the folded cell at the top of "
        "that lab's notebook."
    )


def folder_of(notebook: Mapping[str, Any]) -> Path:
    """The notebook's folder, even after a change of directory: IPython notes where it started."""
    return Path(*notebook.get("_dh", [])[:1])


def _on_disk(lab: str, notebook: Mapping[str, Any]) -> Iterator[Release | None]:
    """Where the checks may be when their cell has not been run, the likeliest first."""
    folders = [folder_of(notebook), Path()]
    this_file = notebook.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
    if this_file:
        yield _carried(lab, folders[0] / Path(this_file).name)
    for folder in folders:
        yield _carried(lab, folder / f"{lab}.ipynb")
        yield release_beside(folder, lab)
    yield installed_release(lab)


def _carried(lab: str, path: Path) -> Release | None:
    with suppress(OSError, ValueError):
        release = release_in(read_notebook(path))
        return release if release and release.lab == lab else None
    return None
