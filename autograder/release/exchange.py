"""nbgrader's exchange, for courses on a JupyterHub: a shared folder that carries work both ways."""

import json
import logging
import shutil
import stat
import sys
from pathlib import Path
from typing import Any

from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError, default
from nbgrader.utils import ignore_patterns, notebook_hash

from autograder.course import MARKER, Course
from autograder.release.handout import released_files
from labkit.commandline import Refusal
from labkit.staging import write_whole


def release_to_exchange(course: Course, labs: list[str], root: Path) -> Path:
    """Post the labs, and remember the folder. Return a settings file made for the students."""
    root = root.resolve()
    _check_root(course, root)
    quiet = logging.Logger("exchange", logging.CRITICAL + 1)
    with course.lock():
        for lab in labs:
            released_files(course, lab)
        course.root.chmod(course.root.stat().st_mode & ~stat.S_IRWXO)  # students share the disk
        course_id = course.settings["id"]
        for lab in labs:
            folders = CourseDirectory(root=str(course.root), course_id=course_id, assignment_id=lab)
            try:
                ReleaseAssignment(folders, root=str(root), force=True, log=quiet).start()
            except ExchangeError as error:
                raise Refusal(f"{error} Ask the hub's administrator for a shared folder.") from None
        config = root / course_id / "nbgrader_config.py"
        lines = [
            "c = get_config()",
            f"c.Exchange.root = {str(root)!r}",
            f"c.CourseDirectory.course_id = {course_id!r}",
        ]
        settings = json.dumps(course.settings | {"exchange": str(root)}, indent=1)
        write_whole({config: "\n".join(lines) + "\n", course.root / MARKER: settings})
        config.chmod(0o644)
    return config


def _check_root(course: Course, root: Path) -> None:
    """nbgrader lets everyone write in the exchange, so it must not be a folder with other uses."""
    if sys.platform == "win32":
        raise Refusal("nbgrader's exchange does not run on Windows. Hand out a bundle instead.")
    if root.is_relative_to(course.root) or course.root.is_relative_to(root):
        raise Refusal("Every student can use the exchange. Name a folder apart from the course.")
    if root.exists() and not root.stat().st_mode & stat.S_IWOTH and any(root.iterdir()):
        raise Refusal(f"{root} holds other files, and would be opened to everyone. Name a new one.")


class ReleaseAssignment(default.ExchangeReleaseAssignment):
    """Also from formgrader's button, release only what the build made."""

    def init_src(self) -> None:
        super().init_src()
        self.coursedir.ignore = [*self.coursedir.ignore, ".*"]  # such as an editor's backups
        course, lab = Course(Path(self.coursedir.root)), self.coursedir.assignment_id
        try:
            if lab in course.labs():
                released_files(course, lab)
        except Refusal as refusal:
            self.fail(str(refusal))


class Collect(default.ExchangeCollect):
    """Follow no link: it would be read with the instructor's rights."""

    def init_src(self) -> None:
        super().init_src()
        inbound = Path(self.inbound_path)
        self.src_records: list[dict[str, Any]] = [
            record for record in self.src_records if not (inbound / record["filename"]).is_symlink()
        ]

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        rules = self.coursedir
        unwanted = ignore_patterns(rules.ignore, rules.include, rules.max_file_size, self.log)

        def ignore(folder: str, names: list[str]) -> list[str]:
            kinds = (stat.S_IFREG, stat.S_IFDIR)
            plain = [n for n in names if stat.S_IFMT(Path(folder, n).lstat().st_mode) in kinds]
            return [name for name in names if name not in plain] + unwanted(folder, plain)

        # Each file is dated by its collection, which `ReleaseFeedback` relies on.
        shutil.copytree(src, dest, ignore=ignore, copy_function=shutil.copyfile)


class ReleaseFeedback(default.ExchangeReleaseFeedback):
    """Address each page by the key that came with the student's latest collected work."""

    def copy_files(self) -> None:
        course, lab = Course(Path(self.coursedir.root)), self.coursedir.assignment_id
        excluded = self.coursedir.student_id_exclude.split(",")
        for page in sorted(course.root.glob(f"feedback/{self.coursedir.student_id}/{lab}/*.html")):
            student = page.parent.parent.name
            key = course.submitted(student, lab) / "submission_secret.txt"
            if student in excluded:
                continue
            if not key.is_file():
                self.log.warning("%s did not use the exchange. Send them %s.", student, page)
            elif page.stat().st_mtime < key.stat().st_mtime:
                self.log.warning("%s has resubmitted. Grade, and write the feedback anew.", student)
            else:
                self._post(page, key, lab)
                self.log.info("Released feedback on %s for %s", lab, student)

    def _post(self, page: Path, key: Path, lab: str) -> None:
        """Students look for feedback under the name that they gave the notebook."""
        renamed = page.stem == lab and not key.with_name(f"{lab}.ipynb").exists()
        names = {page.stem, *(path.stem for path in key.parent.glob("*.ipynb") if renamed)}
        for name in names:
            address = notebook_hash(secret=key.read_text(encoding="utf-8"), notebook_id=name)
            target = Path(self.dest_path, f"{address}.html")
            write_whole({target: page.read_bytes()})
            target.chmod(0o644)
