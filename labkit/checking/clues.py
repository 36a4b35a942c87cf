"""Read an answer's source for slips that can be seen there, whatever the exercise.

Each sentence states a fact about the code. None decides a verdict: they are shown only when the
results are wrong.
"""

import ast
import difflib
import inspect
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.slips import assigned, find_slips, quoted

_Loop = ast.For | ast.While


def parsed(answer: Any) -> ast.FunctionDef | None:
    """The answer's `def`, if its source can be had."""
    try:
        (function,) = ast.parse(textwrap.dedent(inspect.getsource(answer))).body
    except (OSError, TypeError, SyntaxError, ValueError):
        return None
    return function if isinstance(function, ast.FunctionDef) else None


def called_names(answer: Any) -> list[str]:
    function = parsed(answer)
    calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)] if function else []
    return list(dict.fromkeys(call.func.id for call in calls if isinstance(call.func, ast.Name)))


def read_clues(answer: Any, passed: int) -> dict[str, list[str]]:
    """Sentences by kind: "slips", "arguments", "outside", "unused", "doubts" and "no return".

    `passed` is how many arguments the check gives to the answer.
    """
    if not (function := parsed(answer)):
        return {}
    nodes = list(ast.walk(function))
    read = _read(function)
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    notebook = getattr(answer, "__globals__", {})
    clues = {
        "slips": list(find_slips(function)),
        "arguments": list(_idle_arguments(function, read, passed)),
        "outside": [*_carried_over(function, notebook, own), *_outside_data(notebook, read - own)],
        "unused": list(_unused(function, read)),
        "doubts": [*_doubts(function), *_outside_numbers(notebook, read - own)],
    }
    if not _returns_a_value(function):
        clues["no return"] = [
            "Your function has no `return` with a value, so it hands back nothing. Printing the "
            "result, or leaving it on the last line, is not enough: end with `return` and the "
            "result."
        ]
    return {kind: sentences[:2] for kind, sentences in clues.items() if sentences}


def nearest_name(name: str, names: Iterable[Any], likeness: float) -> str | None:
    """The one of `names` that `name` may be a misspelling of."""
    spellings = {other.casefold(): other for other in map(str, names) if other[:1] not in "_"}
    near = difflib.get_close_matches(name.casefold(), spellings, 1, likeness)
    return spellings[near[0]] if near and spellings[near[0]] != name else None


def _read(*trees: ast.AST) -> set[str]:
    """The names whose values are used."""
    names = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
                names.add(name)
    return names


def _returns_a_value(node: ast.AST) -> bool:
    """A `return` in a function that is defined inside this one does not count."""
    if isinstance(node, ast.Return | ast.Yield):
        return node.value is not None
    inside = (part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.FunctionDef))
    return any(map(_returns_a_value, inside))


def _idle_arguments(function: ast.FunctionDef, read: set[str], passed: int) -> Iterator[str]:
    for name in (argument.arg for argument in function.args.args[:passed]):
        if name not in read:
            yield f"Your function never uses its argument `{name}`. Work it into the calculation."
            continue
        first = next((s for s in function.body if name in _read(s) or assigned(s) == name), None)
        if first and name not in _read(first):
            yield (
                f"The line {quoted(first)} throws away the `{name}` that was passed in. Remove it."
            )


def _replaced(*trees: ast.AST) -> set[str | None]:
    """The names that are given a value which does not build on their last one."""
    lines = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Assign))
    return {assigned(line) for line in lines if assigned(line) not in _read(line.value)}


