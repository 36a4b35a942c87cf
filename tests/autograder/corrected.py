"""A small lab, the corrections that an instructor makes to it, and a student who works on it."""

import copy
import json

from autograder.build.lab import build_lab
from autograder.build.notebooks import student_notebook
from labkit.checking.release import source_of

MASTER = '''\
# %% [markdown]
"""
# Tiny
"""

# %%
import labkit

size = 16

# %% [markdown]
"""
Return twice `x`.
"""

# %%
def scale(x):
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION

# %% tags=["spec"]
from autograder.authoring import Exercise, Quiz, Written, case

exercise = Exercise(scale, title="Scale", points=(1, 2), hints=["Add."], why="Adding doubles.")
exercise.visible(case(3))
exercise.hidden(lambda rng: [case(rng.random())])

# %% [markdown]
"""
Count them.
"""

# %% tags=["spec"]
quiz = Quiz("counts", title="Count", points=(2, 1), hints=["Look."])
quiz.number("rows", "How many rows?", 16, {})
quiz.number("columns", "How many columns?", 4, {5: "That counts the index."}, hidden=True)

# %% [markdown]
"""
Why scale?
"""

# %% tags=["spec"]
Written("why", title="Why", rubric=[(3, "Names the units.")], model_answer="The units differ.")
'''
_ANOTHER = MASTER[MASTER.index('# %% [markdown]\n"""\nReturn') : MASTER.index("Count them") - 20]
CORRECTIONS = {
    "key": [('rows?", 16', 'rows?", 17')],
    "thrice": [("Return twice", "Return thrice"), ("2 * x", "3 * x")],
    "inputs": [("(x)", "(x, by)"), ("2 * x", "by * x"), ("(3)", "(3, 5)"), ("m())", "m(), 7)")],
    "given": [("size = 16", "size = 17")],
    "prose": [("# Tiny", "# Tiny lab")],
    "hint": [("Add.", "Add it to itself.")],
    "part": [('quiz.number("rows"', 'quiz.number("keys", "Keys?", 1, {})\nquiz.number("rows"')],
    "question": [("Why scale?", "When should one not scale?")],
    "added": [('differ.")\n', 'differ.")\n\n' + _ANOTHER.replace("cale", "tretch"))],
    "removed": [(MASTER[MASTER.index('# %% [markdown]\n"""\nWhy') :], "")],
}
ANSWERS = {
    "scale": "def scale(x):\n    return twice(x)",
    "counts": 'counts = {\n    "rows": 16,\n    "columns": 4\n}',
    "why": "Füße and metres differ.",
}
HELPER = "def twice(x):\n    return x + x + 0 * size"


def corrected(*names):
    text = MASTER
    for old, new in (change for name in names for change in CORRECTIONS[name]):
        assert old in text
        text = text.replace(old, new)
    return text


def released(folder, text, day, course="ours"):
    """The blank notebook, as a course releases it on that day of January."""
    (folder / "tiny.py").write_text(text, encoding="utf-8")
    lab = build_lab(folder / "tiny.py", "a secret")
    lab.release.course, lab.release.made = course, f"2030-01-{day:02}T09:00:00+00:00"
    return json.loads(json.dumps(student_notebook(lab.source)))


def cell(notebook, name):
    return next(cell for cell in notebook["cells"] if cell.get("id") == name)


def code(source, name, shown=""):
    outputs = [{"output_type": "stream", "name": "stdout", "text": shown}] if shown else []
    fields = {"cell_type": "code", "id": name, "metadata": {}, "execution_count": None}
    return fields | {"source": source, "outputs": outputs}


def answered(blank, **answers):
    """The lab done and checked, with a helper in a cell of its own below the given code."""
    notebook = copy.deepcopy(blank)
    for name, answer in (ANSWERS | answers).items():
        cell(notebook, name)["source"] = answer
    for name, title in ("scale", "Scale"), ("counts", "Count"):
        cell(notebook, f"{name}-visible")["outputs"] = code("", "", f"✓ Passed: {title}\n")[
            "outputs"
        ]
    given = next(n for n, cell in enumerate(notebook["cells"]) if "size = " in source_of(cell))
    notebook["cells"].insert(given + 1, code(HELPER, "mine"))
    return notebook


def without_ids(notebook):
    """As an editor saves it that keeps nothing but the text and the outputs."""
    notebook = copy.deepcopy(notebook) | {"metadata": {}, "nbformat_minor": 0}
    for cell in notebook["cells"]:
        del cell["id"]
        cell |= {"metadata": {}, "source": source_of(cell).splitlines(keepends=True)}
    return notebook


def in_format_1(notebook):
    cells = [cell for cell in copy.deepcopy(notebook)["cells"] if cell["id"] != "labkit-checks"]
    return notebook | {
        "cells": cells,
        "metadata": notebook["metadata"] | {"labkit": {"lab": "tiny"}},
    }
