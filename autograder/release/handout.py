"""The notebooks that students may have: the chapters, and labs that nobody has worked in."""

from pathlib import Path
from typing import Any

import nbformat

from autograder.build.lab import build_in
from autograder.build.master import digest_of_master
from autograder.course import Course
from autograder.lab import Lab, wording
from labkit.checking.judge import PASSED, judge
from labkit.checking.records import Record, checks_name
from labkit.checking.release import digest_of, without_checks
from labkit.commandline import Refusal
from labkit.packing import contents
from labkit.paths import NOTEBOOKS, files_in


def student_files(course: Course, labs: list[str]) -> dict[str, bytes]:
    """What a student's working folder is filled with, by names such as "labs/iris.ipynb"."""
    chapters = contents(NOTEBOOKS, left_out=("labs/", "solutions/"))
    files = {name: data for name, data in chapters.items() if not name.endswith("-worked.ipynb")}
    with course.lock():
        for lab in labs:
            for name, path in released_files(course, lab).items():
                content = path.read_bytes()
                if files.setdefault(f"labs/{name}", content) != content:
                    raise Refusal(f"Two labs have different files called {name}. Rename {lab}'s.")
    return files


def released_files(course: Course, lab: str) -> dict[str, Path]:
    """What is in `release/<lab>`, provided that nobody has tried the lab out in there."""
    described = as_built(course, lab)
    files = files_in(course.release(lab))
    notebook = f"{lab}.ipynb"
    built = {notebook, *files_in(course.masters / lab)}
    if strays := sorted(files.keys() - built - {checks_name(lab)}):  # format 1 made that too
        raise Refusal(
            f"The build did not make {files[strays[0]]}, which might hold answers. Move it away, "
            f"or into masters/{lab}/ if students should have it."
        )
    if built - files.keys() or not _is_blank(files[notebook], described):
        raise Refusal(
            f"{course.release(lab)} has changed since it was built, and might hold answers. "
            f"Renew it with `autograder build {lab}`."
        )
    return files


def as_built(course: Course, name: str) -> Lab:
    """The lab, provided that it is what its master now makes."""
    lab, master = Lab.read(course, name), course.masters / f"{name}.py"
    if master.is_file() and not _is_built_from(course, master, lab):
        raise Refusal(
            f"{master.name} or its files have changed since the lab was last built. "
            f"Run `autograder build {name}` first."
        )
    return lab


def _is_built_from(course: Course, master: Path, lab: Lab) -> bool:
    """An earlier labkit kept no digest, so for its labs the master is run and compared."""
    if lab.built_from:
        return lab.built_from == digest_of_master(master, master.read_bytes())
    files = files_in(master.with_suffix(""))
    same_files = all(lab.source.get(name) == path.read_bytes() for name, path in files.items())
    fresh = build_in(course, master).description()
    if not same_files or _authored(fresh) != _authored(lab):
        return False
    # Right results are judged and not compared, as clusters may have other numbers by now.
    return all(
        judge(lab.records[name], [{"value": case.expected} for case in record.cases]).state
        == PASSED
        for name, record in _undrawn(fresh).items()
    )


def _undrawn(lab: Lab) -> dict[str, Record]:
    return {n: each for n, each in lab.records.items() if each.kind == "quiz" or not each.hidden}


def _authored(lab: Lab) -> list[Any]:
    """What its author wrote, less what differs with the labkit or the machine that built it."""
    tasks = [
        (task.title, wording(task.statement), task.points, task.model_answer) for task in lab.tasks
    ]
    rubrics = [list(line) for task in lab.tasks for line in task.rubric or []]
    cells = [slot.source for slot in lab.slots if not slot.name or slot.id == slot.name]
    checks = [
        (digest_of([case.args for case in each.cases]), each.hints, each.explanations)
        for each in _undrawn(lab).values()
    ]
    return [tasks, rubrics, cells, checks]


def _is_blank(released: Path, lab: Lab) -> bool:
    try:
        cells = nbformat.read(released, as_version=4).cells
    except ValueError:
        return False
    sources = [without_checks(cell.source) for cell in cells]
    same = list(filter(None, sources)) == [slot.source for slot in lab.slots]
    return same and not any(cell.get("outputs") for cell in cells)
