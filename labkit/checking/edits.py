"""The small edits that most often mend a beginner's function, the likeliest first."""

import ast
import re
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
    ("explained_variance_", "explained_variance_ratio_"),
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
    for_arrays: bool = False  # it only says for whole arrays what was said for single values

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


def edits(function: ast.FunctionDef, texts: list[str], likely: bool) -> Iterator[Edit]:
    """The few likely edits, or the many others. `texts` are those among the arguments."""
    places = [place for statement in function.body for place in _places(function, statement)]
    for parent, _, node in places:
        if isinstance(node, ast.If) and isinstance(parent, ast.If):
            vars(node)["is_elif"] = node.col_offset == parent.col_offset
    names = [argument.arg for argument in function.args.args]
    named = (node for *_, node in places if isinstance(node, ast.Name))
    names += [node.id for node in named if isinstance(node.ctx, ast.Store)]

    looped = [n.target for *_, n in places if isinstance(n, ast.For | ast.comprehension)]
    entries = {ast.unparse(n): n for *_, n in places if isinstance(n, ast.Subscript)}

    def other_index(node: Any) -> Iterator[ast.AST]:
        """A position for the entry at that position, or a loop's variable for another index."""
        match node:
            case ast.Compare(left, _, [ast.Name(name)]):
                for text, entry in entries.items():
                    if ast.unparse(entry.slice) == name:
                        yield _but(node, left=left, comparators=[_parsed(text)])
            case ast.Subscript(slice=ast.Call() | ast.Subscript() | ast.Constant(int())):
                for item in (item for item in looped if isinstance(item, ast.Name)):
                    yield _but(node, slice=_parsed(item.id))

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
                for new in rewrite(node):
                    edit = _replacing(parent, line, node, new)
                    edit.for_arrays = rewrite is _for_arrays
                    yield edit

    if likely:
        yield from rewritten(_for_arrays, _idioms, _axes, _tests, _brackets, _methods, _off_by_one)
        yield from _moves(function)
        yield from _everywhere(function)
    else:
        yield from rewritten(_arithmetic, _numbers, other_index, other_name)
        yield from rewritten(_one_step_fewer, _one_step_more)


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


def _for_arrays(node: Any) -> Iterator[ast.AST]:
    match node:
        case ast.Call(ast.Name("min" | "max" as name), [a, b], []):
            yield _parsed(f"np.{name}imum({{}}, {{}})", a, b)
        case ast.BoolOp(joint, values):
            sign = " & " if isinstance(joint, ast.And) else " | "
            yield _parsed(sign.join("{}" for _ in values), *values)
        case ast.If(test, [*_, ast.Break() | ast.Return()]) | ast.While(test):
            match test:
                case ast.Compare(a, [ast.Eq() | ast.NotEq() as equal], [ast.Name() as b]):
                    start = "not " if isinstance(equal, ast.NotEq) else ""
                    yield _but(node, test=_parsed(start + "np.array_equal({}, {})", a, b))


def _idioms(node: Any) -> Iterator[ast.AST]:
    """What is usually meant, where beginners write something close to it."""
    match node:
        case ast.Compare(comparators=[ast.Constant(str(text)) as old]):
            for other in sorted({text.capitalize(), text.lower(), text.upper()} - {text}):
                yield _but(node, comparators=[_but(old, value=other)])
        case ast.Subscript(slice=ast.Slice() as rows):
            yield _but(node, slice=_parsed(f"x[:, {ast.unparse(rows)}]").slice)
        case ast.Assign([ast.Subscript(ast.Name(a), ast.Name()) as entry], ast.Subscript(b)):
            if a == ast.unparse(b):
                yield _but(node, targets=[_but(entry, slice=_parsed("{} == {}", b, entry))])
        case ast.BinOp(ast.Name(a), ast.Mult(), ast.Name(b)) if a == b:
            yield _parsed(f"{a} * ({a} - 1)")
        case ast.BinOp(op=ast.Sub()) if re.search("date|today", ast.unparse(node)):
            yield _parsed("{}.dt.days", node)
        case ast.BinOp(ast.BinOp(op=ast.Sub()) as difference, ast.Div()):
            yield _but(node, left=_parsed("abs({})", difference))
        case ast.Call(ast.Attribute(ast.BinOp(op=ast.Pow()), "sum")) | ast.Call(
            ast.Attribute(attr="sum"), [ast.BinOp(op=ast.Pow())]
        ):
            yield _parsed("np.sqrt({})", node)
        case ast.Call(ast.Attribute(attr="sqrt"), [value]):
            yield value
        case ast.Call(ast.Attribute(attr="zeros" | "empty"), [ast.Attribute(like, "shape")]):
            yield _parsed("{}.astype(float)", like)
        case ast.Call(ast.Attribute(attr="zeros_like" | "empty_like"), [like]):
            yield _parsed("{}.astype(float)", like)
        case ast.Call(ast.Name("cdist") | ast.Attribute(attr="cdist"), [a, b, *_]):
            for metric in "'cityblock'", "'sqeuclidean'", "'euclidean'":
                yield _but(node, args=[a, b, _parsed(metric)], keywords=[])
        case ast.Call(ast.Attribute(attr="norm"), [_], keywords):
            yield _parsed("{} ** 2", node)
            yield _but(node, keywords=keywords + _parsed("f(ord=1)").keywords)
        case ast.Call(ast.Attribute(attr="sort_values"), _, []):
            yield _but(node, keywords=_parsed("f(ascending=False)").keywords)
        case ast.Call(keywords=keywords):
            for word in keywords:
                if word.arg in ("margins", "normalize", "ascending", "reverse", "dtype", "ddof"):
                    yield _but(node, keywords=[other for other in keywords if other is not word])


def _off_by_one(node: Any) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant(1)):
            yield left
        case ast.BinOp(_, ast.Div(), ast.Call() as count):
            yield _but(node, right=_parsed("{} - 1", count))
        case ast.Call(ast.Attribute(attr="argmax" | "searchsorted")):
            yield _parsed("{} + 1", node)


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
        case ast.BinOp(ast.Call(ast.Attribute(values, "sum"), [], keywords), ast.Pow(), power):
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
        case ast.BoolOp(values=[first, second]):
            yield from (first, second)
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
    match node:
        case ast.List([first, second], ast.Load()):
            yield _but(node, elts=[_parsed("-{}", first), second])
        case ast.BinOp(ast.Name() as table, ast.MatMult()):
            yield _but(node, left=_parsed("{0} - {0}.mean(axis=0)", table))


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
