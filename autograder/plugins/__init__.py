"""What a course's `nbgrader_config.py` sets up, through nbgrader's own extension points."""

from pathlib import Path

from traitlets.config import Config

from autograder.course import Course
from autograder.plugins import assignment, autograde, exchange, marking


def configure(config: Config, config_file: str) -> None:
    """Make nbgrader's commands and formgrader's buttons as safe as `autograder`'s own."""
    course = Course.open(Path(config_file).parent)
    config.CourseDirectory.root = str(course.root)
    config.CourseDirectory.course_id = course.settings["id"]
    for plugin in (assignment, autograde, exchange, marking):
        plugin.configure(config, course)
