"""Read a master, run its cells, and collect the tasks that it declares."""

import ast
import io
import linecache
import re
import shutil
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import (
    AbstractContextManager,
    chdir,
    contextmanager,
    redirect_stderr,
    redirect_stdout,
    suppress,
)
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder import authoring
from autograder.authoring import Computed, Declared, MarkedCode, Variable, Written
from autograder.build.faults import Fault, explain, line_of
from autograder.build.variables import prepare
from autograder.course import choose, digest_of
from labkit.checking.names import names_in
from labkit.commandline import Refusal
from labkit.paths import files_in

SHIPPED = Path(__file__).parent.parent / "labs"
BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
_DECLARES = re.compile(
    r"(?m)^(\w+ *= *)?(Exercise|Variable|Quiz|Written|MarkedCode)\((?=[^)]*\btitle=)"
    r"|^@\w+\.(mistake\(|hidden$|also_correct$)"
)
_FILE_READ = re.compile(
    r"""(?m)^[^#\n]*\b(?:read_[a-z]+|loadtxt|genfromtxt)\(r?["']([^"'\n]+)["'][,)]"""
)
_MARKERS = re.compile(r"(?im)^\s*#+\s*(begin|end)\W*solution.*$")
# nbgrader acts on these words wherever they stand. Its other regions have no place in a master.
_NBGRADERS = re.compile(
    r"(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)"
    r"|(?i:^\s*(#+|=+)\s*(begin|end)\W*(hidden\W*tests?|mark\W*scheme))|^\s*### (HASHED )?AUTOTEST"
)
_AS_SPEC = 'students would see this cell. Begin it: # %% tags=["spec"]'


@dataclass(eq=False)
class Cell:
    kind: str  # "prose", "given", "answer" (it holds a solution) or "spec" (instructors only)
    source: str
    line: int
    tags: list[str]
    tasks: list[Declared] = field(default_factory=list)  # declared here
    uses_answer: bool = False
    before: dict[str, Any] = field(default_factory=dict)  # a student's variables, as it begins

    @property
    def binds(self) -> set[str]:
        """The names that it sets in a student's notebook."""
        return names_in(self.source).binds if self.kind in ("given", "answer") else set()


@dataclass
class Master:
    path: Path
    cells: list[Cell]
    solutions: dict[str, Cell] = field(default_factory=dict)  # by the task's name

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def title(self) -> str:
        heading = re.search(r"(?m)^# (.+)", self.cells[0].source) if self.cells else None
        return heading[1] if heading else self.name

    @property
    def tasks(self) -> list[Declared]:
        return [task for cell in self.cells for task in cell.tasks]

    @property
    def labels(self) -> dict[str, str]:
        """Such as "Exercise 3" or "Question 1", by the task's name."""
        counts: Counter[str] = Counter()
        labels = {}
        for task in self.tasks:
            word = "Question" if isinstance(task, Written) else "Exercise"
            counts[word] += 1
            labels[task.name] = f"{word} {counts[word]}"
        return labels

    @property
    def statements(self) -> dict[str, Cell]:
        """The prose just before each task, by the task's name."""
        found, prose = {}, None
        for cell in self.cells:
            prose = cell if cell.kind == "prose" else prose
            for task in cell.tasks:
                if prose is None:
                    raise self.refuse(
                        cell,
                        f"{task.name} needs a markdown cell of its own above it, which states it.",
                    )
                found[task.name], prose = prose, None
        return found

    @property
    def folder(self) -> Path:
        """Files in this folder, if it exists, are handed out beside the notebook."""
        return self.path.with_suffix("")

    def in_its_folder(self) -> AbstractContextManager[Any]:
        return chdir(self.folder if self.folder.is_dir() else Path())

    @contextmanager
    def in_a_copy(self) -> Iterator[None]:
        """Solutions run in a copy of the folder, so that what they save is not handed out."""
        if not self.folder.is_dir():
            yield
            return
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            for name, path in files_in(self.folder).items():
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, Path(scratch, name))
            with chdir(scratch):
                yield

    def at(self, line: int) -> str:
        return f"{self.path.name}, line {line}:"

    def refuse(self, cell: Cell, why: str) -> Refusal:
        return Refusal(f"{self.at(cell.line)} {why}")

    @contextmanager
    def blaming(self, task: Declared) -> Iterator[None]:
        """Whatever goes wrong within is refused, at the nearest line that is known."""
        cell = next(cell for cell in self.cells if any(task is each for each in cell.tasks))
        declaration = _DECLARES.search(cell.source)
        line = cell.line + cell.source.count("\n", 0, declaration.start() if declaration else 0)
        try:
            with self.in_a_copy():
                yield
        except Fault as fault:
            cause = fault.__cause__
            where = self.at((cause and line_of(cause, self.path)) or fault.line or line)
            more = f" {explain(cause, self.folder)}" if cause else ""
            raise Refusal(f"{where} {fault}{more}") from fault
        except (Exception, SystemExit) as error:
            where = self.at(line_of(error, self.path) or line)
            raise Refusal(f"{where} {task.name}: {explain(error, self.folder)}") from error


