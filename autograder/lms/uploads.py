"""All of a lab's feedback in one zip, named so that the LMS hands each file to its student."""

import re
from collections import defaultdict
from pathlib import Path

from autograder.course import Course, Files
from autograder.inert import plain
from autograder.intake.downloads import CANVAS, MOODLE
from autograder.intake.versions import History, Version
from autograder.lms.members import Owners
from autograder.marking.scores import NEEDS_MARKING, Standing, standings
from autograder.reports.feedback import Feedback
from autograder.reports.notebook import feedback_notebook
from autograder.results import read_result
from labkit.commandline import Refusal
from labkit.packing import has_mark, zipped
from labkit.staging import write_whole

_MARK = b"labkit feedback"
_WHERE = {
    CANVAS: "In the assignment in Canvas, choose Re-Upload Submissions.",
    MOODLE: "In the assignment in Moodle, choose Upload multiple feedback files in a zip.",
}


class _LeftOut(Exception):
    """Why one student's feedback cannot go in the zip."""


def write_upload(course: Course, lab: str, system: str, out: Path) -> list[str]:
    """Write `out`, and return what the instructor should be told."""
    if out.suffix.casefold() != ".zip" or (out.exists() and not has_mark(out, _MARK)):
        raise Refusal(f"{out} is in the way, or is not a zip's name. Name a new zip with --out.")
    files: Files = {}
    left_out = defaultdict(list)
    with course.lock():
        feedback, owners = Feedback(course, lab), Owners(course, lab)
        for student, standing in standings(course, lab).items():
            try:
                if student in owners.replaced or student in owners.overtaken:
                    raise _LeftOut("the group has later work under another id")
                upload = _upload_of(course, standing, system)
                files |= (_canvas if system == CANVAS else _moodle)(feedback, standing, upload)
            except _LeftOut as why:
                left_out[str(why)].append(student)
    notes = [plain(f"Left out, as {why}: {', '.join(who)}") for why, who in left_out.items()]
    if not files:
        raise Refusal(" ".join([f"There is no feedback on {lab} to upload.", *notes]))
    write_whole({out: zipped(files, _MARK)})
    return [f"Wrote {out}, with feedback for {len(files)}. {_WHERE[system]}", *notes]


def _upload_of(course: Course, standing: Standing, system: str) -> Version:
    """The student's latest upload to the LMS, which need not be the version that counts."""
    if standing.status == NEEDS_MARKING:
        raise _LeftOut("the score is not final")
    result = read_result(course, standing.lab, standing.student)
    history = History.read(course, standing.lab, standing.student, result)
    if upload := history.latest_from(system):
        return upload
    raise _LeftOut(f"no download from {system.title()} has named their work (grade it again)")


def _moodle(feedback: Feedback, standing: Standing, upload: Version) -> Files:
    """The importer splits a folder's name at underscores, and reads only the number."""
    if not upload.lms_id.isdecimal():
        raise _LeftOut("Moodle's default group has no number")
    name = re.sub(r"[^\w ]|_", " ", upload.name).strip() or "Participant"
    folder = f"{name}_{upload.lms_id}_assignsubmission_file"
    return {f"{folder}/{standing.lab}-feedback.html": feedback.page(standing)}


def _canvas(feedback: Feedback, standing: Standing, upload: Version) -> Files:
    """Canvas gives the file the name of the student's own, so it must be of the same kind."""
    if not upload.lms_id.isdecimal():
        raise _LeftOut("Canvas takes nothing back under an anonymous id")
    result = feedback.result(standing)
    graded = result.file_name if result else ""
    for file in sorted(upload.attachments, key=lambda file: not graded.startswith(file)):
        ending = Path(file).suffix.casefold()
        if ".ipynb" in file.casefold() and ending in (".ipynb", ".json", ".txt"):
            content = feedback_notebook(feedback, standing)
        elif ending in (".html", ".htm"):
            content = feedback.page(standing)
        elif ending == ".zip":
            content = zipped({f"{standing.lab}-feedback.html": feedback.page(standing)}, _MARK)
        else:
            continue
        # The importer takes the first two numbers between underscores for the ids.
        name = re.sub(r"[\W\d_]", "", upload.name) or "student"
        return {f"{name}_{upload.lms_id}_{upload.attachments[file]}_feedback{ending}": content}
    raise _LeftOut("Canvas would name their feedback as a PDF or the like (send their page)")
