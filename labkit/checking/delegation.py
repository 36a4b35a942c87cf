"""Notice when a from-scratch answer calls labkit, SciPy or scikit-learn, and say what it called."""

import dis
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

LIBRARIES = {"labkit": "labkit", "scipy": "SciPy", "sklearn": "scikit-learn"}
# Importing, loading data, drawing and holding a sparse matrix do none of the work.
_HARMLESS_MODULES = (
    "importlib.",
    "labkit.checking",
    "labkit.datasets",
    "labkit.plots",
    "scipy.sparse._",
)
_HOOKS = ("__getattr__", "__dir__", "__del__")  # Python calls these of its own accord
_GO_BETWEENS = ("numpy", "pandas", "matplotlib", "seaborn", "scipy._lib")
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FAST", "LOAD_DEREF")


def _library(module: Any) -> str | None:
    return LIBRARIES.get(str(module).partition(".")[0])


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


class Watch:
    """Runs one call under a profiler. `used` then holds the library and the name of the call."""

    def __init__(self, allow: list[str]) -> None:
        self._allowed = [inspect.unwrap(pkgutil.resolve_name(name)) for name in allow]
        self._classes = tuple(filter(inspect.isclass, self._allowed))
        self._functions = {tool.__code__ for tool in self._allowed if inspect.isfunction(tool)}
        self.used: tuple[str, str] | None = None
        self._excused: FrameType | None = None  # nothing below this frame counts
        # A profiler cannot see compiled code run. These are the calls of it that the answer holds.
        self._compiled: dict[CodeType, dict[int, tuple[str, str]]] = {}

    def call(self, function: Callable[..., Any], args: list[Any], afresh: Callable[[], Any]) -> Any:
        """Call `function`, and again on `afresh()` if it may have called compiled code."""
        before, observer = sys.getprofile(), self._observe
        sys.setprofile(observer)
        try:
            result = function(*args)
            if sys.getprofile() is not observer:
                self.used = self.used or ("Python", "sys.setprofile")
        finally:
            sys.setprofile(before)
        if not self.used and any(self._compiled.values()):
            self._step_through(function, afresh())
        return result

    def _observe(self, frame: FrameType, event: str, _: Any) -> None:
        if self._excused is not None:
            if event == "return" and frame is self._excused:
                self._excused = None
        elif event == "call":
            module = _module(frame)
            if module.startswith(_HARMLESS_MODULES):
                self._excused = frame
            elif (library := _library(module)) and not module.startswith(_GO_BETWEENS):
                self._excused = frame
                if not (self.used or self._allows(frame)):
                    self.used = self._accusation(frame, library)
        elif event == "return" and _module(frame) == "__main__":
            self._note_compiled_calls(frame)

    def _note_compiled_calls(self, frame: FrameType) -> None:
        if frame.f_code not in self._compiled:
            self._compiled[frame.f_code] = {
                name.call: (library, name.text)
                for name, tool, library in self._tools(frame)
                if name.call is not None and _is_compiled(tool)
            }

    def _allows(self, frame: FrameType) -> bool:
        """Whether the frame runs a hook, an allowed function, or a method of an allowed class."""
        return (
            frame.f_code.co_name in _HOOKS
            or frame.f_code in self._functions
            or isinstance(frame.f_locals.get("self"), self._classes)
        )

    def _accusation(self, entered: FrameType, library: str) -> tuple[str, str] | None:
        """The call as the answer spells it. What pandas calls for its own ends does not count."""
        caller, direct = entered.f_back, True
        while caller and _module(caller).startswith(_GO_BETWEENS):
            direct = direct and bool(_library(_module(caller)))
            caller = caller.f_back
        if caller and not _library(_module(caller)):
            names = [name for name, _, home in self._tools(caller) if home == library]
            if names:
                return library, min(names, key=lambda name: abs(name.line - caller.f_lineno)).text
        return (library, entered.f_code.co_qualname) if direct else None

    def _tools(self, frame: FrameType) -> Iterator[tuple["_Name", Any, str]]:
        """The forbidden functions and classes that a frame's code names, with their library."""
        for name in _names(frame.f_code):
            first, *rest = name.text.split(".")
            thing: Any = frame.f_locals.get(first, frame.f_globals.get(first))
            for part in rest:
                if isinstance(thing, ModuleType):
                    thing = vars(thing).get(part)
            library = callable(thing) and _library(getattr(thing, "__module__", ""))
            if library and not any(inspect.unwrap(thing) is tool for tool in self._allowed):
                yield name, thing, library

    def _step_through(self, function: Callable[..., Any], arguments: list[Any]) -> None:
        def step(frame: FrameType, event: str, _: Any) -> Any:
            calls = self._compiled.get(frame.f_code)
            if not calls:
                return None
            frame.f_trace_opcodes = True
            if event == "opcode":
                self.used = self.used or calls.get(frame.f_lasti)
            return step

        before = sys.gettrace()
        sys._getframe().f_trace_opcodes = True  # Python 3.12 wants this set before it traces
        sys.settrace(step)
        try:
            function(*arguments)
        finally:
            sys.settrace(before)


def _is_compiled(tool: Any) -> bool:
    entry = tool.__init__ if inspect.isclass(tool) else type(tool).__call__
    return not (inspect.isfunction(tool) or inspect.ismethod(tool) or inspect.isfunction(entry))


class _Name(NamedTuple):
    text: str  # such as "np.linalg.norm"
    line: int
    call: int | None  # the offset of the instruction that calls it, if one does


@lru_cache(maxsize=256)
def _names(code: CodeType) -> list[_Name]:
    """The dotted names that `code` reads."""
    texts: dict[Any, str] = {}
    calls: dict[Any, int] = {}
    latest = None
    for instruction in dis.get_instructions(code):
        where, operation = instruction.positions, instruction.opname
        start = where and (where.lineno or 0, where.col_offset)
        if operation.startswith(_LOADS) and isinstance(instruction.argval, str):
            texts[start], latest = instruction.argval, start
        elif operation in ("LOAD_ATTR", "LOAD_METHOD") and latest:
            texts[latest] += f".{instruction.argval}"
        elif operation != "EXTENDED_ARG":
            latest = None
            if operation.startswith("CALL"):
                calls.setdefault(start, instruction.offset)
    return [_Name(text, start[0], calls.get(start)) for start, text in texts.items() if start]
