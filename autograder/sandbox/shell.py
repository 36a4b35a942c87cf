"""An IPython shell with no kernel around it, which collects each cell's outputs."""

import ast
import base64
import copy
import io
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterator
from typing import Any, NoReturn, cast

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from traitlets.config import Config

from autograder.sandbox import limits
from labkit.checking.names import Statement
from labkit.checking.recipes import without_timer

_SHOWN = ["text/plain", "text/markdown", "text/latex", "image/png", "image/jpeg"]
_MOST_PIXELS = 2000
_QUICKLY = {"compress_level": 3}
_MOST_FAILURES = 200  # reported for one cell
_MOST_SIGNS, _LONGEST_SIGN = 10, 1000


class Outputs:
    """What one cell shows, up to the limits. Each item is a kind and its text."""

    def __init__(self, wanted: bool = True) -> None:
        self.items: list[list[str]] = []
        self.signs: list[list[str]] = []  # what nbgrader scores a test by, however much is shown
        self.wanted, self.cut = wanted, False
        self._room = {"text": limits.CELL_TEXT, "image": limits.REPLY // 2}

    def sign(self, kind: str, text: str) -> None:
        """Note an "error", the cell's last "value", or a write to "stderr"."""
        if kind == "stderr" and self.signs and self.signs[-1][0] == kind:
            text = self.signs.pop()[1] + text
        if text and len(self.signs) < _MOST_SIGNS:
            self.signs.append([kind, text[:_LONGEST_SIGN]])

    def add(self, kind: str, text: str) -> None:
        if kind in ("stderr", "error"):
            self.sign(kind, text)
        share = "image" if kind.startswith("image/") else "text"
        if len(self.items) >= limits.CELL_OUTPUTS and kind != "error":
            text, self.cut = "", True
        elif len(text) > self._room[share] and kind != "error":
            text, self.cut = text[: self._room[share]] if share == "text" else "", True
        self._room[share] = max(0, self._room[share] - len(text))
        if kind in ("stdout", "stderr") and self.items and self.items[-1][0] == kind:
            self.items[-1][1] += text
        elif text:
            self.items.append([kind, text])

    def show(self, data: dict[str, Any]) -> None:
        """Keep the richest form of a value that is safe to show."""
        if kind := next((kind for kind in reversed(_SHOWN) if kind in data), None):
            raw = isinstance(data[kind], bytes)
            self.add(kind, base64.b64encode(data[kind]).decode() if raw else str(data[kind]))


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: "Shell", kind: str) -> None:
        self._shell, self._kind = shell, kind

    def write(self, text: str) -> int:
        self._shell.outputs.add(self._kind, text)
        return len(text)

    def __setattr__(self, name: str, value: Any) -> None:
        """IPython would replace `write` to keep all that is printed, without any limit."""
        if name != "write":
            super().__setattr__(name, value)

    def close(self) -> None:
        """Later cells still need it."""


class _Formatter(DisplayFormatter):
    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> Any:
        """Make every figure a PNG image of moderate size, whatever the notebook has asked for."""
        if not cast(Shell, self.parent).outputs.wanted:
            return {}, {}
        if not isinstance(obj, Figure):
            return super().format(obj, _SHOWN, exclude)
        return {"image/png": _png(obj)}, {}


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.set_dpi(min(figure.dpi, _MOST_PIXELS / max(figure.get_size_inches())))
    if figure.get_constrained_layout():  # all of it lies within its frame, so one pass will do
        FigureCanvasAgg(figure).print_png(image, pil_kwargs=_QUICKLY)
    else:
        figure.savefig(image, format="png", dpi="figure", bbox_inches="tight", pil_kwargs=_QUICKLY)
    return image.getvalue()


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        cast(Shell, self.shell).outputs.show(data)

    def clear_output(self, wait: bool = False) -> None:
        shell = cast(Shell, self.shell)
        shell.outputs = Outputs(shell.outputs.wanted)


