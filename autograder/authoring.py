"""What a lab's master is written with: the five kinds of task, and `case`."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real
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
    if compare is not None:
        _check_rule(compare)
    return Inputs(args, judged_on, note, compare)


class Misuse(ValueError):
    """A declaration cannot be right. The message says what to write."""


def _require(condition: object, advice: str) -> None:
    if not condition:
        raise Misuse(advice)


def _is_list_of(kind: Any, items: Any) -> bool:
    return isinstance(items, list | tuple) and all(isinstance(item, kind) for item in items)


def _is_points(worth: Any) -> bool:
    return isinstance(worth, int | float) and 0 <= worth < float("inf")


def _check_rule(rule: Any) -> None:
    _require(
        isinstance(rule, Rule),
        "`compare` takes a rule from labkit.checking.rules, with its brackets: compare=InOrder().",
    )


def _declare(task: "Declared") -> None:
    """Check what every kind of task has, and pass the task on to the build."""
    _require(isinstance(task.name, str), 'give the name first, in quotes, as in ("units", ...).')
    _require(
        isinstance(task.title, str) and len(task.title.strip().splitlines()) == 1,
        'give a title of one line, as in title="Count the rides".',
    )
    if not isinstance(task, Written):
        _require(
            isinstance(task.points, tuple | list) and len(task.points) == 2,
            "give points for the visible and the hidden cases, as in points=(1, 2).",
        )
        _require(all(map(_is_points, task.points)), "points must be numbers, 0 or more.")
        _require(_is_list_of(str, task.hints), 'give hints as a list, as in hints=["Try it."].')
    declared.append(task)


class Computed:
    """An answer that is tried on cases, and set against a solution and known mistakes."""

    name: str
    compare: Rule

    def _begin(self) -> None:
        _check_rule(self.compare)
        self.statement = ""  # the build fills this in
        self.cases: list[Inputs] = []
        self.draw: Callable[[np.random.Generator], Iterable[Inputs]] | None = None
        self.mistakes: dict[str, tuple[Callable[..., Any], str]] = {}
        self.alternatives: dict[str, Callable[..., Any]] = {}

    def visible(self, *cases: Inputs) -> None:
        """Add cases that the student's `check` runs."""
        _require(
            _is_list_of(Inputs, cases),
            "wrap the arguments of each case in case(...), as in visible(case(1), case(2)).",
        )
        self.cases += cases
        declared.append(self)

    def hidden(self, draw: Answer) -> Answer:
        """Decorate a function that takes a NumPy generator and returns or yields hidden cases."""
        _require(callable(draw), "put `hidden` as a decorator on a function that returns cases.")
        self.draw = draw
        declared.append(self)
        return draw

    def mistake(self, explanation: str) -> Callable[[Answer], Answer]:
        """Decorate a small wrong solution with the sentence that explains it."""
        _require(
            isinstance(explanation, str) and explanation.strip(),
            'give the sentence that the student will read: @exercise.mistake("You ...").',
        )

        def add(wrong: Answer) -> Answer:
            _require(
                wrong.__name__ not in self.mistakes,
                f"{self.name} has two mistakes called {wrong.__name__}. Rename one.",
            )
            self.mistakes[wrong.__name__] = wrong, explanation
            return wrong

        declared.append(self)
        return add

    def also_correct(self, right: Answer) -> Answer:
        """Decorate a differently written answer that must pass too."""
        _require(callable(right), "put `also_correct` on a function, with no brackets.")
        self.alternatives[right.__name__] = right
        declared.append(self)
        return right


@dataclass
class Exercise(Computed):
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
        _require(
            not isinstance(self.solution, str),
            "Exercise takes the function itself, without quotes. For a value, use Variable.",
        )
        _require(
            callable(self.solution) and hasattr(self.solution, "__name__"),
            f"Exercise takes a function, and this is a {type(self.solution).__name__}. If the "
            'answer is a variable, write Variable("its_name", given=["the_data"], title=...). '
            "If it is a function, leave out the brackets after its name.",
        )
        _require(_is_list_of(str, self.allow), 'give a list, as in allow=["labkit.distances"].')
        self.name = self.solution.__name__
        self._begin()
        _declare(self)


@dataclass
class Variable(Computed):
    """A value for the student to work out from the variables that are `given`.

    The visible check looks at the value. A hidden case has other values for what is given, and the
    student's code is run again on those. Mistakes and `also_correct` answers are functions of them.
    """

    name: str
    given: Sequence[str]
    title: str
    points: tuple[float, float]
    hints: Sequence[str]
    compare: Rule = field(default_factory=Close)
    read: str = ""  # what to judge in place of the variable, such as "model.labels_"
    checklist: str = ""
    why: str = ""

    def __post_init__(self) -> None:
        _require(
            self.given and _is_list_of(str, self.given),
            'name the data that it is worked out from, in quotes, as in given=["rides"].',
        )
        _require(isinstance(self.read, str), 'put `read` in quotes, as in read="model.coef_".')
        self._begin()
        _declare(self)
        # The build fills these in: see `labkit.checking.recipes`.
        self.solution: Callable[..., Any]
        self.solved_by: Callable[[str], Callable[..., Any]]  # makes the same of another cell
        self.setup: dict[str, list[str]] = {}
        self.data: list[Any] = []
        self.line = 0  # where the solution begins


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
        _declare(self)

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
        _require(
            isinstance(options, dict) and _is_list_of(str, [*options]),
            'give the options as a dictionary, as in {"A": "The mean", "B": "The median"}.',
        )
        _require(
            isinstance(right, str) and right in options,
            f"`right` must be one of the options' keys: {', '.join(map(repr, options))}.",
        )
        others = [name for name in options if name != right]
        _require(
            isinstance(wrong, dict) and set(wrong) == set(others),
            f"`wrong` must be a dictionary that explains each of {', '.join(map(repr, others))}.",
        )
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
        _require(isinstance(wrong, dict), 'give `wrong` as a dictionary, as in {1: "Why not."}.')
        _require(
            all(isinstance(x, Real) and np.isfinite(float(x)) for x in (right, within, *wrong)),
            "`right`, `within` and the keys of `wrong` must be numbers. For text, use `choice`.",
        )
        self._add(QuizPart(key, question, {}, right, wrong, Number(within), hidden))

    def _add(self, part: QuizPart) -> None:
        _require(
            isinstance(part.key, str) and part.key.isprintable() and not {*part.key} & {*'"\\'},
            'name the part in plain words, as in "rows".',
        )
        _require(
            all(other.key != part.key for other in self.parts),
            f"{self.name} has two parts called {part.key!r}. Rename one.",
        )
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
        _require(
            _is_list_of(tuple | list, self.rubric)
            and all(len(line) == 2 and isinstance(line[1], str) for line in self.rubric),
            'give the rubric as a list of points and text, as in [(1, "Names the units.")].',
        )
        _require(all(_is_points(n) for n, _ in self.rubric), "points must be numbers, 0 or more.")
        _require(isinstance(self.model_answer, str), "give `model_answer` as text, in quotes.")
        self.model_answer = inspect.cleandoc(self.model_answer)
        self.points = sum(points for points, _ in self.rubric)
        _declare(self)


@dataclass
class MarkedCode(Written):
    """A plot, or other code, that a person marks. Its solution is the cell above."""

    model_answer: str = ""  # what the marker should see, said in words

    def __post_init__(self) -> None:
        _require(self.rubric, 'give a rubric, as in [(1, "Both axes are labelled.")].')
        super().__post_init__()


Declared = Exercise | Variable | Quiz | Written