def masters_in(folder: Path, chosen: list[str] | None = None) -> list[Path]:
    names = sorted(path.stem for path in folder.glob("[!.]*.py"))
    return [folder / f"{name}.py" for name in choose(names, chosen)]


def digest_of_master(path: Path, content: bytes) -> str:
    """It changes with the master's content or its files, but not with the system's line ends."""
    files = {name: file.read_bytes() for name, file in files_in(path.with_suffix("")).items()}
    return digest_of(files | {"": content.replace(b"\r\n", b"\n")})


def with_blanks(solution: str, filler: str) -> str:
    """A solution's cell, with one line in place of each part that is withheld."""
    return re.sub(f"(?s){BEGIN}.*?{END}", filler, solution)


def read_master(path: Path) -> Master:
    """Run the master. Cells that students get cannot see names that only spec cells define."""
    import matplotlib.pyplot as plt

    if not re.fullmatch(r"[A-Za-z][\w-]*", path.stem):
        raise Refusal(f"{path.name}: name a master with letters, digits, - and _ only.")
    master = Master(path.resolve(), [])
    _read_cells(master)
    student: dict[str, Any] = {"__name__": "__main__", "display": print, "input": _no_input}
    instructor: dict[str, Any] = dict(student)
    plt.switch_backend("agg")
    for cell in master.cells:
        if cell.kind == "prose":
            continue
        before = cell.before = dict(student)
        with master.in_a_copy() if cell.kind == "answer" else master.in_its_folder():
            _run(master, cell, instructor if cell.kind == "spec" else student)
        instructor.update((k, v) for k, v in student.items() if before.get(k) is not v)
        plt.close("all")
        for task in cell.tasks:
            _pair(master, cell, task, student)
    _check_independence(master)
    _check_whole(master)
    for task in master.tasks:
        statement = master.statements[task.name].source
        if isinstance(task, Computed):
            task.statement = statement
    return master


def _no_input(*_: Any) -> str:
    raise EOFError("nobody is there to type")


def _read_cells(master: Master) -> None:
    import jupytext

    content = master.path.read_bytes()
    try:
        text = master.path.read_text(encoding="utf-8-sig")
        cells = jupytext.reads(text, "py:percent").cells
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        why = "this is not UTF-8 text. Save the file with that encoding."
        raise Refusal(f"{master.at(line)} {why}") from None
    except Exception as error:  # whatever jupytext, YAML or nbformat make of a faulty heading
        raise _bad_heading(master, text, error) from error
    lines, line = text.split("\n"), 0
    for cell in (cell for cell in cells if cell.source.strip()):
        source = cell.source.strip("\n")
        first = source.strip().partition("\n")[0].strip()
        line = next((n for n in range(line, len(lines)) if first in lines[n]), line)
        tags = cell.metadata.get("tags", [])
        if cell.cell_type != "code":
            kind = "prose"
        elif "spec" in tags:
            kind = "spec"
        else:
            kind = "answer" if _MARKERS.search(source) else "given"
        found = Cell(kind, source, line + 1, tags)
        line += source.strip().count("\n") + 1
        if kind == "prose" and (_MARKERS.search(source) or _DECLARES.search(source)):
            raise master.refuse(
                found,
                "this markdown cell runs on into a solution or a declaration, which students would "
                'see. End its text with """, and begin the code with a line # %%.',
            )
        if kind == "prose" and "spec" in tags:  # the author's own note
            continue
        if kind != "spec" and _means_spec(cell.metadata):
            as_prose = _AS_SPEC.replace("%%", "%% [markdown]")
            raise master.refuse(found, as_prose if kind == "prose" else _AS_SPEC)
        _check_markers(master, found)
        master.cells.append(found)


