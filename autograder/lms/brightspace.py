"""Brightspace's grade export, which is also the form of its import."""

import re

from autograder.lms.gradesheet import Column, GradeSheet
from autograder.lms.roster import Roster, names_in
from autograder.lms.sheet import Sheet, column_named, words

# As in "Lab 1 Points Grade <Numeric MaxPoints:10 Weight:5>".
_ITEM = re.compile(
    r"(?P<title>.+?) (?P<kind>Points Grade|Grade Symbol|Text Grade)\s*(<(?P<about>.*)>)?",
    re.IGNORECASE | re.DOTALL,
)
_END = "End-of-Line Indicator"


class BrightspaceSheet(GradeSheet):
    system = "Brightspace"
    download = "Grades > Enter Grades > Export, with Points grade, Last Name and First Name ticked"

    def safe_rows(self) -> list[list[str]]:
        """Its import takes only ids and grades, and a mark at the end of each line."""
        header, *rows = super().safe_rows()
        kept = _id_columns(header) + [at for at, cell in enumerate(header) if _item(cell)]
        ends = [_END, *["#"] * len(rows)]
        table = zip([header, *rows], ends, strict=True)
        return [[*(row[at] for at in kept), end] for row, end in table]

    def add_column(self, title: str, maximum: str) -> Column | None:
        if self.columns:
            return None
        self.top[0].append(f"{title} Points Grade <Numeric MaxPoints:{maximum}>")
        for row in self.rows:
            row.append("")
        return Column(len(self.top[0]) - 1, title, maximum=maximum)


def _item(heading: str) -> re.Match[str] | None:
    return _ITEM.fullmatch(heading.strip())


def _id_columns(header: list[str]) -> list[int]:
    found = column_named(header, "orgdefinedid", "org defined id"), column_named(header, "username")
    return [at for at in found if at is not None]


def _is_header(row: list[str]) -> bool:
    marked = words(_END) in map(words, row) or any(map(_item, row))
    return marked and bool(_id_columns(row))


def read_brightspace(sheet: Sheet) -> BrightspaceSheet | None:
    start = next((at for at, row in enumerate(sheet.rows) if _is_header(row)), None)
    if start is None:
        return None
    header, *rows = sheet.rows[start:]
    columns = []
    for at, found in enumerate(map(_item, header)):
        if found and words(found["kind"]) == "points grade":
            about = found["about"] or "Numeric"
            maximum = re.search(r"(?i)Max\W*Points\W*([\d.,]+)", about)
            columns.append(Column(at, found["title"], maximum=maximum[1] if maximum else ""))
            if not words(about).startswith("numeric"):
                columns[-1].refusal = "it is not a numeric item. Make one in Brightspace"
    ids = _id_columns(header)
    readings = [[row[at].strip().removeprefix("#") for row in rows] for at in ids]
    readings.sort(key=lambda column: not all(column))  # a class may have no numbers
    roster = Roster(sheet.name, names_in(header, rows), readings)
    return BrightspaceSheet([header], rows, roster, columns, range(max(ids) + 1))
