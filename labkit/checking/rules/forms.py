"""Bring lists, arrays, dictionaries, Series and DataFrames to one form before comparing them."""

from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.rules.base import Mismatch
from labkit.checking.values import Other, from_plain, to_plain


def as_array(value: Any) -> np.ndarray:
    """Floats if every entry is a number or missing, otherwise objects."""
    if isinstance(value, Other):
        raise Mismatch(f"The result is a {value.name} object. Return the values, not the object.")
    if isinstance(value, dict):
        value = list(value.values())
    try:
        array = np.asarray(value)
    except ValueError:
        raise Mismatch(
            "The result is made of pieces of different sizes. Is one of them a whole list or "
            "column, where a single value belongs?"
        ) from None
    if array.dtype.kind in "biuf":
        return array.astype(float)
    if array.dtype.kind in "mM":
        return pd.Series(array.ravel()).to_numpy(dtype=object).reshape(array.shape)
    array = np.asarray(value, dtype=object)
    array = np.where(pd.isna(array), np.nan, array)
    numeric = all(isinstance(item, int | float | np.number | np.bool_) for item in array.flat)
    return array.astype(float) if numeric else array


def shaped_like(got: Any, expected: Any, match_rows: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Both as arrays of one shape. Where both name their rows or columns, the names pair them."""
    if isinstance(got, dict | pd.Series | pd.DataFrame) and isinstance(expected, dict):
        expected = pd.Series(expected)
    if isinstance(expected, pd.Series | pd.DataFrame):
        got = _in_order(got, expected, match_rows)
    mine, theirs = as_array(got), as_array(expected)
    if mine.squeeze().shape != theirs.squeeze().shape:
        turned = " Is it on its side?" if mine.shape == theirs.shape[::-1] else ""
        raise Mismatch(f"Expected {shape_words(theirs)}, but got {shape_words(mine)}.{turned}")
    return mine.reshape(theirs.shape), theirs


def tidy(result: Any, rows: Any = None, columns: Any = None) -> Any:
    """Bring a result to one form. The checks accept lists, arrays, dictionaries and tables alike.

    Parameters
    ----------
    result
        What one of your functions returned.
    rows, columns : lists of names, optional
        What its rows and columns stand for. If it has names of its own, they set the order.

    Returns
    -------
    A single value or an array, without axes of length 1. With `rows`, a Series, and with `columns`
    too, a DataFrame.
    """
    result = from_plain(to_plain(result))
    if rows is None:
        return _whole(as_array(list(result) if isinstance(result, set) else result)).squeeze()[()]
    blank = pd.Series(0, rows) if columns is None else pd.DataFrame(0, rows, columns)
    try:
        values = _whole(shaped_like(result, blank)[0])
    except Mismatch:
        values = _whole(shaped_like(result, blank, match_rows=False)[0])
    return pd.Series(values, rows) if columns is None else pd.DataFrame(values, rows, columns)


def _whole(array: np.ndarray) -> np.ndarray:
    """Integers, if nothing is lost by that."""
    whole = array.dtype == float and np.all(abs(array) < 2**53) and np.all(array % 1 == 0)
    return array.astype(np.int64) if whole else array


def _in_order(got: Any, expected: pd.Series | pd.DataFrame, match_rows: bool) -> Any:
    if isinstance(got, dict):
        got = pd.Series(got) if expected.ndim == 1 else pd.DataFrame(got)
    if isinstance(got, pd.DataFrame) and expected.ndim == 1 and got.shape[1] == 1:
        got = got.iloc[:, 0]
    if type(got) is not type(expected):
        return got
    for axis in range(0 if match_rows else 1, expected.ndim):
        mine, theirs = list(got.axes[axis]), list(expected.axes[axis])
        if mine == theirs:
            continue
        if len(mine) == len(set(mine)) == len(theirs) and set(mine) == set(theirs):
            place = {name: position for position, name in enumerate(mine)}
            got = got.take([place[name] for name in theirs], axis=axis)
        elif not (_numbered(mine) or _numbered(theirs)):
            raise Mismatch(names_differ(mine, theirs, ("row", "column")[axis]))
    return got


def has_default_index(value: Any) -> bool:
    """Whether `value` is a Series or DataFrame whose rows are named 0, 1, 2... in that order."""
    return isinstance(value, pd.Series | pd.DataFrame) and _numbered(list(value.index))


def _numbered(names: list[Any]) -> bool:
    return names == list(range(len(names)))


def names_differ(mine: list[Any], theirs: list[Any], what: str) -> str:
    """Say which name is missing, unexpected or repeated."""
    if missing := [name for name in theirs if name not in set(mine)]:
        return f"The {what} {missing[0]!r} is missing from the result."
    if extra := [name for name in mine if name not in set(theirs)]:
        return f"The {what} {extra[0]!r} should not be in the result."
    return f"The result has a {what} too often or too seldom."


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def shape_words(array: np.ndarray) -> str:
    if array.size == 1:
        return "a single value"
    if array.ndim == 2:
        return f"a table of {counted(len(array), 'row')} and {counted(array.shape[1], 'column')}"
    return f"{len(array)} values" if array.ndim == 1 else f"an array of shape {array.shape}"
