"""When no cause can be named, say which cases and which values are wrong, and which are right."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.records import Record
from labkit.checking.rules import Close, Rule
from labkit.checking.rules.forms import as_array, shaped_like
from labkit.checking.trials import Trial

# What may hold of every right result, and what to say if it does and the answer's breaks it.
_LAWS: list[tuple[Callable[[np.ndarray], Any], str]] = [
    (
        lambda x: x.shape[1] > 1 and np.allclose(x.sum(axis=1), 1),
        "Each row should add up to 1, and yours do not. Divide by the total of just what is on top "
        "of the fraction.",
    ),
    (
        lambda x: x.ndim == 1 and len(x) > 1 and np.isclose(x.sum(), 1),
        "The values should add up to 1, and yours do not. Divide them by their own total.",
    ),
    (
        lambda x: x.shape == x.T.shape and np.allclose(x, x.T),
        "Entry [i, j] should equal entry [j, i], and in your result it does not. Fill in both.",
    ),
    (
        lambda x: x.shape[1] == len(x) and not np.diag(x).any(),
        "The diagonal should be 0, and yours is not. Leave out each row paired with itself.",
    ),
    (
        lambda x: x.shape[1] and np.allclose(x.mean(axis=0), 0),
        "Each column should have mean 0, and yours do not. Subtract each column's own mean first.",
    ),
    (
        lambda x: x.shape[1] and np.isin(x.std(axis=0, ddof=1).round(6), [0, 1]).all(),
        "Each column that varies should end with a standard deviation of 1, and yours do not. Mend "
        "what you divide by.",
    ),
    (
        lambda x: (x >= 0).all(),
        "No value should be negative here, but your result has one. Look for a subtraction that is "
        "the wrong way round, or a missing square or absolute value.",
    ),
    (
        lambda x: (abs(x) <= 1).all(),
        "No value should be further from 0 than 1, but your result has one. Look at what you "
        "divide by, and at your brackets.",
    ),
]


def narrow_down(record: Record, trials: list[Trial], shown: Trial) -> list[str]:
    """At most one sentence on the cases, and one on the values of the case that is shown."""
    found = [next(_among_cases(record, trials, shown), "")]
    rule = Rule.named(shown.case.rule, shown.decimals)
    if type(rule) is Close and shown.got is not None:
        with suppress(Exception):  # an answer can be anything at all
            found.append(next(_among_values(rule, shown), "") or _broken_law(trials, shown))
    return [sentence for sentence in found if sentence]


def _among_cases(record: Record, trials: list[Trial], shown: Trial) -> Iterator[str]:
    right = [trial for trial in trials if not trial.fault]
    if not right:
        return
    for at, name in enumerate(record.parameters):
        if all(len(t.args) > at and isinstance(t.args[at], str) for t in trials):
            good = {t.args[at] for t in trials} - {t.args[at] for t in trials if t.fault}
            if good and all(trial.args[at] in good for trial in right):
                yield (
                    f"Your results are right when `{name}` is "
                    f"{' or '.join(map(repr, sorted(good)))}, but not when it is "
                    f"{shown.args[at]!r}. Mend what your code does for that."
                )
    if shown.case.note and len(right) == len(trials) - 1:
        yield (
            f"Your function is right on every case but this one: {shown.case.note}. Follow your "
            "code through that case, and see where it parts from the exercise."
        )


def _among_values(rule: Close, trial: Trial) -> Iterator[str]:
    mine, theirs = shaped_like(trial.got, trial.expected)
    wrong = ~rule.equal(mine, theirs)
    if mine.dtype == theirs.dtype == float:
        if np.isinf(mine[wrong]).any():
            yield (
                "Your result holds infinity. Look for a division by 0, the logarithm of 0, or a "
                "starting value that is never replaced."
            )
        if np.isnan(mine[wrong]).all():
            yield (
                "Every value that is wrong is NaN. Find where a 0 / 0, a mean of no rows or a "
                "missing value can come about, and deal with that case before you calculate."
            )
        if wrong.sum() > 1 and (mine[wrong] == 0).all():
            yield (
                "Every value that is wrong is 0. See that your loops reach every row and column, "
                "and that each result is stored inside the innermost loop."
            )
    if wrong.all():
        return
    if isinstance(trial.expected, tuple):
        places = " and ".join(str(at + 1) for at in np.flatnonzero(wrong))
        yield f"Of your {len(wrong)} values, only number {places} is wrong here. Mend that part."
    if wrong.ndim != 2:
        return
    if len(wrong) == wrong.shape[1] > 2 and not np.any(wrong & ~np.eye(len(wrong), dtype=bool)):
        yield "Only the diagonal is wrong. Decide what belongs where a row meets itself."
    columns = np.flatnonzero(wrong.any(axis=0))
    if isinstance(trial.expected, pd.DataFrame) and len(columns) == 1 < wrong.shape[1]:
        name = trial.expected.columns[columns[0]]
        yield f"Only the column {name!r} is wrong here. Mend how that one is worked out."
    if len(wrong) > 2 and not wrong[0].any() and wrong[1:].any(axis=1).all():
        yield (
            "Only the first row is right. Look for a value that is carried over from one row to "
            "the next, or for an index that stays at 0."
        )


def _broken_law(trials: list[Trial], shown: Trial) -> str:
    right = [as_array(trial.expected) for trial in trials]
    mine = shaped_like(shown.got, shown.expected)[0]
    for holds, sentence in _LAWS if np.isfinite(mine).all() else ():
        with suppress(IndexError):  # a law of tables says nothing of a single value
            if all(map(holds, right)) and not holds(mine):
                return sentence
    return ""
