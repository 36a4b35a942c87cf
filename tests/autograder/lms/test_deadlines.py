import csv
import random
from datetime import UTC, datetime, timedelta

import pytest
from nbgrader.apps import ExportApp
from nbgrader.plugins import CsvExportPlugin

from autograder.marking.scores import standings
from labkit.commandline import Refusal

LONDON = ("--timezone", "Europe/London")


@pytest.fixture
def kept(course, worth):
    """The per cent of full marks that each student keeps."""
    return lambda: {
        student: None if row.score is None else round(100 * row.score / worth, 3)
        for student, row in standings(course, "iris").items()
    }


def test_scores_follow_every_change_without_regrading(autograder, hand_in, kept):
    hand_in("on", submitted_at="2027-06-01T16:00:00+00:00")
    hand_in("just", submitted_at="2027-06-01T17:00:01")
    hand_in("two", stock=True, timestamp="2027-06-02 16:00:01 UTC")
    printed = autograder("due", "iris", "2027-06-01 17:00", *LONDON, "--per-day", 10)
    assert "Tue 2027-06-01 17:00 (Europe/London)" in printed
    assert kept() == {"on": 100, "just": 90, "two": 80}
    autograder("due", "iris", "--grace-minutes", 5, "--penalty", 5)
    assert kept() == {"on": 100, "just": 100, "two": 75}
    autograder("extend", "iris", "two", "--days", 1)
    assert kept()["two"] == 100
    autograder("extend", "iris", "two", "--cancel")
    assert kept()["two"] == 75
    autograder("due", "iris", "--timezone", "America/New_York")
    assert kept() == {"on": 100, "just": 85, "two": 75}
    autograder("due", "iris", "none")
    assert set(kept().values()) == {100}


def test_an_extension_may_come_before_the_work(course, autograder, hand_in, kept):
    autograder("due", "iris", "2027-01-10", *LONDON, "--penalty", 100)
    assert "check it" in autograder("extend", "iris", "ada", "--until", "2027-01-12")
    assert kept() == {}
    for student in ("ada", "bob"):
        hand_in(student, submitted_at="2027-01-12T23:59:00")
    assert kept() == {"ada": 100, "bob": 0}
    autograder("due", "iris", "--penalty", 100)
    with course.gradebook() as gradebook:
        assert gradebook.find_submission("iris", "ada").extension == timedelta(days=2)
    autograder("due", "iris", "2027-01-20")
    assert standings(course, "iris")["ada"].lateness.due.day == 20


def test_a_late_flag_is_never_turned_into_a_guessed_time(autograder, hand_in, export, kept):
    hand_in("ada", flagged_late=True, files_digest="first")
    hand_in("bob")
    rows, _ = export()
    assert [(row["late"], row["hours_late"]) for row in rows] == [("yes", ""), ("", "")]
    autograder("due", "iris", "2027-01-10", *LONDON, "--penalty", 20)
    assert kept() == {"ada": 80, "bob": 100}
    assert "autograder received" in autograder("due", "iris", "--penalty", 0, "--per-day", 10)
    assert kept() == {"ada": None, "bob": 100}
    autograder("received", "iris", "ada", "2027-01-13 09:00")
    assert kept()["ada"] == 70
    hand_in("ada", flagged_late=True, files_digest="second")
    assert kept()["ada"] is None
    autograder("due", "iris", "--flagged-days", 1)
    assert kept()["ada"] == 90
    autograder("extend", "iris", "ada", "--hours", 5)
    assert kept()["ada"] is None
    autograder("extend", "iris", "ada", "--waive")
    assert kept()["ada"] == 100


def test_a_time_without_a_zone_waits_for_one(autograder, hand_in, kept):
    hand_in("ada", submitted_at="2027-01-10T15:00:00")
    autograder("due", "iris", "2027-01-10T17:00Z", "--penalty", 50)
    assert kept() == {"ada": None}
    autograder("due", "--timezone", "america/chicago")
    assert kept() == {"ada": 50}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("due", "iris", "2027-01-10 17:00"), "time zone"),
        (("due", "iris", "01/02/2027", *LONDON), "year first"),
        (("due", "iris", "2027-03-28 01:30", *LONDON), "clocks change"),
        (("due", "iris", "2027-10-31 01:30", *LONDON), "clocks change"),
        (("due", "--timezone", "EST"), "region and a city"),
        (("due", "irsi", "2027-01-10"), "no lab"),
        (("extend", "iris", "ada", "--days", 1), "no due date"),
        (("extend", "iris", "ada"), "Give one of"),
        (("received", "iris", "nobody", "2027-01-10T10:00Z"), "no graded work"),
    ],
)
def test_mistakes_of_use_set_no_due_date(course, autograder, command, cause):
    with pytest.raises(Refusal, match=cause):
        autograder(*command)
    with course.gradebook() as gradebook:
        assert gradebook.find_assignment("iris").duedate is None


def nbgrader_scores(path):
    with path.open(encoding="utf-8") as file:
        return {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}


def test_nbgrader_agrees_on_scores_and_lateness(course, autograder, hand_in, tmp_path):
    chance, due = random.Random(0), datetime(2027, 3, 27, 12, tzinfo=UTC)
    for student in "abcdefgh":
        sent = (due + timedelta(hours=chance.uniform(-30, 150))).isoformat()
        hand_in(student, tests=chance.choice([0, 0.5, 1]), written=0.5, submitted_at=sent)
    autograder("due", "iris", "2027-03-27 12:00", *LONDON, "--per-day", 7.5)
    autograder("extend", "iris", "a", "--until", "2027-03-29 12:00")
    hand_in("a", written=1, submitted_at="2027-03-30T13:00:00")  # marked after the last change
    autograder("due", "iris", "--penalty", 1)
    ours = standings(course, "iris")
    with course.gradebook() as gradebook:
        CsvExportPlugin(to=str(tmp_path / "stock.csv")).export(gradebook)
        for student, standing in ours.items():
            seconds = (standing.lateness.by or timedelta()).total_seconds()
            assert gradebook.find_submission("iris", student).total_seconds_late == seconds
    expected = {student: standing.score for student, standing in ours.items()}
    assert nbgrader_scores(tmp_path / "stock.csv") == pytest.approx(expected)


def test_a_due_date_set_in_formgrader_counts(
    course, autograder, hand_in, kept, worth, nbgrader, tmp_path
):
    hand_in("ada", submitted_at="2027-01-10T15:00:00Z")
    autograder("due", "iris", "--penalty", 50)
    with course.gradebook() as gradebook:
        gradebook.update_or_create_assignment("iris", duedate="2027-01-10 14:30 +0000")
    assert kept() == {"ada": 50}
    nbgrader(ExportApp, course.root, "--to", tmp_path / "stock.csv")
    assert nbgrader_scores(tmp_path / "stock.csv") == {"ada": worth / 2}


def test_nbgraders_own_penalty_stands_until_a_policy_is_set(course, autograder, hand_in, worth):
    hand_in("ada", stock=True, timestamp="2027-01-11 12:00:00 UTC")
    with course.gradebook() as gradebook:
        gradebook.find_submission_notebook("iris", "iris", "ada").late_submission_penalty = 3
        gradebook.db.commit()
    autograder("due", "iris", "2027-01-10", *LONDON)
    assert standings(course, "iris")["ada"].score == worth - 3
    autograder("due", "iris", "--penalty", 0)
    assert standings(course, "iris")["ada"].score == worth
