import shutil

import pytest

from autograder.build.install import build_course
from autograder.course import Course
from tests.autograder.authoring.guide import write_master


@pytest.fixture(scope="module")
def rides(pristine_course, tmp_path_factory):
    """A course that also holds the guide's lab."""
    folder = tmp_path_factory.mktemp("rides") / "course"
    course = Course.open(shutil.copytree(pristine_course.root, folder))
    write_master(course.masters)
    build_course(course, ["rides"], discard_marks=False)
    return course
