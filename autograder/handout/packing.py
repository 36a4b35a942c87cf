"""What the student bundle and Gradescope's zip share: files, requirements and the archive."""

import io
import re
import zipfile
from importlib.metadata import requires
from pathlib import Path

from autograder.handout.released import files_in


def contents(folder: Path, top: str, left_out: tuple[str, ...] = ()) -> dict[str, bytes]:
    """A folder's files, named as if it were `top`, less those whose names begin as `left_out`."""
    kept = {name: path for name, path in files_in(folder).items() if not name.startswith(left_out)}
    return {f"{top}/{name}": path.read_bytes() for name, path in kept.items()}


def requirements(extra: str = "") -> dict[str, str]:
    """What labkit needs, or what one of its extras adds, by the package's name."""
    lines = [line.partition(";") for line in requires("labkit") or []]
    return {
        re.split(r"[^\w.-]", package)[0]: package
        for package, _, marker in lines
        if (re.search(f"extra.*{extra}", marker) if extra else "extra" not in marker)
    }


def zipped(files: dict[str, bytes], mark: bytes) -> bytes:
    """A zip whose files everyone may read, and whose scripts everyone may run."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = mark
        for name in sorted(files):
            archive.writestr(name, files[name])
            mode = 0o100755 if files[name].startswith(b"#!") else 0o100644
            archive.filelist[-1].external_attr = mode << 16
            archive.filelist[-1].create_system = 3  # Unix, or the mode would be ignored
    return content.getvalue()


def has_mark(path: Path, mark: bytes) -> bool:
    """Whether `zipped` made this file, so that it may be replaced."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == mark
