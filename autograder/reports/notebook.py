"""A student's feedback as a notebook, for an LMS that returns files under the student's name."""

import json
import re
from collections.abc import Iterator
from typing import Any

from autograder import inert
from autograder.marking.scores import UNREADABLE, Standing
from autograder.marking.work import ELSEWHERE, ShownCell
from autograder.markup import number
from autograder.reports.feedback import Feedback, Section

# Code, then mathematics as the feedback page knows it, then a dollar sign that is neither.
_DOLLARS = re.compile(r"(`+).+?\1|\$\$.+?\$\$|(?<!\d)\$(?=\S)[^$\n]*(?<=\S)\$(?!\d)|(\\?\$)", re.S)


def feedback_notebook(feedback: Feedback, standing: Standing) -> bytes:
    """It has only text cells, so there is nothing to run and nothing to hand in by mistake."""
    texts = ["\n\n".join(_opening(feedback, standing))]
    for section in feedback.sections(standing):
        texts += _section(section)
    if elsewhere := feedback.work(standing).get(ELSEWHERE):
        texts += ["## Elsewhere in your notebook", *map(_work, elsewhere)]
    cells: list[dict[str, Any]] = [
        {"cell_type": "markdown", "id": f"feedback-{place}", "metadata": {}, "source": text}
        for place, text in enumerate(texts)
    ]
    kernel = feedback.lab.notebook["metadata"].get("kernelspec", {})
    fields = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(fields, indent=1).encode()


def _opening(feedback: Feedback, standing: Standing) -> Iterator[str]:
    result = feedback.result(standing)
    yield f"# Feedback: {feedback.lab.title}"
    yield "*This is feedback, although it may have the name of your own notebook. Keep them apart.*"
    if standing.status == UNREADABLE:
        yield "**Your work could not be read, so it has no score.** This is not a mark of 0."
        yield _text(result.unreadable if result else "")
        return
    yield f"**Your score: {_mark(standing.score, standing.max_score)}**"
    if standing.lateness.late:
        cost = f"Points taken off: {number(standing.penalty or 0)}."
        yield f"Your work was {standing.lateness.describe()}. {cost}"
    if result and (notes := result.repairs + result.incidents):
        yield "\n".join(f"- {_text(' '.join(note.split()))}" for note in notes)


def _section(section: Section) -> Iterator[str]:
    yield f"## {section.label}: {section.title} ({_mark(section.earned, section.worth)})"
    yield section.statement
    if section.cells:
        yield "\n\n".join(["**Your work**", *map(_work, section.cells)])
    remarks = []
    for check in section.checks:
        state = f": {check.verdict.state}" if check.verdict else ""
        remarks.append(f"**{check.title}{state}** ({_mark(check.earned, check.worth)})")
        prose, _, case = (check.verdict.message if check.verdict else "").partition("\n\n")
        remarks += [_text(prose), case and _verbatim(case)]
        if check.overridden:
            remarks.append("A marker changed this mark.")
    remarks.append("\n".join(f"- **{points:+g}** {line}" for points, line in section.lines))
    if section.comment:
        remarks += ["**Marker's comment**", _text(section.comment)]
    if text := "\n\n".join(filter(None, remarks)):
        yield "\n".join(f"> {line}" for line in text.split("\n"))


def _work(cell: ShownCell) -> str:
    if not cell.is_code:
        return "No answer was given." if cell.given else _text(cell.source)
    pieces = [] if cell.given and not cell.is_answer else [_verbatim(cell.source, "python")]
    for kind, content in cell.outputs:
        if kind == "picture":
            pieces.append(f"![A figure from your notebook]({content})")
        else:
            pieces.append(inert.markdown(content) if kind == "markdown" else _verbatim(content))
    return "\n\n".join(pieces)


def _mark(earned: float | None, worth: float) -> str:
    return "not yet marked" if earned is None else f"{number(earned)} / {number(worth)}"


def _text(text: str) -> str:
    """Markdown in which line breaks count, and a price is not taken for mathematics."""
    marked = _DOLLARS.sub(
        lambda found: "<span>&#36;</span>" if found[2] else found[0], inert.markdown(text)
    )
    return marked.replace("\n", "  \n")


def _verbatim(text: str, language: str = "") -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}{language}\n{inert.plain(text).rstrip()}\n{fence}"
