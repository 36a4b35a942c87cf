"""Read an answer's source for slips that can be seen there, whatever the exercise.

Each sentence states a fact about the code. None decides a verdict: they are shown only when the
results are wrong.
"""

import ast
import difflib
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from types import EllipsisType
from typing import Any

import numpy as np
import pandas as pd

# Methods and functions that return their result and change nothing, and those that do the reverse.
_RETURN_IT = re.compile(
    "abs|assign|astype|clip|concat|delete|drop(_duplicates|na)?|exp|fillna|log(1p)?|"
    "mask|(max|min)imum|rename|replace|(re)?set_index|reshape|sort_(index|values)|sqrt|unique|"
    "vstack|where|zscore"
)
_RETURN_NONE = ("append", "extend", "fill_diagonal", "print", "reverse", "shuffle", "sort")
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
        "slips": [s for node in nodes for s in (*_slips(node), *_misused_calls(node, function))],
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


def _quoted(node: ast.AST) -> str:
    return f"`{textwrap.shorten(ast.unparse(node), 70, placeholder=' ...')}`"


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


def _slips(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Assign(value=ast.Constant(EllipsisType())):
            yield f"{_quoted(node)} is not filled in yet. Put your code in place of the dots."
        case ast.For(body=[ast.Pass() | ast.Expr(ast.Constant())]):
            yield f"Your loop over {_quoted(node.iter)} does nothing yet. Fill in its body."
        case ast.Assign([target], ast.UnaryOp(ast.UAdd())):
            yield f"=+ replaces {_quoted(target)}. To add to it, write +=."
        case ast.Return(ast.Call(ast.Name("print"))):
            yield "You return what `print` gives back, which is None. Return the result itself."
        case ast.If(ast.Attribute(attr="all" | "any") as test):
            yield f"{_quoted(test)} is not called, so it always counts as true. Put () after it."
        case ast.Compare(ast.Call(ast.Name("len"), [ast.Compare() as test]), _, [ast.Constant()]):
            yield (
                f"{_quoted(node.left)} counts every entry, True or False. To count those that are "
                f"True, write `({ast.unparse(test)}).sum()`."
            )
        case ast.Expr(ast.BinOp() as value):
            yield f"You work out {_quoted(value)} and do not keep it. Assign it, or return it."
        case ast.For(body=body) | ast.While(body=body) if _always_returns(body):
            yield (
                "A `return` inside your loop ends the function on the loop's first pass. Move it "
                "out, so that it comes after the loop has finished."
            )
        case ast.Return(ast.Call() as call) | ast.Assign(value=ast.Call() as call):
            if _in_place(call):
                yield (
                    f"With inplace=True, {_quoted(call.func)} changes the table and gives back "
                    "None. Leave out inplace=True, and it gives back the new table."
                )
            elif _called(call) in _RETURN_NONE and not _gives_a_result(call):
                yield (
                    f"{_quoted(call.func)} gives back None, and you use that as a value. Call it "
                    "on a line of its own, and then use the thing itself."
                )
        case ast.Expr(ast.Call() as call) if _gives_a_result(call) and not _in_place(call):
            yield (
                f"{_quoted(call)} makes a new value and changes nothing, and you do not keep it. "
                "Assign it to a name, or return it."
            )
        case ast.Expr(ast.Compare(ops=[ast.Eq()]) as test):
            yield f"{_quoted(test)} only compares. To store a value, write a single =."
        case ast.BinOp(op=ast.BitXor(), right=ast.Constant(2 | 0.5)):
            yield "In Python, ^ is not a power. Write ** for that."
        case ast.BinOp(op=ast.Sub(), right=ast.BinOp(op=ast.Div()) as fraction):
            if "mean" in ast.unparse(fraction.left) and "std" in ast.unparse(fraction.right):
                yield (
                    f"In {_quoted(node)}, Python divides before it subtracts. Put brackets round "
                    "the subtraction."
                )
        case ast.BinOp(ast.BinOp(op=ast.Pow(), right=ast.Constant(1)), ast.Div(), ast.Constant(2)):
            yield "`** 1 / 2` raises to the power 1 and then halves. For a root, write ** 0.5."
        case ast.BinOp(ast.List([ast.List() | ast.BinOp(left=ast.List())]), ast.Mult()):
            yield (
                f"{_quoted(node)} repeats one and the same inner list, so a change to one row "
                "shows in all. Make each row afresh, or use np.zeros."
            )
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[ast.Attribute(attr="nan")]):
            yield (
                f"NaN equals nothing, not even NaN, so {_quoted(node)} cannot find it. Use pd.isna."
            )
        case ast.BoolOp(ast.Or(), [ast.Compare(), ast.Constant(str())]):
            yield f"{_quoted(node)} is always true. Write out both comparisons, or use `in`."


