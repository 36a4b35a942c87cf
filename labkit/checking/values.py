"""Values as JSON and back, so that no object of a student's ever meets the judge.

Only data survives the trip: an object that claims to equal everything comes back as `Other`.
"""

import re
from collections.abc import Iterator, Mapping, MappingView, Set
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

Plain = Any
"""What `json` can write: None, bool, int, float, str, list, or a dict with a "type" key."""

MAX_ITEMS = 1_000_000
_NULLABLE = re.compile(r"(U?Int|Float)\d+|boolean")


@dataclass(frozen=True, eq=False)
class Other:
    """Something that is not data, known only by the name of its type."""

    name: str

    def __repr__(self) -> str:
        return f"<a {self.name} object>"


def to_plain(value: Any) -> Plain:
    """Describe `value` in JSON's terms."""
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, date | np.datetime64):
        return {"type": "date", "text": str(value)}
    if isinstance(value, timedelta | np.timedelta64):
        return {"type": "duration", "text": str(pd.Timedelta(value))}
    if isinstance(value, pd.Interval | pd.Period):  # as pd.cut and to_period name their groups
        return str(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, Real | Decimal):
        return float(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, pd.DataFrame | pd.Series | pd.Index | ExtensionArray):
        return _pandas_to_plain(value)
    if isinstance(value, np.ndarray):
        return _array_to_plain(np.asarray(value))
    if type(value).__module__.startswith("scipy.sparse") and hasattr(value, "toarray"):
        _check_size(value.shape[0] * value.shape[-1])
        return _array_to_plain(value.toarray())
    if isinstance(value, Mapping):
        return {"type": "dict", "keys": _items(value.keys()), "values": _items(value.values())}
    if isinstance(value, list | range | MappingView | Iterator):
        return _items(value)
    if isinstance(value, tuple):
        return {"type": "tuple", "items": _items(value)}
    if isinstance(value, Set):
        return {"type": "set", "items": sorted(_items(value), key=repr)}
    return {"type": "other", "name": type(value).__name__}


def _check_size(size: int) -> None:
    if size > MAX_ITEMS:
        raise ValueError(f"the result holds more than {MAX_ITEMS:,} values")


def _items(values: Any) -> list[Plain]:
    items = list(islice(values, MAX_ITEMS + 1))
    _check_size(len(items))
    return [to_plain(item) for item in items]


def _array_to_plain(array: np.ndarray) -> Plain:
    _check_size(array.size)
    flat, dtype = array.ravel(), str(array.dtype)
    if array.dtype.kind in "mM":
        items = flat.view(np.int64).tolist()
    elif array.dtype.kind in "biuf" and array.dtype.itemsize <= 8:
        items = flat.tolist()
    else:
        items, dtype = _items(flat), "object"
    return {"type": "array", "dtype": dtype, "shape": list(array.shape), "items": items}


def _pandas_to_plain(value: Any) -> Plain:
    _check_size(value.size)
    if isinstance(value, pd.DataFrame):
        data = [_column_to_plain(column) for _, column in value.items()]
        axes = {"index": to_plain(value.index), "columns": to_plain(value.columns)}
        return {"type": "frame", "data": data, **axes}
    if isinstance(value, ExtensionArray):
        return _column_to_plain(value)
    named = {"data": _column_to_plain(value), "name": to_plain(value.name)}
    if isinstance(value, pd.Series):
        return {"type": "series", "index": to_plain(value.index), **named}
    return {"type": "index", **named}


def _column_to_plain(column: Any) -> Plain:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = {"levels": _items(column.dtype.categories), "ordered": bool(column.dtype.ordered)}
        return {"type": "category", "items": _items(column), **levels}
    if _NULLABLE.fullmatch(str(column.dtype)) and isinstance(column.dtype.na_value, type(pd.NA)):
        return {"type": "nullable", "dtype": str(column.dtype), "items": _items(column)}
    return _array_to_plain(np.asarray(column))


def from_plain(plain: Plain) -> Any:
    """Make a fresh value from its description. A malformed one raises; none can run code."""
    if isinstance(plain, list):
        return [from_plain(item) for item in plain]
    if not isinstance(plain, dict):
        return plain
    if plain["type"] == "array":
        return _array_from_plain(plain)
    part = {key: from_plain(item) for key, item in plain.items()}
    match plain["type"]:
        case "tuple":
            return tuple(part["items"])
        case "set":
            return set(part["items"])
        case "dict":
            return dict(zip(part["keys"], part["values"], strict=True))
        case "date":
            return pd.Timestamp(part["text"])
        case "duration":
            return pd.Timedelta(part["text"])
        case "category":
            return pd.Categorical(part["items"], part["levels"], part["ordered"])
        case "nullable" if _NULLABLE.fullmatch(part["dtype"]):
            return pd.array(part["items"], dtype=part["dtype"])
        case "index":
            return pd.Index(part["data"], name=part["name"], tupleize_cols=False)
        case "series":
            return pd.Series(part["data"], index=part["index"], name=part["name"])
        case "frame":
            frame = pd.DataFrame(dict(enumerate(part["data"])), index=part["index"])
            frame.columns = part["columns"]
            return frame
    return Other(str(part["name"]))


def _array_from_plain(plain: Plain) -> np.ndarray:
    dtype, items = np.dtype(plain["dtype"]), plain["items"]
    if dtype.kind in "mM":
        flat = np.array(items, dtype=np.int64).view(dtype)
    elif dtype.kind in "biuf":
        flat = np.array(items, dtype=dtype)
    else:
        flat = np.fromiter(map(from_plain, items), dtype=object, count=len(items))
    return flat.reshape(plain["shape"])
