"""A failing case as plain text: what went in, what was expected and what came out."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.records import Record
from labkit.checking.rules import Rule
from labkit.checking.trials import Trial
from labkit.checking.values import Plain, from_plain

_MAX_LINES, _MAX_CHARACTERS, _INDENT = 14, 1200, 11


def show_case(record: Record, trial: Trial) -> str:
    case, outcome = trial.case, trial.outcome
    arguments = zip(record.parameters, case.args, strict=False)
    inputs = "\n".join(_beside(f"{name} = ", _show(value)) for name, value in arguments)
    if "value" in outcome:
        got = _show(outcome["value"])
    elif "error" in outcome:
        line = f"\nin the line: {outcome['line']}" if outcome.get("line") else ""
        got = f"{outcome['error']}: {outcome.get('message', '')}{line}"
    else:
        got = str(outcome["blank"])
    expected = _show(case.expected) if Rule.named(case.rule).shows_expected else ""
    rows = {"Case:": case.note, "Input:": inputs, "Expected:": expected, "Got:": got}
    return "\n".join(_beside(label.ljust(_INDENT), text) for label, text in rows.items() if text)


def _beside(label: str, text: str) -> str:
    return label + textwrap.indent(text, " " * len(label))[len(label) :]


def _show(plain: Plain) -> str:
    try:
        text = as_text(from_plain(plain))
    except Exception:  # the description comes from the student's process
        return "something that cannot be shown"
    lines = text[:_MAX_CHARACTERS].splitlines()[:_MAX_LINES]
    return "\n".join(lines) + (" ..." if "\n".join(lines) != text else "")


def as_text(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        return value.to_string(max_rows=10, min_rows=6, max_cols=6, float_format="{:.6g}".format)
    if isinstance(value, pd.Series):
        return value.to_string(max_rows=10, min_rows=6, float_format="{:.6g}".format)
    if isinstance(value, np.ndarray):
        return np.array2string(value, 70, 5, True, ", ", threshold=40)
    if isinstance(value, tuple) and any(np.ndim(part) for part in value):
        return ",\n".join(map(as_text, value))
    return f"{value:.7g}" if isinstance(value, float) else repr(value)
