"""What a lab's master is written with: `Exercise`, `Quiz`, `Written` and `case`."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from labkit.checking.rules import Choice, Close, Number, Rule

Answer = TypeVar("Answer", bound=Callable[..., Any])

UNGRADED = (0, 0)
"""The points of an exercise at the end of a chapter."""

declared: list[Any] = []
"""Every declaration, as it is made. The build empties this after each cell of a master."""


@dataclass
class Inputs:
    args: tuple[Any, ...]
    judged_on: Any
    note: str
    compare: Rule | None


def case(*args: Any, judged_on: Any = None, note: str = "", compare: Rule | None = None) -> Inputs:
    """The arguments of one call.

    `judged_on` is the data that a rule such as `KMeansFit` measures on, when that is not the first
    argument. `note` is shown when the case fails. `compare` replaces the exercise's rule.
    """
    return Inputs(args, judged_on, note, compare)


@dataclass
class Exercise:
    """A function for the student to write. `points` are for the visible and the hidden cases."""

    solution: Callable[..., Any]
    title: str
    points: tuple[float, float]
    hints: Sequence[str]
    compare: Rule = field(default_factory=Close)
    from_scratch: bool = False
    allow: Sequence[str] = ()  # library functions that a from-scratch answer may still call
    starts: int = 0  # K-means must be given at least so many
    keeps_arguments: bool = False  # an answer that changes its arguments is wrong
    checklist: str = ""  # what to look at, said when no cause of a wrong result can be named
    why: str = ""  # why the solution is right, for someone studying alone

    def __post_init__(self) -> None:
        self.name = self.solution.__name__
        self.statement = ""  # the build fills this in
        self.cases: list[Inputs] = []
        self.draw: Callable[[np.random.Generator], Iterable[Inputs]] | None = None
        self.mistakes: dict[str, tuple[Callable[..., Any], str]] = {}
        self.alternatives: dict[str, Callable[..., Any]] = {}
        declared.append(self)

    def visible(self, *cases: Inputs) -> None:
        """Add cases that the student's `check` runs."""
        self.cases += cases
        declared.append(self)

    def hidden(self, draw: Answer) -> Answer:
        """Decorate a function that takes a NumPy generator and returns or yields hidden cases."""
        self.draw = draw
        declared.append(self)
        return draw

    def mistake(self, explanation: str) -> Callable[[Answer], Answer]:
        """Decorate a small wrong solution with the sentence that explains it."""

        def add(wrong: Answer) -> Answer:
            if wrong.__name__ in self.mistakes:
                raise ValueError(f"{self.name} has two mistakes called {wrong.__name__}")
            self.mistakes[wrong.__name__] = wrong, explanation
            return wrong

        declared.append(self)
        return add

    def also_correct(self, right: Answer) -> Answer:
        """Decorate a differently written answer that must pass too."""
        self.alternatives[right.__name__] = right
        declared.append(self)
        return right


@dataclass
class QuizPart:
    key: str
    question: str
    options: dict[str, str]
    right: Any
    wrong: dict[Any, str]  # a wrong answer and its explanation
    rule: Rule
    hidden: bool


@dataclass
class Quiz:
    """Choices and numbers, answered in a dictionary. Hidden parts are marked only when graded."""

    name: str
    title: str
    points: tuple[float, float]
    hints: Sequence[str]
    why: str = ""  # why the solution is right, for someone studying alone

    def __post_init__(self) -> None:
        self.parts: list[QuizPart] = []
        declared.append(self)

    def choice(
        self,
        key: str,
        question: str,
        options: dict[str, str],
        right: str,
        wrong: dict[str, str],
        hidden: bool = False,
    ) -> None:
        """Add a part answered by the key of one option. `wrong` explains each other option."""
        if right not in options or set(wrong) != set(options) - {right}:
            raise ValueError(f"part {key!r} must have one right option and explain every other")
        self._add(QuizPart(key, question, options, right, wrong, Choice(list(options)), hidden))

    def number(
        self,
        key: str,
        question: str,
        right: float,
        wrong: dict[float, str],
        within: float = 0.0,
        hidden: bool = False,
    ) -> None:
        """Add a part answered by a number. `wrong` explains the numbers that slips lead to."""
        self._add(QuizPart(key, question, {}, right, wrong, Number(within), hidden))

    def _add(self, part: QuizPart) -> None:
        if any(other.key == part.key for other in self.parts):
            raise ValueError(f"{self.name} has two parts called {part.key!r}")
        self.parts.append(part)
        declared.append(self)


@dataclass
class Written:
    """A question that a person marks. The rubric's points add up to what it is worth."""

    name: str
    title: str
    rubric: Sequence[tuple[float, str]]
    model_answer: str
    why: str = ""  # why the solution is right, for someone studying alone

    def __post_init__(self) -> None:
        self.model_answer = inspect.cleandoc(self.model_answer)
        self.points = sum(points for points, _ in self.rubric)
        declared.append(self)


Declared = Exercise | Quiz | Written
