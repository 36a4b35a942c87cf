"""Find work that is alike: evidence for the instructor to read, which never changes a score.

Answers are compared by the runs of words, or of code's tokens, that they share. Runs that the lab
itself gives are no evidence. Nor is code that many students wrote, or a short answer.
"""

import builtins
import json
import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from autograder.build.notebooks import without_markers
from autograder.course import Course
from autograder.lab import Lab, Task
from autograder.marking.work import Attempt, read_work
from autograder.results import Result
from labkit.checking.judge import WRONG

WORDS_IN_A_RUN, TOKENS_IN_A_RUN = 5, 8
FEWEST_WORDS, SHARE_OF_WORDS = 25, 0.6  # in common, and of the shorter answer
SHARE_OF_CODE = 0.8  # of the shorter answer, for an exercise to count at all
FEWEST_RUNS, ENOUGH_RUNS = 12, 100  # unusual ones: for an exercise to count, and over the lab
SLIP = 3  # how many times a run counts in two answers that are wrong in the same unnamed way
LONG_SOLUTION, MOST_SOLUTIONS = 60, 0.75  # tokens in one; the share of the lab's exercises
_CROWD = 30  # more students than this are compared with the first of them, not pair by pair

_CODE = re.compile(r'(?P<remark>#.*|"""[\s\S]*?""")|"[^"\n]*"|\'[^\'\n]*\'|\w+|\S')
_WORD, _PICTURE = re.compile(r"\w+"), re.compile(r"!\[[^\]]*\]\(data:[^)]*\)")
_FIXED_NAMES = {*keyword.kwlist, *dir(builtins)}

Run = tuple[str, ...]


@dataclass(eq=False)
class Text:
    """The prose or the code of one answer. The prose of a code cell is its comments."""

    student: str  # empty for the worked solution
    source: str
    is_code: bool
    tokens: list[tuple[str, int, int]]  # each with its start and its end in the source
    slip: str = ""  # equal for wrong answers with the same output, if the mistake has no name

    @classmethod
    def prose(cls, student: str, source: str, in_code: bool = False) -> "Text":
        source = _PICTURE.sub("(picture)", source)
        remarks = [found.span() for found in _CODE.finditer(source) if found["remark"]]
        spans = remarks if in_code else [(0, len(source))]
        words = [word for span in spans for word in _WORD.finditer(source, *span)]
        return cls(student, source, False, [(word[0].casefold(), *word.span()) for word in words])

    @classmethod
    def code(cls, student: str, source: str, slip: str = "") -> "Text":
        """Renaming a variable, or changing the layout or a comment, changes no token."""
        tokens, last = [], ""
        for found in (found for found in _CODE.finditer(source) if not found["remark"]):
            own_name = found[0].isidentifier() and found[0] not in _FIXED_NAMES and last != "."
            last = "name" if own_name else found[0].replace("'", '"')
            tokens.append((last, *found.span()))
        return cls(student, source, True, tokens, slip)

    @cached_property
    def runs(self) -> list[Run]:
        length = TOKENS_IN_A_RUN if self.is_code else WORDS_IN_A_RUN
        words = [token for token, _, _ in self.tokens]
        return [tuple(words[at : at + length]) for at in range(len(words) - length + 1)]

    def covered(self, runs: set[Run]) -> set[int]:
        """The places of the tokens that lie in any of these runs."""
        found = ((at, run) for at, run in enumerate(self.runs) if run in runs)
        return {place for at, run in found for place in range(at, at + len(run))}

    def pieces(self, runs: set[Run]) -> Iterator[tuple[str, bool]]:
        """The source, cut up by whether it lies in these runs."""
        covered, done = self.covered(runs), 0
        for place in sorted(covered):
            _, start, end = self.tokens[place]
            if place - 1 not in covered:
                yield self.source[done:start], False
                done = start
            if place + 1 not in covered:
                yield self.source[done:end], True
                done = end
        yield self.source[done:], False


@dataclass
class Match:
    """Two answers to one task, and what they share."""

    task: Task
    first: Text
    second: Text
    shared: set[Run]
    weight: int  # towards ENOUGH_RUNS

    @property
    def kind(self) -> str:
        if not self.first.is_code:
            return "the same words"
        same_slip = self.first.slip and self.first.slip == self.second.slip
        return "the same slip" if same_slip else "the same code"


@dataclass
class Finding:
    students: list[str]
    matches: list[Match]  # of one pair among them, or of one student and the worked solutions


