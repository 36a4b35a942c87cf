"""What a cell of code defines and uses, found without running it."""

import ast
import re
import textwrap
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

# IPython's additions to Python, and the nearest plain code with the same lines.
_MAGICS = {
    r"(?m)^([ \t]*)%time +": r"\1",
    r"(?m)^([ \t]*)(?:%%?[a-z].*|![^=].*|\?+[\w.]+|[\w.]+\?+)$": r"\1pass",
    r"(?m)^([ \t]*\w+ *= *)[!%].*": r"\1None",
}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LONGEST = 200_000  # characters; a longer cell is only skimmed


@dataclass
class Names:
    binds: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # perhaps: `a[0] = 1`, `a.append(1)`
    imports: set[str] = field(default_factory=set)  # bound by import
    functions: set[str] = field(default_factory=set)  # bound by def or lambda
    blank: set[str] = field(default_factory=set)  # left as handed out
    uses: dict[str, set[str]] = field(default_factory=dict)  # what each name's value refers to
    starts: set[int] | None = None  # the lines on which statements begin, if the cell is valid
    statements: list["Statement"] = field(default_factory=list)  # likewise


@dataclass(eq=False)
class Statement:
    """One statement at the top level of a cell."""

    node: ast.stmt

    @cached_property
    def names(self) -> Names:
        names = Names()
        _gather(self.node, names)
        return names

    @cached_property
    def text(self) -> str:
        try:
            return ast.unparse(self.node)
        except RecursionError:  # such as a sum of hundreds of terms
            return "pass"

    @property
    def is_definition(self) -> bool:
        """Whether it only defines or imports something, and so takes no time to run."""
        return isinstance(self.node, (*_FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom))


class Origins:
    """Which statements made each name what it is now, as a notebook is read from the top."""

    def __init__(self) -> None:
        self.of: dict[str, list[Statement]] = {}
        self.imported: set[str] = set()

    def read(self, cell: Names) -> set[str]:
        """Take in the next cell, and return the names that it sets."""
        touched: set[str] = set()
        for statement in cell.statements:
            names = statement.names
            self.imported |= names.imports
            for name in self.set_by(names):
                assigns = isinstance(statement.node, ast.Assign) and name not in names.reads
                if name != "*" and (statement.is_definition or assigns):
                    self.of[name] = []
                self.of.setdefault(name, []).append(statement)
                touched.add(name)
        return touched

    def set_by(self, names: Names) -> set[str]:
        """Calling a module's function, as in `np.mean(a)`, does not count as changing it."""
        return names.binds | (names.changes - self.imported)

    def needs(self, name: str) -> tuple[set[str], set[Statement]]:
        """The names and the statements that `name` rests on, directly or not, itself included."""
        names, statements, waiting = {name}, set[Statement](), [name, "*"]
        while waiting:
            for statement in set(self.of.get(waiting.pop(), [])) - statements:
                statements.add(statement)
                waiting += statement.names.reads - names
                names |= statement.names.reads
        return names, statements


def names_in(source: str) -> Names:
    return _analyse(source) if len(source) < _LONGEST else _skim(source)


@lru_cache(maxsize=512)
def _analyse(source: str) -> Names:
    plain = textwrap.dedent(source)
    for magic, replacement in _MAGICS.items():
        plain = re.sub(magic, replacement, plain)
    for text in source, plain:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text)
            names = Names(starts={first_line(node) for node in tree.body})
            names.statements = [Statement(node) for node in tree.body]
            _gather(tree, names)
            return names
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return _skim(source)


def _skim(source: str) -> Names:
    functions = set(re.findall(r"(?m)^ *def +(\w+)", source))
    return Names(functions | set(re.findall(r"(?m)^(\w+) *=", source)), functions=functions)


