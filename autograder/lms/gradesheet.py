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


def column_for(sheet: GradeSheet, lab: str, title: str) -> Column | None:
    """The column headed with the lab's name or title, or else the one whose heading holds it."""
    names = words(lab), words(title)
    exact = [column for column in sheet.columns if words(column.title) in names]
    pattern = r"\b" + " ?".join(map(re.escape, names[0].replace(" ", ""))) + r"\b"  # K-means too
    found = exact or [column for column in sheet.columns if re.search(pattern, words(column.title))]
    if len(found) > 1:
        raise which_column(f"Several columns could be {lab}", found)
    return found[0] if found else None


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
    empty = all(read_number(row[column.position]) is None for row in sheet.rows)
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


def fill(
    sheet: GradeSheet, column: Column, students: list[str], standings: Mapping[str, Standing]
) -> Iterator[str]:
    """Write the final scores, leave every other cell as it is, and say what was done."""
    if column.refusal:
        raise Refusal(f"Points cannot go in {column.title!r}: {column.refusal}, then download it.")
    example = next(iter(standings.values()))
    lab, worth = example.lab, example.max_score
    maximum = read_maximum(column.maximum)
    scale = maximum / worth if maximum and worth else 1
    written, replaced, excused, capped = 0, [], [], []
    for row, student in zip(sheet.rows, students, strict=True):
        score = standings[student].score if student in standings else None
        if score is None:
            continue
        if words(row[column.position]) in _EXCUSED:
            excused.append(student)
            continue
        grade = round(score * scale, 2)
        if maximum and grade > maximum and not sheet.allows_extra_credit:
            grade = maximum
            capped.append(student)
        if read_number(row[column.position]) not in (None, grade):
            replaced.append(f"{student} (was {row[column.position].strip()})")
        row[column.position] = show_number(grade).replace(".", sheet.decimal_mark)
        written += 1
    yield f"{lab}: {written} written in the column {column.title!r}."
    if not maximum:
        yield f"  The sheet gives no maximum, so these are points out of {worth:g}."
    elif abs(scale - 1) > 1e-9:
        yield f"  Scaled from the lab's {worth:g} points to the sheet's {maximum:g}."
    for label, who in [
        ("Changed", replaced),
        ("Excused, and left so", excused),
        (f"Capped at the maximum, as {sheet.system} requires", capped),
    ]:
        if who:
            yield f"  {label}: {', '.join(who)}"
