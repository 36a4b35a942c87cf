"""Find a simple relation between an answer's numbers and the right ones, or a known mistake's."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.records import Record
from labkit.checking.rules import Close, Rule, Tree
from labkit.checking.rules.base import DECIMALS, near
from labkit.checking.rules.forms import as_array, shaped_like
from labkit.checking.trials import Trial
from labkit.checking.values import from_plain

Pairs = list[tuple[np.ndarray, np.ndarray]]  # for each case, the answer's numbers and the others

# What, done to the right numbers, gives the answer's; and what to say if that holds in every case.
_CHANGES: list[tuple[Callable[[np.ndarray], Any], str]] = [
    (np.transpose, "is on its side. Swap its rows and columns, with .T or where you build it."),
    (np.negative, "has the wrong sign. Look for a subtraction that is the wrong way round."),
    (np.abs, "has lost its minus signs. Look for an absolute value that does not belong."),
    (lambda x: x + 1, "is 1 too high. Look for a count that starts at 1, or a + 1 too many."),
    (lambda x: x - 1, "is 1 too low. Look for a count that stops short, or a - 1 too many."),
    (lambda x: 1 - x, "is the opposite of the right one: 1 minus it. Turn it round."),
    (np.square, "is the square of the right one. Take a square root, or square once less."),
    (np.sqrt, "is the square root of the right one. Take no root there."),
    (lambda x: 1 / x, "is 1 divided by the right one. Swap the top and bottom of the fraction."),
    (lambda x: 100 * x, "is 100 times the right one. Return a share, not a percentage."),
    (np.trunc, "has lost its fractions. Look for //, int(), or an array of whole numbers."),
    (lambda x: x[::-1], "is in reverse order. Turn it round."),
    (lambda x: x[:, ::-1], "has its columns in reverse order. Turn them round."),
    (lambda x: np.sort(x, axis=0), "is sorted. Keep the values in their original order."),
    (lambda x: x[0], "is right for the first item only. Go through all of them before you return."),
    (lambda x: x[-1], "is right for the last item only. Keep every item's result, and return all."),
    (lambda x: x[:-1], "lacks its last item. Look for a range or a slice that stops one short."),
    (lambda x: x[1:], "lacks its first item. Look for a range or a slice that starts at 1."),
    (lambda x: x[:, :-1], "lacks its last column. Look for a range that stops one short."),
    (lambda x: x[:, 0], "is the first column alone. Work out every column, and keep them all."),
    (lambda x: x[:, -1], "is the last column alone. Work out every column, and keep them all."),
    (np.ravel, "is one flat list. Give it rows and columns: build one list for each row."),
    (np.sum, "is the total of the right values. Return the values themselves."),
    (np.mean, "is the mean of the right values. Return the values themselves."),
    (lambda x: x.sum(axis=1), "has each row added up. Keep a value for each column."),
    (lambda x: x.sum(axis=0), "has each column added up. Keep a value for each row."),
    (lambda x: x.min(axis=1), "holds only each row's smallest value. Return the whole table."),
    (lambda x: x.argmax(axis=1), "says only where each row is largest. Return the whole table."),
]
_ROUNDED = "is rounded. Return every digit, and round only what you print."
_ZERO = (
    "is always 0. See that what you work out is stored and returned, and that //, int() or an "
    "array of whole numbers does not cut off its fractions."
)
_NEARLY = (
    "is very nearly right. Look for rounding along the way, also in a function that you call, or "
    "for a constant or a small added number that is not exact."
)


def explain_relation(record: Record, trials: list[Trial]) -> list[str]:
    """A relation that holds on every case."""
    if not all(map(_is_numeric, trials)):
        return []
    with np.errstate(all="ignore"):
        if (pairs := _pairs(trials, [trial.expected for trial in trials])) and (
            how := _rounding(pairs) or _relation(pairs) or _scaled_by_size(record, trials, pairs)
        ):
            return [f"Your result {how}"]
        if by_part := list(_part_by_part(record, trials)):
            return by_part
        return _mistake_and_relation(record, trials, pairs)


def _mistake_and_relation(record: Record, trials: list[Trial], right: Pairs) -> list[str]:
    """Only if the mistake still shows: a first column, say, may be the same with or without it."""
    fitting: dict[str, list[str]] = {}
    for name, sentence in record.explanations.items():
        known = (from_plain(t.case.mistakes.get(name, {}).get("value")) for t in trials)
        pairs = _pairs(trials, known)
        if any(mine.size != theirs.size for mine, theirs in pairs) and _all_among(right):
            continue
        if pairs and _telling(pairs) and (how := _relation(pairs, True) or _rounded(pairs)):
            fitting.setdefault(how, []).append(sentence)
    for how, (sentence, *others) in fitting.items():
        if not others:
            how = how.replace("the right one", "what that mistake gives")
            return [f"Two things to mend. First: {sentence} Second: your result {how}"]
    return []


def _all_among(pairs: Pairs) -> bool:
    """Whether all the answer's numbers are among the others. Some rules allow either sign."""
    return all(np.isin(abs(a).round(6), abs(b).round(6)).all() for a, b in pairs)


