"""Work a variable out again on other data, with the very statements that made it in the notebook.

Those are found by going back from the variable through all that has run, in any cell. A statement
that only might have changed something on the way is kept too.
"""

import ast
import copy
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.names import Statement, called, names_in, owner

TYPED_IN, OTHER_SOURCE, UNREPEATABLE = "typed in", "other source", "unrepeatable"
COURSE_PACKAGES = {"labkit", "matplotlib", "numpy", "pandas", "scipy", "seaborn", "sklearn"}

Given = Mapping[str, Sequence[str]]
"""The names of the data that is swapped, each with the lab's own statements that set it."""

_LIBRARIES = COURSE_PACKAGES | sys.stdlib_module_names
_FRESH = "_given_afresh"  # called with a name, it returns a copy of that data
_READS = re.compile(
    r"(read|fetch|load)_\w+|make_(blobs|moons|circles|regression|classification)"
    r"|load|loadtxt|genfromtxt|fromfile|open|urlopen|input"
)
_WRITES = re.compile(
    r"append|extend|insert|pop\w*|remove|clear|update|add|discard|setdefault|sort|reverse|shuffle"
    r"|fill|fill_diagonal|put\w*|place|copyto|resize|partition|at|heap\w+|next|setattr"
    r"|(partial_)?fit\w*|set_params"
)
# Their other methods change nothing. Of any other object, every method might.
_KNOWN = pd.DataFrame, pd.Series, pd.Index, np.ndarray, np.generic, str, int, float


def history_of(notebook: Mapping[str, Any]) -> list[Statement]:
    """What IPython has been asked to run in this notebook, in that order."""
    return statements_in(notebook.get("_ih", []))


def statements_in(cells: Iterable[str]) -> list[Statement]:
    found = (statement for cell in cells for statement in names_in(cell).statements)
    return [bare for statement in found for bare in without_timer(statement)]


def without_timer(statement: Statement) -> list[Statement]:
    """The code inside `%time` or `%%time`, or else the statement itself."""
    match statement.node:
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_line_magic" | "run_cell_magic"),
                [ast.Constant("time" | "capture"), *_, ast.Constant(str(code))],
            )
        ):
            return statements_in([code])
    return [statement]


class Recipe:
    """The statements that lead from the given data to a variable.

    Parameters
    ----------
    name : str
        The variable.
    ran : list of Statement
        All that the notebook has run.
    given : dict
        See `Given`. If it is empty, the recipe starts from nothing, and loads the data itself.
    notebook : dict
        The notebook's variables. They are never changed.
    """

    def __init__(
        self, name: str, ran: Sequence[Statement], given: Given, notebook: Mapping[str, Any]
    ) -> None:
        self.name, self.given, self.notebook = name, given, notebook
        self.effects = Effects(ran, notebook)
        self.statements: list[Statement] = []
        self.names, needed = {name}, {name}
        for found in reversed(ran):
            for statement in reversed(self._on_given_data(found, needed)):
                if self.effects.of(statement) & (needed | {"*"}):
                    reads = self.effects.reach(statement.names.reads)
                    needed = (needed - _replaced(statement)) | reads
                    self.names |= reads
                    self.statements.insert(0, statement)

    def _on_given_data(self, statement: Statement, needed: set[str]) -> list[Statement]:
        """What stands in for a statement: wherever the lab's data is loaded, other data comes."""
        if own := {name for name, texts in self.given.items() if statement.text in texts}:
            anew = sorted(own & statement.names.binds - statement.names.reads)
            resets = statements_in(f"{name} = {_FRESH}({name!r})" for name in anew)
            return [statement, *resets] if self.effects.of(statement) & needed - own else resets
        text = statement.text
        for name, texts in self.given.items():
            loading = texts[0].removeprefix(f"{name} = ")
            if len(texts) == 1 and loading != texts[0] and _loads(statements_in(texts)[0]):
                text = text.replace(loading, f"{_FRESH}({name!r})")
        return [statement] if text == statement.text else statements_in([text])

    @property
    def flaw(self) -> str:
        """Why other data would not reach the variable, or not all of it; or nothing."""
        setup = statements_in(text for texts in self.given.values() for text in texts)
        earlier = {name for each in setup for name in each.names.reads} - self.given.keys()
        tables = pd.DataFrame, pd.Series, np.ndarray
        goes_round = any(isinstance(self.notebook.get(n), tables) for n in earlier & self.names)
        if goes_round or any(map(_loads, self.statements)):
            return OTHER_SOURCE
        if not self.statements or any(re.fullmatch(r"_+\d*|Out", name) for name in self._unset()):
            return UNREPEATABLE
        return "" if _FRESH in self.names else TYPED_IN

    def _unset(self) -> set[str]:
        return self.names.difference(*(each.names.binds for each in self.statements))

    def follow(self, data: Sequence[Any]) -> dict[str, Any]:
        """Run the statements apart from the notebook, and return its variables as they would be.

        One that fails is passed over, as it may not matter. If it does, its error is raised.
        """
        values = dict(zip(self.given, data, strict=True))
        names = {"__name__": "__main__", _FRESH: lambda name: copy.deepcopy(values[name])}
        errors = []
        for statement in self.statements:
            try:
                exec(compile(ast.Module([statement.node], []), "<recipe>", "exec"), names)
            except MemoryError:
                raise
            except Exception as error:
                errors.append(error)
        if errors and self.name not in names:
            raise errors[0]
        return {**self.notebook, **values, self.name: names.get(self.name)}


