"""Blackboard's Grade Center download, matched on the username and on each column's id."""

import re
from pathlib import Path

from autograder.lms.gradesheet import Column, GradeSheet
from autograder.lms.roster import Roster, columns_of, names_in
from autograder.lms.sheet import Sheet, column_named, sheet_text

# As in "Lab 1 [Total Pts: 20 Score] |4071". The words are in the instructor's language.
_COLUMN = re.compile(r"(?P<title>.*?)\s*(\[(?P<about>[^\[]*)\])?\s*\|\s*(?P<id>\w+)", re.DOTALL)
_USERNAME = 2  # after the last and first names, in every language


class BlackboardSheet(GradeSheet):
    system = "Blackboard"
    download = "Grade Center > Work Offline > Download"

    def content(self, out: Path) -> bytes:
        """Blackboard takes a .csv with every cell quoted, or tabs in a file named .xls."""
        if out.suffix.casefold() == ".csv":
            return sheet_text(self.safe_rows(), quote_all=True).encode("utf-8-sig")
        return sheet_text(self.safe_rows(), "\t", quote_all=True).encode("utf-16")


def _columns(header: list[str]) -> list[Column]:
    columns = []
    for at, cell in enumerate(header):
        found = _COLUMN.fullmatch(cell.strip())
        about = (found and found["about"]) or ""
        if found and "up to" not in about.casefold():  # which marks a calculated total
            maximum = re.search(r"\d[\d.,]*", about)
            column = Column(at, found["title"], found["id"], maximum[0] if maximum else "")
            if shown := re.search("(?i)percentage|letter|complete/incomplete", about):
                column.refusal = f"it shows {shown[0]}. Set its primary display to Score"
            columns.append(column)
    return columns


def read_blackboard(sheet: Sheet) -> BlackboardSheet | None:
    start = next((at for at, row in enumerate(sheet.rows) if _is_header(row)), None)
    if start is None:
        return None
    header, *rows = sheet.rows[start:]
    columns = _columns(header)
    username = column_named(header, "username")
    username = _USERNAME if username is None else username
    names = names_in(header, rows)
    if not any(names) and username == _USERNAME:
        names = [f"{row[1]} {row[0]}".strip() for row in rows]
    others = range(username + 1, columns[0].position)[:1]  # the student number
    roster = Roster(sheet.name, names, columns_of(rows, [username, *others]))
    grades = [row[column.position].strip() for row in rows for column in columns]
    # Commas in a sheet with semicolons are Excel's. Otherwise they are Blackboard's own.
    commas = sheet.delimiter != ";" and any(re.fullmatch(r"\d+,\d+", cell) for cell in grades)
    text = range(columns[0].position)
    return BlackboardSheet([header], rows, roster, columns, text, "," if commas else ".", username)


def _is_header(row: list[str]) -> bool:
    columns = _columns(row)
    if not columns:
        return False
    translated = columns[0].position > _USERNAME and "[" in row[columns[0].position]
    return translated or column_named(row, "username") is not None
