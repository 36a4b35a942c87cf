"""Notice when a from-scratch answer hands its work to labkit, SciPy or scikit-learn."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any

LIBRARIES = {"labkit": "labkit", "scipy": "SciPy", "sklearn": "scikit-learn"}
# Importing, loading data, drawing and holding a sparse matrix do none of the work.
_HARMLESS_MODULES = ("importlib.", "labkit.datasets", "labkit.plots", "scipy.sparse._")
_HOOKS = ("__getattr__", "__dir__", "__del__")  # Python calls these of its own accord


def _library(module: str) -> str | None:
    return LIBRARIES.get(module.partition(".")[0])


class Watch:
    """Runs one call under a profiler and keeps, in `used`, the first library function entered."""

    def __init__(self, allow: list[str]) -> None:
        tools = [inspect.unwrap(pkgutil.resolve_name(name)) for name in allow]
        self._classes = tuple(filter(inspect.isclass, tools))
        self._functions = {tool.__code__ for tool in tools if not inspect.isclass(tool)}
        self.used: str | None = None
        self._excused: FrameType | None = None  # nothing below this frame counts
        self._own_code: dict[CodeType, dict[str, Any]] = {}

    def call(self, function: Callable[..., Any], args: list[Any]) -> Any:
        before, observer = sys.getprofile(), self._observe
        sys.setprofile(observer)
        try:
            result = function(*args)
            if sys.getprofile() is not observer:
                self.used = self.used or "sys.setprofile"
        finally:
            sys.setprofile(before)
        for code, namespace in self._own_code.items():
            self.used = self.used or next(_compiled_tools(code, namespace), None)
        return result

    def _observe(self, frame: FrameType, event: str, _: Any) -> None:
        if self._excused is not None:
            if event == "return" and frame is self._excused:
                self._excused = None
        elif event == "call":
            module, code = str(frame.f_globals.get("__name__")), frame.f_code
            library = _library(module)
            if module.startswith(_HARMLESS_MODULES) or (library and self._allows(frame)):
                self._excused = frame
            elif library and not module.startswith("scipy._lib"):  # wrappers; see what they call
                self.used = self.used or library
                self._excused = frame
            elif module == "__main__":
                self._own_code[code] = frame.f_globals

    def _allows(self, frame: FrameType) -> bool:
        """Whether the frame runs a hook, an allowed function, or a method of an allowed class."""
        return (
            frame.f_code.co_name in _HOOKS
            or frame.f_code in self._functions
            or isinstance(frame.f_locals.get("self"), self._classes)
        )


def _compiled_tools(code: CodeType, namespace: dict[str, Any]) -> Iterator[str]:
    """Libraries whose compiled classes or kernels `code` names: a profiler cannot see those run."""
    found = [namespace.get(name, sys.modules.get(name)) for name in code.co_names]
    seen: set[int] = set()
    while found:
        thing = found.pop()
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        if isinstance(thing, ModuleType):
            if _library(thing.__name__):
                found += [vars(thing).get(name) for name in code.co_names]
        elif callable(thing) and not inspect.isfunction(getattr(thing, "__init__", thing)):
            library = _library(str(getattr(thing, "__module__", "")))
            if library and not inspect.isfunction(thing):
                yield library