def mistakes_case_by_case(record: Record, failed: list[Trial]) -> list[str]:
    """Known mistakes that show on some cases, where an answer has more than one.

    On a single case, unrelated slips often give the same result. So two mistakes must account for
    all the failing cases between them, or one must show on two cases.
    """
    seen: dict[str, list[Trial]] = {}
    for trial in filter(_is_numeric, failed):
        pair = _pair(trial.got, trial.got)
        known = trial.case.mistakes.items() if pair and _telling([pair], 2) else ()
        names = [name for name, gave in known if "value" in gave and trial.repeats(gave["value"])]
        for name in names:
            seen.setdefault(name, []).append(trial)
    ranked = sorted(seen, key=lambda name: -len(seen[name]))
    if len(ranked) == 2 and sorted(map(id, sum(seen.values(), []))) == sorted(map(id, failed)):
        return [f"On some cases: {record.explanations[name]}" for name in ranked]
    if len(ranked) == 1 and len(seen[ranked[0]]) > 1:
        return [f"On some cases: {record.explanations[ranked[0]]}"]
    return []


def _is_numeric(trial: Trial) -> bool:
    return isinstance(Rule.named(trial.case.rule), Close | Tree)


def _pairs(trials: list[Trial], others: Iterable[Any]) -> Pairs:
    """Nothing, unless both sides are numbers in every case."""
    pairs = []
    for trial, other in zip(trials, others, strict=True):
        if not (pair := _pair(trial.got, other)):
            return []
        pairs.append(pair)
    return pairs


def _pair(got: Any, other: Any) -> tuple[np.ndarray, np.ndarray] | None:
    if other is None:
        return None
    try:
        mine, theirs = as_array(got), as_array(other)
        if mine.squeeze().shape == theirs.squeeze().shape:
            mine, theirs = shaped_like(got, other)  # this refuses rows or columns of other names
    except Exception:  # an answer can be anything at all
        return None
    return (mine, theirs) if mine.dtype == theirs.dtype == float and mine.size else None


def _telling(pairs: Pairs, enough: int = 2) -> bool:
    """Whether there are so many different numbers, or such long ones, that a match is no chance."""
    values = np.unique(np.concatenate([theirs.ravel() for _, theirs in pairs]).round(9))
    values = values[np.isfinite(values) & (values != 0)]
    return len(values) >= enough + 1 or bool(np.any(values != values.round(4)))


def _no_coincidence(pairs: Pairs) -> bool:
    """Whether enough values bear a relation out. Those that it leaves as they were show nothing."""
    moved = np.concatenate(
        [
            mine.ravel() if mine.shape != theirs.shape else theirs[~np.isclose(mine, theirs)]
            for mine, theirs in pairs
        ]
    )
    values = np.unique(moved[np.isfinite(moved)].round(9))
    if np.isin(values, (0, 1)).all():  # as True and False are
        return len(values) == 2 and len(moved) >= 8
    return len(values) > 1 or abs(values[0]) >= 10 or values[0] != values[0].round(2)


def _holds(pairs: Pairs, change: Callable[[np.ndarray], Any], decimals: range = DECIMALS) -> bool:
    slack = 10.0 ** -min(decimals, default=8)
    for mine, theirs in pairs:
        try:
            changed = np.asarray(change(theirs))
        except (IndexError, ValueError):
            return False
        if mine.squeeze().shape != changed.squeeze().shape:
            return False
        mine, changed = mine.ravel(), changed.ravel()
        if (np.isinf(changed) & (mine != changed)).any():  # any number is within a share of that
            return False
        if (abs(mine - changed) > slack + 1e-5 * abs(changed)).any():  # most fail here, cheaply
            return False
        if not near(mine, changed, 1e-6, 1e-9, decimals).all():
            return False
    return True


def _rounded(pairs: Pairs) -> str:
    if _holds(pairs, np.asarray, range(0)):
        return ""
    rounded = any(_holds(pairs, np.asarray, range(places, places + 1)) for places in range(2, 10))
    return _ROUNDED if rounded else ""


def _rounding(pairs: Pairs) -> str:
    if any(mine.shape != theirs.shape for mine, theirs in pairs):
        return ""
    # Many a wrong share is 0 or 1, which is also the right one rounded. So ask for more values.
    values = np.unique(np.concatenate([mine.ravel() for mine, _ in pairs]))
    coarsely = len(values) > 3 and any(
        _holds(pairs, np.asarray, range(at, at + 1)) for at in (0, 1)
    )
    if _holds(pairs, np.asarray, range(0)) or _holds(pairs, np.trunc):
        return ""
    if coarsely or _rounded(pairs):
        return _ROUNDED
    return _NEARLY if all(np.allclose(*pair, rtol=1e-3, atol=1e-3) for pair in pairs) else ""


