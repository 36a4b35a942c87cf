"""Lay out the notebook that markers see: the rebuilt cells, their outputs and the verdicts."""

import copy
from collections.abc import Iterator
from typing import Any

from autograder import inert
from autograder.intake.matching import Part
from autograder.lab import PROSE, Lab
from autograder.results import Result
from autograder.sandbox import limits
from autograder.sandbox.steps import Run, Step
from labkit.checking.feedback import report
from labkit.checking.judge import PASSED, Verdict
from labkit.checking.records import Record

Output = dict[str, Any]
NOTES = "grading-notes"  # the id of the cell that lists repairs and incidents
_MOST_SAVED = 10  # figures of one cell


def of_cell(part: Part, step: Step, run: Run, is_marked: bool) -> tuple[list[Output], list[str]]:
    """What a cell shows, and what befell it, as the ends of sentences.

    If it drew nothing here, and has failed or is marked by a person, its saved figures are shown.
    """
    reply, incidents = run.replies.get(step, {}), []
    outputs = shown_outputs(reply)
    if why := run.stopped.get(step):
        rescued = " Its definitions were run alone." if run.in_place_of(step) else ""
        outputs = [error_output("Stopped", f"This cell was stopped, because {why}.{rescued}")]
    if reply.get("cut"):
        incidents.append("showed too much. Its output was cut.")
    if reply.get("error") in ("SystemExit", "EOFError"):
        incidents.append("calls exit() or input(), which fail here.")
    drew = any("image/png" in output.get("data", {}) for output in outputs)
    if (why or reply.get("error") or is_marked) and not drew:
        outputs += saved_outputs(part.saved_pictures)
    return outputs, incidents


def shown_outputs(reply: dict[str, Any]) -> list[Output]:
    """A cell's outputs, made anew from text and bitmaps alone."""
    items = reply.get("outputs")
    outputs: list[Output] = []
    for item in items[: limits.CELL_OUTPUTS + 1] if isinstance(items, list) else []:
        if isinstance(item, list) and [type(part) for part in item] == [str, str]:
            outputs += _output(*item)
    if reply.get("cut"):
        outputs.append(_stream("stderr", "[Output was cut here.]\n"))
    return outputs


def saved_outputs(pictures: list[Any]) -> list[Output]:
    """A cell's figures as the student saved them."""
    outputs = [shown for saved in pictures[:_MOST_SAVED] for shown in _output("image/png", saved)]
    if outputs:
        outputs.insert(0, _stream("stdout", "[As saved in the submitted notebook:]\n"))
    return outputs


def _output(kind: str, text: str) -> Iterator[Output]:
    if kind.startswith("image/"):
        if content := inert.picture(kind, text):
            yield _display({kind: content})
        return
    text = inert.plain(text[: limits.CELL_TEXT])
    if kind in ("stdout", "stderr"):
        yield _stream(kind, text)
    elif kind == "error":
        yield error_output("Error", text)
    elif kind in ("text/markdown", "text/latex"):
        yield _display({"text/markdown": inert.markdown(text), "text/plain": text})
    else:
        yield _display({"text/plain": text})


def _stream(name: str, text: str) -> Output:
    return {"output_type": "stream", "name": name, "text": text}


def _display(data: dict[str, str]) -> Output:
    return {"output_type": "display_data", "data": data, "metadata": {}}


def error_output(name: str, text: str) -> Output:
    return {"output_type": "error", "ename": name, "evalue": text, "traceback": text.splitlines()}


def verdict_output(record: Record, verdict: Verdict) -> Output:
    text = report(record, verdict)
    passed = verdict.state == PASSED
    return _stream("stdout", f"{text}\n") if passed else error_output("CheckFailed", text)


def lay_out(
    lab: Lab, parts: list[Part], outputs: dict[Part, list[Output]], result: Result
) -> dict[str, Any]:
    cells = list(_notes(result))
    used: set[str] = set()
    for part in (part for part in parts if part.shown):
        cell = _cell(part)
        if not part.slot or cell["id"] in used:
            cell["id"] = f"student-cell-{len(cells)}"
        used.add(cell["id"])
        if part.is_code:
            cell |= {"execution_count": None, "outputs": outputs.get(part, [])}
        cells.append(cell)
    return {**lab.notebook, "cells": cells}


def _cell(part: Part) -> dict[str, Any]:
    """The id and the metadata are the lab's, never the student's."""
    source = part.source
    if not part.is_code and part.role != PROSE:
        source = inert.markdown(source, copy.copy(part.attachments))
    own = {"cell_type": "code" if part.is_code else "markdown", "source": source}
    return {"metadata": {}, **(part.slot.cell if part.slot else {}), **own}


def _notes(result: Result) -> Iterator[dict[str, Any]]:
    refused = [f"Nothing could be graded. {result.unreadable}"] if result.unreadable else []
    held = [f"Held for a person. {why}" for why in dict.fromkeys(result.held.values())]
    if notes := refused + held + result.repairs + result.incidents:
        listed = "\n".join(f"- {' '.join(note.split())}" for note in notes)
        source = f"**Notes from grading**\n\n{inert.markdown(listed)}"
        yield {"cell_type": "markdown", "id": NOTES, "metadata": {}, "source": source}