def _means_spec(heading: dict[str, Any]) -> bool:
    """Such as `tags=["Spec"]`, `tag=["spec"]` or a bare `spec`, but not a title with that word."""
    rest = {key: value for key, value in heading.items() if key != "title"}
    is_title = re.fullmatch(r"(?i)\W*(tags?\W+)?specs?\W*", str(heading.get("title", "")))
    return bool(is_title or re.search(r"(?i)\bspecs?\b", repr(rest)))


def _check_markers(master: Master, cell: Cell) -> None:
    """Of a spec cell, only the text in quotes can reach a notebook."""
    texts = [(cell.line, cell.source)] if cell.kind != "spec" else []
    with suppress(SyntaxError, ValueError):  # running the cell will say what is wrong with it
        nodes = ast.walk(ast.parse(cell.source)) if cell.kind == "spec" else ()
        quoted = [node for node in nodes if isinstance(node, ast.Constant)]
        texts += [(cell.line + node.lineno - 1, str(node.value)) for node in quoted]
    for first, text in texts:
        for number, line in enumerate(text.split("\n"), first):
            is_ours = cell.kind == "answer" and _MARKERS.match(line)
            if is_ours or not (found := _NBGRADERS.search(line)):
                continue
            advice = (
                'Take it out. Hidden cases go in a cell that begins # %% tags=["spec"], under '
                "@exercise.hidden, and a mark scheme is a task's `rubric`."
            )
            if "SOLUTION" in found[0]:
                advice = f"Take it out, or give {BEGIN} and {END} lines of their own in the code."
            marker = found[0].strip("#= \t")
            raise Refusal(f"{master.at(number)} a master cannot have {marker} here. {advice}")


def _bad_heading(master: Master, text: str, error: Exception) -> Refusal:
    import jupytext

    line = 1
    for number, heading in enumerate(text.split("\n"), 1):
        try:
            jupytext.reads(f"{heading}\npass" if heading.startswith("# %%") else "", "py:percent")
        except Exception:
            line = number
            break
    return Refusal(
        f"{master.at(line)} this heading cannot be read ({str(error).partition(chr(10))[0]}). "
        'Begin each cell with # %%, # %% [markdown] or # %% tags=["spec"].'
    )


