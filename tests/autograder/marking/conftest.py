import shutil

import pytest

from autograder.course import Course
from autograder.grade.pipeline import grade_class
from tests.autograder.grading.notebooks import write_class
from tests.autograder.marking.classes import small_class


@pytest.fixture(scope="session")
def graded_class(pristine_course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("marking")
    course = Course.open(shutil.copytree(pristine_course.root, folder / "course"))
    grade_class(course, "iris", write_class(folder / "sent", small_class(course)))
    return course


@pytest.fixture
def course(graded_class, tmp_path):
    return Course.open(shutil.copytree(graded_class.root, tmp_path / "my coursé"))
