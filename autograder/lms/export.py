"""Write a course's grades to a file, and say who is not in it and why."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from copy import deepcopy
from datetime import timedelta
from pathlib import Path
from typing import Any

from autograder.course import Course
from autograder.deadlines.terms import Deadlines
from autograder.gradebook import enrolled
from autograder.inert import plain
from autograder.lab import Lab
from autograder.lms import gradesheet
from autograder.lms.arrivals import record
from autograder.lms.blackboard import BlackboardSheet, read_blackboard
from autograder.lms.brightspace import BrightspaceSheet, read_brightspace
from autograder.lms.canvas import CanvasSheet, new_canvas, read_canvas
from autograder.lms.gradesheet import Column, GradeSheet
from autograder.lms.members import Owners
from autograder.lms.moodle import MoodleSheet, read_moodle
from autograder.lms.roster import Roster, plain_roster
from autograder.lms.sheet import as_text, read_sheet, sheet_text, show_number
from autograder.marking.scores import GRADED, MISSING, Standing, standings, untimed_work
from labkit.commandline import Refusal
from labkit.staging import write_whole

SYSTEMS = {
    "canvas": CanvasSheet,
    "moodle": MoodleSheet,
    "blackboard": BlackboardSheet,
    "brightspace": BrightspaceSheet,
}
Table = dict[str, dict[str, Standing]]  # by lab, then by student


def export_grades(
    course: Course,
    out: Path,
    form: str = "csv",
    roster_file: Path | None = None,
    labs: list[str] | None = None,
    column: str | None = None,
) -> list[str]:
    """Write `out`, and return what the instructor should be told.

    Parameters
    ----------
    form : {"csv", "canvas", "moodle", "blackboard", "brightspace"}
    roster_file : Path, optional
        A class list; for an LMS, the sheet downloaded from it.
    labs : list of str, optional
        By default, every lab that anyone has handed in.
    column : str, optional
        The title or id of the lab's column, where its name does not show it.
    """
    _check_out(course, out, roster_file)
    with course.lock():
        table, known = _handed_in(course, labs)
        senders = {student for rows in table.values() for student in rows}
        roster, sheet = read_roster(roster_file, senders) if roster_file else (None, None)
        if form != "csv" and (roster or form != "canvas") and not isinstance(sheet, SYSTEMS[form]):
            raise _needs_sheet(SYSTEMS[form], roster_file, sheet)
        owners = {lab: Owners(course, lab, roster) for lab in table}
        students: list[str] = []
        notes: list[str] = []
        if roster:
            if sheet and sheet.one_lab:
                table = _lab_of_worksheet(roster, table, owners)
            students = _identify(roster, table, owners, strict=form != "csv")
            known = {who: name for who, name in zip(students, roster.names, strict=True) if who}
            if unnamed := students.count(""):
                notes.append(f"{roster.file_name}: rows with no id, passed over: {unnamed}.")
        deadlines = Deadlines.read(course)
        for lab in table if roster else []:
            before = deepcopy(deadlines.terms(lab))
            owners[lab].remember(deadlines, students)
            if sheet and sheet.arrivals:  # Moodle's download has no times, but its worksheet does
                work_of = owners[lab].work_of(students)
                notes += record(
                    deadlines, owners[lab], students, work_of, sheet.arrivals, roster_file
                )
            if deadlines.terms(lab) != before:  # kept, so that the feedback pages agree
                write_whole({Deadlines.path(course): deadlines.text()})
                table[lab] = standings(course, lab)
        for lab, works in table.items():
            rows = owners[lab].share_out(works, students)
            absent = known if roster else _without(known, owners.values())
            table[lab] = _with_missing(Lab.read(course, lab), rows, absent)
    if form == "canvas" and not roster:
        sheet = _canvas_from_scratch(table)
        students = sheet.roster.readings[0]
    if sheet and form != "csv":
        log = course.root / "exported.json"
        written = json.loads(log.read_bytes()) if log.is_file() else {}
        notes += _fill(course, sheet, students, table, column, written)
        write_whole({out: sheet.content(out), log: json.dumps(written)})
    else:
        write_whole({out: plain_csv(row for rows in table.values() for row in rows.values())})
    for lab, rows in table.items():
        notes += _attention(lab, rows, known if roster else rows)
        notes += owners[lab].questions(students if roster else [])
        notes += untimed_work(deadlines, lab, list(rows.values()))
    if not labs and not (sheet and sheet.one_lab):
        notes += _not_exported(course, table)
    return [" ".join(note.splitlines()) for note in map(plain, notes)]


def _not_exported(course: Course, table: Table) -> Iterator[str]:
    """Name each ordinary assignment that the course has any trace of, and that has no grades."""
    folders = "source/[!.]*/", "submitted/*/[!.]*/", "autograded/*/[!.]*/"
    traces = {path.name for pattern in folders for path in course.root.glob(pattern)}
    traces |= {row["name"] for row in course.query("SELECT name FROM assignment")}
    ready = course.ordinary()
    for name in sorted(traces - {*table, *course.labs()}):
        first = "" if name in ready else f"`nbgrader generate_assignment {name}`, then "
        yield (
            f"{name}: NOT written, as the gradebook has no work for it. "
            f"To grade it, run {first}`autograder grade {name}`."
        )


def _without(known: dict[str, str], owners: Iterable[Owners]) -> dict[str, str]:
    """A group is not missing from the labs that its members handed in alone."""
    groups = {work for lab in owners for work in lab.shared - lab.stated.keys()}
    return {who: name for who, name in known.items() if who not in groups}


def _with_missing(
    lab: Lab, rows: dict[str, Standing], names: dict[str, str]
) -> dict[str, Standing]:
    missing = {who: Standing(who, lab.name, *lab.worth, name) for who, name in names.items()}
    return dict(sorted((missing | rows).items()))


def _check_out(course: Course, out: Path, roster_file: Path | None) -> None:
    if roster_file and out.exists() and out.samefile(roster_file):
        raise Refusal(f"{out} is the roster. Name another file with --out, to keep it as it came.")
    if out.is_dir() or out.suffix.casefold() not in ("", ".csv", ".tsv", ".txt", ".xls"):
        raise Refusal(f"Grades are written as text. Name a file such as grades.csv, not {out}.")
    if out.resolve() == course.secret:
        raise Refusal(f"{out} is the course's own. Name a file such as grades.csv.")


def _handed_in(course: Course, labs: list[str] | None) -> tuple[Table, dict[str, str]]:
    """The work in the labs to export, and the name of everyone whom the course knows."""
    with course.gradebook() as gradebook:
        names = enrolled(gradebook)
    table = {lab: standings(course, lab) for lab in course.assignments(labs)}
    for rows in table.values():
        names |= {who: row.name or names.get(who, "") for who, row in rows.items()}
    begun = {lab: rows for lab, rows in table.items() if rows}
    return begun if begun and not labs else table, names


def read_roster(path: Path, senders: set[str]) -> tuple[Roster, GradeSheet | None]:
    table = read_sheet(path)
    readers = read_canvas, read_blackboard, read_brightspace, read_moodle
    sheet = next(filter(None, (read(table) for read in readers)), None)
    roster = sheet.roster if sheet else plain_roster(table, senders)
    if not roster.names:
        raise Refusal(f"{path.name} has headings but no students.")
    return roster, sheet


def _canvas_from_scratch(table: Table) -> GradeSheet:
    """Only students with a score get a row, since Canvas reads an empty cell as "erase"."""
    if len(table) > 1:
        raise Refusal("Give Canvas's own export with --roster, or choose one lab with --lab.")
    (rows,) = table.values()
    return new_canvas({who: row.name for who, row in rows.items() if row.status == GRADED})


def _needs_sheet(system: type[GradeSheet], path: Path | None, given: GradeSheet | None) -> Refusal:
    advice = f"Give --roster the sheet from {system.system}: {system.download}."
    if path and given:
        return Refusal(f"{path.name} is {given.system}'s sheet, not {system.system}'s. {advice}")
    if path:
        return Refusal(f"{path.name} lacks the columns that {system.system} expects. {advice}")
    return Refusal(advice)


def _lab_of_worksheet(roster: Roster, table: Table, owners: dict[str, Owners]) -> Table:
    """Moodle numbers its participants afresh for each assignment, so the ids show the lab."""
    theirs = {
        lab: rows
        for lab, rows in table.items()
        if owners[lab].by_row or rows.keys() & roster.identify(rows)
    }
    if len(theirs or table) > 1:
        raise Refusal(f"{roster.file_name} is for one lab. Say which with --lab.")
    return theirs or table


def _identify(roster: Roster, table: Table, owners: dict[str, Owners], strict: bool) -> list[str]:
    senders = sorted({who for lab, rows in table.items() for who in owners[lab].own_ids(rows)})
    students = roster.identify(senders)
    placed = any(owners[lab].by_row for lab in table)
    if strict and senders and not placed and set(senders).isdisjoint(students):
        raise Refusal(
            f"Nobody in {roster.file_name} has work here: it has ids such as {students[0]!r}, "
            f"and the course has {senders[0]!r}. Is it the sheet of another class or assignment, "
            "or was the work downloaded anonymously? For group work, see `autograder members`."
        )
    return students


def _fill(
    course: Course,
    sheet: GradeSheet,
    students: list[str],
    table: Table,
    wanted: str | None,
    written: dict[str, dict[str, gradesheet.Written]],
) -> Iterator[str]:
    """`written` holds what exports have put in each lab's columns, and gains what this one does."""
    if wanted and len(table) > 1:
        raise Refusal("Say with --lab which one lab goes in that column.")
    if not all(table.values()):
        raise Refusal("There are no grades to upload yet. Run `autograder grade` first.")
    places: dict[str, Column] = {}
    for lab, rows in table.items():
        if wanted:
            column: Column | None = gradesheet.column_asked_for(sheet, wanted)
        else:
            column = _column(course, sheet, lab, alone=len(table) == 1)
        maximum = show_number(next(iter(rows.values())).max_score)
        if not (column := column or sheet.add_column(lab, maximum)):
            yield f"{lab}: NOT written, as no column bears its name. Use --lab and --column."
        elif column in places.values():
            raise gradesheet.which_column(f"{column.title!r} names two labs", sheet.columns)
        else:
            places[lab] = column
    if not places:
        raise gradesheet.which_column(f"No column is named for {' or '.join(table)}", sheet.columns)
    gradesheet.restore_ids(sheet, students)
    for lab, column in places.items():
        ours = written.setdefault(lab, {}).setdefault(column.id or column.title, {})
        if not wanted and not sheet.one_lab:
            title = Lab.read(course, lab).title
            gradesheet.check_guess(sheet, column, title, students, table[lab], ours)
        yield from gradesheet.fill(sheet, column, students, table[lab], ours)


