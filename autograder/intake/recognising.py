"""Find the lab among a student's files by what they hold, whatever they are called."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from autograder.intake.code import names_in
from autograder.intake.files import Files, Unreadable, is_archive, unpacked
from autograder.intake.reading import SentNotebook, read_notebook
from autograder.intake.submission import TIMESTAMP
from autograder.intake.template import Template

_SUPPORT_BYTES = 64_000_000


class _OtherWork(Unreadable):
    """A sound notebook that is not this lab."""


@dataclass
class Recognised:
    file_name: str
    notebook: SentNotebook
    beside: Files  # the student's other files, such as a module of helpers
    doubts: list[str]  # what the instructor should look at


def recognise(files: Files, template: Template) -> Recognised:
    """Choose the notebook to grade, or raise `Unreadable` with the likeliest reason."""
    found, damaged = unpacked(files)
    best, names, other_work, other_files = None, [], [], list[str]()
    for name, content in found.items():
        if is_archive(content):
            continue
        try:
            notebook = read_notebook(name, content)
            _require_lab(name, notebook, template)
        except _OtherWork as fault:
            other_work.append(str(fault))
            continue
        except Unreadable as fault:
            (damaged if ".ipynb" in name.lower() else other_files).append(str(fault))
            continue
        names.append(name)
        exact = PurePosixPath(name).name == f"{template.lab}.ipynb"
        rank = _answered(notebook, template), _effort(notebook, template), exact, name
        best = (rank, notebook) if best is None or rank > best[0] else best
    if best is None:
        raise Unreadable(_why_not(files, damaged + other_work, other_files))
    (answered, *_, name), notebook = best
    if damaged and not answered:
        raise Unreadable(f"{damaged[0]} The other notebook, {name}, has no answers.")
    doubts = [f"{fault} {name} was graded instead." for fault in damaged[:1]]
    if len({found[other] for other in names}) > 1:
        doubts.append(f"There were {len(names)} versions of the lab. {name}, the fullest, counts.")
    if name != f"{template.lab}.ipynb":
        notebook.repairs.insert(0, f"{name} was recognised as the {template.lab} lab.")
    return Recognised(name, notebook, _beside(name, found), doubts)


def _require_lab(name: str, notebook: SentNotebook, template: Template) -> None:
    code = [cell.source for cell in notebook.cells if cell.is_code]
    defined = {name for source in code for name in names_in(source).binds}
    present = len(defined.intersection(template.exercises))
    claimed = {cell_id for cell in notebook.cells for cell_id in cell.ids}
    present = max(present, len(claimed.intersection(template.exercises + template.questions)))
    votes = Counter(re.findall(r"""labkit\.check\(["']([\w-]{1,50})["']""", "\n".join(code)))
    says = votes.most_common(1)[0][0] if votes else notebook.lab[:50]
    if says and says != template.lab and 2 * present <= len(template.exercises):
        raise _OtherWork(f"{name} is the {says} lab, not {template.lab}.")
    if present < (1 if says else min(2, len(template.exercises))):
        raise _OtherWork(f"{name} has none, or too few, of the exercises of {template.lab}.")


def _answered(notebook: SentNotebook, template: Template) -> int:
    cells = [names_in(cell.source) for cell in notebook.cells if cell.is_code]
    defined = {name for names in cells for name in names.binds - names.blank}
    return len(defined.intersection(template.exercises))


def _effort(notebook: SentNotebook, template: Template) -> int:
    """How many of the written questions are no longer blank."""
    blank = {template.by_id[name].source for name in template.questions}
    return -sum(cell.source.strip() in blank for cell in notebook.cells)


def _why_not(files: Files, faults: list[str], others: list[str]) -> str:
    sent = [name for name in files if name != TIMESTAMP]
    if not sent:
        return "No file was sent."
    reasons = faults or [why for why in others if why.startswith(f"{sent[0]} ") and len(sent) == 1]
    return " ".join(reasons[:3]) or f"There is no notebook in {', '.join(sent[:5])}."


def _beside(notebook: str, found: Files) -> Files:
    """The files in the notebook's folder, smallest first, as far as there is room."""
    folder, room, kept = notebook[: notebook.rfind("/") + 1], _SUPPORT_BYTES, {}
    for name in sorted(found, key=lambda name: len(found[name])):
        if name.startswith(folder) and not name.endswith(".ipynb"):
            path = name.removeprefix(folder)
            in_archive = any(f"{folder}{above}" in found for above in PurePosixPath(path).parents)
            if not in_archive and (room := room - len(found[name])) >= 0:
                kept[path] = found[name]
    return kept
