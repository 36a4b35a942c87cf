"""Which version counts. Most of this needs no run: a version is here just a few bytes."""

import io
import os
import zipfile
from datetime import datetime
from itertools import permutations
from pathlib import Path

import pytest
from typer.testing import CliRunner

from autograder.cli import app
from autograder.course import Course
from autograder.grade.pipeline import grade_class
from autograder.intake.collecting import Holds, collect
from autograder.intake.versions import History
from autograder.marking.scores import standings
from labkit.commandline import Refusal
from labkit.staging import write_whole
from tests.autograder.grading.notebooks import as_bytes, lost, write_class, zipped

PDF, KMEANS = b"%PDF", b"kmeans"


def canvas(attachment, content, late=""):
    return {f"leejo_{late}7_{attachment}_iris.ipynb": content}


def moodle(content):
    return {"Jo Lee_7_assignsubmission_file/iris.ipynb": content}


def emailed(content):
    return {"7/iris.ipynb": content}


def exchange(day, content):
    return {"7/iris.ipynb": content, "7/timestamp.txt": f"2027-01-0{day} 10:00:00.0 UTC"}


def dated(files, day):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2020, 1, day, 9, 0, 0)), content)
    return packed.getvalue()


class Unzipped:
    """A folder. With no day, its files are dated by their arrival on the disk."""

    def __init__(self, files, day=None):
        self.files, self.day = files, day

    def write(self, folder):
        for name, content in self.files.items():
            write_whole({folder / name: as_bytes(content)})
            if self.day:
                os.utime(folder / name, (datetime(2020, 1, self.day).timestamp(),) * 2)
        return folder


def look(files):
    content = files["iris.ipynb"]
    return Holds(content not in (PDF, KMEANS), "kmeans" if content == KMEANS else "")


@pytest.fixture
def after(tmp_path_factory):
    """What counts after these downloads, and whether it is in doubt. Each step is saved.

    A version's first letter stands for what it earns, and the rest for its written answers.
    """

    def run(*downloads):
        folder = tmp_path_factory.mktemp("versions")
        course = Course(folder / "course")
        for number, download in enumerate(downloads):
            path = folder / str(number)
            if isinstance(download, Unzipped):
                download.write(path)
            else:
                path.write_bytes(download if isinstance(download, bytes) else dated(download, 1))
            with collect(path, course, "iris") as ((sent,), _):
                history = History.read(course, "iris", "7", None)
                history.receive(sent, look)
            if history.rival:
                new, old = (
                    history.files(v)["iris.ipynb"] for v in (history.counting, history.rival)
                )
                history.weigh(new[0] > old[0], new[0] < old[0], new[1:] != old[1:])
            kept = history.arrived.items()
            files = {history.folder / d / n: data for d, each in kept for n, data in each.items()}
            write_whole(files | {history.index: history.text()})
        return history.files(history.counting)["iris.ipynb"], bool(history.doubt)

    return run


@pytest.mark.parametrize(
    "in_order",
    [
        [canvas(9007, b"a"), canvas(9107, b"b"), canvas(10000, b"c")],
        [canvas(9007, b"c"), canvas(9107, b"b"), canvas(9207, b"c")],
        [exchange(1, b"a"), exchange(2, b"b"), exchange(3, b"c")],
        [dated(moodle(b"a"), 1), dated(moodle(b"b"), 2), dated(moodle(b"c"), 3)],
        [Unzipped(moodle(b"e"), 1), dated(moodle(b"d"), 2), Unzipped(moodle(b"c"), 3)],
        [Unzipped(emailed(b"e"), 1), dated(emailed(b"d"), 2), Unzipped(emailed(b"c"), 3)],
        [canvas(9007, b"d"), canvas(9107, b"c"), canvas(9507, KMEANS)],
    ],
)
def test_the_latest_counts_in_whatever_order_the_downloads_are_graded(after, in_order):
    for order in permutations(in_order):
        assert after(*order, order[0]) == (b"c", False)


@pytest.mark.parametrize("form", [moodle, emailed])
def test_with_no_order_the_better_counts_unless_the_written_answers_differ(after, form):
    assert after(form(b"a"), form(b"b"), form(b"a")) == (b"b", False)
    assert after(form(b"b"), form(b"a"), form(b"b")) == (b"b", False)
    assert after(form(b"a, I say"), form(b"a, I think")) == (b"a, I say", True)


def test_the_date_of_a_copy_does_not_show_that_worse_work_is_later(after):
    first = Unzipped(moodle(b"b, I say"), 1)
    assert after(first, Unzipped(moodle(b"b, I think"))) == (b"b, I think", False)
    assert after(first, Unzipped(moodle(b"a, I say"))) == (b"b, I say", True)
    assert after(Unzipped(moodle(b"b")), Unzipped(moodle(b"a"), 1)) == (b"b", False)
    assert after(Unzipped(moodle(b"b")), Unzipped(moodle(b"c"), 1)) == (b"b", True)
    uploads = canvas(9007, b"b"), canvas(9107, b"a")
    assert after(*uploads, Unzipped(uploads[0])) == (b"a", False)


def test_an_email_from_before_the_download_does_not_replace_a_better_upload(after):
    upload = dated(canvas(9007, b"b"), 5)
    assert after(upload, Unzipped(emailed(b"a"), 2)) == (b"b", False)
    assert after(upload, Unzipped(emailed(b"c"), 2)) == (b"c", False)
    assert after(upload, Unzipped(emailed(b"a"), 6)) == (b"a", False)
    assert after(Unzipped(emailed(PDF), 5), Unzipped(emailed(b"a"), 2)) == (b"a", False)


