"""Notebooks as plain JSON, and the ways in which the tests change and pack them."""

import copy
import io
import json
import zipfile

import nbformat
import numpy as np

from autograder.build.notebooks import student_notebook, worked_notebook
from autograder.lab import Lab
from autograder.results import read_result
from labkit.checking.values import from_plain


class Notebook:
    """Each change returns a changed copy."""

    def __init__(self, fields):
        self.fields, self.cells = fields, fields["cells"]

    @classmethod
    def of(cls, course, form):
        """The iris lab, less its pair plot."""
        source = nbformat.read(course.source("iris") / "iris.ipynb", 4)
        forms = {"solved": worked_notebook, "blank": student_notebook, "source": lambda same: same}
        return cls(json.loads(json.dumps(forms[form](source)))).without_pair_plot()

    def without_pair_plot(self):
        """It takes over a second to draw, which is too near the tests' short time limits."""
        ((cell_id, source),) = (
            (cell["id"], cell["source"]) for cell in self.cells if "pairplot" in cell["source"]
        )
        return self.set(cell_id, source[: source.index("\ngrid = sns.pairplot")])

    def __getitem__(self, cell_id):
        return next(cell for cell in self.cells if cell.get("id") == cell_id)

    def with_cells(self, cells):
        return Notebook(copy.deepcopy({**self.fields, "cells": list(cells)}))

    def each(self, change):
        changed = self.with_cells(self.cells)
        for cell in changed.cells:
            change(cell)
        return changed

    def set(self, cell_id, source=None, **fields):
        changed = self.with_cells(self.cells)
        changed[cell_id].update(fields, **({} if source is None else {"source": source}))
        return changed

    def add(self, after, *cells):
        """Add cells after the one with this id, or at the top."""
        place = self.cells.index(self[after]) + 1 if after else 0
        new = [code(cell) if isinstance(cell, str) else cell for cell in cells]
        return self.with_cells([*self.cells[:place], *new, *self.cells[place:]])

    def without(self, *cell_ids):
        return self.with_cells(cell for cell in self.cells if cell.get("id") not in cell_ids)

    def stripped(self):
        bare = self.with_cells({**cell, "metadata": {}, "id": None} for cell in self.cells)
        bare.fields["metadata"] = {}
        return bare

    def bytes(self):
        return json.dumps(self.fields).encode()


def visible_purities(course):
    """Each visible case of `purity`, by the number of flowers in its table, and its answer."""
    cases = Lab.read(course, "iris").records["purity-visible"].cases
    return {int(np.sum(np.asarray(from_plain(case.args[0])))): case.expected for case in cases}


def code(source):
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": []}


def prose(source):
    return {"cell_type": "markdown", "source": source, "metadata": {}}


def as_bytes(content):
    return content.bytes() if isinstance(content, Notebook) else content


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return packed.getvalue()


def write_class(folder, students):
    """Each student has a notebook, or files by name."""
    for student, sent in students.items():
        (folder / student).mkdir(parents=True, exist_ok=True)
        for name, content in (sent if isinstance(sent, dict) else {"iris.ipynb": sent}).items():
            (folder / student / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / student / name).write_bytes(as_bytes(content))
    return folder


def grades(course, student, column="auto_score"):
    """A column of the student's grades, read as nbgrader reads them."""
    with course.gradebook() as gradebook:
        notebook = gradebook.find_submission_notebook("iris", "iris", student)
        return {grade.name: getattr(grade, column) for grade in notebook.grades}


def lost(course, student):
    """The tests that earned nothing."""
    scores = grades(course, student)
    return {name for name in read_result(course, "iris", student).verdicts if not scores[name]}


def autograded(course, student):
    return nbformat.read(course.autograded(student, "iris") / "iris.ipynb", 4)