def _run(master: Master, cell: Cell, namespace: dict[str, Any]) -> None:
    linecache.checkcache(str(master.path))
    authoring.declared.clear()
    is_private = re.search(r"(?m)^(from|import) autograder\b|\bautograder\.", cell.source)
    if cell.kind != "spec" and (is_private or _DECLARES.search(cell.source)):
        raise master.refuse(cell, _AS_SPEC)
    marks = [match[0].strip() for match in _MARKERS.finditer(cell.source)]
    if cell.kind == "answer" and marks != [BEGIN, END] * (len(marks) // 2):
        raise master.refuse(cell, f"wrap each solution in the two lines {BEGIN} and {END}.")
    unread = io.StringIO()
    try:
        with (
            redirect_stdout(unread),
            redirect_stderr(unread),
            warnings.catch_warnings(action="ignore"),
        ):
            # The lines are numbered as in the file.
            exec(compile("\n" * (cell.line - 1) + cell.source, master.path, "exec"), namespace)
    except (Exception, SystemExit) as error:
        where = master.at(line_of(error, master.path) or cell.line)
        raise Refusal(f"{where} {explain(error, master.folder)}") from error
    if cell.kind != "spec" and authoring.declared:
        raise master.refuse(cell, _AS_SPEC)
    for task in authoring.declared:
        if not any(task is known for known in master.tasks):
            cell.tasks.append(task)


def _pair(master: Master, cell: Cell, task: Declared, student: dict[str, Any]) -> None:
    """Give a task the solution that stands above it."""
    if not (task.name.isidentifier() and task.name.isascii()):
        raise master.refuse(cell, f"{task.name!r} must be a Python name, such as mean_rides.")
    if [other.name for other in master.tasks].count(task.name) > 1:
        raise master.refuse(cell, f"two tasks are called {task.name!r}. Rename one.")
    if not isinstance(task, Computed | MarkedCode):
        return
    above = master.cells[: master.cells.index(cell)]
    solution = next((each for each in reversed(above) if each.kind == "answer"), None)
    is_taken = solution in master.solutions.values()
    if not solution or is_taken or (isinstance(task, Computed) and task.name not in solution.binds):
        raise master.refuse(
            cell,
            f"`{task.name}` must be defined just above, in a cell of its own, with its solution "
            f"between {BEGIN} and {END}.",
        )
    master.solutions[task.name] = solution
    if isinstance(task, Variable):
        given = [
            each.source for each in above if each.kind == "given" and "figure" not in each.tags
        ]
        with master.blaming(task):
            prepare(task, given, solution.source, student)
        task.line = solution.line


def _check_independence(master: Master) -> None:
    """Find the cells that use an answer, and refuse a solution that would fail with another."""
    from_answers: set[str] = set()
    from_figures: set[str] = set()
    withheld: set[str] = set()  # set only by a solution, so a student may have no such name
    for cell in master.cells:
        if cell.kind not in ("given", "answer"):
            continue
        names = names_in(cell.source)
        reads, imported = names.reads - cell.binds, names.imports
        borrowed = sorted(reads & from_answers)
        cell.uses_answer = bool(borrowed)
        if borrowed and (cell.kind == "answer" or "figure" in cell.tags):
            raise master.refuse(
                cell,
                f"this cell uses `{borrowed[0]}`, so one wrong answer would spoil it too. Work out "
                "what it needs from the lab's own data.",
            )
        if drawn := sorted(reads & from_figures):
            raise master.refuse(
                cell, f"`{drawn[0]}` comes from a figure cell. Set it in a cell without that tag."
            )
        if lacking := sorted(reads & withheld):
            raise master.refuse(
                cell, f"`{lacking[0]}` is set only inside a solution. Set it in a cell of its own."
            )
        from_answers -= cell.binds
        from_figures -= cell.binds
        withheld -= cell.binds
        if cell.kind == "answer" or cell.uses_answer:
            from_answers |= cell.binds - imported
        elif "figure" in cell.tags:
            from_figures |= cell.binds - imported
        if cell in master.solutions.values() and not names.functions & master.solutions.keys():
            earlier = master.cells[: master.cells.index(cell)]
            known = set(master.solutions).union(*(c.binds for c in earlier if c.kind == "given"))
            shown = names_in(with_blanks(cell.source, "pass"))
            withheld |= cell.binds - shown.binds - known


def will_fail_elsewhere(master: Master) -> Iterator[tuple[int, str]]:
    """What builds on this machine and would fail for students: each line, and what to do."""
    has_labkit = False
    for cell in master.cells:
        has_labkit |= "labkit" in cell.binds
        if not has_labkit and any(not isinstance(task, Written) for task in cell.tasks):
            yield cell.line, "checks need labkit. Add `import labkit` to the first code cell."
            has_labkit = True
        for found in _FILE_READ.finditer(cell.source if cell.kind in ("given", "answer") else ""):
            if found[1].removeprefix("./") not in files_in(master.folder):
                yield (
                    cell.line + cell.source.count("\n", 0, found.start()),
                    f"students and the grader will not have {found[1]}. Put the file in "
                    f"{master.folder.parent.name}/{master.name}/, and read it by its name alone.",
                )


def _check_whole(master: Master) -> None:
    for cell in master.cells:
        if cell.kind == "answer" and cell not in master.solutions.values():
            raise master.refuse(
                cell,
                "no task is declared for this solution. Put a spec cell below it, with an "
                "Exercise, a Variable or MarkedCode.",
            )
    if not master.tasks:
        raise Refusal(
            f"{master.at(1)} no task is declared. Begin each cell with a line # %%, and declare "
            'a task in one that begins # %% tags=["spec"].'
        )
