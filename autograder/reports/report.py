"""The page on a whole class: scores, passes, mistakes, and who needs attention."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median

from autograder.course import Course
from autograder.lab import Lab, Task, visible_id
from autograder.marking.scores import UNREADABLE, Standing, standings
from autograder.marking.work import VISIBLE_ONLY, Attempt, read_work
from autograder.markup import render
from autograder.reports.alike import Likeness
from autograder.results import Result, read_results
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, WRONG
from labkit.commandline import Refusal
from labkit.staging import write_whole

STATES = PASSED, VISIBLE_ONLY, WRONG, NOT_ATTEMPTED
BANDS = 10
LOW_SHARE = 0.5  # of the automatic points


@dataclass
class Distribution:
    title: str
    scores: list[float]
    maximum: float

    @property
    def median(self) -> float:
        return median(self.scores)

    @property
    def bands(self) -> list[int]:
        """How many scores fall in each tenth. Full marks and extra credit go in the last."""
        shares = (round(BANDS * score / self.maximum, 6) for score in self.scores)
        counts = Counter(min(max(math.floor(share), 0), BANDS - 1) for share in shares)
        return [counts[band] for band in range(BANDS)]


@dataclass
class Group:
    """The students who went wrong in the same way."""

    item: Task
    message: str
    name: str = ""  # of a known mistake; in a quiz, `part=answer`
    hidden: bool = False
    students: list[Standing] = field(default_factory=list)


class Tally:
    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab = course, Lab.read(course, lab)
        self.everyone = list(standings(course, lab).values())
        self.scored = [row for row in self.everyone if row.points]
        self.results = {result.student: result for result in read_results(course, lab)}
        self.exercises = [item for item in self.lab.tasks if item.rubric is None]
        self.questions = [item for item in self.lab.tasks if item.rubric is not None]

    def statuses(self) -> Counter[str]:
        return Counter(row.status for row in self.everyone)

    def distributions(self) -> list[Distribution]:
        automatic = [row.auto_score for row in self.scored if row.auto_score is not None]
        final = [row.score for row in self.scored if row.score is not None]
        both = [
            Distribution("Automatic marks", automatic, self._worth(self.exercises)),
            Distribution("Final scores", final, self._worth(self.lab.tasks)),
        ]
        return [found for found in both if found.scores and found.maximum]

    def _worth(self, items: list[Task]) -> float:
        return sum(worth for item in items for worth in item.points.values())

    def states(self, item: Task) -> dict[str, int]:
        counts = Counter(self._state(item, row) for row in self.scored)
        return {state: counts[state] for state in STATES}

    def _state(self, item: Task, row: Standing) -> str:
        if attempt := Attempt.at(item.name, self.results.get(row.student)):
            return attempt.state
        passed = [(row.points.get(test) or 0) >= top for test, top in item.points.items()]
        if all(passed):
            return PASSED
        if not self.lab.ordinary:
            return VISIBLE_ONLY if passed[0] else WRONG
        verdicts = self.results[row.student].verdicts if row.student in self.results else {}
        states = {verdicts[test].state for test in item.points if test in verdicts}
        return NOT_ATTEMPTED if NOT_ATTEMPTED in states else WRONG

    def marking(self, question: Task) -> tuple[int, float | None]:
        """How many answers have a mark, and the mean mark once they all have."""
        marks = [mark for row in self.scored if (mark := row.points.get(question.name)) is not None]
        # Blank answers get their 0 at once, and would make a part-marked class look worse.
        return len(marks), mean(marks) if marks and len(marks) == len(self.scored) else None

    def _attempts(self) -> Iterator[tuple[Task, Standing, Attempt]]:
        for item in self.exercises:
            for row in self.scored:
                if attempt := Attempt.at(item.name, self.results.get(row.student)):
                    yield item, row, attempt

    def mistakes(self) -> list[Group]:
        """The named mistakes, commonest first. A student counts once in each."""
        groups: dict[tuple[str, str], Group] = {}
        for item, row, attempt in self._attempts():
            for name, explanation in attempt.mistakes.items():
                group = groups.setdefault((item.name, name), Group(item, explanation, name))
                group.students.append(row)
        return _largest_first(list(groups.values()))

    def describe(self, mistake: Group) -> str:
        """What was done, in Markdown. A quiz's explanations make sense only with the question."""
        part, is_quiz, answer = mistake.name.partition("=")
        if not is_quiz:
            return f"`{mistake.name}`"
        asked = mistake.item.parts[part]
        return f"{asked['question']} **Answered:** {asked['options'].get(answer, answer)}"

    def unrecognised(self) -> list[Group]:
        """The other wrong answers, grouped by their output on the first test that they fail."""
        groups: dict[tuple[str, bool, str], Group] = {}
        for item, row, attempt in self._attempts():
            # A function has one fault to name. Each part of a quiz can have its own.
            if attempt.mistakes and self.lab.records[visible_id(item.name)].kind != "quiz":
                continue
            for hidden, verdict in (False, attempt.visible), (True, attempt.hidden):
                if verdict.state == WRONG and not verdict.mistakes:
                    key = item.name, hidden, verdict.fingerprint
                    group = groups.setdefault(key, Group(item, verdict.message, hidden=hidden))
                    group.students.append(row)
                    break
        return _largest_first(list(groups.values()))

    def example(self, group: Group) -> str:
        """The code of the group's first student, whose message the group also has."""
        work = read_work(self.course, self.lab, group.students[0].student)
        return "\n\n".join(cell.source for cell in work[group.item.name] if cell.is_answer)

    def likeness(self) -> Likeness:
        graded = {row.student: self.results.get(row.student) for row in self.scored}
        return Likeness(self.course, self.lab, graded)

    def standing(self, student: str) -> Standing:
        return next(row for row in self.everyone if row.student == student)

    def attention(self) -> list[tuple[Standing, list[str]]]:
        """Who needs attention and why, beginning with those who have no marks at all."""
        rows = sorted(self.everyone, key=lambda row: (bool(row.points), row.auto_score or 0))
        reasons = [(row, list(_reasons(row, self.results.get(row.student)))) for row in rows]
        return [(row, why) for row, why in reasons if why]


def _largest_first(groups: list[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: -len(group.students))


def _reasons(row: Standing, result: Result | None) -> Iterator[str]:
    if not row.points:
        yield f"Unreadable: {row.note}" if row.status == UNREADABLE else f"No score: {row.note}."
        return
    if row.auto_score is not None and row.auto_score < LOW_SHARE * row.auto_max:
        yield f"Under half of the automatic marks: {row.auto_score:g} of {row.auto_max:g}."
    if row.lateness.remedy:
        yield f"No penalty can be worked out, because {row.lateness.remedy}."
    elif row.lateness.late:
        yield f"The work was {row.lateness.describe()}."
    if result:
        yield from result.incidents
    for name, mark in row.marks.items():
        if mark.doubt:
            yield f"The mark for `{name}` is held. {mark.doubt}"


def write_report(course: Course, labs: list[str], out: Path | None = None) -> Path:
    """Write one page on `labs`, by default in the course's reports/ folder. Return its path."""
    out = out or course.root / "reports" / f"{labs[0] if len(labs) == 1 else 'all-labs'}.html"
    if out.suffix.casefold() not in (".html", ".htm"):
        raise Refusal(f"The report is a web page. Name a file such as report.html, not {out}.")
    with course.lock():
        tallies = [Tally(course, lab) for lab in labs]
        page = render("report.html", tallies=tallies, synthetic=course.settings.get("synthetic"))
    write_whole({out: page})
    return out
