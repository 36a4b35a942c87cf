"""Lines that are slips in any exercise, such as a result that is not kept or ^ for a power."""

import ast
import re
import textwrap
from collections.abc import Iterator
from types import EllipsisType

# Methods and functions that return their result and change nothing, and those that do the reverse.
_RETURN_IT = re.compile(
    "abs|assign|astype|clip|concat|delete|drop(_duplicates|na)?|exp|fillna|log(1p)?|"
    "mask|(max|min)imum|rename|replace|(re)?set_index|reshape|sort_(index|values)|sqrt|unique|"
    "vstack|where|zscore"
)
_RETURN_NONE = ("append", "extend", "fill_diagonal", "print", "reverse", "shuffle", "sort")


def find_slips(function: ast.FunctionDef) -> Iterator[str]:
    for node in ast.walk(function):
        yield from _slips(node)
        yield from _misused_calls(node, function)


def quoted(node: ast.AST) -> str:
    return f"`{textwrap.shorten(ast.unparse(node), 70, placeholder=' ...')}`"


def _slips(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Assign(value=ast.Constant(EllipsisType())):
            yield f"{quoted(node)} is not filled in yet. Put your code in place of the dots."
        case ast.For(body=[ast.Pass() | ast.Expr(ast.Constant())]):
            yield f"Your loop over {quoted(node.iter)} does nothing yet. Fill in its body."
        case ast.Assign([target], ast.UnaryOp(ast.UAdd())):
            yield f"=+ replaces {quoted(target)}. To add to it, write +=."
        case ast.Return(ast.Call(ast.Name("print"))):
            yield "You return what `print` gives back, which is None. Return the result itself."
        case ast.If(ast.Attribute(attr="all" | "any") as test):
            yield f"{quoted(test)} is not called, so it always counts as true. Put () after it."
        case ast.Compare(ast.Call(ast.Name("len"), [ast.Compare() as test]), _, [ast.Constant()]):
            yield (
                f"{quoted(node.left)} counts every entry, True or False. To count those that are "
                f"True, write `({ast.unparse(test)}).sum()`."
            )
        case ast.Expr(ast.BinOp() as value):
            yield f"You work out {quoted(value)} and do not keep it. Assign it, or return it."
        case ast.For(body=body) | ast.While(body=body) if _always_returns(body):
            yield (
                "A `return` inside your loop ends the function on the loop's first pass. Move it "
                "out, so that it comes after the loop has finished."
            )
        case ast.Return(ast.Call() as call) | ast.Assign(value=ast.Call() as call):
            if _in_place(call):
                yield (
                    f"With inplace=True, {quoted(call.func)} changes the table and gives back "
                    "None. Leave out inplace=True, and it gives back the new table."
                )
            elif _called(call) in _RETURN_NONE and not _gives_a_result(call):
                yield (
                    f"{quoted(call.func)} gives back None, and you use that as a value. Call it "
                    "on a line of its own, and then use the thing itself."
                )
        case ast.Expr(ast.Call() as call) if _gives_a_result(call) and not _in_place(call):
            yield (
                f"{quoted(call)} makes a new value and changes nothing, and you do not keep it. "
                "Assign it to a name, or return it."
            )
        case ast.Expr(ast.Compare(ops=[ast.Eq()]) as test):
            yield f"{quoted(test)} only compares. To store a value, write a single =."
        case ast.BinOp(op=ast.BitXor(), right=ast.Constant(2 | 0.5)):
            yield "In Python, ^ is not a power. Write ** for that."
        case ast.BinOp(op=ast.Sub(), right=ast.BinOp(op=ast.Div()) as fraction):
            if "mean" in ast.unparse(fraction.left) and "std" in ast.unparse(fraction.right):
                yield (
                    f"In {quoted(node)}, Python divides before it subtracts. Put brackets round "
                    "the subtraction."
                )
        case ast.BinOp(ast.BinOp(op=ast.Pow(), right=ast.Constant(1)), ast.Div(), ast.Constant(2)):
            yield "`** 1 / 2` raises to the power 1 and then halves. For a root, write ** 0.5."
        case ast.BinOp(ast.List([ast.List() | ast.BinOp(left=ast.List())]), ast.Mult()):
            yield (
                f"{quoted(node)} repeats one and the same inner list, so a change to one row "
                "shows in all. Make each row afresh, or use np.zeros."
            )
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[ast.Attribute(attr="nan")]):
            yield (
                f"NaN equals nothing, not even NaN, so {quoted(node)} cannot find it. Use pd.isna."
            )
        case ast.BoolOp(ast.Or(), [ast.Compare(), ast.Constant(str())]):
            yield f"{quoted(node)} is always true. Write out both comparisons, or use `in`."


def _misused_calls(node: ast.AST, function: ast.FunctionDef) -> Iterator[str]:
    """Library calls that are slips only in view of the rest of the function."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(model, "fit_transform"))):
            if ast.unparse(function).count(f"{ast.unparse(model)}.") == 1:  # never asked again
                yield (
                    f"{quoted(node)} gives back new values and leaves its argument as it was. "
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
            if name in arguments and name not in map(assigned, ast.walk(function)):
                yield (
                    f"{quoted(node)} compares the rows of `{name}`. To compare its columns, add "
                    "rowvar=False."
                )


def _is_kmeans(model: ast.expr, function: ast.FunctionDef) -> bool:
    lines = (node for node in ast.walk(function) if isinstance(node, ast.Assign))
    made = [line.value for line in lines if assigned(line) == ast.unparse(model)] or [model]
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


def assigned(statement: ast.AST) -> str | None:
    """The name, if the statement is a plain `name = ...`."""
    match statement:
        case ast.Assign(targets=[ast.Name(name)]):
            return name
    return None