def test_the_right_download_mends_a_course_in_which_another_lab_counts(tmp_path):
    history = History(tmp_path)

    def receive(files, look):
        (tmp_path / "download.zip").write_bytes(zipped(files))
        with collect(tmp_path / "download.zip", Course(tmp_path / "course"), "iris") as (
            (sent,),
            _,
        ):
            history.receive(sent, look)
        return history.files(history.counting)["iris.ipynb"]

    for files in canvas(9007, b"a"), canvas(9107, b"b"), canvas(9507, KMEANS):
        counts = receive(files, lambda files: Holds(this_lab=True))
    assert (counts, receive(canvas(9007, b"a"), look)) == (KMEANS, b"b")
    history.pin(None, look)
    assert (history.number(history.counting), history.doubt) == (2, "")


@pytest.mark.parametrize("upload", [canvas(9007, PDF), moodle(PDF), exchange(1, PDF)])
def test_an_emailed_notebook_stands_in_for_a_pdf(after, upload):
    assert after(upload, emailed(b"a"), upload) == (b"a", False)
    assert after(emailed(b"a"), upload) == (b"a", False)


def test_a_fresh_download_of_the_same_upload_does_not_replace_an_emailed_notebook(after):
    assert after(dated(moodle(b"a"), 1), emailed(b"b"), dated(moodle(b"a"), 5)) == (b"b", False)


def test_an_order_that_nothing_shows_is_left_to_a_person(after):
    assert after(emailed(b"a"), canvas(9007, b"b")) == (b"a", True)
    assert after(emailed(b"a"), canvas(9007, b"a")) == (b"a", False)
    there_and_back = [dated(moodle(text), day) for day, text in enumerate([b"a", b"b", b"a"], 1)]
    assert after(*there_and_back) == (b"b", True)


@pytest.mark.slow
def test_the_instructor_lists_and_pins_versions(course, solved, tmp_path):
    def grade(files, **options):
        (tmp_path / "download.zip").write_bytes(zipped(files))
        return grade_class(course, "iris", tmp_path / "download.zip", **options).text()

    def versions(*arguments):
        arguments = ["versions", "iris", *arguments, "--course", str(course.root)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).output

    slipped = solved.set("purity", "def purity(table):\n    return 0.5")
    grade(canvas(9007, slipped))
    grade(canvas(9107, solved, late="LATE_"))
    assert "older than version 2" in grade(canvas(9007, slipped), force=True)
    assert lost(course, "7") == set() and standings(course, "iris")["7"].lateness.late
    assert "2. COUNTS; iris.ipynb; from canvas; attachment 9107; flagged late" in versions()

    assert "1. COUNTS (pinned)" in versions("7", "--pin", "1")
    assert "You pinned version 1" in grade(canvas(9107, solved, late="LATE_"))
    assert lost(course, "7") == {"purity-visible", "purity-hidden"}
    assert not standings(course, "iris")["7"].lateness.late
    assert (course.submitted("7", "iris") / "iris.ipynb").read_bytes() == slipped.bytes()
    with pytest.raises(Refusal, match="no version 3"):
        versions("7", "--pin", "3")
    assert "2. COUNTS;" in versions("7", "--unpin") and lost(course, "7") == set()

    grade_class(course, "iris", write_class(tmp_path / "mail", {"7": slipped.add(None, "1")}))
    grade(canvas(9207, solved))
    assert "pin one with `autograder versions iris 7`" in standings(course, "iris")["7"].note


@pytest.mark.slow
def test_unzipped_downloads_do_not_go_backwards(course, solved, tmp_path):
    slipped = solved.set("purity", "def purity(table):\n    return 0.5")

    def grade(name, notebook, day):
        return grade_class(course, "iris", Unzipped(moodle(notebook), day).write(tmp_path / name))

    grade("new", solved, 5)
    assert "older than version 1" in grade("old", slipped, 1).text()
    assert "version 1 counts, which earns more" in grade("same", slipped.add(None, "1"), 5).text()
    assert not grade("new", solved, 5).attention
    assert "Held until you pin" in grade("copy", slipped.add(None, "2"), None).text()
    assert lost(course, "7") == set() and "pin one" in standings(course, "iris")["7"].note
    assert not grade("newer", slipped.add(None, "3"), 9).attention
    assert lost(course, "7") == {"purity-visible", "purity-hidden"}


@pytest.mark.slow
def test_another_labs_work_takes_no_score_away(course, solved, tmp_path):
    kmeans = (Path(__file__).parents[3] / "notebooks/labs/kmeans.ipynb").read_bytes()

    def grade(files):
        (tmp_path / "download.zip").write_bytes(zipped(files))
        return grade_class(course, "iris", tmp_path / "download.zip").text()

    other = {"kim_8_9008_iris.ipynb": solved}
    grade(canvas(9007, solved) | other)
    with pytest.raises(Refusal, match="1 hold the kmeans lab and 0 hold iris"):
        grade(canvas(9507, kmeans) | {"kim_8_9508_kmeans.pdf": PDF})
    assert len(History.read(course, "iris", "8", None).versions) == 1
    assert "the kmeans lab, so version 1 still counts" in grade(canvas(9507, kmeans) | other)
    assert standings(course, "iris")["7"].auto_score == 23
