"""Moodle's offline grading worksheet, after `mod/assign/gradingtable.php` and its importer.

The headings are in the instructor's language, but the columns always come in the same order.
"""

import re
from datetime import datetime
from functools import cache

from babel.dates import get_month_names

from autograder.lms.gradesheet import Column, GradeSheet
from autograder.lms.roster import Roster, columns_of, names_in
from autograder.lms.sheet import Sheet, column_named, read_number, words

_PARTICIPANT = re.compile(r"\D+?(\d+)\s*")
_CLOCK = re.compile(r"(\d{1,2})[:h](\d\d)(?::\d\d)?\s*([ap]\.?\s?m\b)?", re.IGNORECASE)
_LANGUAGES = "en de fr es it pt nl ca sv da nb fi pl cs tr ru"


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
    if not any(names) and grade > 2:  # blind marking has no names
        names = [row[1].strip() for row in rows]
    participants = [_PARTICIPANT.sub(r"\1", row[ids]) for row in rows]
    readings = [participants, *columns_of(rows, [ids, *range(2, grade - 1)])]
    roster = Roster(sheet.name, names, readings)
    text = range(max(len(header) - 1, grade))  # all but the marker's own comments
    return MoodleSheet([header], rows, roster, [column], text, times=_times(header, rows, grade))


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


def _times(header: list[str], rows: list[list[str]], grade: int) -> list[str]:
    """The submission's time is the first column after the maximum that has times or dashes."""
    at = column_named(header, "last modified submission")
    if at is None and column_named(header, "identifier") is None:
        dated = (
            at
            for at in range(grade + 2, len(header) - 1)
            if all(row[at].strip() == "-" or _CLOCK.search(row[at]) for row in rows)
        )
        at = next(dated, None)
    return [] if at is None else [row[at] for row in rows]


@cache
def _months() -> dict[str, int]:
    return {
        words(name).split()[-1]: number
        for language in _LANGUAGES.split()
        for context in ("format", "stand-alone")
        for number, name in get_month_names("wide", context, language).items()
    }


def read_moodle_time(text: str) -> datetime | None:
    """Read "Monday, 4 January 2027, 3:15 PM" or its translation. A month in digits is ambiguous."""
    clock = _CLOCK.search(text)
    if not clock:
        return None
    parts = words(text[: clock.start()]).split()
    months = [_months()[word] for word in parts if word in _months()]
    numbers = sorted(int(word) for word in parts if word.isdecimal())
    if len(months) != 1 or len(numbers) != 2 or numbers[1] < 2000:
        return None
    hour = int(clock[1])
    if clock[3]:
        hour = hour % 12 + 12 * clock[3].casefold().startswith("p")
    try:
        return datetime(numbers[1], months[0], numbers[0], hour, int(clock[2]))
    except ValueError:
        return None
