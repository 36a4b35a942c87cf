import csv
import io
import sys
from contextlib import chdir

import pytest
from typer.testing import CliRunner

from autograder.cli import app
from autograder.results import Result
from labkit.staging import write_whole


@pytest.fixture
def autograder(course):
    """Run a subcommand on the course, and return what it prints."""

    def run(*arguments):
        arguments = [*map(str, arguments), "--course", str(course.root)]
        outcome = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output
        return outcome.output

    return run


@pytest.fixture
def hand_in(course):
    """Put a submission in the gradebook. Tests and written answers each earn a share of the marks.

    Other keywords are fields of its result; with `stock=True` it has none, as nbgrader leaves it.
    """

    def add(student, tests=1, written=1, lab="iris", stock=False, timestamp=None, **result):
        with course.gradebook() as gradebook:
            gradebook.update_or_create_student(student)
            with gradebook.db.no_autoflush:
                submission = gradebook.update_or_create_submission(
                    lab, student, timestamp=timestamp
                )
            for grade in submission.notebooks[0].grades:
                is_test = grade.cell.cell_type == "code"
                share = tests if is_test else written
                mark = None if share is None else share * grade.cell.max_score
                setattr(grade, "auto_score" if is_test else "manual_score", mark)
                grade.needs_manual_grade = mark is None
            gradebook.db.commit()
        if not stock:
            found = Result(student, lab, **result)
            write_whole({found.path(course): found.text()})

    return add


@pytest.fixture
def worth(course):
    with course.gradebook() as gradebook:
        return gradebook.find_assignment("iris").max_score


@pytest.fixture
def export(autograder, tmp_path):
    """Export, with a roster of this content. Return the rows written and the text printed."""

    def run(roster=None, *options, out="out.csv"):
        if roster is not None:
            path = tmp_path / "roster.csv"
            path.write_bytes(roster.encode() if isinstance(roster, str) else roster)
            options = ("--roster", path, *options)
        printed = autograder("export", "--out", tmp_path / out, *options)
        encoding, delimiter = ("utf-16", "\t") if out.endswith(".xls") else ("utf-8-sig", ",")
        text = (tmp_path / out).read_bytes().decode(encoding)
        return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter)), printed

    return run


@pytest.fixture
def nbgrader(tmp_path, monkeypatch):
    """Run one of nbgrader's commands in a folder, in this process to save its slow start."""
    for variable in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable.lower()))
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(command, folder, *arguments):
        with chdir(folder):
            instance = command()
            try:
                instance.initialize(list(map(str, arguments)))
                instance.start()
            finally:
                instance.reset()

    return run
