"""A mark by hand follows a change where that is no guess, and is otherwise held."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from autograder.handmarks import Basis, Given, Mark
from autograder.marking.scores import standings
from autograder.upgrade import open_course
from tests.autograder.marking.classes import (
    answering,
    autograder,
    correct,
    feedback,
    points,
    resubmit,
    through_nbgrader,
)

LINES = [(1, "Names it."), (1, "Explains it."), (1, "Judges it.")]
A, B, C = LINES


def basis(rubric):
    return Basis("answer", "", sum(points for points, _ in rubric), rubric)


@pytest.mark.parametrize(
    ("score", "ticked", "rubric", "expected"),
    [
        (2, [0, 2], [(0.5, text) for _, text in LINES], 1),
        (2, [0, 2], [(4, C[1]), B, A], 5),
        (2, [0, 2], [A, B], 1),
        (2, [0, 2], [(2, "names  it"), B, C], 3),
        (2, [0, 2], [A, B, C, (1, "Draws it.")], None),
        (2, [0, 2], [(1, "Spells it."), B, C], None),
        (2.5, [0, 2], [(2, A[1]), B, C], None),
        (2, None, [(2, text) for _, text in LINES], None),
        (2, None, [(2, A[1]), (0.5, B[1]), (0.5, C[1])], None),
        (2, None, [C, B, A], 2),
        (3, None, [(0.5, text) for _, text in LINES], 1.5),
        (0, None, [(2, text) for _, text in LINES], 0),
        (0, None, [A, B, C, (1, "Draws it.")], None),
    ],
)
def test_a_new_rubric(score, ticked, rubric, expected):
    mark = Mark("", "", "", "", None, Given(basis(LINES), score, ticked=ticked), basis(rubric))
    assert mark.points == expected
    assert bool(mark.doubt) == (expected is None)


@pytest.mark.parametrize(("score", "expected"), [(0, 0), (1, None), (2, 5)])
def test_new_points_for_a_test(score, expected):
    then, now = (Basis("answer", "wrong", worth, None) for worth in (2, 5))
    assert Mark("", "", "", "", 0, Given(then, score), now).points == expected


def test_an_override_is_held_when_the_same_cell_now_passes():
    then, now = (Basis("answer", outcome, 2, None) for outcome in ("wrong", "passed"))
    assert "result has changed" in Mark("", "", "", "", 2, Given(then, 1), now).doubt
    assert Mark("", "", "", "", 2, Given(then, 2), now).points == 2


@pytest.mark.slow
def test_marks_made_in_nbgrader_remember_their_points(course):
    for student, score in {"ann": 2, "bob": 3, "cyd": 0}.items():
        through_nbgrader(course, student, "hardest_species", score)
    correct(course, '(1, "Names virginica', '(4, "Names virginica')
    assert points(course) == {"ann": None, "bob": 6, "cyd": 0, "dee": None, "eve": 0}
    assert "marked out of 3, and is now worth 6" in standings(course, "iris")["ann"].note
    with course.gradebook() as gradebook:
        assert gradebook.find_grade("hardest_species", "iris", "iris", "bob").score == 6
    through_nbgrader(course, "ann", "hardest_species", 2)  # as formgrader does on Ctrl+.
    assert points(course)["ann"] is None
    through_nbgrader(course, "ann", "hardest_species", 5)
    assert points(course)["ann"] == 5


@pytest.mark.slow
def test_an_override_and_its_comment_stay_with_the_code_that_they_were_for(course):
    through_nbgrader(course, "bob", "misplaced-visible", 0.5, comment="Nearly there.")
    for _ in range(2):
        resubmit(course, bob=answering(course, "bob"))
        assert points(course, "misplaced-visible")["bob"] is None
        assert "Nearly there." not in feedback(course, "bob")
    autograder(course, "versions", "iris", "bob", "--pin", 1)
    assert points(course, "misplaced-visible")["bob"] == 0.5
    assert "Nearly there." in feedback(course, "bob")


@pytest.mark.slow
def test_marks_out_of_range_and_extra_credit_are_held(course):
    given = {"ann": (3, 3), "bob": (30, None), "cyd": (-1, None), "dee": (3, 0), "eve": (None, 1)}
    for student, (score, extra) in given.items():
        through_nbgrader(course, student, "hardest_species", score, extra)
    assert points(course) == {"ann": None, "bob": None, "cyd": None, "dee": 3, "eve": None}
    assert "extra credit of 3" in standings(course, "iris")["ann"].note


@pytest.mark.slow
@pytest.mark.parametrize(("flag", "status"), [(True, "needs_marking"), (False, "graded")])
def test_a_mark_that_format_1_flagged_stays_so_unless_it_was_resolved(tmp_path, flag, status):
    folder = tmp_path / "stored"
    with tarfile.open(Path(__file__).parent.parent / "stored" / "format-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    with closing(sqlite3.connect(folder / "gradebook.db")) as db, db:
        db.execute("UPDATE comment SET manual_comment = NULL")
        db.execute(
            "UPDATE grade SET manual_score = 1, needs_manual_grade = ? "
            "WHERE cell_id IN (SELECT id FROM base_cell WHERE name = 'always_scale')",
            [flag],
        )
    path = folder / "results" / "iris" / "marked.json"
    flagged = json.loads(path.read_bytes()) | {"outdated_marks": {"always_scale": [1, None]}}
    path.write_text(json.dumps(flagged), encoding="utf-8")
    assert standings(open_course(folder), "iris")["marked"].status == status
