"""How nbgrader moves work and grades in and out of the course."""

from traitlets.config import Config

from autograder.course import Course


def configure(config: Config, course: Course) -> None:
    if root := course.settings.get("exchange"):
        config.Exchange.root = root
    config.ExchangeFactory.release_assignment = "autograder.handout.hub.ReleaseAssignment"
    config.ExchangeFactory.collect = "autograder.handout.hub.Collect"
    config.ExchangeFactory.release_feedback = "autograder.handout.hub.ReleaseFeedback"
    config.ExchangeCollect.update = True  # otherwise a resubmission is passed over
    config.ExportApp.plugin_class = "autograder.lms.nbgrader_export.ExportWithDeadlines"