class _LastValue(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        outputs = cast(Shell, self.shell).outputs
        outputs.sign("value", str(format_dict.get("text/plain", "a figure")))
        outputs.show(format_dict)


def _one_by_one(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Cut `import a, b` in two, so that the lack of one does not cost the other."""
    for statement in statements:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                single = copy.copy(statement)
                single.names = [alias]
                yield single
        else:
            yield statement


def _ends_cell(statement: ast.stmt, error: BaseException) -> bool:
    """Whether the student meant the cell to end here, or it cannot go on."""
    exits = isinstance(statement, ast.Expr) and isinstance(error, SystemExit)
    return exits or isinstance(statement, ast.Raise) or isinstance(error, MemoryError)


def _runs_a_cell(statement: ast.stmt) -> bool:
    """A cell's magic, such as `%%time`. The statements inside it are run one by one, too."""
    call = getattr(statement, "value", None)
    return isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "run_cell_magic"


class Shell(InteractiveShell):
    outputs = Outputs()
    _goes_on = False
    _failures: list[list[str]]
    ran: list[Statement]  # each statement that has run to its end

    @classmethod
    def start(cls) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False}})
        hooks = {"displayhook_class": _LastValue, "display_pub_class": _Publisher}
        with tempfile.TemporaryDirectory() as profile:
            shell = cls.instance(config=config, ipython_dir=profile, **hooks)
        shell.db = {}  # where %cd keeps its history
        for installer in "pip", "conda", "mamba", "micromamba", "uv":
            shell.register_magic_function(shell.system, "line", installer)
        shell.register_magic_function(shell._skip_timing, "line_cell", "timeit")
        for timer in "time", "prun":
            shell.register_magic_function(shell._run_untimed, "cell", timer)
        shell._failures, shell.ran = [], []
        shell.enable_matplotlib("inline")
        warnings.filterwarnings("ignore", "To exit: use")
        return shell

    def run(self, code: str, shown: bool, goes_on: bool) -> dict[str, Any]:
        """Run a cell, and return the reply to the grader.

        With `goes_on`, a statement that fails is passed over, since it may well have worked on the
        student's machine. Each failure is reported as the statement, the error and its message.
        """
        self.collect(shown)
        self._goes_on, self._failures = goes_on, []
        # Not store_history=True: it also keeps each traceback, which can take IPython seconds.
        if shown and self.history_manager:
            self.history_manager.store_inputs(self.execution_count, code)  # a last ";" is read here
            self.execution_count += 1
        result = self.run_cell(code)
        error = result.error_before_exec or result.error_in_exec
        if isinstance(error, MemoryError):
            return {"exhausted": True}
        return {
            "outputs": self.outputs.items,
            "cut": self.outputs.cut,
            "signs": self.outputs.signs,
            "error": "" if error is None else type(error).__name__,
            "failures": self._failures[:_MOST_FAILURES],
        }

    async def run_ast_nodes(
        self,
        nodelist: list[ast.stmt],
        cell_name: str,
        interactivity: str = "last_expr",
        compiler: Any = compile,
        result: Any = None,
    ) -> bool:
        """IPython's way to run a cell's statements. Return whether any failed."""
        statements, failed = list(_one_by_one(nodelist)), False
        for statement in statements:
            shows = (
                interactivity if interactivity == "all" or statement is statements[-1] else "none"
            )
            if await super().run_ast_nodes([statement], cell_name, shows, compiler, result):
                error, failed = result.error_before_exec or result.error_in_exec, True
                source = ast.unparse(statement)[:5000]
                self._failures.append([source, type(error).__name__, str(error)[:200]])
                if not self._goes_on or _ends_cell(statement, error):
                    break
            elif not _runs_a_cell(statement):
                self.ran += without_timer(Statement(statement))
        return failed

    def _run_untimed(self, line: str, cell: str) -> None:
        self.run_cell(cell)

    def _skip_timing(self, line: str, cell: str = "") -> None:
        print("[%timeit is not run when a lab is graded.]")

    def collect(self, wanted: bool) -> None:
        """Begin a new set of outputs."""
        self.outputs = Outputs(wanted)
        sys.stdout, sys.stderr = _Stream(self, "stdout"), _Stream(self, "stderr")

    def init_display_formatter(self) -> None:
        self.display_formatter = _Formatter(parent=self)

    def init_virtualenv(self) -> None:
        pass

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        """Always inline. pyplot's hook goes last, or it would draw each figure once for nobody."""
        chosen = super().enable_matplotlib("inline")
        pyplot.uninstall_repl_displayhook()
        pyplot.install_repl_displayhook()
        return chosen

    def ask_exit(self) -> None:
        raise SystemExit

    def system(self, cmd: str) -> None:
        """Skip the command without an error, so that the rest of its cell still runs."""
        print("[Shell commands and installers are not run when a lab is graded.]")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> NoReturn:
        """The code wants what the command prints, and no stand-in for that would be right."""
        raise OSError("Shell commands are not run when a lab is graded.")

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """The notebook's own lines and the error. IPython's tracebacks take 0.2 s each."""
        error: Any = (exc_tuple or sys.exc_info())[1]
        if hasattr(error, "_render_traceback_"):
            lines = error._render_traceback_()
        else:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if frame.filename.startswith("<ipython-input")]
            lines = [f"Line {frame.lineno}: {frame.line}" for frame in own[-5:]]
            lines += traceback.format_exception_only(error)
        self.outputs.add("error", "\n".join(line.rstrip() for line in lines)[:5000])

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror
