"""Which files a student's code may read: Python and its libraries, and no solutions."""

import site
import sys
import sysconfig
import zoneinfo
from collections.abc import Iterable, Iterator
from pathlib import Path

from autograder.sandbox.landlock import LIST, READ
from labkit.paths import DATA, PACKAGE

_SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /bin /usr/bin
    /usr/share/fonts /etc/ld.so.cache /etc/localtime /etc/mime.types
    /dev/zero /dev/random /dev/urandom /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
"""
_OWN_PACKAGE = Path(__file__).parent.parent


def readable(also: Iterable[Path], private: Iterable[Path]) -> list[tuple[str, int]]:
    """Landlock's rules for the libraries and `also`, leaving out whatever is `private`."""
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    libraries = [*map(Path, _SYSTEM.split()), *(prefix / "lib" for prefix in prefixes)]
    python = [Path(sys.executable), Path(sys.prefix, "pyvenv.cfg"), *map(Path, zoneinfo.TZPATH)]
    imported = {Path(entry).resolve() for entry in sys.path if Path(entry).is_dir()}
    # Another Python's packages may include another labkit, with its masters.
    others = {path.resolve() for root in libraries for path in root.glob("python*/*-packages")}
    masters = [_OWN_PACKAGE, *(folder / _OWN_PACKAGE.name for folder in imported)]
    closed = {path.resolve() for path in [*private, *masters, *others - imported] if path.exists()}
    roots = [*libraries, *python, *_importable(imported), PACKAGE, DATA, *also]
    rules: dict[str, int] = {}
    for root in {path.resolve() for path in roots if path.exists()}:
        # A Python may be kept inside a course, but the course's other folders stay closed.
        rules |= dict(_around(root, {path for path in closed if path not in root.parents}))
        if root in imported:
            rules.setdefault(str(root), LIST)
    return list(rules.items())


def _importable(folders: set[Path]) -> Iterator[Path]:
    """Python's own folders whole. Of others on its path, only packages; of a checkout, nothing."""
    own = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    for folder in folders:
        if folder in {Path(path).resolve() for path in own}:
            yield folder
        elif not (folder / "pyproject.toml").exists():
            yield from (marker.parent for marker in folder.glob("*/__init__.py"))
            yield from (path for end in ("libs", "dist-info") for path in folder.glob(f"*.{end}"))


def _around(path: Path, closed: set[Path]) -> Iterator[tuple[str, int]]:
    """Landlock cannot make exceptions, so open all that lies beside the way to a closed path."""
    inside = {item for item in closed if item.is_relative_to(path)}
    if not inside:
        yield str(path), READ
    elif path not in inside:
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _around(entry, inside)
