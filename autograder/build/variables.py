"""Make a `Variable`'s solution, which is a cell, into a function of the data that is given."""

import copy
from collections.abc import Callable
from typing import Any

from autograder.authoring import Exercise, Variable
from autograder.build.faults import Fault
from labkit.checking.calling import value_in
from labkit.checking.recipes import TYPED_IN, Effects, Recipe, statements_in, written_into


def prepare(task: Variable, given: list[str], solution: str, notebook: dict[str, Any]) -> None:
    """`given` are the lab's own cells so far, and `notebook` is what has come of running all."""
    before, own = statements_in(given), statements_in([solution])
    effects = Effects(before + own, notebook)
    for name in task.given:
        if name == task.name or not any(name in each.names.binds for each in before):
            raise Fault(f"`given` names `{name}`. Set that in a cell above, which students get.")
        if any(name in {*each.names.binds, *written_into(each.node)} for each in own):
            raise Fault(
                f"the solution changes `{name}`, which later tasks may use. Work on {name}.copy()."
            )
        made_by = Recipe(name, before, {}, notebook).statements
        task.setup[name] = [each.text for each in made_by if name in effects.of(each)]
    flaw = Recipe(task.name, before + own, task.setup, notebook).flaw
    if flaw == TYPED_IN:
        raise Fault(
            f"the solution of `{task.name}` uses nothing in `given`. Name the data that it does "
            "use. If it needs none, ask for it in a Quiz."
        )
    if flaw:
        raise Fault(
            f"the solution of `{task.name}` also uses data that is not in `given`. Load all data "
            "in a cell above, and name in `given` each table that the solution starts from."
        )
    task.data = [copy.deepcopy(notebook[name]) for name in task.given]
    names = dict(notebook)

    def solved_by(cell: str) -> Callable[..., Any]:
        steps = Recipe(task.name, before + statements_in([cell]), task.setup, names)
        return lambda *data: steps.follow(data)[task.name]

    task.solved_by, task.solution = solved_by, solved_by(solution)


def as_function(task: Exercise | Variable, answer: Callable[..., Any]) -> Callable[..., Any]:
    """What is judged of an answer's value. With no arguments, that is on the lab's own data."""
    if isinstance(task, Exercise):
        return answer

    def judged(*data: Any) -> Any:
        values = dict(zip(task.given, data or task.data, strict=True))
        result = answer(*copy.deepcopy([*values.values()]))
        return value_in(values | {task.name: result}, task.name, task.read)

    return judged