def _column(course: Course, sheet: GradeSheet, lab: str, alone: bool) -> Column | None:
    def named_for(lab: str) -> Column | None:
        return gradesheet.column_for(sheet, lab, Lab.read(course, lab).title)

    if (column := named_for(lab)) or not alone:
        return column
    only = gradesheet.only_column(sheet)
    return None if only and any(map(named_for, course.assignments())) else only


def _attention(lab: str, rows: dict[str, Standing], listed: Collection[str]) -> Iterator[str]:
    groups = defaultdict(list)
    for student, row in rows.items():
        who = f"{student} ({row.name})" if row.name else student
        if student not in listed:
            groups["not on the roster"].append(who)
        if row.status == MISSING:
            groups["missing, so no score"].append(who)
        elif row.status != GRADED:
            groups[f"{row.status}, so no score ({row.note})"].append(who)
    graded = sum(row.status == GRADED for row in rows.values())
    yield f"{lab}: {graded} of {len(rows)} students have a final score."
    for label, students in groups.items():
        yield f"  {len(students)} {label}: {', '.join(students)}"


COLUMNS = [
    *["student", "name", "lab", "status", "auto_score", "auto_max", "manual_score", "manual_max"],
    *["penalty", "score", "max_score", "late", "hours_late", "submitted_at", "note"],
]


def plain_csv(standings: Iterable[Standing]) -> bytes:
    rows = ([as_text(cell) for cell in _cells(standing)] for standing in standings)
    return sheet_text([COLUMNS, *rows]).encode()


def _cells(standing: Standing) -> list[str]:
    lateness = standing.lateness
    values: dict[str, Any] = {
        "late": {True: "yes", False: "no", None: ""}[lateness.late],
        "hours_late": lateness.by and lateness.by / timedelta(hours=1),
        "submitted_at": lateness.submitted_at and lateness.submitted_at.isoformat(" ", "seconds"),
    }
    cells = (values[name] if name in values else getattr(standing, name) for name in COLUMNS)
    return [cell if isinstance(cell, str) else show_number(cell) for cell in cells]
