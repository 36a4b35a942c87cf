"""Run a file of answers through the labs' checks, and count how the wrong ones are explained.

    python -m benchmarks.try_answers benchmarks/answers.txt [--quiet]

Each answer begins with a line `### LAB TASK`, after which anything may follow as a note. The lines
below it are a notebook cell. It runs where the lab's given cells have run, and where every other
exercise is solved.
"""

import argparse
import copy
import io
import linecache
import re
import signal
import textwrap
import time
import warnings
from collections import Counter
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from autograder.build.lab import BuiltLab, build_lab
from autograder.build.master import SHIPPED
from labkit.checking.advising import advise
from labkit.checking.calling import ask
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, judge

SECONDS = 3  # of processor time for one answer
NAMED, EXPLAINED, CHECKLIST = "known mistake", "explained", "checklist only"
HIDDEN_ONLY, UNRUN, ENDLESS = "fails only the hidden cases", "cell does not run", "never ends"


class Endless(BaseException):
    """No `except Exception` in an answer or in the checks catches this."""


@cache
def solved(lab: str) -> tuple[BuiltLab, dict[str, Any]]:
    built = build_lab(SHIPPED / f"{lab}.py", secret="answers")
    notebook: dict[str, Any] = {"__name__": "__main__", "display": print}
    for cell in built.master.cells:
        if cell.kind in ("given", "answer"):
            exec(cell.source, notebook)
            plt.close("all")
    return built, notebook


def try_answer(lab: str, task: str, code: str) -> tuple[str, str, float]:
    """How the answer fared, what it was told, and the processor time of its visible check."""
    built, given = solved(lab)
    data = pd.DataFrame | pd.Series | np.ndarray
    notebook = {name: copy.copy(v) if isinstance(v, data) else v for name, v in given.items()}
    notebook.pop(task, None)
    file = f"<answer {hash(code)}>"
    linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
    visible, hidden = built.visible[task], built.hidden[task]
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    try:
        try:
            exec(compile(code, file, "exec"), notebook)
        except Exception as error:
            return UNRUN, repr(error), 0
        start = time.process_time()
        advice = advise(visible, notebook, built.visible.get)
        seconds = time.process_time() - start
        later = judge(hidden, ask(notebook, hidden.question()))
    except Endless:
        return ENDLESS, "", 0
    finally:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    verdict, said = advice.verdict, "\n".join(advice.sentences)
    if verdict.state == PASSED and later.state != PASSED:
        return HIDDEN_ONLY, later.message, seconds
    if verdict.state in (PASSED, NOT_ATTEMPTED):
        return advice.state, said, seconds
    kind = EXPLAINED if advice.names_a_cause else CHECKLIST
    if advice.trial and "error" in (outcome := advice.trial.outcome):
        said += f"\n[{outcome['error']}: {outcome['message'][:150]}]"
    if later.state == PASSED:
        said += "\n[It passes the hidden cases.]"
    return NAMED if verdict.mistakes else kind, said, seconds


def _give_up(*_: Any) -> None:
    raise Endless


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--quiet", action="store_true", help="leave out the answers' code")
    options = parser.parse_args()
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGVTALRM, _give_up)
    _, *pieces = re.split(r"(?m)^### +(\S+) +(\S+) *(.*)\n", options.answers.read_text("utf-8"))
    counts: Counter[str] = Counter()
    times = []
    for number, at in enumerate(range(0, len(pieces), 4), 1):
        lab, task, note, code = pieces[at : at + 4]
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            kind, said, seconds = try_answer(lab, task, code)
        counts[kind] += 1
        times.append(seconds * 1000)
        print(f"{number}. {lab} {task} {note}".rstrip() + f": {kind.upper()}")
        if not options.quiet:
            print(textwrap.indent(code.strip(), "    "))
        print(textwrap.indent(said, "  > "))
    print(*(f"{count:4} {kind}" for kind, count in counts.most_common()), sep="\n")
    wrong = counts.total() - counts[PASSED] - counts[UNRUN]
    print(f"{counts[NAMED] + counts[EXPLAINED]} of {wrong} that fail are given a cause.")
    print(f"A visible check: median {np.median(times):.0f} ms, longest {max(times):.0f} ms.")


if __name__ == "__main__":
    main()
