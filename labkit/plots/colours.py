"""Which colour and marker a cluster gets.

Cluster number i always gets the i-th style, and noise (-1) is grey. A category gets the style of
its place among the categories. Any other name keeps the style it was first drawn with.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex, to_rgb

from labkit.inputs import Labels, as_labels

PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),  # Okabe and Ito
    *("#332288", "#ddcc77", "#882255", "#225522"),  # Paul Tol
)
"""Ten colours from two colour-blind-safe sets. Later clusters take tints and other markers."""

NOISE = "#c2c2c2"

_ROUNDS = [("o", 0.0, 1.0), ("^", 0.45, 1.0), ("s", 0.4, 0.0)]  # marker, share of tint, the tint


class Style(NamedTuple):
    colour: str
    marker: str


_STYLES = [
    Style(to_hex(tuple((1 - share) * np.array(to_rgb(colour)) + share * tint)), marker)
    for marker, share, tint in _ROUNDS
    for colour in PALETTE
]
_slot_of_name: dict[Hashable, int] = {}


class Groups:
    """Labels made ready to draw: a code for each row, and a text and a style for each code."""

    def __init__(self, labels: Labels, rows: Any = None) -> None:
        self.codes, self.names = as_labels(labels, rows)
        name = getattr(labels, "name", None)
        self.title = "Cluster" if name in (None, "cluster") else str(name)
        self.texts = ["noise" if name == -1 else str(name) for name in self.names]
        self.styles = [
            Style(NOISE, "o") if slot < 0 else _STYLES[slot % len(_STYLES)]
            for slot in _slots(self.names)
        ]
        self.colours = [style.colour for style in self.styles]

    def by_style(self) -> dict[Style, np.ndarray]:
        """The rows to draw in each style. Noise comes first, so that it lies underneath."""
        styles = sorted(dict.fromkeys(self.styles), key=lambda style: style.colour != NOISE)
        places = np.array([styles.index(style) for style in self.styles])[self.codes]
        return {style: np.flatnonzero(places == place) for place, style in enumerate(styles)}


def _slots(names: pd.Index) -> list[int]:
    if all(isinstance(name, Real) and float(name).is_integer() for name in names):
        return [int(name) for name in names]
    if isinstance(names, pd.CategoricalIndex):
        _slot_of_name.update({name: slot for slot, name in enumerate(names.categories)})
    owners: dict[int, Hashable] = {}
    for name in names:
        if name in _slot_of_name:
            owners.setdefault(_slot_of_name[name], name)
    slots = {name: slot for slot, name in owners.items()} | dict.fromkeys(["noise", -1, "-1"], -1)
    free = (slot for slot in count() if slot not in owners)
    for name in names:
        if name not in slots:
            _slot_of_name[name] = slots[name] = next(free)
    return [slots[name] for name in names]


def palette(labels: Labels) -> dict[Hashable, str]:
    """Each cluster's colour, as seaborn's `palette=` takes it."""
    groups = Groups(labels)
    return dict(zip(groups.names, groups.colours, strict=True))


def colours(labels: Labels) -> list[str]:
    """Each row's colour, as matplotlib's `color=` takes it."""
    groups = Groups(labels)
    return [groups.colours[code] for code in groups.codes]


def named(labels: Labels, names: Mapping[int, str] | Sequence[str]) -> Any:
    """Give numbered clusters names, in a form that keeps their colours and their order.

    Parameters
    ----------
    labels : Series, array or list
        Cluster numbers. Noise (-1) is named "noise".
    names : dict or list
        A name for each number. A cluster left out keeps its number as its name.

    Returns
    -------
    Categorical, or a Series of that type if `labels` is a Series
    """
    codes, numbers = as_labels(labels)
    if numbers.dtype.kind not in "iu":
        raise ValueError(f"Only numbered clusters can be named, and one is {numbers[0]!r}.")
    given = dict(names.items() if hasattr(names, "items") else enumerate(names))
    texts = [given.get(number, str(number)) for number in range(numbers.max() + 1)]
    if numbers.min() < 0:
        texts.append("noise")
    if len(set(texts)) < len(texts):
        raise ValueError(f"Each cluster needs a name of its own, but they are {texts}.")
    places = np.where(numbers < 0, len(texts) - 1, numbers)[codes]
    result = pd.Categorical.from_codes(places, texts)
    return pd.Series(result, labels.index) if isinstance(labels, pd.Series) else result
