"""Feedback in the form of each LMS's bulk upload, read back by that system's rules."""

import io
import re
import shutil
import zipfile

import nbformat
import pytest

from autograder.course import Course
from autograder.grade.pipeline import grade_class
from autograder.lms.uploads import write_upload
from labkit.commandline import Refusal
from tests.autograder.grading.notebooks import Notebook, write_class, zipped

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("uploads")]

COMMENT = "It costs $5 and $10.\nThen $x^2$ <script>"


@pytest.fixture(scope="module")
def course(pristine_course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("uploads")
    course = Course.open(shutil.copytree(pristine_course.root, folder / "course"))
    solved, blank = (Notebook.of(course, form) for form in ("solved", "blank"))
    canvas = {
        "team_1_1042_9000_plot.png": b"",
        "team_1_1042_9001_my_2_iris.ipynb": solved,
        "kim_LATE_1043_9002_lab.zip": zipped({"iris.ipynb": blank}),
        "lee_1044_9003_iris.pdf": b"%PDF",
        "roe_1045_9004_iris.ipynb": solved,
    }
    moodle = {"Zoë O'Neil_17_assignsubmission_file/iris.ipynb": b"{"}
    for files in canvas, moodle:
        (folder / "download.zip").write_bytes(zipped(files))
        grade_class(course, "iris", folder / "download.zip")
    grade_class(course, "iris", write_class(folder / "mail", {"17": blank}))
    with course.gradebook() as gradebook:
        for question in "hardest_species", "always_scale":
            grade = gradebook.find_grade(question, "iris", "iris", "1042")
            grade.manual_score, grade.needs_manual_grade = 2, False
        gradebook.find_comment("always_scale", "iris", "iris", "1042").manual_comment = COMMENT
        gradebook.db.commit()
    return course


def test_canvas_gets_a_file_of_the_kind_that_was_sent(course, tmp_path):
    printed = "\n".join(write_upload(course, "iris", "canvas", tmp_path / "out.zip"))
    archive = zipfile.ZipFile(tmp_path / "out.zip")
    by_ids = {
        tuple(part for part in name.split("_") if part.isdecimal())[:2]: archive.read(name)
        for name in archive.namelist()
    }
    assert by_ids.keys() == {("1042", "9001"), ("1043", "9002")}
    assert re.search("not final: 1045", printed) and re.search("as a PDF.*: 1044", printed)
    notebook = nbformat.reads(by_ids["1042", "9001"].decode(), 4)
    nbformat.validate(notebook)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert "Your score: 27 / 29" in text and "def purity" in text and "<script>" not in text
    assert "<span>&#36;</span>5 and <span>&#36;</span>10.  \n> Then $x^2$" in text
    assert zipfile.ZipFile(io.BytesIO(by_ids["1043", "9002"])).namelist() == ["iris-feedback.html"]


def test_moodle_gets_a_page_also_for_work_that_was_sent_again_by_hand(course, tmp_path):
    for _ in range(2):
        write_upload(course, "iris", "moodle", tmp_path / "out.zip")
    (name,) = zipfile.ZipFile(tmp_path / "out.zip").namelist()
    assert name == "Zoë O Neil_17_assignsubmission_file/iris-feedback.html"


def test_the_lmss_own_download_is_not_replaced(course):
    with pytest.raises(Refusal, match="in the way"):
        write_upload(course, "iris", "moodle", course.root.parent / "download.zip")
