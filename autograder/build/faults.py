"""Turn an error in a master into its line, and a sentence on what to do."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from autograder import authoring
from labkit.checking import rules
from labkit.commandline import Refusal

_GUIDE = "docs/writing-exercises.md"


class Fault(Refusal):
    """What is wrong with one task. The build adds the file, and a line if this has none."""

    def __init__(self, why: str, line: int = 0) -> None:
        super().__init__(why)
        self.line = line


def line_defining(function: Callable[..., Any]) -> int:
    """Its first line, if it is written out in the master."""
    code = getattr(function, "__code__", None)
    is_own = getattr(function, "__globals__", {}).get("__name__") == "__main__"
    return code.co_firstlineno if code and is_own else 0


def line_of(error: BaseException, master: Path) -> int:
    """The last line of the master that the error passed through, or 0."""
    if isinstance(error, SyntaxError) and error.filename == str(master):
        return error.lineno or 0
    frames = traceback.extract_tb(error.__traceback__)
    return next((f.lineno or 0 for f in reversed(frames) if f.filename == str(master)), 0)


def explain(error: BaseException, folder: Path) -> str:
    """`folder` is where the master's data files belong."""
    if isinstance(error, authoring.Misuse):
        return str(error)
    said = error.msg if isinstance(error, SyntaxError) else str(error).strip()[:500]
    said = said.replace(".__init__()", "(...)").rstrip(".")
    return f"{type(error).__name__}: {said}. {_advice(error, folder)}"


def _advice(error: BaseException, folder: Path) -> str:
    name = str(getattr(error, "name", ""))
    if isinstance(error, SyntaxError):
        return (
            "Mend the Python here. A master can hold no %magic or !command, and prose belongs "
            "under # %% [markdown]."
        )
    if isinstance(error, FileNotFoundError):
        return (
            f"Put the file in {folder.parent.name}/{folder.name}/, and read it by its name alone."
        )
    if isinstance(error, NameError):
        if name in ("Exercise", "Variable", "Quiz", "Written", "MarkedCode", "case"):
            return f"In a spec cell, add: from autograder.authoring import {name}"
        if name in rules.__all__:
            return f"In a spec cell, add: from labkit.checking.rules import {name}"
        return (
            "Check its spelling, or define or import it further up. Only spec cells can use what "
            "a spec cell defines."
        )
    if isinstance(error, ModuleNotFoundError):
        return "Check its spelling, or install it here and wherever the lab is done."
    if isinstance(error, SystemExit | EOFError):
        return "Take this out: a lab must run to its end unattended."
    if isinstance(error, AssertionError):
        return "What this line asserts is not so. Mend the line, or what it is about."
    return f"Mend this line, and build again. {_GUIDE} shows how each kind of task is declared."
