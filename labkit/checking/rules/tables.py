"""Rules for numbers, text and tables of them."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from labkit.checking.rules.base import Mismatch, Rule, near
from labkit.checking.rules.forms import as_array, has_default_index, names_differ, shaped_like


@dataclass
class Close(Rule):
    """The same values in the same places, numbers to within a tolerance."""

    rtol: float = 1e-6
    atol: float = 1e-9

    def require(self, got: Any, expected: Any, data: Any) -> None:
        if has_default_index(got):  # its numbers may be row names, or only what pandas put there
            with suppress(Mismatch):
                return self._require_equal(*shaped_like(got, expected, match_rows=False))
        self._require_equal(*shaped_like(got, expected))

    def _require_equal(self, mine: np.ndarray, theirs: np.ndarray) -> None:
        wrong = ~self.equal(mine, theirs)
        if not wrong.any():
            return
        if mine.dtype == theirs.dtype == float and np.isnan(mine[wrong]).any():
            raise Mismatch(
                "The result holds NaN. Look for 0 / 0, the mean of no rows, a missing value, "
                "or arithmetic between tables whose labels differ."
            )
        if wrong.size == 1:
            raise Mismatch(f"Expected {_short(theirs.item())}, but got {_short(mine.item())}.")
        first = tuple(np.argwhere(wrong)[0].tolist())
        raise Mismatch(
            f"{wrong.sum()} of {wrong.size} values differ. The first is at {list(first)}: "
            f"expected {_short(theirs[first])}, got {_short(mine[first])}."
        )

    def differences(self, other: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """Which entries of `shown` to mark, whichever of the two is the expected one."""
        return ~(self.equal(other, shown) | self.equal(shown, other))

    def equal(self, mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        if mine.dtype == theirs.dtype == float:
            return near(mine, theirs, self.rtol, self.atol, self.decimals)
        return np.vectorize(self._items_equal, otypes=[bool])(mine, theirs)

    def _items_equal(self, mine: Any, theirs: Any) -> bool:
        if all(isinstance(item, int | float | np.number) for item in (mine, theirs)):
            return bool(near(mine, theirs, self.rtol, self.atol, self.decimals))
        return bool(np.all(mine == theirs))


def _short(item: Any) -> str:
    return f"{item:.7g}" if isinstance(item, float) else repr(item)[:60]


@dataclass
class Rows(Close):
    """The same rows in any order and under any names, as when the clusters are renumbered."""

    def require(self, got: Any, expected: Any, data: Any) -> None:
        mine, theirs = shaped_like(got, expected, match_rows=False)
        unused = list(mine)
        for number, row in enumerate(theirs):
            matches = (i for i, other in enumerate(unused) if self.equal(other, row).all())
            match = next(matches, None)
            if match is None:
                raise Mismatch(f"No row of the result equals row {number} of the expected one.")
            del unused[match]

    def differences(self, other: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """Each row is set against the one that is most like it."""
        compare = super().differences
        return np.array([min((compare(mate, row) for mate in other), key=np.sum) for row in shown])


@dataclass
class UpToSign(Close):
    """The same columns, each of which may be negated, as principal components may."""

    def require(self, got: Any, expected: Any, data: Any) -> None:
        mine, theirs = shaped_like(as_array(got), as_array(expected))
        self._require_equal(_turned_like(mine, theirs), theirs)

    def differences(self, other: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return super().differences(_turned_like(other, shown), shown)


def _turned_like(mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return np.asarray(mine * np.where((mine * theirs).sum(axis=0) < 0, -1, 1))


@dataclass
class Members(Rule):
    """The same items in any order: a set, list, tuple, array or Index. Pairs are items too."""

    def require(self, got: Any, expected: Any, data: Any) -> None:
        mine, theirs = _members(got), _members(expected)
        if Counter(mine) != Counter(theirs):
            raise Mismatch(names_differ(mine, theirs, "item"))


def _members(value: Any) -> list[Any]:
    items = np.atleast_1d(as_array(list(value) if isinstance(value, set) else value)).tolist()
    return [tuple(map(_whole, item)) if isinstance(item, list) else _whole(item) for item in items]


def _whole(item: Any) -> Any:
    return int(item) if isinstance(item, float) and item.is_integer() else item


UNREAD = "Answer with one"  # begins the message for a quiz's part that is in no known form


@dataclass
class Choice(Rule):
    """One of a quiz's options, in either case, with or without brackets or the option's words."""

    options: list[str] = field(default_factory=list)

    def require(self, got: Any, expected: Any, data: Any) -> None:
        if isinstance(got, list | tuple | set) and len(got) == 1:
            (got,) = got
        chosen = str(got).strip(" ().").casefold()
        options = [option.casefold() for option in self.options]
        labels = [w for w in re.findall(r"(\w+)[.):](?=\s|$)", f"{chosen}.") if w in options]
        if chosen not in options and len(labels) == 1 and re.match(rf"{labels[0]}[.):]", chosen):
            chosen = labels[0]
        if chosen not in options:
            raise Mismatch(f"{UNREAD} of {', '.join(map(repr, self.options))}.")
        if chosen != expected.casefold():
            raise Mismatch("That is not the right option.")


@dataclass
class Number(Rule):
    """A number typed into a quiz, with or without its quotation marks."""

    within: float = 0.0

    def require(self, got: Any, expected: Any, data: Any) -> None:
        try:
            number = float(as_array(got).item())
        except ValueError:
            raise Mismatch(f"{UNREAD} number, such as 1250 or 0.75.") from None
        if not abs(number - expected) <= self.within + 1e-9 * abs(expected):
            raise Mismatch("That is not the right number.")
