import shutil

import pytest

from autograder.build.install import create_course
from autograder.course import Course


@pytest.fixture(scope="session")
def pristine_course(tmp_path_factory):
    """A course that holds the iris lab. Copy it; never change it."""
    with pytest.MonkeyPatch.context() as patch:  # the same hidden cases on every run
        patch.setattr("secrets.token_hex", lambda size: "5eed" * (size // 2))
        return create_course(tmp_path_factory.mktemp("pristine") / "course", ["iris"])


@pytest.fixture
def course(pristine_course, tmp_path):
    return Course.open(shutil.copytree(pristine_course.root, tmp_path / "my coursé"))
