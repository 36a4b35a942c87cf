"""Groups, names and times: a mark reaches the right people, or the run says what it must know."""

import os
import shutil
from datetime import UTC, datetime
from zipfile import ZipFile

import pytest
from nbgrader.api import Gradebook
from traitlets.config import Config

from autograder.course import Course
from autograder.deadlines.times import read_in_words, read_stamp
from autograder.grade.pipeline import grade_class
from autograder.marking.scores import standings
from autograder.plugins import configure
from labkit.commandline import Refusal
from tests.autograder.grading.notebooks import Notebook, zipped
from tests.autograder.lms.test_export import CANVAS, column

HEADER = (
    "Identifier,Full name,Status,Group,Grade,Maximum grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade)\n"
)
GERMAN = (
    "ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Bewertung kann geändert werden,"
    "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)\n"
)
IN_TIME, DAY_LATE = "Sunday, 10 January 2027, 3:15 PM", "Monday, 11 January 2027, 3:15 PM"
TERMS = "due", "iris", "2027-01-10", "--timezone", "Europe/Berlin", "--per-day", 10
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Iris Points Grade <Numeric MaxPoints:10 Weight:5>,\
Labs Subtotal Numerator,End-of-Line Indicator
#001,#zoe,Müller,Zoë,,3,#
#002,#jo1,Lee,Jo,,3,#
#003,#jo2,Lee,Jo,4,3,#
#004,#cy,Young,Cy,,3,#
"""


def worksheet(*rows, header=HEADER):
    """Each row is a name, a status, a group and a time."""
    return header + "".join(
        f'Participant {number},{name},"{status}",{group},,10,Yes,"{time}",-\n'
        for number, (name, status, group, time) in enumerate(rows, 1)
    )


def alone(*rows, header=HEADER):
    return worksheet(
        *((f"S{n}", state, "", time) for n, (state, time) in enumerate(rows, 1)), header=header
    )


def grades(export, sheet):
    return [
        list(row.values())[3 + ("Group" in row or "Gruppe" in row)]
        for row in export(sheet, "--format", "moodle")[0]
    ]


@pytest.mark.parametrize("header", [HEADER, GERMAN])
def test_each_member_of_a_moodle_group_gets_its_mark(hand_in, export, header):
    hand_in("3", name="Team A", source="moodle")
    hand_in("40", tests=0.5, written=0.5, name="Team B 2", source="moodle")
    hand_in("Default group", tests=0, written=0, name="Default group", source="moodle")
    teams = ["Team A", "Team A", "Team C", "Team B_2", "Default group"]
    rows = [(f"S{n}", "Submitted", team, IN_TIME) for n, team in enumerate(teams, 1)]
    assert grades(export, worksheet(*rows, header=header)) == ["10", "10", "", "5", "0"]
    plain = export(worksheet(*rows, header=header))[0]
    assert column(plain, "status") == ["graded", "graded", "missing", "graded", "graded"]
    assert plain[1]["name"] == "S2" and "Team A" in plain[1]["note"]


def test_a_groups_number_is_never_taken_for_a_participants(autograder, hand_in, export):
    hand_in("3", name="Team A", source="moodle")
    sheet = alone(*[("Submitted", IN_TIME)] * 3)
    rows, printed = export(sheet, "--format", "moodle")
    assert column(rows, "Grade") == ["", "", ""] and "autograder members iris" in printed
    assert export("student,name\n3,Cy Young\n")[0][0]["score"] == ""
    autograder("members", "iris", "Team A", "1", "2")
    assert grades(export, sheet) == ["10", "10", ""]
    autograder("members", "iris", "3", "2")
    assert grades(export, sheet) == ["", "10", ""]


def test_canvas_groups_come_from_its_file_of_groups(autograder, hand_in, export, tmp_path):
    hand_in("1", name="team_1", source="canvas")
    hand_in("6", tests=0, written=0, name="floflo", source="canvas")
    rows, printed = export(CANVAS, "--format", "canvas")
    assert column(rows, "Lab 1: Iris (71)")[2:4] == ["10", ""]
    assert "1 (team_1). For every member" in printed
    groups = tmp_path / "groups.csv"
    groups.write_text(
        "name,canvas_user_id,login_id,group_name\nZ,1,z,Team_1\nB,2,b,Team_1\nF,6,f,\n"
    )
    assert "1 (team_1): 1, 2" in autograder("members", "iris", groups)
    rows, printed = export(CANVAS, "--format", "canvas")
    assert column(rows, "Lab 1: Iris (71)")[2:] == ["10", "10", "7.00", "EX", "", "0"]
    assert "For every member" not in printed
    assert column(export(None, "--format", "canvas")[0], "ID") == ["", "1", "2", "6"]


@pytest.mark.slow
@pytest.mark.parametrize("known_first", [True, False])
def test_a_canvas_group_resubmits_under_another_member(
    course, autograder, export, tmp_path, known_first
):
    solved = Notebook.of(course, "solved")
    solved = solved.set("hardest_species", "YOUR ANSWER HERE").set(
        "always_scale", "YOUR ANSWER HERE"
    )
    first = {"pandas_1_9001_iris.ipynb": solved.set("purity", "def purity(table):\n    return 0.5")}
    groups = tmp_path / "groups.csv"
    groups.write_text("student,group\n1,Pandas\n2,Pandas\n3,Pandas\n")

    def grade(files):
        (tmp_path / "download.zip").write_bytes(zipped(files))
        grade_class(course, "iris", tmp_path / "download.zip")

    def scores():
        return column(export("student,name\n1,Ann Lee\n2,Bo Kim\n3,Cy Ray\n")[0], "score")

    grade(first)
    if known_first:
        autograder("members", "iris", groups)
    grade({"pandas_2_9101_iris.ipynb": solved})
    if not known_first:
        assert scores() == ["", "23", ""]
        autograder("members", "iris", groups)
    assert scores() == ["23"] * 3
    autograder("feedback", "iris", "--format", "canvas", "--out", tmp_path / "back.zip")
    assert ZipFile(tmp_path / "back.zip").namelist() == ["pandas_2_9101_feedback.ipynb"]
    grade(first)
    assert scores() == ["23"] * 3
    assert "COUNTS; iris.ipynb; from canvas; attachment 9101" in autograder("versions", "iris", "3")
    autograder("versions", "iris", "3", "--pin", 1 if known_first else 2)
    assert scores() == ["20"] * 3


def test_a_members_extension_and_time_are_the_groups(course, autograder, hand_in, export):
    def percent():
        return standings(course, "iris")["1"].lateness.percent

    hand_in("1", name="teamred", source="canvas")
    autograder(*TERMS)
    autograder("extend", "iris", "2", "--days", 1)
    autograder("members", "iris", "1", "1", "2", "3")
    autograder("received", "iris", "3", "2027-01-13 12:00")
    assert percent() == 20
    assert "counts for their work, 1" in autograder("extend", "iris", "3", "--days", 2)
    assert percent() == 10
    autograder("extend", "iris", "3", "--cancel")
    assert percent() == 20
    autograder("members", "iris", "1", "1", "3")
    autograder("members", "iris", "1", "1")
    assert percent() == 30
    autograder("extend", "iris", "Team Red", "--days", 1)
    assert percent() == 20
    autograder("extend", "iris", "zoe", "--waive")
    assert export(CANVAS, "--format", "canvas")[0][2]["Lab 1: Iris (71)"] == "10"


def test_extensions_reach_moodles_groups_unless_a_number_has_two_meanings(
    autograder, hand_in, export
):
    hand_in("3", name="Team A", source="moodle")
    hand_in("40", name="Team B", source="moodle")
    sheet = worksheet(
        *((f"S{n}", "Submitted", f"Team {t}", DAY_LATE) for n, t in enumerate("AABB"))
    )
    autograder(*TERMS)
    autograder("extend", "iris", "3", "--days", 1)
    assert grades(export, sheet) == [""] * 4
    autograder("extend", "iris", "3", "--cancel")
    assert grades(export, sheet) == ["9"] * 4
    with pytest.raises(Refusal, match="'Team A', or 'Team B'"):
        autograder("extend", "iris", "3", "--days", 1)
    autograder("extend", "iris", "4", "--days", 1)
    assert grades(export, sheet) == ["9", "9", "10", "10"]
    autograder("received", "iris", "2", "2027-01-12 12:00")
    assert grades(export, sheet) == ["8", "8", "10", "10"]
    autograder("extend", "iris", "Team A", "--days", 2)
    assert grades(export, sheet) == ["10"] * 4


@pytest.mark.parametrize(
    ("sheets", "percent"),
    [
        ([(13, 9, 2), (11, 9, 1)], 0),
        ([(11, 9, 1), (13, 9, 2)], 0),
        ([(13, 9, 1), (11, 8, 2)], 0),
        ([(13, 9, 2), (None, 9, 1)], 0),
        ([(13, 9, 1), (11, 14, 2)], 10),
        ([(13, 9, 1), (11, 9, 2)], None),
        ([(14, 9, 1), (13, 9, 2)], 0),
        ([(11, 14, 2), (13, 9, 1)], None),
        ([(13, 9, 1), (None, 14, 2)], None),
    ],
)
def test_worksheets_that_differ_on_an_extension(
    course, autograder, hand_in, tmp_path, sheets, percent
):
    """Each sheet has the extension's last day, the day of another's work, and its file's date."""
    hand_in("1", name="S1", source="moodle")
    autograder(*TERMS)
    path = tmp_path / "sheet.csv"
    for until, other, saved in sheets:
        status = f"Submitted - Extension: {until} January 2027, 9:00 AM" if until else "Submitted"
        times = "12 January 2027, 8:00 AM", f"{other + 5} January 2027, 8:00 AM"
        path.write_text(alone(*zip([status, "Submitted"], times, strict=True)))
        os.utime(path, (1.7e9 + saved,) * 2)
        autograder("received", "iris", path)
    assert standings(course, "iris")["1"].lateness.percent == percent
    autograder("extend", "iris", "1", "--cancel")
    assert standings(course, "iris")["1"].lateness.percent == 20


