"""When a whole class handed in, from one file: Moodle's worksheet, or a table of ids and times."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from autograder.course import Course
from autograder.deadlines.changes import changing
from autograder.deadlines.terms import Deadlines, Receipt, Terms
from autograder.deadlines.times import CLOCK, in_zone, is_stamp, read_as_given
from autograder.lms.gradesheet import HandingIn
from autograder.lms.members import Owners
from autograder.lms.moodle import read_moodle
from autograder.lms.roster import Roster, plain_roster
from autograder.lms.sheet import Sheet, read_sheet, words
from labkit.commandline import Refusal

_YEAR_LAST = re.compile(r"^(\d\d?)[/.-](\d\d?)[/.-](\d{4})")
_CHANGED = "the LMS shows a later submission than was graded: grade a new download"


def read_arrivals(course: Course, lab: str, path: Path) -> list[str]:
    """Record what the file says, and return what the instructor should be told."""
    table = read_sheet(path)
    with changing(course, lab) as (deadlines, _):
        if worksheet := read_moodle(table):
            roster, arrivals = worksheet.roster, worksheet.arrivals
        else:
            roster = plain_roster(table, Owners(course, lab).results)
            arrivals = _from_table(table, roster, deadlines.zone)
        owners = Owners(course, lab, roster)
        students = roster.identify(owners.own_ids(owners.results))
        work_of = owners.work_of(students)
        if not worksheet and not owners.groups:  # an earlier roster may have shown their groups
            known = deadlines.terms(lab).rostered
            timed = (who for who, arrival in zip(students, arrivals, strict=True) if arrival.time)
            work_of |= {who: owners.work_meant(who, deadlines) for who in timed if who in known}
        else:
            owners.remember(deadlines, students)
        if not owners.results.keys() & work_of.values():
            raise Refusal(f"Nobody in {path.name} has graded work in {lab}. Grade it first.")
        return list(
            record(deadlines, owners, students, work_of, arrivals, path if worksheet else None)
        )


def record(
    deadlines: Deadlines,
    owners: Owners,
    students: list[str],
    work_of: dict[str, str],
    arrivals: list[HandingIn],
    worksheet: Path | None,
) -> Iterator[str]:
    """Put the facts about each row's work into `deadlines`. Only a worksheet has extensions."""
    terms = deadlines.terms(owners.lab)
    by_work: dict[str, list[HandingIn]] = {}
    for row, (student, arrival) in enumerate(zip(students, arrivals, strict=False)):
        work = work_of.get(student, "")
        if work in owners.results and not (
            work == student and owners.other_persons(work, owners.roster.names[row])
        ):
            by_work.setdefault(work, []).append(arrival)
    if worksheet:
        last = max((row.time.isoformat() for row in arrivals if row.time), default="")
        saved = datetime.fromtimestamp(worksheet.stat().st_mtime, UTC).isoformat()
        for work, rows in by_work.items():
            shown = max((row.extension for row in rows), key=_length)
            if note := _extend(terms, work, shown, [last, saved]):
                yield f"{owners.lab}: {worksheet.name} {note}."
        terms.worksheet = max(terms.worksheet, [last, saved])
    recorded, passed_over = 0, []
    for work, rows in by_work.items():
        result, times = owners.results[work], {row.time for row in rows if row.time}
        if len(times) > 1:
            raise Refusal(f"{owners.roster.file_name} gives {work} more than one time. Keep one.")
        arrival = next((row for row in rows if row.time), rows[0])
        if result.submitted_at or not (arrival.time or arrival.unread_time or arrival.doubt):
            continue
        receipt = _receipt(terms.receipts.get(work), arrival, result.files_digest, deadlines.zone)
        if receipt is None:
            passed_over.append(work)
        elif receipt != terms.receipts.get(work):
            terms.receipts[work], recorded = receipt, recorded + bool(receipt.time)
    if recorded:
        yield f"{owners.lab}: submission times recorded from {owners.roster.file_name}: {recorded}."
    if passed_over:
        yield (
            f"{owners.lab}: {owners.roster.file_name} is older than the work of "
            f"{', '.join(passed_over)}, so their times were not taken. Download it again."
        )


