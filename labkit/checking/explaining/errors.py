"""Put an exception into words that say what to change, with the exercise's own names in them."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.clues import nearest_name
from labkit.checking.explaining.phrases import PHRASES
from labkit.checking.records import Record
from labkit.checking.rules.forms import counted
from labkit.checking.trials import Trial

_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "KMeans": "from sklearn.cluster import KMeans",
    "PCA": "from sklearn.decomposition import PCA",
    "StandardScaler": "from sklearn.preprocessing import StandardScaler",
    "combinations": "from itertools import combinations",
    "comb": "from math import comb",
    "norm": "from scipy.stats import norm",
    "stats": "from scipy import stats",
    "linkage": "from scipy.cluster.hierarchy import linkage",
    **{
        name: f"import {name}"
        for name in ("math", "random", "itertools", "numpy", "pandas", "scipy")
    },
    **{
        name: f"from scipy.spatial.distance import {name}"
        for name in ("cdist", "pdist", "squareform")
    },
    **{
        name: f"from sklearn.metrics import {name}"
        for name in ("adjusted_rand_score", "silhouette_samples", "silhouette_score")
    },
}
_KINDS = {
    "ndarray": "NumPy array",
    "NoneType": "None",
    "str": "piece of text",
    "dict": "dictionary",
}


def explain_error(record: Record, trial: Trial) -> list[str]:
    """Nothing, if the error is not one that is known."""
    kind, message = str(trial.outcome["error"]), str(trial.outcome.get("message", ""))
    text = " ".join(f"{kind}: {message}".split())
    sentence = next(_by_name(record, trial, text), "")
    for pattern, phrase in PHRASES:
        if not sentence and (match := re.search(pattern, text)):
            sentence = phrase.format(*match.groups(), arguments=_arguments(record, trial))
    if sentence and "truth value of" in text and (line := trial.outcome.get("line")):
        sentence = f"Look at the line `{line}`. {sentence}"
    return [sentence.strip()] if sentence else []


def _by_name(record: Record, trial: Trial, text: str) -> Iterator[str]:
    """Errors about a name, which call for a look at the names that there are."""
    near = trial.outcome.get("near")
    guess = f" Did you mean `{near}`?" if near else ""
    if trial.outcome.get("from") == "labkit":
        yield f"labkit refuses what you pass to it: {trial.outcome['message']}"
    elif "'ellipsis'" in text:
        yield "A `...` stands where a value belongs. Put your code in place of the dots."
    elif match := re.match(r"NameError: name '(\w+)' is not defined", text):
        yield _undefined(record, trial, match[1], guess)
    elif re.match(rf"TypeError: {record.name}\(\) (takes|missing)", text):
        given = ", ".join(record.parameters[: len(trial.args)])
        yield f"The check calls `{record.name}({given})`. Keep the `def` line as it was given."
    elif match := re.match(r"AttributeError: module '(.+)' has no attribute '(\w+)'", text):
        yield f"`{match[1]}` has nothing called `{match[2]}`.{guess or ' Look up the right name.'}"
    elif match := re.match(
        r"AttributeError: '(?:\w+\.)*(\w+)' object has no attribute '(\w+)'", text
    ):
        yield from _no_attribute(match[1], match[2], guess, _arguments(record, trial))
    elif re.search(r"integer|axis", text, re.I) and (call := _two_to_a_reduction(trial)):
        pairwise = (
            f"np.{call[-3:]}imum(a, b)"
            if call[-3:] in ("min", "max")
            else f"np.{call}([a, b], axis=0)"
        )
        yield (
            f"np.{call} takes one array, and reads a second argument as the axis. To work on two "
            f"values or arrays, write {pairwise}."
        )
    elif "truth value of an array" in text and (builtin := _own_min_or_max(trial)):
        yield (
            f"Python's own {builtin[1]} cannot take a table. For one number from all of it, write "
            f"`np.{builtin[1]}({builtin[2]})`; for one from each row, add axis=1."
        )
    elif match := re.match(r"IndexError: index (\d+) is out .* axis 0 with size \1$", text):
        yield from _past_the_end(record, trial, int(match[1]))
    elif text.startswith("KeyError"):
        yield _missing_key(record, trial, text.removeprefix("KeyError: "))


def _two_to_a_reduction(trial: Trial) -> str:
    """The name of the NumPy function, if the failing line holds a call such as `np.max(a, b)`."""
    line = str(trial.outcome.get("line", "")).removeprefix("el")
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(f"{line} pass" if line.endswith(":") else line)):
            match node:
                case ast.Call(ast.Attribute(ast.Name("np"), name), [_, _]):
                    if name in ("min", "max", "mean", "sum", "median", "average"):
                        return name
    return ""


def _own_min_or_max(trial: Trial) -> re.Match[str] | None:
    """A call such as `min(D)`, if the failing line tests nothing else that may be an array."""
    line = re.sub(r"""(el)?if \w+ *== *["']\w+["']:""", "", str(trial.outcome.get("line", "")))
    if re.search(r"\b(if|elif|while|and|or|not)\b", line):
        return None
    return re.search(r"(?<![\w.])(min|max)\((\w+)\)", line)


def _past_the_end(record: Record, trial: Trial, size: int) -> Iterator[str]:
    """If the failing line indexes just one argument that has this many rows."""
    arguments = dict(zip(record.parameters, trial.args, strict=False))
    indexed = re.findall(r"(?<![\w.])(\w+)\[([a-z]\w*)[],]", str(trial.outcome.get("line")))
    fitting = {
        pair for pair in indexed if getattr(arguments.get(pair[0]), "shape", ())[:1] == (size,)
    }
    if len(fitting) == 1:
        name, index = fitting.pop()
        yield (
            f"You ask for position {size}, one past the end. Here `{name}` has "
            f"{counted(size, 'row')}: see that `{index}` stays within range(len({name})), and that "
            "what you fill has the right size."
        )


def _undefined(record: Record, trial: Trial, name: str, guess: str) -> str:
    start = f"The name `{name}` is not defined."
    if any(name in case.args for case in record.cases):
        return f"{start} For the text, write {name!r}, with quotation marks."
    if name in _IMPORTS:
        return f"{start} Import it first, for example with `{_IMPORTS[name]}`."
    called = f"{name}(" in str(trial.outcome.get("line"))
    if name in ("inf", "nan", "pi") or (called and hasattr(np, name)):
        return f"{start} For NumPy's, write `np.{name}`.{guess}"
    arguments = ", ".join(f"`{parameter}`" for parameter in record.parameters)
    return start + (
        guess
        or f" Your function is given {arguments}. Define or import anything else before you use "
        "it, and put text in quotation marks."
    )


def _no_attribute(kind: str, name: str, guess: str, arguments: str) -> Iterator[str]:
    start = f"You ask a {_KINDS.get(kind, kind)} for `.{name}`, which it does not have."
    if kind == "NoneType":
        yield (
            f"You ask None for `.{name}`. Look for a call that gives back nothing, as those with "
            "inplace=True do, or for a name that still holds None."
        )
    elif "method" in kind or "function" in kind.casefold():
        yield f"You ask a function for `.{name}` without calling it. Put () after its name."
    elif name.endswith("_") and not guess and kind not in ("ndarray", "DataFrame", "Series"):
        yield (
            f"{start} Results that end in _ exist only after `.fit(...)`: fit first, and check the "
            "name."
        )
    elif name.endswith("_") and kind == "ndarray":
        yield f"{start} fit_predict and fit_transform give an array. Ask the model itself for it."
    elif kind in ("list", "tuple", "dict", "set") and hasattr(np.ndarray, name):
        yield f"{start} Make an array of it first, with np.array(...)."
    elif name == "index" and kind == "ndarray":
        yield f"{start} To find a position in an array, use argmin, argmax or np.flatnonzero."
    elif name == "append":
        yield f"{start} Collect the items in a plain list, and convert that at the end."
    elif kind == "ndarray" and hasattr(pd.DataFrame, name) and not hasattr(np, name):
        yield f"{start} That belongs to pandas: index an array with plain [ ]. {arguments}"
    elif kind == "Series" and (hasattr(pd.Timedelta, name) or hasattr(pd.Timestamp, name)):
        yield f"{start} A Series of dates or durations keeps such things under `.dt`."
    elif callable(getattr(np, name, None)):
        yield f"{start} NumPy has a function of that name: write `np.{name}(...)`."
    elif re.fullmatch(r"(int|float|bool)\d*", kind):
        yield (
            f"You ask a single number for `.{name}`. An earlier step has already reduced it to one."
        )
    else:
        yield start + (guess or f" Check the spelling, and what kind of thing it is. {arguments}")


def _missing_key(record: Record, trial: Trial, key: str) -> str:
    key = re.sub(r"np\.\w+\((.*?)\)", r"\1", key)
    tables = {
        name: value
        for name, value in zip(record.parameters, trial.args, strict=False)
        if isinstance(value, pd.DataFrame)
    }
    columns = [column for table in tables.values() for column in table.columns]
    names = "".join(
        f" `{name}` has the rows {_some(table.index)} and the columns {_some(table.columns)}."
        for name, table in tables.items()
    )
    asked = re.findall(r"'([^']*)'", key.partition("dtype=")[0])
    if "not found in axis" in key and asked and set(asked) <= set(columns):
        return (
            f"drop did not find {asked[0]!r}. It looks among the rows unless you write "
            "drop(columns=...), and a column can be dropped only once."
        )
    if "not found in axis" in key:
        return (
            f"You drop {key.partition(' not found')[0].strip(chr(34))}, which is not there. Name "
            f"the columns to keep.{names}"
        )
    if key.endswith('in the [index]"') and asked and set(asked) <= set(columns):
        return (
            "You look for columns among the rows. Select columns with table[[...]], or with "
            "table.loc[:, [...]]."
        )
    for word in asked:
        if word in record.parameters and word not in columns:
            return (
                f"You look up the text {word!r}. For the argument, write {word} without quotation "
                "marks."
            )
        if word not in columns and (near := nearest_name(word, columns, 0.7)):
            return f"There is no {word!r} where you look for it. Did you mean the column {near!r}?"
    for name, table in tables.items():
        named_rows = pd.api.types.is_string_dtype(table.index)
        if named_rows and asked and asked[0].casefold() in ("name", "names", "index"):
            return (
                f"There is no {asked[0]!r} where you look for it. The rows' names are in "
                f"`{name}.index`, which is not a column. idxmin and idxmax give such a name, and "
                "a single row has it as `.name`."
            )
    if key.startswith("(") and tables:
        return (
            f"pandas takes {key[:60]} for a single name. For several columns, write a list inside "
            "the brackets; for one cell, use .loc[row, column] by name or .iloc[i, j] by position."
        )
    if re.fullmatch(r"-?\d+", key) and tables:
        return (
            f"You look up {key} as a name, and there is no such name. Plain [ ] and .loc go by "
            f"name, and [ ] on a DataFrame means a column; .iloc goes by position.{names}"
        )
    key = repr(asked[0]) if asked else key
    return (
        f"You look up {key[:60]} in a table or dictionary that does not have it at that moment. "
        f"Check the name, and whether it was ever put in or has been removed.{names}"
    )


def _some(names: Any) -> str:
    return ", ".join(map(repr, names.tolist()[:6])) + (", ..." if len(names) > 6 else "")


def _arguments(record: Record, trial: Trial) -> str:
    """Such as "Here `X` is an array of 3 rows and 2 columns, and `k` is 2."."""
    pairs = zip(record.parameters, trial.args, strict=False)
    return f"Here {'; '.join(f'`{name}` is {_described(value)}' for name, value in pairs)}."


def _described(value: Any) -> str:
    kind = "an array" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"
    shape: Any = getattr(value, "shape", ())
    if len(shape) == 2:
        return f"{kind} of {counted(shape[0], 'row')} and {counted(shape[1], 'column')}"
    if shape or isinstance(value, list | tuple | dict):
        return f"{kind} of {counted(len(value), 'item')}"
    return repr(value)