def test_brightspace_is_matched_by_name_only_where_that_is_certain(autograder, hand_in, export):
    hand_in("501", name="Zoe Muller", source="brightspace")
    hand_in("502", name="Jo Lee", source="brightspace")
    hand_in("2", tests=0.5, written=0.5, name="cy Cy Young", source="brightspace")
    rows, printed = export(BRIGHTSPACE, "--format", "brightspace")
    assert [list(row.values()) for row in rows] == [
        ["#001", "#zoe", "10", "#"],
        ["#002", "#jo1", "", "#"],
        ["#003", "#jo2", "4", "#"],
        ["#004", "#cy", "5", "#"],
    ]
    assert "502 (Jo Lee). For every member" in printed
    autograder("members", "iris", "502", "jo1")
    assert list(export(BRIGHTSPACE, "--format", "brightspace")[0][1].values())[2] == "10"
    autograder("members", "iris", "2", "#001")
    rows, _ = export(BRIGHTSPACE, "--format", "brightspace")
    assert [list(row.values())[2] for row in rows[:2]] == ["5", "10"]


@pytest.mark.parametrize(
    ("header", "extended", "draft"),
    [
        (
            HEADER,
            "Extension granted until: Tuesday, 12 January 2027, 5:00 PM",
            "Draft (not submitted)",
        ),
        (
            GERMAN,
            "Verlängertes Abgabeende bis: Dienstag, 12. Januar 2027, 17:00",
            "Entwurf (nicht abgegeben)",
        ),
    ],
)
def test_moodles_status_and_dates_count(autograder, hand_in, export, header, extended, draft):
    for number in range(1, 7):
        hand_in(str(number), name=f"S{number}", source="moodle")
    autograder(*TERMS)
    sheet = alone(
        (f"Submitted - {extended}", DAY_LATE),
        ("Submitted - 15 hours 15 mins late", DAY_LATE),
        (draft, IN_TIME),
        ("Submitted", "11/01/27, 15:15"),
        ("Submitted - Extension: 12/01/27, 17:00", DAY_LATE),
        ("Submitted - Extension: 12/01/27, 17:00", IN_TIME),
        header=header,
    )
    assert grades(export, sheet) == ["10", "9", "", "", "", "10"]
    autograder("received", "iris", "3", "2027-01-10 15:15")
    autograder("received", "iris", "4", "2027-01-11 15:15")
    autograder("extend", "iris", "5", "--until", "2027-01-12 17:00")
    assert grades(export, sheet) == ["10", "9", "10", "9", "10", "10"]


