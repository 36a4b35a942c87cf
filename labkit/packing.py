"""What the bundle, the site and Gradescope's zip are packed from: files and requirements."""

import io
import re
import zipfile
from importlib.metadata import requires
from pathlib import Path

from labkit.paths import DATA, PACKAGE, files_in


def contents(folder: Path, prefix: str = "", left_out: tuple[str, ...] = ()) -> dict[str, bytes]:
    """A folder's files with `prefix` before their names, less those that begin as `left_out`."""
    kept = {name: path for name, path in files_in(folder).items() if not name.startswith(left_out)}
    return {prefix + name: path.read_bytes() for name, path in kept.items()}


def library(data_prefix: str = "data/", left_out: tuple[str, ...] = ()) -> dict[str, bytes]:
    """The code and data of labkit, the same from a checkout as from an installed wheel."""
    only_in_a_wheel = ("data/", "notebooks/", "run.py")
    return contents(PACKAGE, "labkit/", only_in_a_wheel + left_out) | contents(DATA, data_prefix)


def requirements(extra: str = "") -> dict[str, str]:
    """What labkit needs, or what one of its extras adds, by the package's name."""
    lines = [line.partition(";") for line in requires("labkit") or []]
    return {
        re.split(r"[^\w.-]", package)[0]: package
        for package, _, marker in lines
        if (re.search(f"extra.*{extra}", marker) if extra else "extra" not in marker)
        and not package.startswith("numba")  # it only speeds up jobs far larger than a lab's
    }


def zipped(files: dict[str, bytes], mark: bytes = b"") -> bytes:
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
