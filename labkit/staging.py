"""Change several files together, so that a full disk or an error leaves them as they were."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def staged(files: Mapping[Path, str | bytes]) -> Iterator[None]:
    """Write each file under a temporary name, run the block, then rename them all, in order."""
    partial = {path: path.with_name(f".{path.name}.partial") for path in files}
    new_folders = {folder for path in files for folder in path.parents if not folder.exists()}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial[path].write_bytes(content.encode() if isinstance(content, str) else content)
        yield
    except BaseException:
        for path in partial.values():
            with suppress(OSError):
                path.unlink()
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        raise
    for path in files:
        partial[path].replace(path)


def write_whole(files: Mapping[Path, str | bytes]) -> None:
    with staged(files):
        pass
