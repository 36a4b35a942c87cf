from traitlets.config import Config

from autograder.course import Course


def configure(config: Config, course: Course) -> None: ...
