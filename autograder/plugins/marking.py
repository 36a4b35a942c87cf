"""Show markers the rubrics in formgrader, and have nbgrader write our feedback pages."""

from pathlib import Path

from traitlets.config import Config

from autograder import pages
from autograder.course import Course


def configure(config: Config, course: Course) -> None:
    from nbgrader.server_extensions.formgrader.handlers import template_path

    view = config.HTMLExporter
    view.template_name = "marking"
    view.extra_template_basedirs = [str(Path(pages.__file__).with_name("templates")), template_path]
    view.extra_template_paths = [template_path]
    view.preprocessors = ["autograder.pages.marking.MarkersView"]
    view.filters = {"markdown2html": "autograder.pages.prose.markdown"}
    config.GenerateFeedback.exporter_class = "autograder.plugins.takeover.FeedbackPages"
