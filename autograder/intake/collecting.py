"""Sort a folder or a zip file into submissions. Tell this lab's work from another's."""

import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.course import Course, Files
from autograder.deadlines.times import is_stamp, read_stamp
from autograder.intake import files
from autograder.intake.downloads import (
    CANVAS,
    EXCHANGE,
    FOLDER,
    TIMESTAMP,
    Sorted,
    Submission,
    first_line,
    renamed,
    sort_download,
)
from autograder.intake.files import Entry, Room, Unreadable
from autograder.intake.reading import is_named_as_notebook, named_lab, read_notebook, recognise
from autograder.intake.restoring import find_notebooks
from autograder.lab import Lab
from autograder.results import read_result
from labkit.commandline import Refusal
from labkit.paths import is_clutter, long_path

_EXPECTED = "a folder with one folder per student, or the zip from your LMS"
_CLEAR_LEAD = 5  # submissions; a download is not searched further for another lab's


@contextmanager
def collect(source: Path, course: Course, lab: str) -> Iterator[Sorted]:
    """The submissions in `source`, readable within the block, and the files that are nobody's."""
    if not source.exists():
        raise Refusal(f"{source} does not exist. Name {_EXPECTED}.")
    if course.root.is_relative_to(source.resolve()):
        raise Refusal(f"{source} holds the course itself. Name {_EXPECTED}.")
    strays: list[Entry] = []
    with ExitStack() as stack:
        if source.resolve() == submitted_folder(course).resolve():
            submissions = in_course(course, lab)
        elif source.is_dir():
            submissions, strays = _sort_folder(source, course.assignments(), lab)
        else:
            entries = _unwrapped(_download_entries(source, stack), course.assignments())
            submissions, strays = sort_download(entries) or _by_folder(
                entries, course.assignments(), lab
            )
        if not submissions:
            raise Refusal(f"{source} holds no submission of {lab}. Name {_EXPECTED}.")
        _join_groups(submissions, course, lab)
        yield sorted(submissions, key=lambda sent: sent.student), strays


def _join_groups(submissions: list[Submission], course: Course, lab: str) -> None:
    """Canvas files a group's work under any one member, and not always the same one."""
    work_of, taken = course.members().get(lab, {}), {sent.student for sent in submissions}
    for sent in submissions:
        work = work_of.get(sent.student)
        if sent.source == CANVAS and sent.name and work and work not in taken:
            before = read_result(course, lab, work)
            if before and before.name == sent.name:
                sent.group = work
                taken.add(work)


@dataclass
class Holds:
    """What a student's files are."""

    this_lab: bool = False
    other_lab: str = ""  # its name, if they are that lab and cannot be this one
    other_notebook: bool = False  # a sound one that is not this lab, known or not


def what_it_holds(sent: Files, course: Course, lab: Lab) -> Holds:
    if _has_notebook(sent, lab):
        return Holds(this_lab=True)
    found, damaged = files.unpacked(sent)
    named = []
    for name in (name for name in found if not files.is_archive(found[name])):
        try:
            named.append(named_lab(read_notebook(name, found[name])))
        except Unreadable:
            damaged += [name] if is_named_as_notebook(name) else []
    if damaged or not named:
        return Holds()
    if all(name not in ("", lab.name) for name in named):
        return Holds(other_lab=named[0], other_notebook=True)
    for name in course.ordinary():
        with suppress(Refusal):
            if name != lab.name and _has_notebook(sent, Lab.read(course, name)):
                return Holds(other_lab=name, other_notebook=True)
    return Holds(other_notebook=True)


def _has_notebook(sent: Files, lab: Lab) -> bool:
    try:
        find_notebooks(sent, lab) if lab.ordinary else recognise(sent, lab)
    except Unreadable:
        return False
    return True


def refuse_other_lab(source: Path, arrived: list[Submission], course: Course, lab: Lab) -> None:
    """Raise `Refusal` if more of a download is other work than is this lab."""
    ours, others = 0, Counter[str]()
    for sent in (sent for sent in arrived if not sent.in_course):
        with suppress(Unreadable):
            holds = what_it_holds(files.read_entries(sent.entries, Room()), course, lab)
            ours += holds.this_lab
            others[holds.other_lab] += holds.other_notebook
        if ours >= others.total() + _CLEAR_LEAD:
            return
    named = next((name for name, _ in others.most_common() if name), "")
    if others.total() > ours and (named or others.total() > 1):
        what = f"the {named} lab" if named else "other notebooks"
        raise Refusal(
            f"{source} is not a download of {lab.name}, so nothing was changed. Of its "
            f"{len(arrived)} submissions, {others[named]} hold {what} and {ours} hold {lab.name}."
        )


