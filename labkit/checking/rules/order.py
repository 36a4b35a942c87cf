"""Rules for a result that is sorted, which say whether its order counts."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.rules.base import Mismatch
from labkit.checking.rules.forms import as_array, has_default_index, shaped_like
from labkit.checking.rules.tables import Close, Rows

OUT_OF_ORDER = "The values are right, but not their order"


@dataclass
class AnyOrder(Rows):
    """The same rows in any order. Where they have names, each must keep its own."""

    def require(self, got: Any, expected: Any, data: Any) -> None:
        if _names(got) and _names(expected):
            return Close.require(self, got, expected, data)
        if isinstance(got, pd.Series | pd.DataFrame) and _names(expected):
            with suppress(Mismatch):  # its numbers may be names after all
                return Close.require(self, got, expected, data)
            if sorted(map(str, got.index)) == sorted(map(str, _names(expected))):
                raise Mismatch("Some values stand in the wrong rows.")
        pair = shaped_like(_listed(got), _listed(expected), match_rows=False)
        mine, theirs = (_sorted_rows(np.atleast_1d(rows)) for rows in pair)
        if not self.equal(mine, theirs).all():  # numbers that nearly tie may have sorted otherwise
            try:
                super().require(mine, theirs, data)
            except Mismatch:
                raise Mismatch("In any order, these are not the expected values.") from None


@dataclass
class InOrder(Close):
    """The same rows in the same order, except that tied rows may change places.

    In a sorted Series, rows are tied if their values are equal. For a DataFrame, `by` names the
    column or columns that it is sorted by.
    """

    by: str | list[str] | None = None
    heeds_order = True

    def require(self, got: Any, expected: Any, data: Any) -> None:
        if isinstance(got, set):
            raise Mismatch("The result is a set, which has no order. Make it a list.")
        if _names(got) and _names(expected):
            super().require(got, expected, data)
            same = _names(got) == _names(expected)
        else:
            same = bool(self.equal(*shaped_like(got, expected, match_rows=False)).all())
            if not same:
                self._require_same_rows(got, expected, data)
        mine, theirs = shaped_like(got, expected, match_rows=False)
        mine, theirs = self._keys(mine, expected), self._keys(theirs, expected)
        if same or (self._allows_ties(expected) and self.equal(mine, theirs).all()):
            return
        if self.equal(mine[::-1], theirs).all():
            raise Mismatch(f"{OUT_OF_ORDER}: it is the wrong way round. Reverse it.")
        raise Mismatch(f"{OUT_OF_ORDER}. Sort the result as the exercise says.")

    def _require_same_rows(self, got: Any, expected: Any, data: Any) -> None:
        rule = AnyOrder(self.rtol, self.atol)
        rule.decimals = self.decimals
        rule.require(got, expected, data)

    def _allows_ties(self, expected: Any) -> bool:
        if isinstance(expected, pd.DataFrame):
            return self.by is not None
        return is_sorted(as_array(expected))

    def _keys(self, rows: np.ndarray, expected: Any) -> np.ndarray:
        if self.by is None or not isinstance(expected, pd.DataFrame):
            return rows
        return rows[:, [list(expected.columns).index(name) for name in np.atleast_1d(self.by)]]


def is_sorted(values: Any) -> bool:
    """Whether they are a row of values that differ, and only go up or only go down."""
    if np.ndim(values) != 1:
        return False
    row = pd.Series(values).dropna()
    return row.nunique() > 1 and (row.is_monotonic_increasing or row.is_monotonic_decreasing)


def _names(value: Any) -> list[Any]:
    """The names of the rows, unless they are only counted from 0."""
    if isinstance(value, dict):
        return list(value)
    named = isinstance(value, pd.Series | pd.DataFrame) and not has_default_index(value)
    return list(value.index) if named else []


def _sorted_rows(values: np.ndarray) -> np.ndarray:
    rows = values.reshape(len(values), values.size // max(len(values), 1))
    return rows[np.lexsort(rows.astype(str).T)] if rows.size else rows


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, set) else value
