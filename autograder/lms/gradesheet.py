"""What the sheets of the systems have in common: finding a lab's column, and filling it in."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from autograder.lms.roster import Roster, loosely
from autograder.lms.sheet import as_text, read_maximum, read_number, sheet_text, show_number, words
from autograder.marking.scores import Standing
from labkit.commandline import Refusal


@dataclass
class Column:
    """A column that takes grades."""

    position: int
    title: str
    id: str = ""
    maximum: str = ""  # as the sheet writes it
    refusal: str = ""  # why points cannot go in it


@dataclass
class HandingIn:
    """What a row of a sheet says about the handing in."""

    time: datetime | None = None
    unread_time: str = ""
    extension: str = ""  # ISO 8601, or the sheet's words if they cannot be read
    doubt: str = ""  # why the work may not count at all


@dataclass
class GradeSheet:
    """An LMS's sheet. Each system says how it is read, and how it differs on the way back."""

    top: list[list[str]]  # the header, and any rows of settings below it
    rows: list[list[str]]  # one for each student
    roster: Roster
    columns: list[Column]
    students_text: range  # the columns whose text a student may have written
    decimal_mark: str = "."
    id_position: int | None = None
    arrivals: list[HandingIn] = field(default_factory=list)  # one for each student, if it tells

    system = ""
    download = ""  # where in the LMS the sheet comes from
    one_lab = False
    allows_extra_credit = True

    def safe_rows(self) -> list[list[str]]:
        return self.top + [
            [as_text(cell) if at in self.students_text else cell for at, cell in enumerate(row)]
            for row in self.rows
        ]

    def content(self, out: Path) -> bytes:
        """UTF-8 with commas, however the sheet was saved meanwhile."""
        return sheet_text(self.safe_rows()).encode()

    def add_column(self, title: str, maximum: str) -> Column | None:
        """A new column, where the system makes an assignment of one."""
        return None


_EXCUSED = {"ex", "excused", "exempt", "exempted", "n a"}
_GRADE = re.compile(r"(?i).*\d.*|[a-f][+-]?|(in)?complete|pass|fail")
# Words beside a lab's name that do not suggest another piece of work, as "quiz" would.
_NUMBERING = re.compile(r"(lab|homework|hw|assignment|exercise|week|notebook|the)?\d*")

Written = dict[str, list[float]]
"""By student, every grade that an export has put in one column."""


def column_for(sheet: GradeSheet, lab: str, title: str) -> Column | None:
    """The column headed with the lab's name or title, or else the one whose heading holds it."""
    names = words(lab), words(title)
    exact = [column for column in sheet.columns if words(column.title) in names]
    found = exact or [column for column in sheet.columns if _named(lab).search(words(column.title))]
    if len(found) > 1:
        raise which_column(f"Several columns could be {lab}", found)
    return found[0] if found else None


def _named(lab: str) -> re.Pattern[str]:
    """Its name among `words`, with or without spaces: kmeans is also K-means."""
    return re.compile(r"\b" + " ?".join(map(re.escape, words(lab).replace(" ", ""))) + r"\b")


def check_guess(
    sheet: GradeSheet,
    column: Column,
    title: str,
    students: list[str],
    standings: Mapping[str, Standing],
    ours: Written,
) -> None:
    """Raise `Refusal` if a column that was not named may be that of another piece of work."""
    example = next(iter(standings.values()))
    lab, worth = example.lab, example.max_score
    if words(column.title) in (words(lab), words(title)):
        return
    foreign, at_risk, is_ours = 0, 0, False
    for row, student in zip(sheet.rows, students, strict=True):
        cell, grade = row[column.position].strip(), _grade(column, standings.get(student))
        if read_number(cell) in ours.get(student, []):
            is_ours = is_ours or bool(read_number(cell))
        elif _GRADE.fullmatch(cell) and (grade is None or read_number(cell) != grade):
            foreign, at_risk = foreign + 1, at_risk + (grade is not None)
    rest = _named(lab).sub("", words(column.title).replace(words(title), "")).split()
    is_loose = not is_ours and not all(map(_NUMBERING.fullmatch, rest))
    guess = f"{column.title!r} is only a guess at the column for {lab}"
    if at_risk or (is_loose and foreign):
        problem = f"{guess}, and holds grades that this course did not write ({foreign})"
        raise which_column(f"{problem}, so nothing was written", sheet.columns)
    fitting = [other for other in sheet.columns if read_number(other.maximum) == worth]
    if is_loose and fitting and column not in fitting:
        problem = f"{guess}, and {fitting[0].title!r} has the lab's {worth:g} points"
        raise which_column(f"{problem}, so nothing was written", sheet.columns)


