import pytest

from autograder.lab import Lab
from autograder.marking.scores import standings


@pytest.mark.parametrize("stock", [False, True])
def test_only_finished_work_has_a_score(course, hand_in, stock):
    hand_in("done", tests=0.5, stock=stock)
    hand_in("blank", tests=0, written=0, stock=stock)
    hand_in("unmarked", written=None, stock=stock)
    hand_in("broken", tests=None, written=None, stock=stock, unreadable="It is a PDF.")
    course.submitted("waiting", "iris").mkdir(parents=True)
    found = standings(course, "iris", {"absent": "Ab Sent"})
    done = found["done"]
    assert {student: (row.status, row.score) for student, row in found.items()} == {
        "done": ("graded", done.auto_max / 2 + done.manual_max),
        "blank": ("graded", 0),
        "unmarked": ("needs_marking", None),
        "broken": ("unreadable", None),
        "waiting": ("needs_marking", None),
        "absent": ("missing", None),
    }
    assert found["unmarked"].auto_score == done.auto_max
    assert found["broken"].auto_score is found["absent"].auto_score is None


def test_an_unreadable_resubmission_hides_the_old_score(course, hand_in):
    hand_in("ada", unreadable="It is cut short.")
    standing = standings(course, "iris")["ada"]
    assert (standing.status, standing.score) == ("unreadable", None)
    assert standing.note == "It is cut short."


def test_marks_from_before_a_correction_wait_for_regrading(course, hand_in):
    hand_in("ada", lab_digest=Lab.read(course, "iris").digest)
    assert standings(course, "iris")["ada"].status == "graded"
    source = course.source("iris") / "iris.ipynb"
    source.write_bytes(source.read_bytes().replace(b'"points": 1', b'"points": 9'))
    standing = standings(course, "iris")["ada"]
    assert standing.score is None and "autograder grade iris" in standing.note
