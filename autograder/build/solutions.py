"""Write what `labkit.solution` shows to someone studying alone.

The files lie beside the shipped masters, which never go into a bundle or a class's site.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from autograder.authoring import Declared, Quiz, Written
from autograder.build.master import SHIPPED, Master
from autograder.build.notebooks import model_answer, points_text, quiz_text, without_markers
from autograder.build.recording import hidden_record, visible_record
from labkit.checking.finding import solutions_name
from labkit.staging import write_whole


def write_solutions(name: str, master: Master) -> None:
    write_whole({SHIPPED / "solutions" / solutions_name(name): solutions_text(master)})


def solutions_text(master: Master) -> str:
    solutions: dict[str, dict[str, Any]] = {}
    for task in master.tasks:
        label = master.labels[task.name]
        paragraphs = [f"**{label}: {task.title}**", *_answer(task, master)]
        if task.why:
            paragraphs.append(f"**Why.** {task.why}")
        entry = solutions[task.name] = {"label": label, "title": task.title}
        entry["text"] = "\n\n".join(paragraphs)
        if isinstance(task, Quiz) and any(part.hidden for part in task.parts):
            entry["hidden_parts"] = asdict(hidden_record(task, visible_record(task), secret=""))
    return json.dumps(solutions, indent=1) + "\n"


def _answer(task: Declared, master: Master) -> Iterator[str]:
    if isinstance(task, Written):
        yield "Mark your own answer by this rubric:"
        yield "\n".join(f"- {points_text(points)}: {text}" for points, text in task.rubric)
        yield f"**A model answer.** {model_answer(master, task)}"
    elif isinstance(task, Quiz):
        yield _code(quiz_text(task.name, {part.key: part.right for part in task.parts}))
        chosen = [f"- `{p.key}`: {p.options[p.right]}" for p in task.parts if p.options]
        yield from filter(None, ["\n".join(chosen)])
    else:
        yield _code(without_markers(master.solutions[task.name].source))


def _code(source: str) -> str:
    return f"```python\n{source}\n```"
