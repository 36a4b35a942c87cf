"""Find what would give an answer away: lines outside a solution's markers, and files beside it."""

import ast
import html
import io
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from pathlib import Path

from autograder.authoring import Declared, Exercise, Variable, Written
from autograder.build.master import BEGIN, END, Master, with_blanks
from autograder.build.recording import verdict_on
from autograder.build.variables import as_function
from labkit.checking.calling import undisturbed
from labkit.checking.judge import PASSED
from labkit.checking.names import Origins, called, names_in
from labkit.checking.recipes import written_into
from labkit.checking.records import Record
from labkit.commandline import Refusal
from labkit.paths import files_in

_ONLY_SHOWS = {"print", "display", "show", "tight_layout"}
_MEANT = re.compile(r"(?i)# *given\b")
# Masters; source and worked notebooks, and what is exported from them; a lab's description.
_PRIVATE = re.compile(
    r"""#(BEGINSOLUTION|BEGINHIDDENTESTS)|autograder\.authoring|"model_answer":"""
    r"""|load_checks\(|"labkit":\{"""
)
_SHORTEST = 20  # characters; less of a solution may be in any file by chance


def earned_by_blank(master: Master, task: Declared, *records: Record) -> Iterator[tuple[int, str]]:
    """Try what students get, also with its `raise` line deleted unless it might then never end."""
    if not isinstance(task, Exercise | Variable):
        return
    cell = master.solutions[task.name]
    may_loop = re.search(r"\bwhile .*:|\b(count|cycle|repeat)\(", with_blanks(cell.source, "pass"))
    blank = with_blanks(cell.source, "raise NotImplementedError()" if may_loop else "pass")
    with master.in_a_copy():
        try:
            if isinstance(task, Variable):
                answer = as_function(task, task.solved_by(blank))
            else:
                names = dict(cell.before)
                with undisturbed(), redirect_stdout(io.StringIO()):
                    exec(blank, names)
                answer = names[task.name]
        except Exception:  # it needs what the student will write
            return
        passes = any(verdict_on(record, answer).state == PASSED for record in records)
    if passes:
        yield (
            cell.line,
            f"`{task.name}` earns marks with nothing written in its blank, so students would get "
            f"the answer. Put the whole solution between {BEGIN} and {END}.",
        )


def lines_left_out(master: Master, task: Declared) -> Iterator[tuple[int, str, bool]]:
    """Each line that students get of an answer's work, what to do, and whether it ends the work.

    Lines above a blank are often a start that students are meant to have. Lines below the last
    blank are more often there because its end was marked too early.
    """
    if not (cell := master.solutions.get(task.name)):
        return
    lines = cell.source.split("\n")
    marks = [n for n, line in enumerate(lines, 1) if line.strip() in (BEGIN, END)]
    hidden = {n for a, b in zip(marks[::2], marks[1::2], strict=True) for n in range(a, b + 1)}
    for node in _work(task, cell.source, hidden):
        span = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        shown = [n for n in span if n not in hidden]
        if shown and not any(_MEANT.search(lines[n - 1]) for n in shown):
            why = (
                f"students would get this line of `{task.name}`. Put it between {BEGIN} and {END}, "
                "or end it with # given if they are meant to have it."
            )
            yield cell.line + shown[0] - 1, why, shown[0] > marks[-1]


def _work(task: Declared, source: str, hidden: set[int]) -> Iterator[ast.stmt]:
    """The simple statements that work something out for the answer. A given helper has none."""
    cell, origins = names_in(source), Origins()
    origins.read(cell)
    needed = origins.needs(task.name)[1]
    is_marked = isinstance(task, Written)
    for each in (each for each in cell.statements if is_marked or each in needed):
        span = range(each.node.lineno, (each.node.end_lineno or 0) + 1)
        if each.is_definition and hidden.isdisjoint(span):
            continue
        for node in ast.walk(each.node):
            if isinstance(node, ast.AugAssign):
                yield node
            elif isinstance(node, ast.Assign | ast.AnnAssign | ast.Return):
                values = getattr(node.value, "elts", [node.value])
                is_bare = all(isinstance(each, ast.Name | ast.Constant | None) for each in values)
                if not is_bare or any(written_into(node)):
                    yield node
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                does_work = called(node.value) not in _ONLY_SHOWS
                if does_work if is_marked else any(written_into(node)):
                    yield node


def answers_of(master: Master) -> list[str]:
    """The solutions and model answers, as they might stand in another file."""
    code = "\n".join(cell.source for cell in master.solutions.values())
    models = [task.model_answer for task in master.tasks if isinstance(task, Written)]
    return re.findall(f"(?s){BEGIN}(.*?){END}", code) + models


def refuse_telltale_files(folder: Path, answers: list[str]) -> None:
    """`folder` is the one whose files are handed out with a master."""
    for path in files_in(folder).values():
        if gives_away(path, answers):
            raise Refusal(
                f"{path} holds a solution or a copy of a lab, and students would get it. "
                "Move it out of that folder, and build again."
            )


def gives_away(path: Path, answers: list[str]) -> bool:
    sought = [text for text in map(_squeezed, answers) if len(text) >= _SHORTEST]
    return any(_tells(*file, sought) for file in _unpacked(path.name, path.read_bytes()))


def _tells(name: str, content: bytes, sought: list[str]) -> bool:
    if re.search(r"-worked\b[^/]*$", name) and not name.endswith((".csv", ".tsv")):
        return True
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = content.decode("utf-16" if is_wide else "utf-8", "ignore")
    if name.endswith((".html", ".htm", ".xml")):
        text = html.unescape(re.sub(r"<[^<>]*>", "", text))
    text = _squeezed(re.sub(r'\\n",?\s*"|\\n', "", text))  # as a notebook keeps its lines
    return bool(_PRIVATE.search(text)) or any(answer in text for answer in sought)


def _squeezed(text: str) -> str:
    return "".join(text.replace("\\", "").split())


def _unpacked(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """A file, and those inside it if it is an archive that can be read."""
    yield name, content
    with suppress(Exception):  # each kind of damage and of compression has its own error
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as zipped:
                yield from ((inner, zipped.read(inner)) for inner in zipped.namelist())
        else:
            with tarfile.open(fileobj=io.BytesIO(content)) as tarred:
                for member in tarred:
                    if member.isfile() and (file := tarred.extractfile(member)):
                        yield member.name, file.read()
