"""Put a finished book or site in its folder, replacing only what an earlier build put there.

A manifest lists each file's digest and name, so a file that the reader has changed is theirs.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from labkit.commandline import Refusal

MANIFEST = ".labkit-book"


def check_destination(out: Path) -> None:
    """Refuse now, rather than after minutes of work, a folder that cannot take the book."""
    nearest = next(path for path in [out, *out.parents] if path.exists())
    if not nearest.is_dir():
        raise Refusal(f"{nearest} is a file. Name a folder for the book.")
    if not os.access(nearest, os.W_OK):
        raise Refusal(f"You cannot write in {nearest}. Name another folder for the book.")
    if not (out / MANIFEST).exists() and any(out.glob("[!.]*")):
        raise Refusal(f"{out} holds other files. Name a new or empty folder for the book.")
    _refuse_to_replace(out, {line.partition("  ")[2] for line in _manifest(out)}, _ours(out))


def publish(site: Path, out: Path) -> None:
    """Copy first and rename afterwards, so that a full disk leaves the earlier book whole."""
    new, old = _entries(site), _ours(out)
    _refuse_to_replace(out, new, old)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f"{MANIFEST}-", dir=out) as temporary:
        staging = Path(temporary)
        shutil.copytree(site, staging, copy_function=shutil.copyfile, dirs_exist_ok=True)
        # If the renaming is cut short, the next build must know the files of both books.
        _write_manifest(out, staging, [*old.values(), *new.values()])
        for name in new:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(out / name)
        for name in old.keys() - new.keys():
            _remove(out, Path(name))
        _write_manifest(out, staging, new.values())


def _entry(folder: Path, name: str) -> str:
    return f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}"


def _files(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def _entries(folder: Path) -> dict[str, str]:
    return {name: _entry(folder, name) for name in _files(folder)}


def _manifest(out: Path) -> set[str]:
    path = out / MANIFEST
    return set(path.read_text(encoding="utf-8").splitlines()) if path.exists() else set()


def _ours(out: Path) -> dict[str, str]:
    """The entries of the files in `out` that are still as a build left them."""
    lines = _manifest(out)
    names = {line.partition("  ")[2] for line in lines}.intersection(_files(out))
    return {name: entry for name in names if (entry := _entry(out, name)) in lines}


def _refuse_to_replace(out: Path, names: Iterable[str], ours: dict[str, str]) -> None:
    for name in sorted(set(names) - ours.keys()):
        files_for_folders = [
            out / folder for folder in Path(name).parents if (out / folder).is_file()
        ]
        for path in filter(os.path.lexists, [out / name, *files_for_folders]):
            raise Refusal(
                f"{path} was added or changed after the book was built. "
                "Move it elsewhere, or name another folder."
            )


def _write_manifest(out: Path, staging: Path, entries: Iterable[str]) -> None:
    (staging / MANIFEST).write_text("\n".join(sorted(set(entries))) + "\n", encoding="utf-8")
    (staging / MANIFEST).replace(out / MANIFEST)


def _remove(out: Path, name: Path) -> None:
    (out / name).unlink()
    with suppress(OSError):  # raised at the first folder that still holds something
        for folder in name.parents[:-1]:
            (out / folder).rmdir()
