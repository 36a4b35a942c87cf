"""Notice a solution that sorts its result, where the author has not said whether order counts."""

import ast
import io
from collections.abc import Iterator, Sized
from contextlib import redirect_stdout, suppress
from copy import deepcopy
from typing import Any

import pandas as pd

from autograder.authoring import Computed, Exercise, Quiz, Variable
from autograder.build.master import Master
from labkit.checking.names import called, owner
from labkit.checking.rules import Close, Parts, Rule
from labkit.checking.rules.order import is_sorted

_SORTS = {"sorted", "sort", "sort_values", "sort_index", "argsort", "lexsort", "sortlevel"}
_SORTS |= {"nlargest", "nsmallest", "most_common"}
_SORTS_UNASKED = {"value_counts"}  # whose order often does not last to the result
_KEEP_ORDER = {"list", "tuple", "dict", "zip", "reversed", "enumerate", "array", "asarray", "round"}
_KEEP_ORDER |= {"Series", "DataFrame", "OrderedDict", "flip"}
_REGROUP = {"groupby", "pivot", "pivot_table", "unstack", "reindex", "resample", "corr", "describe"}


def unsaid_order(master: Master, task: Exercise | Variable | Quiz) -> Iterator[tuple[int, str]]:
    """The line that sorts, and what to ask the author, if anything."""
    if not isinstance(task, Computed):
        return
    cell = master.solutions[task.name]
    tree = ast.parse("\n" * (cell.line - 1) + cell.source)
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and _sorts(node)]
    with master.in_its_folder():
        tables = _tables(task) if calls else []
    reaching = [call for call in _sources(task.name, tree, set()) if call in calls]
    found = [call for call in reaching if called(call) in _SORTS]
    if not found and all(map(_looks_sorted, tables)):
        found = reaching or calls
    if found and tables:
        question = (
            f"the solution of `{task.name}` sorts its result with {called(found[0])}. Does order "
            "count? If it does, give the task compare=InOrder(), and if not, compare=AnyOrder(). "
            "Import either from labkit.checking.rules."
        )
        yield found[0].lineno, question


def _tables(task: Exercise | Variable) -> list[Any]:
    """The solution's visible results of several rows, whose rule says nothing of order."""
    if isinstance(task, Variable):
        rule = task.cases[0].compare if task.cases else None
        cases = [] if task.read else [(task.data, rule)]
    else:
        cases = [([*case.args], case.compare) for case in task.cases]
    tables: list[Any] = []
    for args, rule in cases:
        with suppress(Exception), redirect_stdout(io.StringIO()):  # the recording will say why
            tables += _undecided(task.solution(*deepcopy(args)), rule or task.compare)
    return tables


def _undecided(result: Any, rule: Rule) -> Iterator[Any]:
    if isinstance(rule, Parts):
        for part, its_rule in zip(result, rule.rules, strict=True):
            yield from _undecided(part, Rule.named(its_rule))
    elif type(rule) is Close and isinstance(result, tuple):
        for part in result:
            yield from _undecided(part, rule)
    elif type(rule) is Close and isinstance(result, Sized) and not isinstance(result, str | set):
        yield from [result] if len(result) > 1 else []


def _looks_sorted(result: Any) -> bool:
    with suppress(ValueError, TypeError):
        table = pd.DataFrame(pd.Series(result) if isinstance(result, dict) else result)
        return any(is_sorted(column) or column.nunique() == 1 for _, column in table.items())
    return False


def _sorts(node: ast.Call) -> bool:
    """Sorting within each row leaves the rows where they were."""
    if called(node) not in _SORTS | _SORTS_UNASKED:
        return False
    options = {option.arg: ast.unparse(option.value) for option in node.keywords}
    return options.get("sort") != "False" and options.get("axis", "0") in ("0", "None", "'index'")


def _sources(name: str, tree: ast.AST, seen: set[str]) -> Iterator[ast.Call]:
    """The calls that the order of a variable, or of a function's result, may come from."""
    if name in seen:
        return
    seen.add(name)
    for node in ast.walk(tree):
        values: list[Any] = []
        match node:
            case ast.FunctionDef() if node.name == name:
                values = [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]
            case ast.Assign() if any(getattr(to, "id", "") == name for to in node.targets):
                values = [node.value]
            case ast.Expr(ast.Call() as call) if name in owner(call.func):
                values = [call]
            case ast.For() if f"{name}.append(" in ast.unparse(node):
                values = [node.iter]
        for value in values:
            yield from _leading_to(value, tree, seen)


def _leading_to(value: ast.expr | None, tree: ast.AST, seen: set[str]) -> Iterator[ast.Call]:
    inner: list[ast.expr] = []
    match value:
        case ast.Name():
            yield from _sources(value.id, tree, seen)
        case ast.Call() if called(value) not in _REGROUP:
            yield value
            inner = [value.func, *(value.args if called(value) in _KEEP_ORDER else [])]
        case ast.Attribute():
            inner = [value.value]
        case ast.Subscript() if not isinstance(value.slice, ast.Tuple):
            inner = [value.value, value.slice]
        case ast.BinOp() if isinstance(value.right, ast.Constant):
            inner = [value.left]
        case ast.Tuple():
            inner = value.elts
        case ast.ListComp() | ast.DictComp() | ast.GeneratorExp():
            inner = [value.generators[0].iter]
    for each in inner:
        yield from _leading_to(each, tree, seen)
