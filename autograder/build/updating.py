"""Take the changes that a newer labkit has made to its labs, and keep the instructor's own.

`shipped/<lab>.py` in a course is the master as labkit last gave it. The changes on each side are
measured from that.
"""

import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from itertools import count
from pathlib import Path

from autograder.build.install import build_course
from autograder.build.master import SHIPPED, masters_in
from autograder.course import Course
from labkit.commandline import Refusal
from labkit.staging import write_whole

Lines = list[str]
_FORMAT_1 = SHIPPED / "format-1.tar.xz"  # what courses of that format began with; they kept no copy


@dataclass
class Update:
    course: Course
    name: str
    base: Lines
    own: Lines | None  # None if the course lacks this lab
    shipped: Lines

    @classmethod
    def of(cls, course: Course, path: Path) -> "Update":
        own, shipped = _lines(course.masters / path.name), _lines(path)
        base = _lines(course.shipped(path.stem)) or _likeliest_base(path.name, own, shipped)
        return cls(course, path.stem, base, own or None, shipped)

    @property
    def is_new(self) -> bool:
        return self.own is not None and self.shipped not in (self.base, self.own)

    def describe(self) -> str:
        if self.own is None:
            return f"{self.name}: not in this course."
        if not self.is_new:
            return f"{self.name}: up to date."
        changed = (
            f"{self.name}: labkit has changed it in {len(_edits(self.base, self.shipped))} places"
        )
        if self.own == self.base:
            return f"{changed}. You have not edited it."
        clashes = len(merge(self.base, self.own, self.shipped)[1])
        return f"{changed}, and you in {len(_edits(self.base, self.own))}. Clashes: {clashes}."

    def diff(self) -> Iterator[str]:
        return unified_diff(self.base, self.shipped, "as it was shipped", "now", lineterm="")

    def take(self) -> Iterator[str]:
        """Merge and rebuild. If the result does not build, the master stays as it was."""
        master = self.course.masters / f"{self.name}.py"
        merged, clashes = merge(self.base, self.own or self.base, self.shipped)
        before = master.read_bytes() if self.own else None
        earlier = self._free_path("py")
        write_whole(({earlier: before} if before else {}) | {master: _text(merged)})
        try:
            build_course(self.course, [self.name], discard_marks=False)
        except BaseException as error:
            if before:
                earlier.replace(master)
            else:
                master.unlink()
            if not isinstance(error, Refusal):
                raise
            write_whole({(tried := self._free_path("merged.py")): _text(merged)})
            raise Refusal(
                f"{self.name} is unchanged, as it would not build with the changes. {error} "
                f"That is in {tried}: mend it, put it in place of {master}, build, and run "
                f"`autograder update {self.name} --skip`."
            ) from None
        self.skip()
        yield f"{self.name}: {f'updated; the master before is {earlier}' if before else 'added'}."
        if clashes:
            write_whole({(left := self._free_path("not-taken.txt")): "\n".join(clashes)})
            yield f"  Where both had changed the same lines, yours stay. labkit's are in {left}."

    def skip(self) -> None:
        """Count labkit's changes so far as dealt with."""
        write_whole({self.course.shipped(self.name): _text(self.shipped)})

    def _free_path(self, ending: str) -> Path:
        folder = self.course.root / "earlier-masters"
        paths = (folder / f"{self.name}-{number}.{ending}" for number in count(1))
        return next(path for path in paths if not path.exists())


def updates(course: Course, labs: list[str]) -> list[Update]:
    return [Update.of(course, path) for path in masters_in(SHIPPED, labs)]


def merge(base: Lines, own: Lines, shipped: Lines) -> tuple[Lines, list[str]]:
    """Both sides' changes to `base`, and labkit's text wherever they clash and `own` has won."""
    sides = _edits(base, own), _edits(base, shipped)
    regions: list[list[int]] = []
    for start, end, _ in sorted(sides[0] + sides[1]):
        if regions and (start < regions[-1][1] or start == regions[-1][0]):
            regions[-1][1] = max(regions[-1][1], end)
        else:
            regions.append([start, end])
    merged, clashes, done = list[str](), [], 0
    for start, end in regions:
        ours, theirs = (_edited(base, start, end, edits) for edits in sides)
        merged += base[done:start]
        if base[start:end] not in (ours, theirs) and ours != theirs:
            clashes.append(f"# For line {len(merged) + 1} of your master:\n{_text(theirs)}")
        merged += theirs if ours == base[start:end] else ours
        done = end
    return merged + base[done:], clashes


def _edits(base: Lines, changed: Lines) -> list[tuple[int, int, Lines]]:
    """The stretches of `base` that were replaced, and by what."""
    steps = SequenceMatcher(None, base, changed).get_opcodes()
    return [(start, end, changed[a:b]) for kind, start, end, a, b in steps if kind != "equal"]


def _edited(base: Lines, start: int, end: int, edits: list[tuple[int, int, Lines]]) -> Lines:
    lines = base[start:end]
    for first, last, new in reversed(edits):
        if start <= first and last <= end and (first < end or first == start):
            lines[first - start : last - start] = new
    return lines


def _lines(path: Path) -> Lines:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines() if path.is_file() else []
    except UnicodeDecodeError:
        raise Refusal(f"{path.name} is not UTF-8 text. Save it with that encoding.") from None


def _likeliest_base(name: str, own: Lines, shipped: Lines) -> Lines:
    """A master with no copy began as the first release, unless it only shares a lab's name."""
    first = _first_release(name)
    from_first, from_shipped = (len({*own} ^ {*lines}) for lines in (first, shipped))
    return first if from_first <= min(from_shipped, len({*first})) else shipped


def _first_release(name: str) -> Lines:
    with tarfile.open(_FORMAT_1) as archive:
        file = archive.extractfile(name) if name in archive.getnames() else None
        return file.read().decode().splitlines() if file else []


def _text(lines: Lines) -> str:
    return "".join(f"{line}\n" for line in lines)
