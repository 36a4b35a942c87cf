"""The `autograder` command. Each subcommand lives in `autograder.commands`."""

from autograder.commands import building, demo, grading, handing_out, returning, uploading
from labkit.commandline import new_app, run

app = new_app("Hand out, grade and return labkit's labs. Begin with init, or try demo.")
for module in (building, handing_out, grading, returning, uploading, demo):
    for command in module.COMMANDS:
        passes_options_on = command is returning.mark
        app.command(context_settings={"ignore_unknown_options": passes_options_on})(command)


def main() -> None:
    run(app)
