"""A course folder: where everything is kept, and the lock held while anything in it changes."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labkit.commandline import Refusal
from labkit.paths import files_in, long_path

if TYPE_CHECKING:
    from nbgrader.api import Gradebook
    from sqlalchemy import URL

FORMAT = 2
MARKER = "course.json"

Files = dict[str, bytes]
"""Contents by relative path. Every path is safe to create, on any system."""


@dataclass(frozen=True)
class Course:
    """An ordinary nbgrader course, plus `masters/`, `labs/`, `results/` and `secret`."""

    root: Path

    @classmethod
    def open(cls, folder: Path) -> "Course":
        """The folder as it is. `upgrade.open_course` also brings an older one up to date."""
        if not (folder / MARKER).is_file():
            raise Refusal(
                f"{folder.resolve()} is not a course. Name one with --course, "
                "or make one with `autograder init`."
            )
        course = cls(folder.resolve())
        if course.settings["format"] > FORMAT:
            raise Refusal(f"{folder} was made by a newer labkit. Upgrade labkit to open it.")
        return course

    @property
    def settings(self) -> dict[str, Any]:
        """The folder's format version, and the course's id in nbgrader."""
        return json.loads((self.root / MARKER).read_bytes())

    @property
    def predating(self) -> dict[str, list[str]]:
        """By lab, the functions written in format 1, whose build did not ask about order."""
        if self.settings["format"] > 1:
            return self.settings.get("predating", {})
        defined = re.compile(rb"(?m)^def +(\w+)")
        return {
            path.stem: [name.decode() for name in defined.findall(path.read_bytes())]
            for path in sorted(self.masters.glob("[!.]*.py"))
        }

    @property
    def masters(self) -> Path:
        return self.root / "masters"

    @property
    def secret(self) -> Path:
        return self.root / "secret"

    @property
    def members_file(self) -> Path:
        return self.root / "members.json"

    def members(self) -> dict[str, dict[str, str]]:
        """By lab and student, the id of the work that the instructor said is theirs."""
        return json.loads(self.members_file.read_bytes()) if self.members_file.is_file() else {}

    def shipped(self, lab: str) -> Path:
        """The master as labkit gave it, before the instructor's changes."""
        return self.root / "shipped" / f"{lab}.py"

    def source(self, lab: str) -> Path:
        return self.root / "source" / lab

    def release(self, lab: str) -> Path:
        return self.root / "release" / lab

    def submitted(self, student: str, lab: str) -> Path:
        return self.root / "submitted" / student / lab

    def versions(self, student: str, lab: str) -> Path:
        """Holds a folder for each version of a student's files that the grader has seen."""
        return long_path(self.root / "versions" / student / lab)

    def autograded(self, student: str, lab: str) -> Path:
        return self.root / "autograded" / student / lab

    def feedback(self, student: str, lab: str) -> Path:
        return self.root / "feedback" / student / lab

    def results(self, lab: str) -> Path:
        return self.root / "results" / lab

    def lab_file(self, lab: str) -> Path:
        return self.root / "labs" / f"{lab}.json"

    def labs(self, chosen: list[str] | None = None) -> list[str]:
        """The labs that have been built, or those of them that are `chosen`."""
        built = sorted(path.stem for path in self.root.glob("labs/[!.]*.json"))
        for name in chosen or []:
            if name not in built and name in self.ordinary():
                raise Refusal(
                    f"{name} is an ordinary nbgrader assignment, and this is only for labs. "
                    f"Hand it out with `nbgrader release_assignment`, or from {self.release(name)}."
                )
        return choose(built, chosen)

    def ordinary(self) -> list[str]:
        """The assignments that nbgrader has generated, and that have no master."""
        rows = self.query("SELECT a.name FROM assignment a JOIN notebook ON assignment_id = a.id")
        ours = {*self.labs(), *(path.stem for path in self.masters.glob("*.py"))}
        return sorted({row["name"] for row in rows} - ours)

    def assignments(self, chosen: list[str] | None = None) -> list[str]:
        """All that can be graded, labs and ordinary assignments, or those that are `chosen`."""
        known = sorted(self.labs() + self.ordinary())
        for name in chosen or []:
            if name not in known and any(self.source(name).glob("*.ipynb")):
                has_master = (self.masters / f"{name}.py").exists()
                command = "autograder build" if has_master else "nbgrader generate_assignment"
                raise Refusal(f"{name} is not ready to be graded. Run `{command} {name}`.")
        return choose(known, chosen)

    def query(self, statement: str, *values: str) -> list[sqlite3.Row]:
        """Read from the gradebook without nbgrader, which takes a second to load."""
        if not (self.root / "gradebook.db").is_file():
            return []
        with closing(sqlite3.connect(self.root / "gradebook.db")) as database:
            database.row_factory = sqlite3.Row
            try:
                return database.execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise Refusal(f"Cannot read the gradebook: {error}.") from None

    @contextmanager
    def gradebook(self) -> Iterator["Gradebook"]:
        """nbgrader's gradebook, for the length of a `with` statement."""
        from nbgrader.api import Gradebook
        from sqlalchemy import URL
        from sqlalchemy.exc import OperationalError

        address = URL.create("sqlite", database=str(self.root / "gradebook.db"))
        try:
            if not (self.root / "gradebook.db").exists():
                _stamp_version(address)
            with Gradebook(address, self.settings["id"]) as book:
                yield book
        except OperationalError as error:
            raise Refusal(
                f"Cannot write the gradebook: {error.orig}. The same command will finish the job."
            ) from None

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other commands from changing the course. It ends with the process, on any system."""
        with closing(sqlite3.connect(self.root / ".lock", timeout=0, isolation_level=None)) as lock:
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise Refusal(f"Cannot write in {self.root}: {error}.") from None
                raise Refusal(
                    f"Another autograder command is working in {self.root}. Try again when it ends."
                ) from None
            yield


def _stamp_version(address: "URL") -> None:
    """Begin a gradebook. nbgrader would run the `alembic` program, which may not be on the PATH."""
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from nbgrader.dbutil import ALEMBIC_DIR
    from sqlalchemy import NullPool, create_engine

    with create_engine(address, poolclass=NullPool).begin() as connection:
        MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")


def choose(available: list[str], chosen: list[str] | None) -> list[str]:
    """The labs named in `chosen`, or all of them."""
    for lab in chosen or []:
        if lab not in available:
            raise Refusal(f"There is no lab {lab!r}. Choose from {', '.join(available)}.")
    return list(dict.fromkeys(chosen or available))


def read_folder(folder: Path) -> Files:
    """One of the course's own folders, under its own names and with no limits."""
    paths = files_in(folder)
    return {name: path.read_bytes() for name, path in paths.items() if not path.is_symlink()}


def digest_of(files: Files) -> str:
    total = hashlib.sha256()
    for name in sorted(files):
        total.update(f"{name}\0{len(files[name])}\0".encode())
        total.update(files[name])
    return total.hexdigest()[:20]
