"""What the sheets of the three systems have in common."""

from dataclasses import dataclass, field
from pathlib import Path

from autograder.lms.roster import Roster
from autograder.lms.sheet import as_text, sheet_text


@dataclass
class Column:
    """A column that takes grades."""

    position: int
    title: str
    id: str = ""
    maximum: str = ""  # as the sheet writes it
    refusal: str = ""  # why points cannot go in it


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
    times: list[str] = field(default_factory=list)  # when each student's work arrived, if given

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
