"""Model solutions, for someone studying alone. A class's bundle and site have none to show."""

import sys

from labkit.checking.feedback import CheckFailed, has_a_front_end
from labkit.checking.finding import solutions_to
from labkit.checking.release import UnusableChecks
from labkit.paths import SOLUTIONS, files_in


def solution(lab: str, task: str) -> None:
    """Show one task's model solution and why it is right, or its rubric and model answer.

    This is for someone studying alone. In a class it shows nothing.

    Parameters
    ----------
    lab : str
        Such as ``"iris"`` or ``"chapter 3"``.
    task : str
        Its name or its heading, such as ``"purity"``, ``"Exercise 4"`` or ``"Question 1"``.
    """
    try:
        solutions = solutions_to(lab, sys._getframe(1).f_globals)
    except UnusableChecks as why:
        raise CheckFailed(str(why)) from None
    if not solutions:
        raise CheckFailed(
            f"There are no solutions to {lab!r} here: a class's labs and chapters come without "
            "them. If you are studying alone, check the name, and run labkit.update()."
        )
    asked = " ".join(str(task).casefold().split())
    for name, known in solutions.items():
        if asked in (name.casefold(), known["label"].casefold(), known["title"].casefold()):
            return _show(known["text"])
    names = ", ".join(f"{name} ({known['label']})" for name, known in solutions.items())
    raise CheckFailed(f"There is no {task!r} in {lab}. It has: {names}.")


def _show(markdown: str) -> None:
    if has_a_front_end():
        from IPython.display import display

        display({"text/markdown": markdown, "text/plain": markdown}, raw=True)
    else:
        print(markdown)


def solution_files() -> dict[str, bytes]:
    """What to add to a package's `notebooks` folder so that `solution` works there."""
    from labkit.commandline import Refusal

    if not (files := files_in(SOLUTIONS)):
        raise Refusal("This is a class's bundle, which has no solutions. Leave out --solutions.")
    return {f"solutions/{name}": path.read_bytes() for name, path in files.items()}
