"""Change several files together, so that a full disk or an error leaves them as they were."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from labkit.paths import long_path

_TRIES, _PAUSE = 50, 0.1  # seconds


@contextmanager
def staged(files: Mapping[Path, str | bytes]) -> Iterator[None]:
    """Write each file under a temporary name, run the block, then rename them all, in order."""
    files = {long_path(path): content for path, content in files.items()}
    partial = {path: path.with_name(f".{path.name}.partial") for path in files}
    new_folders = {folder for path in files for folder in path.parents if not folder.exists()}
    try:
        for path, content in files.items():
            if sys.platform == "win32" and path.is_file():
                _move(path, path)  # find out now, while nothing has changed, if it is in use
            path.parent.mkdir(parents=True, exist_ok=True)
            partial[path].write_bytes(content.encode() if isinstance(content, str) else content)
        yield
        for path in files:
            _move(partial[path], path)
    except BaseException:
        for path in partial.values():
            with suppress(OSError):
                path.unlink()
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        raise


def _move(source: Path, target: Path) -> None:
    """Windows moves and replaces no file that is open, as it may briefly be in a virus scanner."""
    for _ in range(_TRIES):
        try:
            source.replace(target)
            return
        except PermissionError:
            if sys.platform != "win32":
                raise
            time.sleep(_PAUSE)
    why = "This file is open in another program, or is read-only. Close it and try again"
    raise PermissionError(13, why, str(target))


def write_whole(files: Mapping[Path, str | bytes]) -> None:
    with staged(files):
        pass