def test_a_worksheet_and_a_download_of_different_days_do_not_mix(autograder, hand_in, export):
    autograder(*TERMS)
    hand_in("1", name="S1", source="moodle", files_digest="first")
    early, late = alone(("Submitted", IN_TIME)), alone(("Submitted", DAY_LATE))
    assert grades(export, early) == ["10"]
    hand_in("1", name="S1", source="moodle", files_digest="second")
    assert grades(export, early) == [""]
    assert grades(export, late) == grades(export, early) == ["9"]
    later = alone(("Submitted", "Friday, 15 January 2027, 3:15 PM"))
    assert grades(export, later) == grades(export, later) == [""]


def test_exporting_leaves_the_gradebook_as_it_is(course, autograder, hand_in, export):
    autograder(*TERMS)
    hand_in("1", name="S1", source="moodle")
    before = (course.root / "gradebook.db").read_bytes()
    assert grades(export, alone(("Submitted", DAY_LATE))) == ["9"]
    assert (course.root / "gradebook.db").read_bytes() == before


def test_work_with_no_time_waits_where_lateness_costs(course, autograder, hand_in):
    hand_in("mailed", source="folder", first_seen="2027-01-12T00:00:00+00:00")
    hand_in("early", source="folder", first_seen="2027-01-09T00:00:00+00:00")
    hand_in("unflagged", source="canvas")
    hand_in("chicago", source="exchange", unread_time="2027-01-10 17:30:00.0 CST")

    def waiting():
        return {who for who, row in standings(course, "iris").items() if row.score is None}

    assert waiting() == set()
    autograder(*TERMS)
    assert waiting() == {"mailed", "chicago"}
    autograder("received", "iris", "--rest", "2027-01-10 12:00")
    assert waiting() == {"chicago"}
    autograder("due", "--timezone", "America/Chicago")
    assert standings(course, "iris")["chicago"].lateness.describe() == "31 minutes late"


