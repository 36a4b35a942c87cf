"""A check that did not pass, as HTML: the sentence first, then the case in real tables.

Colours are translucent and text inherits its own, so that one card suits light and dark themes.
"""

import re
from contextlib import suppress
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from labkit.checking.display import as_text
from labkit.checking.records import Record
from labkit.checking.rules import Close, Rule
from labkit.checking.rules.forms import shaped_like
from labkit.checking.trials import Trial

_ROWS, _COLUMNS = 8, 7
# nbgrader needs the error that follows the card. It only repeats the heading, on red, so hide it.
_STYLE = """<style>
.jp-OutputArea-child:has(.labkit-check) + .jp-OutputArea-child:has([data-mime-type$=stderr]) {
  display: none }
div.labkit-check p { margin: 0.3em 0 }
div.labkit-check table { margin: 0.2em 0; table-layout: auto; white-space: nowrap }
div.labkit-check td, div.labkit-check th { padding: 0.15em 0.5em; max-width: none }
</style>"""
_MARKED = "background-color: rgba(229, 57, 53, 0.3); font-weight: bold; text-decoration: underline"


def card(
    heading: str, lines: list[str], record: Record, trial: Trial | None, footer: str, wrong: bool
) -> str:
    colour = "229, 57, 53" if wrong else "128, 128, 128"
    frame = (
        f"border-left: 4px solid rgb({colour}); background-color: rgba({colour}, 0.07); "
        "padding: 0.4em 0.9em"
    )
    parts = [f"<p><strong>{escape(heading)}</strong></p>", *map(_paragraph, lines)]
    if trial:
        parts.append(_case(record, trial))
    if footer:
        parts.append(_paragraph(footer))
    classes = "labkit-check tex2jax_ignore mathjax_ignore"
    return f'{_STYLE}<div class="{classes}" style="{frame}">{"".join(parts)}</div>'


def _paragraph(text: str) -> str:
    marked_up = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
    return f"<p>{marked_up}</p>"


def _case(record: Record, trial: Trial) -> str:
    outcome, rule = trial.outcome, Rule.named(trial.case.rule, trial.decimals)
    parts, results = [], {}
    if "error" in outcome:
        where = f"\nin the line: {outcome['line']}" if outcome.get("line") else ""
        parts.append(_text(f"{outcome['error']}: {outcome['message']}{where}"))
    if rule.shows_expected:
        results["Expected"] = _value(trial.expected, _differences(rule, trial.got, trial.expected))
    if "value" in outcome:
        results["Got"] = _value(trial.got, _differences(rule, trial.expected, trial.got))
    inputs = dict(zip(record.parameters, map(_value, trial.args), strict=False))
    note = f" ({trial.case.note})" if trial.case.note else ""
    if record.kind == "variable":
        parts.append(_paragraph(f"The value of `{record.read or record.name}`{note}"))
    else:
        parts.append(_paragraph(f"The case: `{record.name}({', '.join(inputs)})`{note}"))
    return "".join([*parts, _side_by_side(inputs), _side_by_side(results)])


def _side_by_side(panels: dict[str, str]) -> str:
    style = "display: inline-block; vertical-align: top; max-width: 100%; overflow-x: auto"
    shown = (
        f'<div style="{style}; margin: 0.2em 1.5em 0.2em 0"><em>{escape(label)}</em>{body}</div>'
        for label, body in panels.items()
    )
    return f"<div>{''.join(shown)}</div>"


def _differences(rule: Rule, other: Any, shown: Any) -> np.ndarray | None:
    """Which entries of `shown` differ from `other`, or stand in a column that it lacks."""
    if isinstance(rule, Close) and other is not None:
        with suppress(Exception):  # an answer can be anything at all
            return rule.differences(*shaped_like(other, shown))
    if isinstance(other, pd.DataFrame) and isinstance(shown, pd.DataFrame):
        return np.broadcast_to(~shown.columns.isin(other.columns), shown.shape)
    return None


def _value(value: Any, differs: np.ndarray | None = None) -> str:
    with suppress(ValueError, TypeError):
        if isinstance(value, pd.DataFrame):
            return _table(value, differs, side=True)
        if isinstance(value, pd.Series):
            return _table(value.to_frame(""), differs, side=True, top=False)
        if isinstance(value, np.ndarray | list | tuple):
            array = np.array(value, dtype=object)
            if array.size and array.ndim == 1 and not any(map(np.ndim, array)):
                return _table(pd.DataFrame([array]), differs, side=False, width=12)
            if array.size and array.ndim == 2:
                return _table(pd.DataFrame(array), differs, side=True)
    text = as_text(value).splitlines()
    return _text("\n".join(text[:14] + (["..."] if len(text) > 14 else []))[:1200])


def _text(text: str) -> str:
    style = "white-space: pre-wrap; word-break: normal; margin: 0.3em 0; background: none"
    return f'<pre style="{style}">{escape(text)}</pre>'


def _table(
    table: pd.DataFrame,
    differs: np.ndarray | None,
    side: bool,
    top: bool = True,
    width: int = _COLUMNS,
) -> str:
    """A part of the table that takes in its first difference."""
    marks = np.zeros(table.shape, bool) if differs is None else differs.reshape(table.shape)
    first = np.argwhere(marks)[0] if marks.any() else (0, 0)
    rows, columns = _window(len(table), first[0], _ROWS), _window(table.shape[1], first[1], width)

    def line(name: Any, cells: list[str]) -> str:
        return f"<tr>{f'<th>{_entry(name)}</th>' if side else ''}{''.join(cells)}</tr>"

    def cell(row: int, column: int) -> str:
        style = f' style="{_MARKED}"' if marks[row, column] else ""
        return f"<td{style}>{_entry(table.iat[row, column])}</td>"

    head = line("", [f"<th>{_entry(table.columns[at])}</th>" for at in columns]) if top else ""
    body = "".join(line(table.index[row], [cell(row, at) for at in columns]) for row in rows)
    cut = ""
    if (len(rows), len(columns)) != table.shape:
        size = f"{len(table)} × {table.shape[1]}" if side and top else f"{table.size} values"
        cut = f"<small>part of {size}</small>"
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{cut}"


def _window(length: int, wanted: int, size: int) -> range:
    start = 0 if wanted < size else min(wanted, length - size)
    return range(start, min(length, start + size))


def _entry(item: Any) -> str:
    if isinstance(item, float | np.floating):
        return "NaN" if np.isnan(item) else f"{item:.6g}"
    return escape(str(item).removesuffix(" 00:00:00")[:40])
