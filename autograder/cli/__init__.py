"""The `autograder` command. The files beside this one hold options and printing only.

Each subcommand imports its work late, so that --help is quick.
"""

import atexit
import gc

from autograder.cli import building, deadlines, grading, marking, releasing, returning
from labkit.commandline import new_app, run

app = new_app("Hand out, grade and return labkit's labs. Begin with init, or try demo.")
for module in (building, releasing, grading, marking, returning, deadlines):
    for command in module.COMMANDS:
        app.command()(command)


def main() -> None:
    # Python would search the libraries for garbage many times as they load, and again as it ends.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    run(app)