def column_asked_for(sheet: GradeSheet, wanted: str) -> Column:
    found = [
        column
        for column in sheet.columns
        if words(wanted) in map(words, (column.id, column.title, sheet.top[0][column.position]))
    ]
    if len(found) != 1:
        raise which_column(f"{len(found)} columns are called {wanted!r}", found or sheet.columns)
    return found[0]


def only_column(sheet: GradeSheet) -> Column | None:
    """A sheet downloaded for one assignment needs no naming, unless grades would be replaced."""
    if len(sheet.columns) != 1:
        return None
    (column,) = sheet.columns
    empty = not any(_GRADE.fullmatch(row[column.position].strip()) for row in sheet.rows)
    return column if empty or sheet.one_lab else None


def which_column(problem: str, columns: list[Column]) -> Refusal:
    choices = ", ".join(f"{column.title!r} ({column.id or 'no id'})" for column in columns)
    return Refusal(f"{problem}. Give --lab, and --column with the title or id of one of {choices}.")


def restore_ids(sheet: GradeSheet, students: list[str]) -> None:
    """Put back the leading zeros that a spreadsheet dropped, or the LMS would not know them."""
    if (at := sheet.id_position) is not None:
        for row, student in zip(sheet.rows, students, strict=True):
            if student.isdecimal() and loosely(student) == row[at].strip():
                row[at] = student


def _grade(column: Column, standing: Standing | None) -> float | None:
    """A final score, scaled to the column's maximum."""
    if standing is None or standing.score is None:
        return None
    maximum, worth = read_maximum(column.maximum), standing.max_score
    return round(standing.score * (maximum / worth if maximum and worth else 1), 2)


def fill(
    sheet: GradeSheet,
    column: Column,
    students: list[str],
    standings: Mapping[str, Standing],
    ours: Written,
) -> Iterator[str]:
    """Write the final scores, leave every other cell as it is, and say what was done."""
    if column.refusal:
        raise Refusal(f"Points cannot go in {column.title!r}: {column.refusal}, then download it.")
    example = next(iter(standings.values()))
    lab, worth = example.lab, example.max_score
    maximum = read_maximum(column.maximum)
    written, replaced, excused, capped = 0, [], [], []
    for row, student in zip(sheet.rows, students, strict=True):
        grade = _grade(column, standings.get(student))
        if grade is None:
            continue
        if words(row[column.position]) in _EXCUSED:
            excused.append(student)
            continue
        if maximum and grade > maximum and not sheet.allows_extra_credit:
            grade = maximum
            capped.append(student)
        if _GRADE.fullmatch(was := row[column.position].strip()) and read_number(was) != grade:
            replaced.append(f"{student} (was {was})")
        row[column.position] = show_number(grade).replace(".", sheet.decimal_mark)
        ours[student] = sorted({*ours.get(student, []), grade})
        written += 1
    yield f"{lab}: {written} written in the column {column.title!r}."
    if not maximum:
        yield f"  The sheet gives no maximum, so these are points out of {worth:g}."
    elif worth and abs(maximum - worth) > 1e-9:
        yield f"  Scaled from the lab's {worth:g} points to the sheet's {maximum:g}."
    for label, who in [
        ("Changed", replaced),
        ("Excused, and left so", excused),
        (f"Capped at the maximum, as {sheet.system} requires", capped),
    ]:
        if who:
            yield f"  {label}: {', '.join(who)}"
