"""Open a course folder, and bring one that an earlier labkit made up to the current format."""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.course import FORMAT, MARKER, Course
from autograder.lab import Lab, Task, hidden_id, statement_id, visible_id
from autograder.results import read_results
from labkit.checking.records import checks_name, pack, read_checks
from labkit.commandline import Refusal
from labkit.staging import write_whole


def open_course(folder: Path) -> Course:
    course = Course.open(folder)
    if course.settings["format"] < FORMAT:
        with course.lock():
            _from_format_1(course)
    return course


def _from_format_1(course: Course) -> None:
    """Describe each lab as it was built, without running its master. No mark is changed."""
    outlines = course.root / "outlines"
    files: dict[Path, str | bytes] = {
        course.lab_file(path.stem): _described(course, path).text()
        for path in outlines.glob("[!.]*.json")
    }
    write_whole(files)
    for lab in course.labs():
        _remember_marks(course, Lab.read(course, lab))
    settings = course.settings | {"format": FORMAT, "predating": course.predating}
    write_whole({course.root / MARKER: json.dumps(settings, indent=1)})
    shutil.rmtree(outlines, ignore_errors=True)


def _remember_marks(course: Course, lab: Lab) -> None:
    """Note which marks by hand were given for an earlier answer, or out of other points."""
    from autograder.handmarks import GRADE, HandMarks

    results = {result.student: result for result in read_results(course, lab.name)}
    with course.gradebook() as gradebook:
        marks = HandMarks(gradebook.db, lab)
        comments = marks.comments()
        flagged = {row.id for row in gradebook.db.execute(GRADE.select()) if row.needs_manual_grade}
        for mark in marks.read(results):
            if not mark.given or not (result := results.get(mark.student)):
                continue
            basis = mark.given.basis
            # Format 1 listed the mark and its comment. A change to either one settled the matter.
            listed = json.loads(result.path(course).read_bytes()).get("outdated_marks", {})
            if mark.name in listed and mark.id in flagged:
                comment = comments[mark.student, lab.by_id[mark.name].name]
                if listed[mark.name] == [mark.given.score, comment.text or None]:
                    basis = replace(basis, answer="earlier")
                    marks.put_aside(comment, "earlier")
            if result.lab_digest not in ("", lab.digest):
                worth = _points_when_graded(course, lab, mark.student).get(mark.name, basis.worth)
                if worth != basis.worth:
                    basis = replace(basis, worth=worth, rubric=None)
            marks.write(replace(mark, given=replace(mark.given, basis=basis)))
        gradebook.db.commit()


def _points_when_graded(course: Course, lab: Lab, student: str) -> dict[str, float]:
    with suppress(OSError):
        notebook = (course.autograded(student, lab.name) / f"{lab.name}.ipynb").read_bytes()
        cells = [cell["metadata"].get("nbgrader", {}) for cell in json.loads(notebook)["cells"]]
        return {about["grade_id"]: float(about["points"]) for about in cells if about.get("grade")}
    return {}


def _described(course: Course, outline_file: Path) -> Lab:
    """Format 1 kept statements and hidden cases only in the source notebook."""
    import nbformat

    from autograder.build.notebooks import student_notebook

    name, folder = outline_file.stem, course.source(outline_file.stem)
    try:
        outline = json.loads(outline_file.read_bytes())
        source = nbformat.read(folder / f"{name}.ipynb", 4)
        cells = {cell.id: cell.source for cell in source.cells}
        tasks = [_task(item, cells[statement_id(item["name"])]) for item in outline["items"]]
        tests = {}
        for exercise, record in read_checks(folder / checks_name(name)).items():
            tests[visible_id(exercise)] = pack(record)
            (hidden,) = re.findall(r'(?m)^check_hidden\("(.*)"\)', cells[hidden_id(exercise)])
            tests[hidden_id(exercise)] = hidden
    except (KeyError, ValueError, OSError) as error:
        raise Refusal(
            f"{folder} is not as it was built, so the course cannot be upgraded. Move "
            f"{outline_file} away, then run `autograder build {name}`. No mark is lost."
        ) from error
    return Lab(name, outline["title"], tasks, student_notebook(source), tests)


def _task(item: dict[str, Any], cell: str) -> Task:
    below_heading = cell.split("\n\n")[1:]
    statement = "\n\n".join(text for text in below_heading if not text.startswith("*Stuck?"))
    asked = re.findall(r'(?m)^\*\*`(.+?)`\.\*\* (.*)\n*((?:- `".*\n?)*)', statement)
    parts = {
        key: {
            "question": question.partition(" *(Checked only")[0],
            "options": dict(re.findall(r'- `"(.*?)"` (.*)', options)),
        }
        for key, question, options in asked
    }
    return Task(**item, statement=statement, parts=parts)
