"""Moodle's offline grading worksheet, after `mod/assign/gradingtable.php` and its importer.

The headings are in the instructor's language, but the columns always come in the same order.
"""

import re

from autograder.deadlines.times import read_in_words
from autograder.lms.gradesheet import Column, GradeSheet, HandingIn
from autograder.lms.roster import Roster, by_heading, columns_of, names_in
from autograder.lms.sheet import Sheet, column_named, read_number, words

_PARTICIPANT = re.compile(r"\D+?(\d+)\s*")
# In every translation that was looked at, the draft alone explains itself in brackets.
_NOT_SUBMITTED = re.compile(r"(?i)^\s*(draft|no submission|reopened)|\w\s*[(（]\D+[)）]\s*$")
_HOLDS_DATE = re.compile(r"(?i)extension|\d{4}|\d:\d\d")  # "2 days 3 hours late" does not


class MoodleSheet(GradeSheet):
    system = "Moodle"
    download = "the assignment's Download grading worksheet"
    one_lab = True
    allows_extra_credit = False  # Moodle skips a grade above the maximum


def read_moodle(sheet: Sheet) -> MoodleSheet | None:
    english = next((row for row in sheet.rows if "identifier" in map(words, row)), [])
    ids = column_named(english, "identifier") or 0
    rows = [row for row in sheet.rows if _PARTICIPANT.fullmatch(row[ids]) and any(row[1:])]
    start = sheet.rows.index(rows[0]) if rows else 0
    if start == 0:
        return None
    header = english or sheet.rows[start - 1]
    grade, maximum = _grade_columns(header, rows)
    if grade is None:
        return None
    column = Column(grade, header[grade], maximum=rows[0][maximum] if maximum else "")
    if column_named(header, "scale") is not None:
        column.refusal = "it takes a scale. Set the assignment's grade type to Point"
    elif maximum and len({read_number(row[maximum]) for row in rows}) > 1:
        column.refusal = "its maximum differs from row to row. Check the assignment in Moodle"
    for row in rows:  # a point is understood in every language, a comma only in some
        if read_number(row[grade]) is not None:
            row[grade] = row[grade].replace(",", ".")
    names = names_in(header, rows)
    if (
        not any(names)
        and not english
        and grade > 2
        and len({row[1] for row in rows}) > len(rows) / 2
    ):
        # Blind marking has no names, and its second column says much the same on every row.
        names = [row[1].strip() for row in rows]
    participants = [_PARTICIPANT.sub(r"\1", row[ids]) for row in rows]
    readings = [participants, *columns_of(rows, [ids, *range(2, grade - 1)])]
    others = by_heading(
        header,
        rows,
        [at for at in range(len(header) if english else grade) if at not in (ids, grade)],
    )
    roster = Roster(sheet.name, names, readings, others, is_moodles=True)
    text = range(max(len(header) - 1, grade))  # all but the marker's own comments
    return MoodleSheet(
        [header], rows, roster, [column], text, arrivals=_arrivals(header, rows, grade)
    )


def _grade_columns(header: list[str], rows: list[list[str]]) -> tuple[int | None, int | None]:
    """Where the grade is, and the maximum, which follows it and is the same on every row."""
    if {"identifier", "grade"} <= set(map(words, header)):
        return column_named(header, "grade"), column_named(header, "maximum grade")
    found = [
        at
        for at in range(3, len(header) - 2)
        if read_number(rows[0][at])
        and all(
            read_number(row[at]) == read_number(rows[0][at])
            and (not row[at - 1].strip() or read_number(row[at - 1]) is not None)
            and re.fullmatch(r"[^\d@]+", row[at + 1])  # whether the grade can be changed
            for row in rows
        )
    ]
    return (found[-1] - 1, found[-1]) if found else (None, None)


def _arrivals(header: list[str], rows: list[list[str]], grade: int) -> list[HandingIn]:
    status = column_named(header, "status", "estado", "statut", "stato")
    # Unheaded, it is somewhere between the name and the grade, and no other cell there looks so.
    places = range(2, grade) if status is None else [status]
    found = []
    for row, text in zip(rows, _times(header, rows, grade), strict=True):
        time = read_in_words(text)
        arrival = HandingIn(time, "" if time else text)
        for state, *remarks in (re.split(r"\s[-–—]\s", row[at]) for at in places):
            if _NOT_SUBMITTED.search(state):
                arrival.doubt = f"Moodle shows it as {state.strip()!r}"
            for remark in filter(_HOLDS_DATE.search, remarks):
                until = read_in_words(remark)
                arrival.extension = until.isoformat() if until else remark.strip()
        found.append(arrival)
    return found


def _times(header: list[str], rows: list[list[str]], grade: int) -> list[str]:
    """The submission's time is the first column after the maximum that has dates or dashes."""
    at = column_named(header, "last modified submission")
    if at is None and column_named(header, "identifier") is None:
        dated = (
            at
            for at in range(grade + 2, len(header) - 1)
            if all(row[at].strip() == "-" or re.search(r"\d", row[at]) for row in rows)
        )
        at = next(dated, None)
    return ["" if at is None else row[at].strip("- ") for row in rows]