class Effects:
    """Which variables each of a notebook's statements may set or change."""

    def __init__(self, ran: Sequence[Statement], notebook: Mapping[str, Any]) -> None:
        self._notebook = notebook
        self._imported = {name for each in ran for name in each.names.imports}
        self._uses: dict[str, set[str]] = {}  # by function: the outside names in it
        self._writes: dict[str, set[str]] = {}  # by function: the names that it writes into
        self._shared: dict[str, set[str]] = {}  # names that may stand for parts of one object
        for each in ran:
            for name in each.names.functions:
                self._uses.setdefault(name, set()).update(each.names.uses.get(name, ()))
                self._writes.setdefault(name, set()).update(written_into(each.node))
            for names in [] if each.is_definition else _sharing(each.node):
                for name in names:
                    self._shared.setdefault(name, set()).update(names)

    def reach(self, names: set[str]) -> set[str]:
        """These names, and those that the functions among them use."""
        return _spread(names, self._uses)

    def of(self, statement: Statement) -> set[str]:
        """The name "*" stands for anything at all, as after `import *` or setting a seed."""
        if statement.is_definition:
            return statement.names.binds
        written = set(written_into(statement.node))
        for call in _calls(statement.node):
            receiver = owner(call.func)
            inside = set[str]().union(*(self._writes.get(f, ()) for f in self.reach(receiver)))
            if inside:
                written |= inside | _passed(call)
            elif called(call) == "seed":
                written.add("*")
            elif isinstance(call.func, ast.Attribute):
                written |= {n for n in receiver if not isinstance(self._notebook.get(n), _KNOWN)}
            for name in _passed(call):  # whatever draws from a generator moves it on
                if isinstance(self._notebook.get(name), np.random.Generator):
                    written.add(name)
        return statement.names.binds | _spread(written - self._imported, self._shared)


def _spread(names: set[str], links: dict[str, set[str]]) -> set[str]:
    found, waiting = set(names), list(names)
    while waiting:
        new = links.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found


def _calls(code: ast.AST) -> Iterator[ast.Call]:
    return (node for node in ast.walk(code) if isinstance(node, ast.Call))


def _passed(call: ast.Call) -> set[str]:
    values = [*call.args, *(option.value for option in call.keywords)]
    return {name for value in values for name in owner(value)}


def written_into(code: ast.AST) -> Iterator[str]:
    """The names whose objects the code plainly writes into."""
    for node in ast.walk(code):
        if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
            yield from owner(node)
        elif isinstance(node, ast.AugAssign):
            yield from owner(node.target)
        elif isinstance(node, ast.Global):
            yield from node.names
    for call in _calls(code):
        in_place = any(option.arg in ("inplace", "out") for option in call.keywords)
        if in_place or _WRITES.fullmatch(called(call)):
            yield from owner(call.func)
            if "fit" not in called(call):
                yield from _passed(call)


def _sharing(code: ast.AST) -> Iterator[set[str]]:
    """Such as `a` and `b` after `a = b`, `a = b[0]` or `for a in (b, c)`."""
    for node in ast.walk(code):
        if isinstance(node, ast.Assign):
            yield _mentioned([*node.targets, node.value])
        elif isinstance(node, ast.For):
            yield _mentioned([node.target, node.iter])


def _mentioned(values: Iterable[ast.expr]) -> set[str]:
    names: set[str] = set()
    for value in values:
        items = getattr(value, "elts", None) or getattr(value, "values", None)
        names |= _mentioned(items) if items else owner(value)
    return names


def _replaced(statement: Statement) -> set[str]:
    """The names whose earlier values are certainly gone after the statement."""
    anew = statement.is_definition or isinstance(statement.node, ast.Assign)
    return statement.names.binds if anew else set()


def _loads(statement: Statement) -> bool:
    """Whether it may bring in data: from a file, or from a module that we know nothing of."""
    for node in ast.walk(statement.node):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [getattr(node, "module", None) or alias.name for alias in node.names]
            if {name.partition(".")[0] for name in modules} - _LIBRARIES:
                return True
    return any(_READS.fullmatch(called(call)) for call in _calls(statement.node))