def submitted_folder(course: Course) -> Path:
    return course.submitted("student", "lab").parent.parent


def in_course(course: Course, lab: str) -> list[Submission]:
    """What lies in the course's own submitted/ folder, from the exchange or an earlier grading."""
    students = sorted(path.parent.name for path in submitted_folder(course).glob(f"[!.]*/{lab}/"))
    found = [(name, files.folder_entries(course.submitted(name, lab))) for name in students]
    sent = [
        _timed(Submission(name, FOLDER, entries=entries, in_course=True))
        for name, entries in found
        if entries
    ]
    # A folder with an unsafe name has a copy under its safe one, and the original counts.
    sent.sort(key=lambda submission: submission.student != submission.lms_id)
    return list({submission.student: submission for submission in sent}.values())


def _download_entries(source: Path, stack: ExitStack) -> list[Entry]:
    try:
        archive = stack.enter_context(zipfile.ZipFile(source))
    except (*files.DAMAGE, NotImplementedError):
        raise Refusal(f"{source} is not a whole zip file. Name {_EXPECTED}.") from None
    if len(archive.infolist()) > files.DOWNLOAD_ENTRIES:
        raise Refusal(f"{source} holds more than {files.DOWNLOAD_ENTRIES:,} files, the limit.")
    entries = list(files.zip_entries(archive))
    # A student who is past the limit for one submission is refused alone.
    if sum(min(entry.size, files.SUBMISSION_BYTES) for entry in entries) > files.DOWNLOAD_BYTES:
        most = files.DOWNLOAD_BYTES // 10**9
        raise Refusal(f"Unpacked, {source} is larger than {most} GB, the limit.")
    return entries


def _unwrapped(entries: list[Entry], labs: list[str]) -> list[Entry]:
    """Look inside the one folder that zipping a folder puts around everything."""
    tops = {entry.parts[0] for entry in entries}
    if len(tops) != 1 or any(len(entry.parts) == 1 for entry in entries):
        return entries
    inner = [replace(entry, parts=entry.parts[1:]) for entry in entries]
    folders = {entry.parts[0] for entry in inner if len(entry.parts) > 1}
    loose = any(len(entry.parts) == 1 and ".ipynb" in entry.parts[0] for entry in inner)
    return inner if sort_download(inner) or (folders - set(labs) and not loose) else entries


def _sort_folder(source: Path, labs: list[str], lab: str) -> Sorted:
    entries, students, source = [], [], long_path(source)
    for path in sorted(source.iterdir()):
        if is_clutter([path.name]):
            continue
        if path.is_dir():
            found = files.folder_entries(path)
            entries += [replace(entry, parts=(path.name, *entry.parts)) for entry in found]
            students += [] if found else [Submission(path.name, FOLDER)]
        elif path.is_file():
            entries.append(files.file_entry(path, source))
    if download := sort_download(entries):
        return download
    submissions, strays = _by_folder(entries, labs, lab)
    return submissions + students, strays


def _by_folder(entries: list[Entry], labs: list[str], lab: str) -> Sorted:
    """Read <student>/<file>, or nbgrader's <student>/<lab>/<file>."""
    by_student: dict[str, list[Entry]] = defaultdict(list)
    strays = []
    for entry in entries:
        if len(entry.parts) == 1 or entry.parts[0] == "..":
            strays.append(entry)
        elif len(entry.parts) == 2 or entry.parts[1] == lab or entry.parts[1] not in labs:
            by_student[entry.parts[0]].append(entry)
    submissions = []
    for student, found in by_student.items():
        depth = 2 if all(len(entry.parts) > 2 and entry.parts[1] == lab for entry in found) else 1
        own = [replace(entry, parts=entry.parts[depth:]) for entry in found]
        submissions.append(_timed(Submission(student, FOLDER, entries=own)))
    return submissions, strays


def _timed(submission: Submission) -> Submission:
    """Take the time from the exchange's file, if there is one."""
    for position, entry in enumerate(submission.entries):
        if entry.parts == (TIMESTAMP,):
            text = first_line(entry).strip()[:100]
            if time := read_stamp(text):
                submission.submitted_at = time.isoformat()
            else:
                submission.unread_time = text or "(an empty file)"
            if is_stamp(text):
                submission.source = EXCHANGE
            else:  # nbgrader would stumble over it
                submission.entries[position] = renamed(entry, TIMESTAMP)
    return submission
