"""Bring a started lab up to date: the lab's own cells are renewed, and the student's are kept.

This works on notebooks as plain dictionaries and touches no file, so a browser can run it too.
"""

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass

from labkit.checking.release import (
    CHECKS_CELL,
    SELF_STUDY,
    Cell,
    Notebook,
    Release,
    UnusableChecks,
    file_digest,
    ids_of,
    release_in,
    source_of,
    without_checks,
)
from labkit.student.changes import Changes
from labkit.student.folder import EARLIER, stamp_of
from labkit.student.origins import NOTE_TAG, Origins, is_answer, is_quiz, missing_parts

BEHIND, CURRENT, AHEAD, ANOTHER_COURSE = "behind", "current", "ahead", "another course"
_KEPT = "*Kept from your earlier copy of the cell above:*"


@dataclass
class Update:
    notebook: Notebook
    changes: list[str]  # a sentence for each; none if only the release's date was renewed


def standing(started: Notebook, release: Release) -> str:
    """How a student's notebook stands to a release of the lab with its name."""
    own = _intact_release(started)
    stamp = own.stamp if own else stamp_of(started)
    if not stamp.get("course"):
        return BEHIND if _is_recognisable(started, release) else ANOTHER_COURSE
    if stamp["course"] != release.course:
        return ANOTHER_COURSE
    if stamp["made"] > release.made:
        return CURRENT if stamp["digest"] == release.digest else AHEAD
    return CURRENT if own and stamp == release.stamp else BEHIND


def _is_recognisable(started: Notebook, release: Release) -> bool:
    """Format 1 named no course. An exercise that labkit's own lab lacks shows a class's lab."""
    code = "\n".join(map(source_of, started["cells"]))
    checked = set(re.findall(rf'(?m)^labkit\.check\("{release.lab}", "(\w+)"\)$', code))
    shared = checked & release.records.keys()
    return shared == checked if release.course == SELF_STUDY else bool(shared) or not checked


def _intact_release(notebook: Notebook) -> Release | None:
    try:
        return release_in(notebook)
    except UnusableChecks:
        return None


def bring_up_to_date(
    started: Notebook, released: Notebook, before: Release | None = None
) -> Update | None:
    """The started notebook with the corrections in it, or None unless it is `BEHIND`.

    Parameters
    ----------
    started, released : dict
        The student's notebook and the blank one. Neither is changed.
    before : Release, optional
        The checks file that came with a notebook in format 1.
    """
    release = release_in(released)
    if release is None or standing(started, release) != BEHIND:
        return None
    started, released = copy.deepcopy((started, released))
    before = _intact_release(started) or before or Release(release.lab, {})
    origins = Origins(started["cells"], released["cells"], before)
    changes = Changes(origins, before, release)
    cells = list(_merged(origins))
    for cell in cells:
        if any(_checks(cell, name) for name in changes.to_check_again):
            cell |= {"outputs": [], "execution_count": None}
    if changes.sentences:
        cells.insert(0, _note(changes.sentences, release))
    _make_ids_unique(cells)
    metadata = released["metadata"] | (started.get("metadata") or {}) | {"labkit": release.stamp}
    return Update(released | {"cells": cells, "metadata": metadata}, changes.sentences)


def _merged(origins: Origins) -> Iterator[Cell]:
    """The student's cells in the student's order, with the lab's new cells where they belong."""
    waiting = [cell for name, cell in origins.released.items() if name not in origins.found]
    for place, cell in enumerate(origins.started):
        name = origins.name_at.get(place, "")
        is_ours = name in origins.released
        arriving = origins.due_before(name, waiting) if is_ours else origins.heir(place, waiting)
        waiting = [new for new in waiting if new not in arriving]
        if is_ours:
            yield from arriving
            yield from _renewed(cell, name, origins)
            continue
        if not name:
            yield cell
        elif origins.holds_work(cell, name):
            yield _as_added(cell)  # first, so that corrected code has the last word
        yield from arriving
    yield from waiting


def _renewed(cell: Cell, name: str, origins: Origins) -> Iterator[Cell]:
    """One of the lab's cells as it should now be, and whatever the student had added to it."""
    new = origins.released[name]
    if name == CHECKS_CELL:
        yield new
        if own := without_checks(source_of(cell)).strip():
            yield _as_added(cell | {"source": own})
    elif not origins.is_corrected(name):
        yield cell | {"id": name, "metadata": cell["metadata"] | new["metadata"]}
    elif not origins.holds_work(cell, name):
        yield new
    elif is_answer(new):
        if not is_quiz(new):
            yield _remark(f"*The blank answer is now:*\n\n```python\n{source_of(new)}\n```")
        source = _with_new_parts(source_of(cell), source_of(new), name)
        yield cell | {"id": name, "metadata": cell["metadata"] | new["metadata"], "source": source}
    else:
        yield new
        own = "\n".join(origins.own_lines(cell, name))
        yield _as_added(cell | {"source": own if "outputs" in cell else f"{_KEPT}\n\n{own}"})


def _with_new_parts(answer: str, blank: str, name: str) -> str:
    """Add a quiz's new parts at the top of its dictionary, where no comma can be missing."""
    lines = "".join(f'\n    "{part}": "?",' for part in missing_parts(answer, blank))
    return re.sub(rf"(?m)^{name} *= *\{{", lambda opening: opening[0] + lines, answer, count=1)


def _as_added(cell: Cell) -> Cell:
    """The same cell as one that the student added: not graded, and free to edit or delete."""
    marks = "nbgrader", "id", "editable", "deletable", "jupyter", "cellView"
    metadata = {key: value for key, value in cell["metadata"].items() if key not in marks}
    return cell | {"id": "", "metadata": metadata}


def _checks(cell: Cell, exercise: str) -> bool:
    pattern = rf"""check\([^)]*["']{exercise}["']"""
    return cell["cell_type"] == "code" and bool(re.search(pattern, source_of(cell)))


def _note(sentences: list[str], release: Release) -> Cell:
    paragraphs = [
        f"**This lab was brought up to date with its release of {release.made[:10]}.** Your "
        f"answers are kept, and so is the notebook as it was, in the folder `{EARLIER}`.",
        "\n".join(f"- {sentence}" for sentence in sentences),
        "Restart the kernel and run all cells. You may then delete this note.",
    ]
    return _remark("\n\n".join(paragraphs))


def _remark(source: str) -> Cell:
    """Its id is made as the lab's own cells' are, so the grader does not take it for an answer."""
    name, metadata = file_digest(source.encode())[:10], {"tags": [NOTE_TAG]}
    return {"cell_type": "markdown", "id": name, "metadata": metadata, "source": source}


def _make_ids_unique(cells: list[Cell]) -> None:
    taken, seen = {name for cell in cells for name in ids_of(cell)}, {"", None}
    spare = (f"own-{n}" for n in range(len(taken) + len(cells)) if f"own-{n}" not in taken)
    for cell in cells:
        if cell.get("id") in seen:
            cell["id"] = next(spare)
        seen.add(cell["id"])
