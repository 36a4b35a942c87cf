"""Whose a piece of work is, where its id does not say: a group's, or one known only by a name."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from autograder.course import Course
from autograder.deadlines.changes import changing
from autograder.deadlines.terms import Deadlines
from autograder.intake.downloads import BRIGHTSPACE, CANVAS, MOODLE
from autograder.intake.versions import History
from autograder.lms.roster import Roster, loosely
from autograder.lms.sheet import words
from autograder.marking.scores import NEEDS_MARKING, Standing
from autograder.results import read_results
from labkit.commandline import Refusal, quoted
from labkit.staging import write_whole

_GROUP_LIKE = re.compile(r"team|group|gruppe|grupo|[eé]quip[eo]|\d", re.IGNORECASE)


def set_members(
    course: Course, lab: str, work_of: Mapping[str, str], replacing: Iterable[str]
) -> None:
    """Store whose the work is, after forgetting what was said of the works in `replacing`."""
    with changing(course, lab) as (deadlines, _):
        terms, before, gone = deadlines.terms(lab), deadlines.members(lab), set(replacing)
        kept = {
            who: work for who, work in deadlines.stated.get(lab, {}).items() if work not in gone
        }
        deadlines.stated[lab] = kept | dict(work_of)
        terms.rostered = {who: work for who, work in terms.rostered.items() if work not in gone}
        deadlines.lapse(lab, before)
        write_whole({course.members_file: json.dumps(deadlines.stated, indent=1)})


class Owners:
    """Pairs one lab's works, which are known by their ids, with the rows of a roster."""

    def __init__(self, course: Course, lab: str, roster: Roster | None = None) -> None:
        self.course, self.lab, self.roster = course, lab, roster or Roster("", [], [[]])
        self.results = {result.student: result for result in read_results(course, lab)}
        self.stated = course.members().get(lab, {})
        self._rows: dict[str, int] = {}  # by id; the usual column outranks the others
        for ids in reversed(self.roster.readings):
            self._rows |= {loosely(cell): row for row, cell in enumerate(ids)}
        self.groups = self._group_column()
        self.by_row = self._by_name() | self.by_group() | self._as_stated()
        self.placed = {*self.by_row.values(), *self.stated.values()}
        self.shared = set(self.placed)
        # Canvas's group work that came again under another member's id, and is nobody's now.
        self.replaced = {work for work in self._from(CANVAS) if self._is_replaced(work)}
        self.shared |= self.replaced
        if self.groups:  # then no number in Moodle's download is a participant's
            self.shared |= {
                *self._from(MOODLE),
                *(self._from("") if self.roster.is_moodles else []),
            }

    def _from(self, source: str) -> list[str]:
        return [work for work, result in self.results.items() if result.source == source]

    def _title(self, work: str) -> str:
        return self.results[work].name or self.results[work].lms_id or work

    def _history(self, work: str) -> History:
        return History.read(self.course, self.lab, work, self.results[work])

    def _last_upload(self, work: str) -> int:
        return max((version.attachment for version in self._history(work).versions), default=0)

    def _group_of(self, student: str) -> str | None:
        return self.stated.get(student) or self.by_row.get(self._rows.get(loosely(student), -1))

    def _may_be_from(self, work: str, group: str) -> bool:
        """Whether work that has no members yet may be what Canvas has from the group of another."""
        if work == group or work in self.placed or not self.results[work].name:
            return False
        same_name = self.results[work].name == self.results[group].name
        if not same_name and self._group_of(work) != group:
            return False
        row = self._rows.get(loosely(work))
        name = "" if row is None else self.roster.names[row]
        return (same_name and group in self.placed) or self._needs_members(work, name, False)

    def _is_replaced(self, work: str) -> bool:
        group = self._group_of(work)
        if group not in self.results or not self._may_be_from(work, group):
            return False
        return not self._overtakes(work, group)

    def _overtakes(self, later: str, work: str) -> bool:
        return self._last_upload(later) > self._last_upload(work) and not self._history(work).pinned

    @cached_property
    def overtaken(self) -> dict[str, str]:
        """Why a group's work may not be its last, where Canvas has later work under another id."""
        namesakes, found = defaultdict(list), {}
        for work, result in self.results.items():
            namesakes[result.name].append(work)
        for later in (work for work in self._from(CANVAS) if self.results[work].name):
            for work in [*namesakes[self.results[later].name], self._group_of(later) or ""]:
                if work not in self.results or not self._may_be_from(later, work):
                    continue
                if self._overtakes(later, work):
                    found[work] = (
                        f"later work from {self._title(later)} came under the id {later}: say whose"
                        f" it is with `autograder members {self.lab} {quoted(later)} STUDENT...`"
                    )
        return found

    def work_meant(self, who: str, deadlines: Deadlines) -> str:
        """The work that a work's id, a member's id or a name stands for. Else `who` itself."""
        theirs = deadlines.members(self.lab).get(who)
        if named := deadlines.twofold(self.lab, who):
            other = f", or {self._title(theirs)!r}" if theirs in self.results else ""
            raise Refusal(
                f"{who} is both a student's number and that of other people's work. "
                f"Give the work's name: {self._title(named.student)!r}{other}."
            )
        if who in self.results and who not in self.replaced:
            return who
        if theirs:
            return theirs
        found = [work for work in self.works_called(who) if work not in self.replaced]
        if len(found) > 1:
            raise Refusal(f"{', '.join(found)} are all called {who!r}. Give the id of one.")
        return found[0] if found else who

    def remember(self, deadlines: Deadlines, students: list[str]) -> None:
        """Keep whose work is whose by this roster, so that a student's extension reaches it."""
        terms, before = deadlines.terms(self.lab), deadlines.members(self.lab)
        work_of = self.work_of(students)
        for row, student in enumerate(students):
            if work_of.get(student) != student and student:
                terms.rostered[student] = work_of.get(student, "")
            elif row in self.by_row or self.groups or student in self.results:
                terms.rostered.pop(student, None)
        for who in sorted(terms.allowances.keys() - {*students, *self.results}):  # as by a login
            works = {
                work_of.get(student, "")
                for ids in self.roster.readings
                for student, cell in zip(students, ids, strict=True)
                if loosely(cell) == loosely(who)
            }
            if len(works) == 1 and (work := works.pop()) in self.results:
                terms.rostered[who] = work
        deadlines.lapse(self.lab, before)

    def works_called(self, name: str) -> list[str]:
        """Canvas takes the spaces out of a group's name, and Moodle some of the punctuation."""
        for plainly in str.strip, words, _squeezed:
            found = [work for work in self.results if plainly(self._title(work)) == plainly(name)]
            if found and plainly(name):
                return found
        return []

    def _group_column(self) -> list[str]:
        """The roster's column whose cells name the works better than the students' own names do."""
        titles = {_squeezed(self._title(work)) for work in self.results} - {""}

        def hits(column: list[str]) -> int:
            return len(titles.intersection(map(_squeezed, column)))

        columns = [
            cells
            for heading, cells in self.roster.columns.items()
            if _GROUP_LIKE.search(heading) or len(set(cells)) < len(cells)
        ]
        best = max(columns, key=hits, default=[])
        own = max(map(hits, [self.roster.names, self.roster.readings[0]]))
        return best if hits(best) > own else []

    def by_group(self) -> dict[int, str]:
        works = {name: self._works_of_group(name) for name in set(self.groups)}
        claims = Counter(work for found in works.values() for work in found)
        sure = {
            name: found[0]
            for name, found in works.items()
            if len(found) == 1 and (claims[found[0]] == 1 or self._title(found[0]) == name)
        }
        return {row: sure[name] for row, name in enumerate(self.groups) if name in sure}

    def _works_of_group(self, name: str) -> list[str]:
        """Of several that Canvas filed under the group's members, the pinned or the latest."""
        found = self.works_called(name)
        rows = {work: self._rows.get(loosely(work)) for work in found}
        theirs = [
            work for work, row in rows.items() if row is not None and self.groups[row] == name
        ]
        if len(found) < 2 or not theirs or not all(map(self._last_upload, theirs)):
            return found
        pinned = [work for work in theirs if self._history(work).pinned]
        return [max(pinned or theirs, key=self._last_upload)]

    def _by_name(self) -> dict[int, str]:
        """Brightspace's download and its grade sheet share no id, unless the name holds one."""
        claims = defaultdict(list)
        names = [sorted(_name_words(name)) for name in self.roster.names]
        logins = [
            [f" {words(cell)} " for cell in row if words(cell)]
            for row in zip(*self.roster.readings, strict=True)
        ]
        for work in self._from(BRIGHTSPACE):
            title = f" {words(self._title(work))} "
            own = sorted(_name_words(title))
            rows = [row for row, name in enumerate(names) if name == own] or [
                row
                for row, name in enumerate(names)
                if set(name) <= set(own) and any(map(title.startswith, logins[row]))
            ]
            if len(rows) == 1 and work not in self.stated.values():
                claims[rows[0]].append(work)
        return {row: works[0] for row, works in claims.items() if len(works) == 1}

    def _as_stated(self) -> dict[int, str]:
        stated = {loosely(who.removeprefix("#")): work for who, work in self.stated.items()}
        found: dict[int, str] = {}
        for ids in self.roster.readings:
            keys = [*map(loosely, ids)]
            found = {row: stated[key] for row, key in enumerate(keys) if key in stated} | found
            if found:  # in another column, a number may be someone else's
                left = stated.keys() - keys
                stated = {key: stated[key] for key in left if not key.isdecimal()}
        return found

    def own_ids(self, works: Iterable[str]) -> set[str]:
        """The ids among `works` that should stand in a roster."""
        return set(works) - self.shared - set(self._from(BRIGHTSPACE))

    def work_of(self, students: list[str]) -> dict[str, str]:
        """The work that counts for each student on the roster, or for each one who was stated."""
        if not students:
            return self.stated
        own = self.own_ids(self.results)
        return {
            student: student if student in own else self.by_row.get(row, student)
            for row, student in enumerate(students)
            if student and (row in self.by_row or student not in self.results or student in own)
        }

    def share_out(self, works: dict[str, Standing], students: list[str]) -> dict[str, Standing]:
        """The standings by student: each member has the group's. Work that is nobody's stays."""
        works = {
            work: replace(row, status=NEEDS_MARKING, score=None, note=why)
            if (why := self.overtaken.get(work))
            else row
            for work, row in works.items()
            if work not in self.replaced
        }
        work_of = {who: work for who, work in self.work_of(students).items() if work in works}
        names = dict(zip(students, self.roster.names, strict=True))
        rows = {}
        for student, work in work_of.items():
            row = replace(works[work], student=student, name=names.get(student, ""))
            if work != student or work in self.shared:
                source = f"handed in as {works[work].name or work}"
                row = replace(row, note="; ".join(filter(None, [row.note, source])))
            elif why := self.other_persons(work, row.name):
                row = replace(row, status=NEEDS_MARKING, score=None, note=why)
            else:
                row = replace(row, name=row.name or works[work].name)
            rows[student] = row
        for work in works.keys() - work_of.values():
            key = f"work {work}" if work in names or work in rows else work
            rows[key] = replace(works[work], student=key)
        return rows

    def other_persons(self, work: str, name: str) -> str:
        """A number in Moodle's download may be a group's, or one from another assignment."""
        result = self.results.get(work)
        if not result or work in self.shared:
            return ""
        if result.source != MOODLE and not (self.roster.is_moodles and not result.source):
            return ""
        ours, theirs = set(_name_words(result.name)), set(_name_words(name))
        if self.roster.is_moodles:
            agree = ours <= theirs or theirs <= ours
        else:
            agree = not (ours and theirs) or any(len(word) > 1 for word in ours & theirs)
        if agree:
            return ""
        return (
            f"the work numbered {work} is from {result.name}, not {name}: use this assignment's "
            f"worksheet, or say whose it is with `autograder members {self.lab}`"
        )

    def describe(self) -> Iterator[str]:
        members = defaultdict(list)
        for student, work in self.stated.items():
            members[work].append(student)
        for work, result in self.results.items():
            if work in members:
                yield f"{work} ({result.name}): {', '.join(members[work])}"
        works = len(self.results) - len(self.replaced)
        yield f"{self.lab}: members are known for {len(members)} of {works} works."

    def questions(self, students: list[str]) -> Iterator[str]:
        """What the instructor must still say before everyone can get their mark."""
        placed = self.placed | self.replaced
        names = dict(zip(students, self.roster.names, strict=True))
        unknown = [
            f"{work} ({result.name})"
            for work, result in self.results.items()
            if work not in placed and self._needs_members(work, names.get(work, ""), bool(students))
        ]
        if unknown:
            yield (
                f"{self.lab}: this may be the work of a group, or of someone whom the roster does "
                f"not single out: {', '.join(unknown)}. For every member to get the mark, use "
                f"`autograder members {self.lab} WORK STUDENT...`, or give it a file of groups."
            )

    def _needs_members(self, work: str, name: str, has_roster: bool) -> bool:
        result = self.results[work]
        if work in self.shared or (result.source == BRIGHTSPACE and has_roster):
            return True
        if result.source == CANVAS and result.name and name:
            return not any(word in _squeezed(result.name) for word in _name_words(name) if word[1:])
        return (
            result.source in (CANVAS, MOODLE) and not name and bool(_GROUP_LIKE.search(result.name))
        )


def members_in(course: Course, lab: str, roster: Roster) -> dict[str, str]:
    """The work of each student in a file that lists the members of groups."""
    owners = Owners(course, lab, roster)
    if not owners.groups:
        raise Refusal(
            f"No column of {roster.file_name} holds the names of the groups that handed in {lab}. "
            "Grade their work first, and give a table with the columns `student` and `group`."
        )
    students = roster.identify([])
    return {students[row]: work for row, work in owners.by_group().items() if students[row]}


def _name_words(name: str) -> list[str]:
    """Without accents, which some systems drop."""
    letters = unicodedata.normalize("NFKD", name.replace("'", "").replace("’", ""))
    return words("".join(char for char in letters if not unicodedata.combining(char))).split()


def _squeezed(name: str) -> str:
    return "".join(_name_words(name))
