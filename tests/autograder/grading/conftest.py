import pytest

from autograder.lab import Lab
from tests.autograder.grading.notebooks import Notebook


@pytest.fixture(scope="session")
def solved(pristine_course):
    return Notebook.of(pristine_course, "solved")


@pytest.fixture(scope="session")
def blank(pristine_course):
    return Notebook.of(pristine_course, "blank")


@pytest.fixture(scope="session")
def template(pristine_course):
    return Lab.read(pristine_course, "iris")