def test_times_for_a_class_come_from_one_file(course, autograder, hand_in, tmp_path):
    for student in "1", "2", "3":
        hand_in(student, source="canvas", flagged_late=True)
    autograder(*TERMS)
    times = tmp_path / "times.csv"
    rows = ["1;2027-01-10T23:30:00Z", "2;2027-01-12 08:00", "3;Jan 13, 2027 at 9:05pm", "9;"]
    times.write_text("\n".join(["user_id;submitted_at", *rows, "4;01/02/2027 10:00"]))
    with pytest.raises(Refusal, match="'01/02/2027 10:00' is not certain"):
        autograder("received", "iris", times)
    times.write_text("\n".join(["user_id;submitted_at", *rows]))
    assert "recorded from times.csv: 3" in autograder("received", "iris", times)
    assert [row.lateness.percent for row in standings(course, "iris").values()] == [10, 20, 30]


@pytest.mark.parametrize("dates", [("12/01/2027", "13/01/2027"), ("1/12/2027", "1/13/2027")])
def test_a_day_above_twelve_shows_the_order(course, autograder, hand_in, tmp_path, dates):
    for student in "1", "2":
        hand_in(student)
    autograder(*TERMS)
    (tmp_path / "times.csv").write_text("id,when\n1,{} 9:00\n2,{} 9:00 PM\n".format(*dates))
    autograder("received", "iris", "--file", tmp_path / "times.csv")
    assert [row.lateness.percent for row in standings(course, "iris").values()] == [20, 30]


@pytest.mark.parametrize(
    ("ending", "hour"),
    [("BST", 16), ("EDT", 21), ("CEST", 15), ("AEST", 7), ("-03", 20), ("+0100", 16), ("UTC", 17)],
)
def test_the_exchanges_zones(ending, hour):
    assert read_stamp(f"2027-06-01 17:00:00.0 {ending}") == datetime(2027, 6, 1, hour, tzinfo=UTC)


def test_times_with_two_meanings_are_not_read():
    assert read_stamp("2027-06-01 17:00:00.0 IST") is read_stamp("2027-06-01 17:00 XYZ") is None
    assert read_stamp("2027-06-01 17:00:00.0 IST", "Europe/Dublin").hour == 16
    assert read_in_words("2027年3月4日 下午 3:05") is read_in_words("4 March 2027, 3:05 μμ") is None
    for text in "Mar 4, 2027 305 PM", "2027年 03月 4日(木曜日) 15:05", "4. maaliskuuta 2027, 15.05":
        assert read_in_words(text) == datetime(2027, 3, 4, 15, 5)


@pytest.mark.parametrize("due", ["2027-11-05 17:00", "2027-03-12 17:00"])
def test_days_of_extension_end_at_the_same_hour_when_the_clocks_change(autograder, due):
    autograder("due", "iris", due, "--timezone", "America/New_York")
    assert "17:00 (America/New_York). No work" in autograder("extend", "iris", "ada", "--days", 3)


@pytest.mark.parametrize("words", ["(schreibgeschützt)", "(lecture seule)", "（只读）"])
def test_canvass_totals_are_known_in_any_language(hand_in, export, words):
    hand_in("1")
    sheet = CANVAS.replace("(read only)", words).replace("Final Score", "Iris Final Score")
    rows, _ = export(sheet.replace("Points Possible", "Mögliche Punkte"), "--format", "canvas")
    assert (rows[2]["Lab 1: Iris (71)"], rows[2]["Iris Final Score"]) == ("10", "90.00")


@pytest.mark.parametrize("name", ["my%20course", "what? #1 100%"])
def test_the_gradebook_opens_at_any_path(course, hand_in, tmp_path, name):
    hand_in("1")
    moved = Course.open(shutil.copytree(course.root, tmp_path / name / "course"))
    assert standings(moved, "iris")["1"].status == "graded"
    config = Config()
    configure(config, str(moved.root / "nbgrader_config.py"))
    with Gradebook(config.CourseDirectory.db_url, moved.settings["id"]) as gradebook:
        assert [student.id for student in gradebook.students] == ["1"]