def compare(task: Task, texts: list[Text], given: set[Run]) -> Iterator[Match]:
    """The pairs among one task's texts, all prose or all code, that have enough in common."""
    having: dict[Run, list[int]] = defaultdict(list)
    for place, text in enumerate(texts):
        for run in set(text.runs) - given:
            having[run].append(place)
    usual = min(max(4, len(texts) // 20), _CROWD)
    pairs: Counter[tuple[int, int]] = Counter()
    for places in having.values():
        if len(places) <= usual or not texts[0].is_code:
            with_the_first = ((places[0], place) for place in places[1:])
            pairs.update(combinations(places, 2) if len(places) <= _CROWD else with_the_first)
    for (one, other), count in pairs.items():
        first, second = texts[one], texts[other]
        if first.is_code and count >= FEWEST_RUNS:
            shared = set(first.runs) & set(second.runs)
            if _share(first, second, shared) >= SHARE_OF_CODE:
                slip = first.slip and first.slip == second.slip
                yield Match(task, first, second, shared, count * SLIP if slip else count)
        elif not first.is_code and count >= FEWEST_WORDS // WORDS_IN_A_RUN:
            yield from _same_words(task, first, second, given)


def _share(first: Text, second: Text, shared: set[Run]) -> float:
    shorter = min(first, second, key=lambda text: len(text.tokens))
    return len(shorter.covered(shared)) / len(shorter.tokens)


def _same_words(task: Task, first: Text, second: Text, given: set[Run]) -> Iterator[Match]:
    shared = (set(first.runs) & set(second.runs)) - given
    if len(first.covered(shared)) >= FEWEST_WORDS:
        own = min(len(text.tokens) - len(text.covered(given)) for text in (first, second))
        if len(first.covered(shared)) >= min(SHARE_OF_WORDS * own, 2 * FEWEST_WORDS):
            yield Match(task, first, second, shared, ENOUGH_RUNS)


def grouped(matches: Iterable[Match]) -> list[Finding]:
    """Join the pairs with enough evidence into groups, and keep each group's strongest pair."""
    by_pair: dict[frozenset[str], list[Match]] = defaultdict(list)
    for match in matches:
        by_pair[frozenset([match.first.student, match.second.student])].append(match)
    weights = {pair: sum(match.weight for match in some) for pair, some in by_pair.items()}
    findings: list[Finding] = []
    home: dict[str, Finding] = {}
    for pair in sorted(by_pair, key=lambda pair: -weights[pair]):
        if weights[pair] < ENOUGH_RUNS:
            break
        known, new = [home[one] for one in sorted(pair) if one in home], pair - home.keys()
        if not known:
            findings.append(Finding([], by_pair[pair]))
        group = known[0] if known else findings[-1]
        group.students += sorted(new)
        home |= dict.fromkeys(new, group)
    return findings


class Likeness:
    """One lab's work that is like the worked `solutions`, and its `pairs` of like work."""

    def __init__(self, course: Course, lab: Lab, results: dict[str, Result | None]) -> None:
        source = json.loads(lab.source.get(f"{lab.name}.ipynb", '{"cells": []}'))
        worked = {
            cell.get("id"): without_markers("".join(cell["source"])) for cell in source["cells"]
        }
        handed_out = "\n".join(slot.source for slot in lab.slots)
        given = {*Text.prose("", handed_out).runs, *Text.code("", handed_out).runs}
        tasks = [task for task in lab.tasks if not task.parts and task.name in lab.by_id]
        texts: dict[tuple[str, bool], list[Text]] = defaultdict(list)
        for student, result in results.items():
            work = read_work(course, lab, student)
            for task in tasks:
                cells = [cell.source for cell in work[task.name] if cell.is_answer]
                for text in _texts(lab, task, student, "\n\n".join(cells), result):
                    texts[task.name, text.is_code].append(text)
        matches: list[Match] = []
        copied: dict[str, list[Match]] = defaultdict(list)
        for task in tasks:
            for solution in _texts(lab, task, "", worked.get(task.name, task.model_answer), None):
                answers = texts[task.name, solution.is_code]
                matches += compare(task, answers, given | set(solution.runs))
                for text in answers:
                    copied[text.student] += _from_the_solution(lab, task, text, solution, given)
        exercises = sum(lab.by_id[task.name].is_code for task in tasks)
        self.pairs = grouped(matches)
        found = [Finding([who], some) for who, some in copied.items() if _enough(some, exercises)]
        self.solutions = sorted(found, key=lambda finding: -len(finding.matches))


def _texts(lab: Lab, task: Task, student: str, source: str, result: Result | None) -> list[Text]:
    if not lab.by_id[task.name].is_code:
        return [Text.prose(student, source)]
    attempt, slip = Attempt.at(task.name, result), ""
    if attempt and not attempt.mistakes:
        wrong = [one for one in (attempt.visible, attempt.hidden) if one.state == WRONG]
        slip = wrong[0].fingerprint if wrong else ""
    return [Text.prose(student, source, in_code=True), Text.code(student, source, slip)]


def _from_the_solution(
    lab: Lab, task: Task, text: Text, solution: Text, given: set[Run]
) -> Iterator[Match]:
    if not text.is_code:
        yield from _same_words(task, text, solution, given)
    elif text.runs and text.runs == solution.runs:
        written = len(text.tokens) - len(Text.code("", lab.by_id[task.name].source).tokens)
        names = [[one.source[a:b] for _, a, b in one.tokens] for one in (text, solution)]
        telling = written >= LONG_SOLUTION and names[0] == names[1]
        yield Match(task, text, solution, set(text.runs), ENOUGH_RUNS if telling else 0)


def _enough(matches: list[Match], exercises: int) -> bool:
    """A short solution is often found alone. Nearly all of a lab's, or one long one, is not."""
    nearly_all = len(matches) >= max(3, MOST_SOLUTIONS * exercises)
    return nearly_all or any(match.weight for match in matches)
