"""Explain a result that is the wrong kind of thing: in its type, its names or its shape."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.records import Record
from labkit.checking.rules import Close, Mismatch, Rule
from labkit.checking.rules.forms import as_array, shape_words
from labkit.checking.trials import Trial
from labkit.checking.values import Other, to_plain


def explain_form(record: Record, failed: list[Trial]) -> list[str]:
    """A sentence about the first of the failing cases."""
    with suppress(Exception):  # an answer can be anything at all
        for sentences in _names(failed[0]), _kind(record, failed), _shape(record, failed[0]):
            if sentence := next(sentences, ""):
                return [sentence]
    return []


def _pieces(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, tuple | list) else []


def _kind(record: Record, failed: list[Trial]) -> Iterator[str]:
    got, expected = failed[0].got, failed[0].expected
    for at, name in enumerate(record.parameters[: len(failed[0].args)]):
        if all(to_plain(t.got) == t.case.args[at] for t in failed):
            yield (
                f"Your function gives back `{name}` just as it came in. See that you keep what "
                "you work out, and that it is that which you return."
            )
    if isinstance(got, tuple | dict):
        for at in range(min(len(got), 4)):
            if not any(t.fault_of(_pieces(t.got)[at]) for t in failed if len(_pieces(t.got)) > at):
                yield (
                    f"You return {len(got)} things, of which number {at + 1} is the answer. Return "
                    "it alone."
                )
    for piece in got, *_pieces(got):
        if piece is None:
            yield (
                "Your result holds None, which stands for no value at all. Look for a place that "
                "is never filled in, or a function that prints where it should return."
            )
        if isinstance(piece, Other):
            yield _object_words(piece.name)
    if isinstance(got, str) and isinstance(expected, int | float):
        yield "Your result is a piece of text. Return the number itself, with nothing round it."
    if isinstance(got, str) and not isinstance(expected, str):
        yield (
            "Your result is one piece of text. Return the values themselves. To make text of each "
            "item of a column, use .astype(str): str(...) makes one text of it all."
        )
    if isinstance(got, set) and not isinstance(expected, tuple | set):
        yield "Your result is a set, which has no order and no repeats. Return a list or an array."
    if isinstance(expected, tuple) and isinstance(got, tuple) and len(got) != len(expected):
        yield (
            f"You return {len(got)} things, and {len(expected)} are asked for. Return each of "
            "those, in the order given, with commas between them."
        )
    if len({np.size(piece) for piece in _pieces(got)}) > 1 and not isinstance(expected, tuple):
        yield (
            f"Your result is made of pieces of different sizes, and should be "
            f"{shape_words(as_array(expected))}. If the pieces are groups of rows, go through them "
            "and give each row a value of its own, at that row's position."
        )
    if len(_pieces(got)) == len(_pieces(expected)):
        for at, (mine, theirs) in enumerate(zip(_pieces(got), _pieces(expected), strict=True)):
            if np.size(mine) > np.size(theirs) == 1:
                yield (
                    f"Item {at + 1} of your result holds {np.size(mine)} values, where one "
                    "belongs. Pick out the one that is asked for, or reduce them to one."
                )
    with suppress(Mismatch):
        mine, theirs = as_array(got), as_array(expected)
        numeric = theirs.dtype == float and isinstance(Rule.named(failed[0].case.rule), Close)
        if numeric and mine.size == theirs.size and any(isinstance(x, str) for x in mine.flat):
            yield "Your result holds text where numbers belong. Return the numbers themselves."


def _object_words(name: str) -> str:
    if "method" in name or "function" in name.casefold():
        return "Your result holds a function that has not been called. Put () after its name."
    if "GroupBy" in name:
        return (
            "Your result is a groupby that has not been summed up. Say what to take of each group."
        )
    return f"Your result holds a whole {name} object. Take the values that are asked for out of it."


def _names(trial: Trial) -> Iterator[str]:
    got, expected = trial.got, trial.expected
    if isinstance(got, dict):
        got = pd.Series(got) if isinstance(expected, pd.Series) else got
    if isinstance(got, pd.DataFrame) and isinstance(expected, pd.Series) and got.shape[1] > 1:
        yield (
            f"Your result is a table with the columns {_listed(got.columns)}. Return a Series: one "
            "column of values, with what they belong to as its index."
        )
    if not isinstance(expected, pd.Series | pd.DataFrame) or type(got) is not type(expected):
        return
    if got.ndim == 2 and set(got.index) == set(expected.columns) != set(got.columns):
        yield "Your table is on its side. Swap its rows and columns."
    for axis in reversed(range(expected.ndim)):
        mine, theirs, what = (
            list(got.axes[axis]),
            list(expected.axes[axis]),
            ("row", "column")[axis],
        )
        missing = [name for name in theirs if name not in mine]
        extra = [name for name in mine if name not in theirs]
        if extra and mine == list(range(len(mine))):
            continue  # pandas put those numbers there
        if missing and extra:
            yield (
                f"Your result has the {what}s {_listed(extra)} where {_listed(missing)} belong. "
                f"Check what your {what}s stand for, and how they are named."
            )
        elif missing:
            yield (
                f"Your result has no {what} for {_listed(missing)}. See that none is dropped or "
                "skipped."
            )
        elif extra:
            yield (
                f"Your result has a {what} for {_listed(extra)}, which is not asked for. Leave it "
                "out."
            )


def _listed(names: Any) -> str:
    shown = [repr(name.item() if isinstance(name, np.generic) else name) for name in names]
    return ", ".join(shown[:4]) + (" and more" if len(shown) > 4 else "")


def _shape(record: Record, trial: Trial) -> Iterator[str]:
    mine, theirs = as_array(trial.got), as_array(trial.expected)
    if mine.squeeze().shape == theirs.squeeze().shape:
        return
    gap = f"Your result is {shape_words(mine)}, and should be {shape_words(theirs)}"
    if theirs.size > 1 and (meaning := _meaning(record, trial, theirs)):
        gap += f": {meaning}"
    if mine.size == 0:
        yield (
            f"{gap}. Nothing gets into it: look at your condition, or at what your loop runs over."
        )
    elif theirs.size == 1:
        yield (
            f"{gap}. Look for a missing step that brings them down to one, such as a sum or a "
            "choice."
        )
    elif mine.size == 1:
        yield (
            f"{gap}. Look for a sum, mean, min or max without an axis, or for a loop that keeps "
            "only one of its results."
        )
    elif mine.ndim > theirs.ndim:
        yield (
            f"{gap}. See what your last step gives: it may be another thing than is asked for, or "
            "still need a sum or a choice along an axis."
        )
    elif mine.ndim == theirs.ndim == 2 and len(mine) == len(theirs):
        yield f"{gap}. Look at what decides how many columns it gets. {record.checklist}".strip()
    else:
        yield (
            f"{gap}. Check each axis, what each loop runs over, and in which loop you store a "
            "result."
        )


def _meaning(record: Record, trial: Trial, expected: np.ndarray) -> str:
    """Such as "one for each row of `X`", if the expected length is an argument's in every case."""
    unit = "one" if expected.ndim == 1 else "one row"
    for at, name in enumerate(record.parameters[: len(trial.args)]):
        others = [Trial(case, {}) for case in record.cases]
        with suppress(TypeError, IndexError):
            lengths = {(len(other.args[at]), len(other.expected)) for other in others}
            if len(lengths) > 1 and all(given == wanted for given, wanted in lengths):
                return (
                    f"{unit} for each {'row' if np.ndim(trial.args[at]) == 2 else 'item'} of "
                    f"`{name}`"
                )
    return ""