def first_line(node: ast.stmt) -> int:
    """Where a statement begins, decorators included, counting from 0."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1


def _gather(node: ast.AST, names: Names) -> None:
    if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        names.binds.add(node.name)
        names.functions.add(node.name)
        names.uses[node.name] = _free_names(node)
        names.reads |= names.uses[node.name]
        (names.blank.add if _is_stub(node.body) else names.blank.discard)(node.name)
        return
    if isinstance(node, ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        names.reads |= _free_names(node)
        return
    if isinstance(node, ast.Name):
        (names.reads if isinstance(node.ctx, ast.Load) else names.binds).add(node.id)
    elif isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        names.changes |= owner(node)
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        if isinstance(node.value.func, ast.Attribute):
            names.changes |= owner(node.value.func)
    elif isinstance(node, ast.alias):
        names.binds.add(_imported(node))
        names.imports.add(_imported(node))
    elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
        if isinstance(node.value, ast.Lambda | ast.Name):
            names.uses[target.id] = _free_names(node.value)
        if isinstance(node.value, ast.Lambda):
            names.functions.add(target.id)
        (names.blank.add if _is_unanswered(node.value) else names.blank.discard)(target.id)
    for child in ast.iter_child_nodes(node):
        _gather(child, names)


def owner(node: ast.expr) -> set[str]:
    """The `a` of `a.b[0].c`, if there is one."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def called(call: ast.Call) -> str:
    """The `c` of `a.b.c()` or of `c()`, if there is one."""
    return getattr(call.func, "attr", getattr(call.func, "id", ""))


def _imported(alias: ast.alias) -> str:
    return (alias.asname or alias.name).partition(".")[0]


def _free_names(scope: ast.AST) -> set[str]:
    used, local = set[str](), set[str]()
    for node in ast.walk(scope):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else local).add(node.id)
        elif isinstance(node, ast.arg):
            local.add(node.arg)
        elif isinstance(node, ast.alias):
            local.add(_imported(node))
        elif isinstance(node, _FUNCTIONS) and node is not scope:
            local.add(node.name)
    return used - local


def _is_stub(body: list[ast.stmt]) -> bool:
    code = [node for node in body if not isinstance(getattr(node, "value", None), ast.Constant)]
    only_raises = len(code) == 1 and isinstance(code[0], ast.Raise)
    return only_raises and "NotImplementedError" in ast.unparse(code[0])


def _is_unanswered(value: ast.expr) -> bool:
    if isinstance(value, ast.Constant):
        return value.value is ...
    entries = value.values if isinstance(value, ast.Dict) else []
    return bool(entries) and all(getattr(entry, "value", None) == "?" for entry in entries)


def continues(first: str, second: str) -> bool:
    """Whether a cell is the rest of a function that was split off from the cell above."""
    indented = re.match(r"\n*[ \t]+(?!def |\s)", second)
    if not (indented and names_in(first).functions and re.search(r"(?m)^\s+return\b", second)):
        return False
    return names_in(f"{first}\n{second}").starts is not None


def pieces(source: str, exercises: Collection[str], checks: Collection[str]) -> Iterator[str]:
    """Cut merged cells apart again, so that an error in one answer cannot stop the next."""
    if len(source) >= _LONGEST:
        yield source
        return
    lines, starts = source.split("\n"), names_in(source).starts
    cuts, closed = {0}, False  # whether the piece so far holds an answer or a check
    for number, line in enumerate(lines):
        begins = re.match(r"(?:def +(\w+) *\(|(\w+) *= *\{)", line)
        while begins and number and lines[number - 1].startswith("@"):
            number -= 1
        if starts is not None and number not in starts:
            continue
        if line.rstrip() in checks:
            cuts |= {number, number + 1}
            closed = False
        elif begins and (begins[1] or begins[2]) in exercises:
            earlier = names_in("\n".join(lines[max(cuts) : number]))
            if closed or earlier.reads.difference(*earlier.uses.values()) & set(exercises):
                cuts.add(number)
            closed = True
    bounds = sorted(cuts | {len(lines)})
    for start, end in zip(bounds, bounds[1:], strict=False):
        if (piece := "\n".join(lines[start:end]).strip("\n")).strip():
            yield piece