def _relation(pairs: Pairs, decisive: bool = False) -> str:
    """`decisive` leaves out changes that lose so much that many results would fit them."""
    if _holds(pairs, np.asarray):
        return ""
    if decisive and not _telling([(mine, mine) for mine, _ in pairs]):
        return ""
    if not any(mine.any() for mine, _ in pairs):
        return _ZERO if _holds(pairs, np.trunc) else ""
    if not _no_coincidence(pairs):
        return ""
    for change, how in _CHANGES:
        if _holds(pairs, change) and not (decisive and change is np.trunc):
            return how
    if any(mine.shape != theirs.shape for mine, theirs in pairs):
        return ""
    mine, theirs = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    usable = np.isfinite(theirs) & (theirs != 0)
    if len(np.unique(theirs[usable].round(9))) < 2:
        return ""
    at = np.argmax(np.where(usable, abs(theirs), 0))
    factor, offset = mine[at] / theirs[at], mine[at] - theirs[at]
    if not np.isfinite(factor):
        return ""
    # A mistake's own constant, such as a fixed divisor, would fit with some factor or other.
    plausible = not decisive or np.isclose(abs(factor), [0.25, 0.5, 2, 3, 4, 10]).any()
    if factor and plausible and _holds(pairs, lambda x: factor * x):
        return (
            f"is always {factor:.4g} times the right one. Look for something that is counted "
            "twice, or for a factor that is missing or does not belong."
        )
    if not decisive and _holds(pairs, lambda x: x + offset):
        side = "high" if offset > 0 else "low"
        return f"is always {abs(offset):.4g} too {side}. Look at what you add, or start from."
    return ""


def _scaled_by_size(record: Record, trials: list[Trial], pairs: Pairs) -> str:
    """A factor that follows an argument, as when a mean is taken for a sum."""
    if not _telling(pairs) or not _no_coincidence(pairs):
        return ""
    sizes = [dict(_sizes(record, trial)) for trial in trials]
    for words in sizes[0]:
        for power, done in (-1, "divided by"), (1, "multiplied by"):
            if all(size.get(words) for size in sizes):
                scaled = [
                    (a, b * float(size[words]) ** power)
                    for (a, b), size in zip(pairs, sizes, strict=True)
                ]
                if _holds(scaled, np.asarray):
                    return (
                        f"is the right one {done} {words}. Look at what you add up and divide by."
                    )
    return ""


def _sizes(record: Record, trial: Trial) -> Iterator[tuple[str, float]]:
    for name, value in zip(record.parameters, trial.args, strict=False):
        if isinstance(value, int | float):
            yield f"`{name}`", value
        elif isinstance(value, list):
            yield f"the length of `{name}`", len(value)
        elif shape := getattr(value, "shape", ()):
            yield f"the number of rows in `{name}`", shape[0]
            if len(shape) == 2:
                yield f"the number of columns in `{name}`", shape[1]


def _part_by_part(record: Record, trials: list[Trial]) -> Iterator[str]:
    """For a tuple or for named columns: a relation, or a known mistake, for each wrong part."""
    expected, parts = trials[0].expected, {}
    if isinstance(expected, tuple):
        if all(isinstance(t.got, tuple | list) and len(t.got) == len(expected) for t in trials):
            parts = {at: f"Value {at + 1} of your result" for at in range(len(expected))}
    elif isinstance(expected, pd.DataFrame):
        tables = [table for trial in trials for table in (trial.got, trial.expected)]
        if all(set(getattr(table, "columns", ())) == set(expected.columns) for table in tables):
            parts = {name: f"Your column {name!r}" for name in expected.columns}
    for key, words in parts.items():
        pairs = [pair for t in trials if (pair := _pair(t.got[key], t.expected[key]))]
        wrong = len(pairs) == len(trials) and not _holds(pairs, np.asarray)
        if wrong and (how := _rounding(pairs) or _relation(pairs)):
            yield f"{words} {how}"
        elif wrong and _telling([(mine, mine) for mine, _ in pairs]):
            yield from _mistakes_in_part(record, trials, key, list(parts))


def _mistakes_in_part(record: Record, trials: list[Trial], key: Any, keys: list[Any]) -> list[str]:
    """The known mistakes that spoil this part alone, and spoil it as the answer does."""

    def fits(name: str, trial: Trial) -> bool:
        with suppress(LookupError, TypeError):
            known = from_plain(trial.case.mistakes[name]["value"])
            pairs = [_pair((trial.got if k == key else trial.expected)[k], known[k]) for k in keys]
            return all(pair and _holds([pair], np.asarray) for pair in pairs)
        return False

    return [why for name, why in record.explanations.items() if all(fits(name, t) for t in trials)]