def _carried_over(
    function: ast.FunctionDef, notebook: dict[str, Any], own: set[str]
) -> Iterator[str]:
    """Totals and collections that are begun outside the function, and grow with every call."""
    names, growing = [], (own & _read(function) & notebook.keys()) - _replaced(function)
    for node in ast.walk(function):
        match node:
            case ast.Global(declared):
                names += [name for name in declared if name in growing]
            case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "add")) | (
                ast.Subscript(ast.Name(name), _, ast.Store())
            ) if name not in own and isinstance(notebook.get(name), list | dict | set):
                names.append(name)
    uses = [node.id for node in ast.walk(function) if isinstance(node, ast.Name)]
    for name in dict.fromkeys(names):
        if uses.count(name) <= names.count(name):
            continue  # it is only written to, as a log is
        yield (
            f"`{name}` is made outside your function, so what one call puts into it is there for "
            "the next. Make it afresh inside the function."
        )


def _outside_numbers(notebook: dict[str, Any], read: set[str]) -> Iterator[str]:
    for name in sorted(read):
        if isinstance(notebook.get(name), int | np.integer) and not name.isupper():
            yield (
                f"Your function reads `{name}` from the notebook, where it is {notebook[name]} "
                "whatever is passed in. Should it be worked out from the arguments?"
            )


def _outside_data(notebook: dict[str, Any], read: set[str]) -> Iterator[str]:
    for name in sorted(read):
        if isinstance(notebook.get(name), pd.DataFrame | pd.Series | np.ndarray):
            yield (
                f"Your function reads `{name}` from the notebook, which stays the same whatever is "
                "passed in. Work from the arguments."
            )


def _doubts(function: ast.FunctionDef) -> Iterator[str]:
    arguments = {argument.arg for argument in function.args.args}
    for position, loop in enumerate(function.body):
        if isinstance(loop, _Loop):
            rest = function.body[position + 1 :]
            rest = [line for line in rest if not ast.unparse(line).startswith("print(")]
            yield from _loop_doubts(loop, arguments, _read(*rest) - _replaced(*rest))
    for node in ast.walk(function):
        match node:
            case ast.BinOp(op=ast.Div(), right=ast.Constant(int(number))) if number > 100:
                yield (
                    f"You divide by {number}, whatever is passed in. Should that number be worked "
                    "out from the arguments?"
                )
            case ast.Call(ast.Name("range"), [ast.Constant(int(number))]) if number < 10:
                yield (
                    f"{quoted(node)} is the same whatever is passed in. Should that number be "
                    "worked out from the arguments?"
                )
            case ast.For(body=[*_, ast.For(ast.Name(item)) as loop, ast.Assign([place]) as line]):
                if item in _read(place) and not _breaks(loop):
                    yield (
                        f"{quoted(line)} comes after the loop over `{item}`, so it is done for "
                        f"the last `{item}` only. Indent it into that loop."
                    )


def _breaks(loop: _Loop) -> bool:
    return any(isinstance(node, ast.Break) for node in ast.walk(loop))


def _unused(function: ast.FunctionDef, read: set[str]) -> Iterator[str]:
    for name in dict.fromkeys(map(assigned, ast.walk(function))):
        if name and name not in read and not name.startswith("_"):
            yield f"You work out `{name}` and never use it. Should a later line use it?"


def _loop_doubts(loop: _Loop, arguments: set[str], used_later: set[str]) -> Iterator[str]:
    inside = _read(*loop.body)
    match loop:
        case ast.For(ast.Name(item), ast.Name(items)) if items in arguments and item not in inside:
            yield (
                f"Your loop over `{items}` never uses `{item}`, so it does "
                "not see the values that it runs over."
            )
    if isinstance(loop, ast.While) or _breaks(loop):
        return  # a search, whose last pass is meant to be the one that counts
    for statement in loop.body:
        name = assigned(statement)
        if name not in used_later or not isinstance(statement, ast.Assign):
            continue
        if ast.unparse(statement.value) in ("0", "0.0", "[]", "{}", "np.inf", "float('inf')"):
            yield (
                f"{quoted(statement)} is inside the loop, so every pass wipes out the earlier "
                "ones. Move it above the loop."
            )
        elif name not in inside and not isinstance(statement.value, ast.Constant):
            yield (
                f"Every pass of your loop replaces `{name}`, so only the last one counts. Add to a "
                "total with +=, or append to a list."
            )
