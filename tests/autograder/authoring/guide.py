"""The lab that docs/writing-exercises.md sets out, and students' notebooks for it."""

import json
import re
from pathlib import Path

import nbformat

from autograder.build.notebooks import student_notebook, worked_notebook
from tests.autograder.grading.notebooks import Notebook

GUIDE = (Path(__file__).parents[3] / "docs" / "writing-exercises.md").read_text("utf-8")
CSV, MASTER = (re.search(rf"(?s)```{kind}\n(.*?)```", GUIDE)[1] for kind in ("csv", "python"))
RANKED = 'rides.groupby("station")["rides"].mean().sort_values(ascending=False)'


def write_master(masters, text=MASTER):
    (masters / "rides").mkdir(parents=True, exist_ok=True)
    (masters / "rides" / "rides.csv").write_text(CSV, encoding="utf-8")
    (masters / "rides.py").write_text(text, encoding="utf-8")
    return masters / "rides.py"


def solved_and_blank(course):
    source = nbformat.read(course.source("rides") / "rides.ipynb", 4)
    forms = worked_notebook, student_notebook
    return [Notebook(json.loads(json.dumps(form(source)))) for form in forms]
