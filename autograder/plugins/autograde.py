"""Send `nbgrader autograde`, and formgrader's Autograde button, through the confined grader."""

from traitlets.config import Config

from autograder.course import Course


def configure(config: Config, course: Course) -> None:
    config.Autograde.exporter_class = "autograder.plugins.takeover.ConfinedGrading"
