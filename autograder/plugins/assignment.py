"""Make `nbgrader generate_assignment` give the student notebook that `autograder build` gives."""

from traitlets.config import Config

from autograder.course import Course


def configure(config: Config, course: Course) -> None:
    steps = [
        "nbgrader.preprocessors.IncludeHeaderFooter",
        "nbgrader.preprocessors.LockCells",
        "autograder.building.notebooks.ClearAnswers",
        "nbgrader.preprocessors.ClearOutput",
        "nbgrader.preprocessors.CheckCellMetadata",
        "nbgrader.preprocessors.ComputeChecksums",
        "nbgrader.preprocessors.SaveCells",
        "nbgrader.preprocessors.ClearHiddenTests",
        "nbgrader.preprocessors.ClearMarkScheme",
        "nbgrader.preprocessors.ComputeChecksums",
    ]
    config.GenerateAssignment.preprocessors = steps
