"""The small edits that most often mend a beginner's function, the likeliest first."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

_ALIKE = [
    ("min", "max", "argmin", "argmax"),
    ("idxmin", "idxmax", "min", "max"),
    ("argmin", "idxmin"),
    ("argmax", "idxmax"),
    ("minimum", "maximum"),
    ("sum", "mean", "median", "count", "max"),
    ("nunique", "count", "unique", "size"),
    ("std", "var"),
    ("any", "all"),
    ("loc", "iloc"),
    ("sort", "argsort"),
    ("log", "log1p"),
    ("pdf", "cdf"),
    ("predict", "fit_predict"),
    ("day", "days"),
    ("first", "last", "max"),
]
_REDUCTIONS = {
    *("min", "max", "argmin", "argmax", "idxmin", "idxmax", "sum", "mean", "median", "count"),
    *("std", "var", "any", "all", "norm", "unique", "sort"),
}
_REMOVABLE = ("sqrt", "abs", "round", "int", "sorted", "sum", "mean", "astype")
_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.Gt, ast.GtE),
    ast.LtE: (ast.Lt, ast.GtE, ast.Gt),
    ast.Gt: (ast.GtE, ast.Lt, ast.LtE),
    ast.GtE: (ast.Gt, ast.LtE, ast.Lt),
    ast.Eq: (ast.NotEq, ast.GtE, ast.LtE),
    ast.NotEq: (ast.Eq,),
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add, ast.Div),
    ast.Mult: (ast.Div, ast.Pow, ast.Add),
    ast.Div: (ast.Mult, ast.Sub),
    ast.FloorDiv: (ast.Div,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
}
Rewrite = Callable[[Any], Iterator[ast.AST]]


@dataclass
class Edit:
    changes: list[tuple[ast.AST, str, Any]]  # a node, one of its fields, and the new value
    words: Callable[[], str]

    @contextmanager
    def applied(self) -> Iterator[None]:
        before = [(node, field, getattr(node, field)) for node, field, _ in self.changes]
        try:
            for change in self.changes:
                setattr(*change)
            yield
        finally:
            for change in before:
                setattr(*change)


def edits(function: ast.FunctionDef, texts: list[str]) -> Iterator[Edit]:
    """`texts` are those that the function is given as arguments."""
    places = [place for statement in function.body for place in _places(function, statement)]
    for parent, _, node in places:
        if isinstance(node, ast.If) and isinstance(parent, ast.If):
            vars(node)["is_elif"] = node.col_offset == parent.col_offset
    names = [argument.arg for argument in function.args.args]
    named = (node for *_, node in places if isinstance(node, ast.Name))
    names += [node.id for node in named if isinstance(node.ctx, ast.Store)]

    def other_name(node: Any) -> Iterator[ast.AST]:
        match node:
            case ast.Name(name, ast.Load()) if name in names:
                yield from (_but(node, id=other) for other in dict.fromkeys(names) if other != name)
            case ast.Constant(str(text)) if text in names:
                yield _parsed(text)
            case ast.Compare(ast.Name(), [ast.Eq()], [ast.Constant(str()) as text]):
                yield from (_but(node, comparators=[_but(text, value=other)]) for other in texts)

    def fixed_range(node: ast.AST) -> bool:
        match node:
            case ast.Call(ast.Name("range"), [ast.Constant() | ast.Name() as stop]):
                return getattr(stop, "id", None) not in names
        return False

    def rewritten(*rewrites: Rewrite) -> Iterator[Edit]:
        for rewrite in rewrites:
            for parent, line, node in places:
                if rewrite is _numbers and (fixed_range(node) or fixed_range(parent)):
                    continue  # another fixed count might pass these cases, and be as wrong
                yield from (_replacing(parent, line, node, new) for new in rewrite(node))

    yield from rewritten(_axes, _tests, _brackets, _methods)
    yield from _moves(function)
    yield from _everywhere(function)
    yield from rewritten(_arithmetic, _numbers, other_name, _one_step_fewer, _one_step_more)


def _places(
    parent: ast.AST, node: ast.AST, line: Any = None
) -> Iterator[tuple[ast.AST, ast.stmt, ast.AST]]:
    """Every node, with its parent and the statement that it is in."""
    line = node if isinstance(node, ast.stmt) else line
    yield parent, line, node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr_context | ast.operator | ast.cmpop):
            yield from _places(node, child, line)


def _first_line(statement: ast.AST) -> str:
    start = "el" if getattr(statement, "is_elif", False) else ""  # alone, it would read `if`
    return f"`{start}{ast.unparse(statement).splitlines()[0]}`"


def _replacing(parent: ast.AST, line: ast.stmt, old: ast.AST, new: ast.AST) -> Edit:
    def words() -> str:
        shown = line if len(_first_line(line)) < 90 else parent
        before = _first_line(old if old is line else shown)
        with edit.applied():
            return f"change {before} to {_first_line(new if old is line else shown)}"

    changes: list[tuple[ast.AST, str, Any]] = []
    for field, value in ast.iter_fields(parent):
        if value is old:
            changes.append((parent, field, new))
        elif isinstance(value, list) and old in value:
            changes.append((parent, field, [new if item is old else item for item in value]))
    edit = Edit(changes, words)
    return edit


def _but(node: Any, **fields: Any) -> Any:
    """A node like this one, but for these fields."""
    changed = copy(node)
    vars(changed).update(fields)
    return changed


def _parsed(template: str, *nodes: ast.AST) -> Any:
    text = template.format(*(f"({ast.unparse(node)})" for node in nodes))
    return ast.parse(text, mode="eval").body


def _axes(node: Any) -> Iterator[ast.AST]:
    match node:
        case ast.Call(ast.Attribute(attr=name), _, keywords) if name in _REDUCTIONS:
            others = [keyword for keyword in keywords if keyword.arg != "axis"]
            options = ["axis=0", "axis=1"]
            if others != keywords:
                options += ["", "axis=2", "axis=1, keepdims=True"]
            if name in ("std", "var"):
                others = [keyword for keyword in keywords if keyword.arg != "ddof"]
                options += ["ddof=1"]
            written = ", ".join(ast.unparse(word) for word in keywords if word not in others)
            for option in (option for option in options if option != written):
                yield _but(node, keywords=others + _parsed(f"f({option})").keywords)
        case ast.Subscript(slice=ast.Tuple([first, second]) as index):
            yield _but(node, slice=_but(index, elts=[second, first]))
        case ast.Call(args=[first, second]):
            yield _but(node, args=[second, first])


def _tests(node: Any) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(comparators=[ast.Constant(str())]):
            return
        case ast.Compare(ops=[test]):
            yield from (_but(node, ops=[other()]) for other in _OPERATORS.get(type(test), ()))
        case ast.BoolOp(joint):
            yield _but(node, op=_OPERATORS[type(joint)][0]())


def _brackets(node: Any) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(ast.BinOp(a, first, b), second, c):
            yield _but(node, left=a, op=first, right=_but(node, left=b, op=second, right=c))
            if isinstance(a, ast.BinOp):  # a / b + c - d
                rest = _but(node, left=_but(node.left, left=a.right))
                yield _but(a, right=rest)
        case ast.BinOp(ast.Call(ast.Attribute(values, "sum"), _, keywords), ast.Pow(), power):
            yield _but(_parsed("({} ** {}).sum()", values, power), keywords=keywords)
        case ast.BinOp(ast.Call(_, [values]) as call, ast.Pow()):
            yield _but(call, args=[_but(node, left=values)])
    match node:
        case ast.BinOp(a, first, ast.BinOp(b, second, c)):
            yield _but(node, left=_but(node, left=a, op=first, right=b), op=second, right=c)
    match node:
        case ast.BinOp(ast.BinOp(a, ast.Pow(), power), ast.Sub(), ast.BinOp(b, ast.Pow())):
            yield _parsed("({} - {}) ** {}", a, b, power)


def _alike(name: str) -> list[str]:
    others = (other for group in _ALIKE if name in group for other in group if other != name)
    return list(dict.fromkeys(others))


def _methods(node: Any) -> Iterator[ast.AST]:
    field = "attr" if isinstance(node, ast.Attribute) else "id"
    yield from (_but(node, **{field: other}) for other in _alike(getattr(node, field, "")))
    match node:
        case ast.Call(ast.Attribute(ast.Name("np"), "zeros_like" | "empty_like"), [like], []):
            yield _parsed("np.zeros({}.shape)", like)
        case ast.Call(ast.Attribute(values, "copy"), []):
            yield _parsed("{}.astype(float)", values)
        case ast.Call(ast.Name("sum" | "min" | "max" as name), [values]):
            yield _parsed(f"np.{name}({{}})", values)
        case ast.Call(ast.Name("len"), [ast.Compare() as test]):
            yield _parsed("{}.sum()", test)
        case ast.Call(ast.Name("list"), [_]):
            yield _parsed("np.array({})", node)
        case ast.Subscript(ast.Name() | ast.Subscript() as table):
            yield _but(node, value=_parsed("{}.iloc", table))


def _everywhere(function: ast.FunctionDef) -> Iterator[Edit]:
    """One method for another, wherever it is used."""
    uses: dict[str, list[ast.AST]] = {}
    for node in ast.walk(function):
        if isinstance(node, ast.Attribute):
            uses.setdefault(node.attr, []).append(node)
    for name, nodes in uses.items():
        for other in _alike(name) if len(nodes) > 1 else ():
            words = partial("change every `.{}` to `.{}`".format, name, other)
            yield Edit([(node, "attr", other) for node in nodes], words)


def _arithmetic(node: Any) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left, operator, right):
            if getattr(right, "value", None) == 1:
                yield left  # before `* 1` or `+ 0`, which would say the same less plainly
            for other in _OPERATORS.get(type(operator), ()):
                if other is not ast.Pow or getattr(right, "value", None) == 2:
                    yield _but(node, op=other())
            if isinstance(operator, ast.Sub | ast.Div):
                yield _but(node, left=right, right=left)
        case ast.AugAssign(op=operator):
            yield from (_but(node, op=other()) for other in _OPERATORS.get(type(operator), ())[:1])
        case ast.Break():
            yield ast.copy_location(ast.Continue(), node)
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            yield ast.copy_location(ast.AugAssign(target, ast.Add(), value), node)


def _numbers(node: Any) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(bool(flag)):
            yield _but(node, value=not flag)
        case ast.Constant(int(number)) if number < 100:
            yield from (_but(node, value=other) for other in (number + 1, number - 1))
        case ast.Assign(value=ast.Constant(int() | float())):
            yield _but(node, value=_parsed("np.inf"))
        case ast.Call(ast.Name("range"), [*start, stop]):
            for other in _parsed("{} + 1", stop), _parsed("{} - 1", stop):
                yield _but(node, args=[*start, other])
        case ast.Call(ast.Name("len")):
            yield from (_parsed(template, node) for template in ("{} + 1", "{} - 1"))
        case ast.Slice(lower, upper) if upper and not lower:
            yield _but(node, upper=_parsed("{} + 1", upper))
            yield _but(node, lower=_parsed("1"), upper=_parsed("{} + 1", upper))


def _one_step_fewer(node: Any) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left, _, right):
            yield from (left, right)
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np"), name), [value, *_]):
            if name in _REMOVABLE:
                yield value
        case ast.Call(ast.Attribute(value, name)) if name in _REMOVABLE:
            yield value
        case ast.Subscript(value, _, ast.Load()) | ast.Attribute(value, "T"):
            yield value


def _one_step_more(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp | ast.Call):
        for template in "{} ** 2", "np.sqrt({})", "abs({})", "{}.sum()", "{}[:, None]", "{} / 2":
            yield _parsed(template, node)


def _moves(function: ast.FunctionDef) -> Iterator[Edit]:
    """A line moved into or out of the loop or the `if` that is next to it."""
    for parent in ast.walk(function):
        body = getattr(parent, "body", None)
        for at, block in enumerate(body if isinstance(body, list) else []):
            if isinstance(block, ast.For | ast.While | ast.If):
                yield from _moves_about(parent, at, block)


def _moves_about(parent: Any, at: int, block: ast.For | ast.While | ast.If) -> Iterator[Edit]:
    above, inside, below = parent.body[:at], block.body, parent.body[at + 1 :]

    def move(line: ast.stmt, where: str, outer: list[ast.stmt], inner: list[ast.stmt]) -> Edit:
        return Edit(
            [(parent, "body", outer), (block, "body", inner)],
            lambda: f"move {_first_line(line)} {where} {_first_line(block)}",
        )

    if len(inside) > 1:
        first, *middle, last = inside
        yield move(last, "out, to after the block", [*above, block, last, *below], [first, *middle])
        yield move(first, "out, to before", [*above, first, block, *below], [*middle, last])
    if below:
        outer = [*above, block, *below[1:]]
        yield move(below[0], "in, to the end of the block", outer, [*inside, below[0]])
    for line in above[-2:]:
        outer = [other for other in parent.body if other is not line]
        yield move(line, "in, to the start of the block", outer, [line, *inside])
