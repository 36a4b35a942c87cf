"""Canvas's gradebook export, after its `lib/gradebook_importer.rb`.

An empty cell there erases a grade, and the Points Possible row changes the assignment's maximum.
"""

import re
from collections.abc import Mapping

from autograder.lms.gradesheet import Column, GradeSheet
from autograder.lms.roster import Roster, columns_of, names_in
from autograder.lms.sheet import Sheet, column_named, words

_HEADER = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
_POINTS = "Points Possible"


class CanvasSheet(GradeSheet):
    system = "Canvas"
    download = "Grades > Export"

    def add_column(self, title: str, maximum: str) -> Column | None:
        if any(column.id for column in self.columns):
            return None  # the lab is more likely one of those under another title
        header = self.top[0]
        if not any(_is_points_row(row) for row in self.top):
            self.top.append([_POINTS] + [""] * (len(header) - 1))
        for row in self.top + self.rows:
            row.append(title if row is header else maximum if _is_points_row(row) else "")
        return Column(len(header) - 1, title, maximum=maximum)


def _is_points_row(row: list[str]) -> bool:
    """It may be translated, but it alone has a label and no id."""
    unowned = row[0].strip() and not "".join(row[1:4]).strip()
    return words(row[0]) == words(_POINTS) or bool(unowned and row[0].startswith("  "))


def _is_settings_row(row: list[str]) -> bool:
    """The maxima, or a row with neither name nor id, such as the one that says Manual Posting."""
    return _is_points_row(row) or not "".join(row[:3]).strip()


def _is_header(row: list[str]) -> bool:
    start = " ".join(map(words, row)) + " "
    starts = ("student id ", "student name id ", "lastname firstname id ")
    return start.startswith(starts) and None not in (
        column_named(row, "id"),
        column_named(row, "section"),
    )


def read_canvas(sheet: Sheet) -> CanvasSheet | None:
    start = next((at for at, row in enumerate(sheet.rows) if _is_header(row)), None)
    if start is None:
        return None
    header, *below = sheet.rows[start:]
    settings = [row for row in below if _is_settings_row(row)]
    rows = [row for row in below if not _is_settings_row(row)]
    points = next(filter(_is_points_row, settings), [""] * len(header))
    first_grade = (column_named(header, "section") or 0) + 1
    columns = []
    for at in range(first_grade, len(header)):
        known = re.fullmatch(r"(.*?)\s*\((\d+)\)", header[at].strip(), re.DOTALL)
        # A total has "(read only)" for its points, in the instructor's language.
        is_total = re.fullmatch(r"\s*[(（]\D*[)）]\s*", points[at]) or "read only" in words(
            points[at]
        )
        if not is_total and (known or re.search(r"\d", points[at])):
            title, number = known.groups() if known else (header[at].strip(), "")
            columns.append(Column(at, title, number, points[at]))
    names = names_in(header, rows)
    ids = [column_named(header, name) for name in ("id", "sis login id", "sis user id")]
    roster = Roster(
        sheet.name, names if any(names) else [row[0].strip() for row in rows], columns_of(rows, ids)
    )
    return CanvasSheet([header, *settings], rows, roster, columns, range(first_grade))


def new_canvas(names: Mapping[str, str]) -> CanvasSheet:
    """A sheet for these students, whose ids must be Canvas's, with no assignment yet."""
    rows = [[name or student, student, "", "", ""] for student, name in names.items()]
    roster = Roster("the course", list(names.values()), [list(names)])
    return CanvasSheet([list(_HEADER)], rows, roster, [], range(len(_HEADER)))
