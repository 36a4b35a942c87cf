"""Where the course's data and notebooks are: inside the installed package, or beside a checkout."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).parent
_HOME = PACKAGE if (PACKAGE / "data").is_dir() else PACKAGE.parent
DATA = _HOME / "data"
NOTEBOOKS = _HOME / "notebooks"
# A site built with --solutions has the first, the whole project the second, and a bundle neither.
_IN_A_SITE, _WITH_THE_MASTERS = NOTEBOOKS, PACKAGE.parent / "autograder" / "labs"
SOLUTIONS = (_IN_A_SITE if (_IN_A_SITE / "solutions").is_dir() else _WITH_THE_MASTERS) / "solutions"
RUN_SCRIPT = _HOME / "run.py"

_CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|(COM|LPT)[\d¹²³]|CONIN\$|CONOUT\$) *(\..*)?", re.IGNORECASE)


def long_path(path: Path) -> Path:
    """The same place, in the form in which Windows takes more than 260 characters."""
    full = os.path.abspath(path)  # noqa: PTH100
    if sys.platform != "win32" or full.startswith(("\\\\?\\", "\\\\.\\")):
        return path
    return Path(f"\\\\?\\UNC{full[1:]}" if full.startswith("\\\\") else f"\\\\?\\{full}")


def plain_path(path: Path | str) -> str:
    """What `long_path` gave, as people write it."""
    return str(path).replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\")


def is_reserved(name: str) -> bool:
    """Whether this system cannot give a file this name, as Windows cannot `aux.py` or `notes.`."""
    return sys.platform == "win32" and bool(_DEVICE.fullmatch(name) or name.endswith((".", " ")))


def is_clutter(parts: Iterable[str]) -> bool:
    """What systems and editors leave behind, such as `.ipynb_checkpoints`."""
    return any(part in _CLUTTER or (part[0] == "." and part != "..") for part in parts)


def files_in(folder: Path) -> dict[str, Path]:
    """The files below a folder by relative name, less clutter. No linked folder is entered."""
    found = {}
    for parent, folders, names in os.walk(folder, onerror=_raise) if folder.is_dir() else []:
        folders[:] = sorted(name for name in folders if not is_clutter([name]))
        for path in (Path(parent, name) for name in sorted(names)):
            if path.is_file() and not is_clutter([path.name]):
                found[path.relative_to(folder).as_posix()] = path
    return found


def _raise(error: OSError) -> None:
    raise error