def _length(extension: str) -> tuple[bool, str]:
    """For sorting. One that cannot be read may be the longest."""
    return bool(extension) and not is_stamp(extension), extension


def _extend(terms: Terms, work: str, shown: str, age: list[str]) -> str:
    """Take the extension that a worksheet shows, and return what to say of it.

    `age` is as `Terms.worksheet`. A later submission shows that a sheet is the newer. The date of
    its file does not, since an old sheet can be saved again.
    """
    known, newest = terms.lms_extensions.get(work, ""), terms.worksheet
    is_newer, is_older = bool(newest) and age[0] > newest[0], bool(newest) and age[0] < newest[0]
    shorter, longer = sorted([known, shown], key=_length)
    if shown == known:
        if is_newer:
            terms.disputed.pop(work, None)
        return ""
    if shown == shorter and age < newest:
        return f"is older than one read before, so {work} keeps the extension to {known}"
    if (shown == longer and not is_older) or (shown and (is_newer or _length(known)[0])):
        terms.lms_extensions[work] = shown
        terms.disputed.pop(work, None)
        return f"moves the extension of {work} from {known} to {shown}" if known else ""
    terms.lms_extensions[work], terms.disputed[work] = longer, shorter
    return ""


def _receipt(
    before: Receipt | None, arrival: HandingIn, work: str, zone: str | None
) -> Receipt | None:
    """What to keep for this work. None if the file is older than what is known already."""
    time = arrival.time.isoformat() if arrival.time else None
    new = Receipt(time, work, True, arrival.unread_time, arrival.doubt)
    if before is None:
        return new
    same_work = before.work == work
    if not (arrival.time and before.time):
        return before if same_work and not before.from_lms else new
    now, then = in_zone(arrival.time, zone), in_zone(datetime.fromisoformat(before.time), zone)
    if not same_work:
        return new if now > then else None
    if not before.from_lms or (now == then and before.doubt == _CHANGED):
        return before
    if now > then and before.doubt in ("", _CHANGED):
        new.doubt = new.doubt or _CHANGED
    return new if now >= then else None


def _from_table(table: Sheet, roster: Roster, zone: str | None) -> list[HandingIn]:
    timed = {
        heading: cells for heading, cells in roster.columns.items() if any(map(_has_clock, cells))
    }
    named = [name for name in timed if any(stem in words(name) for stem in ("submi", "receiv"))]
    if len(named or timed) != 1:
        raise Refusal(
            f"{table.name} needs exactly one column of times, as in 2027-01-31 17:00. "
            "Head it `submitted`."
        )
    (heading,) = named or timed
    return [HandingIn(_time(table, cell, zone)) for cell in _year_first(timed[heading])]


def _year_first(cells: list[str]) -> list[str]:
    """Turn dates such as 31/01/2027 round, if a number above 12 shows which is the day."""
    dates = [found for cell in cells if (found := _YEAR_LAST.match(cell.strip()))]
    orders = [r"\3-\2-\1", r"\3-\1-\2"]
    days = [at for at in (0, 1) if any(int(date[at + 1]) > 12 for date in dates)]
    if len(days) != 1:
        return [cell.strip() for cell in cells]
    return [_YEAR_LAST.sub(orders[days[0]], cell.strip()) for cell in cells]


def _has_clock(cell: str) -> bool:
    return ":" in cell and bool(CLOCK.search(cell) or is_stamp(cell.strip()))


def _time(table: Sheet, text: str, zone: str | None) -> datetime | None:
    if not words(text) or words(text) in ("null", "none", "n a", "na"):
        return None
    time = read_as_given(text, zone)
    if time is None:
        raise Refusal(
            f"{table.name}: {text!r} is not certain as a time, so nothing was recorded. "
            "Write times year first, as in 2027-01-31 17:00 or 2027-01-31T22:00:00Z."
        )
    return time
