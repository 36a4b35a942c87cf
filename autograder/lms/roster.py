"""A class list, and which of its rows is which student."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from autograder.lms.sheet import Sheet, column_named, words
from labkit.commandline import Refusal

_ID_HEADINGS = [
    *[
        "canvas user id",
        "student id",
        "id",
        "user id",
        "username",
        "user name",
        "login",
        "student number",
    ],
    *["student", "email", "email address", "e mail"],
]


@dataclass
class Roster:
    """One entry in each list for each row that is a student."""

    file_name: str
    names: list[str]
    readings: list[list[str]]  # the ways to read the ids, the usual one first
    columns: dict[str, list[str]] = field(default_factory=dict)  # its other columns, by heading
    is_moodles: bool = False

    def identify(self, students: Collection[str]) -> list[str]:
        """The student on each row, spelt as the course spells them; empty for a row with no id.

        Work that came through JupyterHub or from folders may be under a login rather than the
        LMS's id, so another column is tried when the usual one holds under half of `students`.
        """
        keys = set(map(loosely, students))

        def hits(ids: list[str]) -> int:
            return len(keys.intersection(map(loosely, ids)))

        usual, *others = ([_clean(cell) for cell in ids] for ids in self.readings)
        others += [[cell.partition("@")[0] for cell in ids] for ids in (usual, *others)]
        enough = min(len(keys), len(usual)) / 2
        ids = next((ids for ids in (usual, *others) if hits(ids) >= enough), usual)
        self._check(ids)
        return self._respell(ids, students)

    def _check(self, ids: list[str]) -> None:
        holders: dict[str, str] = {}
        for student, name in zip(ids, self.names, strict=True):
            if re.fullmatch(r"\d([.,]\d+)?E\+\d+", student, re.IGNORECASE):
                raise Refusal(
                    f"{self.file_name}: a spreadsheet has rounded an id to {student}. "
                    "Use the file as it was downloaded, or import its ids as text."
                )
            if student and words(holders.setdefault(student, name)) != words(name):
                raise Refusal(
                    f"{self.file_name} gives the id {student} to both {holders[student]!r} and "
                    f"{name!r}. If a spreadsheet dropped leading zeros, import the ids as text."
                )

    def _respell(self, ids: list[str], students: Collection[str]) -> list[str]:
        """Pair the ids that differ only by case or leading zeros, where that is unambiguous."""
        ours, theirs = defaultdict(list), defaultdict(list)
        for student in sorted(set(students) - set(ids)):
            ours[loosely(student)].append(student)
        for student in sorted(set(ids) - set(students)):
            theirs[loosely(student)].append(student)
        spelling = {}
        for key in ours.keys() & theirs.keys():
            if len(ours[key]) + len(theirs[key]) > 2:
                raise Refusal(
                    f"Cannot tell which of {', '.join(theirs[key])} in {self.file_name} is which "
                    f"of {', '.join(ours[key])} in the course. Write the ids exactly, as text."
                )
            spelling[theirs[key][0]] = ours[key][0]
        return [spelling.get(student, student) for student in ids]


def _clean(cell: str) -> str:
    """An id without padding, or the wrapping that keeps it as text in a spreadsheet."""
    return re.sub(r'^="(.*)"$|^\'', r"\1", cell.strip())


def loosely(student: str) -> str:
    """What is left of an id after a spreadsheet or a typist has had it."""
    text = re.sub(r"~([0-9a-f]{1,5})~", lambda code: chr(int(code[1], 16)), student)  # see safe_id
    text = unicodedata.normalize("NFKC", text).casefold()
    number = re.fullmatch(r"0*(\d+)([.,]0{1,2})?", text)
    return number[1] if number else text


def columns_of(rows: list[list[str]], positions: Collection[int | None]) -> list[list[str]]:
    return [[row[at] for row in rows] for at in positions if at is not None]


def by_heading(
    header: list[str], rows: list[list[str]], positions: Collection[int]
) -> dict[str, list[str]]:
    """These columns. One whose heading is missing or taken gets a letter for it."""
    found: dict[str, list[str]] = {}
    for at, cells in zip(positions, columns_of(rows, positions), strict=True):
        heading = header[at] if header else ""
        found[heading if heading and heading not in found else chr(ord("A") + at)] = cells
    return found


def names_in(header: list[str], rows: list[list[str]]) -> list[str]:
    first = column_named(header, "first name", "firstname", "given name", "forename")
    last = column_named(header, "last name", "lastname", "family name", "surname")
    whole = column_named(header, "full name", "student name", "name")
    parts = [first, last] if first is not None and last is not None else [whole]
    return [" ".join(row[at].strip() for at in parts if at is not None).strip() for row in rows]


def plain_roster(sheet: Sheet, students: Collection[str]) -> Roster:
    """A list that someone typed or exported: ids in one column, with or without headings."""
    keys = set(map(loosely, students))
    rows = sheet.rows
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if sum(count > 1 for count in filled) > 1:  # a lone cell above the table is a title
        rows = rows[next(at for at, count in enumerate(filled) if count > 1) :]
    headed = (at for at, row in enumerate(rows) if column_named(row, *_ID_HEADINGS) is not None)
    if (start := next(headed, None)) is not None:
        header, rows = rows[start], rows[start + 1 :]
        usual = column_named(header, *_ID_HEADINGS)
    else:
        usual = _column_of_ids(sheet.name, rows, keys)
        header = []
        first = _clean(rows[0][usual])
        if loosely(first) not in keys and not re.search(r"[\d@]", first):
            if not all(re.search(r"[\d@]", row[usual]) for row in rows[1:]):
                raise Refusal(
                    f"{sheet.name}: is {first!r} a heading or a student? "
                    "Head the column of ids `student`."
                )
            header, rows = rows[0], rows[1:]
    rows = [row for row in rows if row != header]
    others = [at for at in range(len(sheet.rows[0])) if at != usual]
    names = names_in(header, rows)
    labelled = column_named(header, "student")
    if not any(names) and labelled is not None and labelled != usual:
        names = [row[labelled].strip() for row in rows]
    return Roster(
        sheet.name, names, columns_of(rows, [usual, *others]), by_heading(header, rows, others)
    )


def _column_of_ids(name: str, rows: list[list[str]], keys: set[str]) -> int:
    columns = zip(*rows, strict=True)
    hits = [len(keys & {loosely(_clean(cell)) for cell in column}) for column in columns]
    if not any(hits):
        raise Refusal(f"{name} has no column of student ids. Head that column `student`.")
    return hits.index(max(hits))