def _misused_calls(node: ast.AST, function: ast.FunctionDef) -> Iterator[str]:
    """Library calls that are slips only in view of the rest of the function."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(model, "fit_transform"))):
            if ast.unparse(function).count(f"{ast.unparse(model)}.") == 1:  # never asked again
                yield (
                    f"{_quoted(node)} gives back new values and leaves its argument as it was. "
                    "Assign them to a name, and go on with that."
                )
        case ast.Return(ast.Call(func)) | ast.Assign(value=ast.Call(func)):
            match func:
                case ast.Attribute(model, "fit_transform") if _is_kmeans(model, function):
                    if not re.search(r"min\(|\.labels_|\.inertia_", ast.unparse(function)):
                        yield (
                            "The fit_transform of K-means gives each row's distances to the "
                            "centres. For the labels, use fit_predict."
                        )
        case ast.Call(ast.Attribute(ast.Name("np"), "corrcoef" | "cov"), [ast.Name(name)], []):
            arguments = [argument.arg for argument in function.args.args]
            if name in arguments and name not in map(_assigned, ast.walk(function)):
                yield (
                    f"{_quoted(node)} compares the rows of `{name}`. To compare its columns, add "
                    "rowvar=False."
                )


def _is_kmeans(model: ast.expr, function: ast.FunctionDef) -> bool:
    lines = (node for node in ast.walk(function) if isinstance(node, ast.Assign))
    made = [line.value for line in lines if _assigned(line) == ast.unparse(model)] or [model]
    return all(isinstance(value, ast.Call) and _called(value) == "KMeans" for value in made)


def _always_returns(body: list[ast.stmt]) -> bool:
    for statement in body:
        if any(isinstance(node, ast.Continue | ast.Break) for node in ast.walk(statement)):
            return False
        if isinstance(statement, ast.Return):
            return True
        branches = (statement.body, statement.orelse) if isinstance(statement, ast.If) else ()
        if branches and all(map(_always_returns, branches)):
            return True
    return False


def _called(call: ast.Call) -> str:
    return getattr(call.func, "attr", "") or getattr(call.func, "id", "")


def _in_place(call: ast.Call) -> bool:
    return any(ast.unparse(keyword) == "inplace=True" for keyword in call.keywords)


def _gives_a_result(call: ast.Call) -> bool:
    """Whether the call is known to be made for its value. `np.append` is, and a list's is not."""
    if not isinstance(call.func, ast.Attribute) or any(word.arg == "out" for word in call.keywords):
        return False
    if _called(call) in ("append", "sort"):
        return ast.unparse(call.func.value) in ("np", "numpy")
    return bool(_RETURN_IT.fullmatch(_called(call)))


def _assigned(statement: ast.AST) -> str | None:
    """The name, if the statement is a plain `name = ...`."""
    match statement:
        case ast.Assign(targets=[ast.Name(name)]):
            return name
    return None


def _idle_arguments(function: ast.FunctionDef, read: set[str], passed: int) -> Iterator[str]:
    for name in (argument.arg for argument in function.args.args[:passed]):
        if name not in read:
            yield f"Your function never uses its argument `{name}`. Work it into the calculation."
            continue
        first = next((s for s in function.body if name in _read(s) or _assigned(s) == name), None)
        if first and name not in _read(first):
            yield (
                f"The line {_quoted(first)} throws away the `{name}` that was passed in. Remove it."
            )


def _replaced(*trees: ast.AST) -> set[str | None]:
    """The names that are given a value which does not build on their last one."""
    lines = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Assign))
    return {_assigned(line) for line in lines if _assigned(line) not in _read(line.value)}


def _carried_over(
    function: ast.FunctionDef, notebook: dict[str, Any], own: set[str]
) -> Iterator[str]:
    """Totals and collections that are begun outside the function, and grow with every call."""
    names = []
    for node in ast.walk(function):
        match node:
            case ast.Global(declared):
                names += [name for name in declared if name in own - _replaced(function)]
            case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "add")) | (
                ast.Subscript(ast.Name(name), _, ast.Store())
            ) if name not in own and isinstance(notebook.get(name), list | dict | set):
                names.append(name)
    for name in dict.fromkeys(names):
        yield (
            f"`{name}` is made outside your function, so what one call puts into it is there for "
            "the next. Make it afresh inside the function."
        )


def _outside_numbers(notebook: dict[str, Any], read: set[str]) -> Iterator[str]:
    for name in sorted(read):
        if isinstance(notebook.get(name), int | np.integer):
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
            case ast.For(body=[*_, ast.For(ast.Name(item)) as loop, ast.Assign([place]) as line]):
                if item in _read(place) and not _breaks(loop):
                    yield (
                        f"{_quoted(line)} comes after the loop over `{item}`, so it is done for "
                        f"the last `{item}` only. Indent it into that loop."
                    )


def _breaks(loop: _Loop) -> bool:
    return any(isinstance(node, ast.Break) for node in ast.walk(loop))


def _unused(function: ast.FunctionDef, read: set[str]) -> Iterator[str]:
    for name in dict.fromkeys(map(_assigned, ast.walk(function))):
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
        name = _assigned(statement)
        if name not in used_later or not isinstance(statement, ast.Assign):
            continue
        if ast.unparse(statement.value) in ("0", "0.0", "[]", "{}", "np.inf", "float('inf')"):
            yield (
                f"{_quoted(statement)} is inside the loop, so every pass wipes out the earlier "
                "ones. Move it above the loop."
            )
        elif name not in inside and not isinstance(statement.value, ast.Constant):
            yield (
                f"Every pass of your loop replaces `{name}`, so only the last one counts. Add to a "
                "total with +=, or append to a list."
            )
