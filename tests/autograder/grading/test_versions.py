"""Which version counts. Most of this needs no run: a version is here just a few bytes."""

import io
import zipfile
from itertools import permutations

import pytest
from typer.testing import CliRunner

from autograder.cli import app
from autograder.course import Course
from autograder.grade.pipeline import grade_class
from autograder.intake.collecting import collect
from autograder.intake.versions import History
from autograder.marking.scores import standings
from labkit.commandline import Refusal
from labkit.staging import write_whole
from tests.autograder.grading.notebooks import lost, write_class, zipped

PDF = b"%PDF"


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
            archive.writestr(zipfile.ZipInfo(name, (2027, 1, day, 9, 0, 0)), content)
    return packed.getvalue()


@pytest.fixture
def after(tmp_path_factory):
    """What counts after these downloads, and whether it is in doubt. Each step is saved."""

    def run(*downloads):
        folder = tmp_path_factory.mktemp("versions")
        course = Course(folder / "course")
        for download in downloads:
            path = folder / "download.zip"
            path.write_bytes(download if isinstance(download, bytes) else dated(download, 1))
            with collect(path, course, "iris") as ((sent,), _):
                history = History.read(course, "iris", "7", None)
                history.receive(sent, lambda files: PDF not in files.values())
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
    ],
)
def test_the_latest_counts_in_whatever_order_the_downloads_are_graded(after, in_order):
    for order in permutations(in_order):
        assert after(*order, order[0]) == (b"c", False)


@pytest.mark.parametrize("form", [moodle, emailed])
def test_with_no_dates_what_was_seen_before_does_not_come_back(after, form):
    assert after(form(b"a"), form(b"b"), form(b"a")) == (b"b", False)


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
