"""What the `labkit` and `autograder` commands share."""

import os
import re
import shlex
import sys
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

from labkit.paths import plain_path

PyodideOption = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="An unpacked Pyodide to copy into the site, which then makes no outside request.",
    ),
]


class Refusal(Exception):
    """A mistake of use, or bad input. The message names the cause and what to do about it."""


def new_app(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )


def quoted(word: object) -> str:
    """A path or a name as it is typed in a command, in this system's shells."""
    text = str(word)
    if sys.platform != "win32":
        return shlex.quote(text)
    return text if re.fullmatch(r"[\w.:\\/-]+", text) else f'"{text}"'


def put_scripts_on_path() -> None:
    """Jupyter and nbgrader start programs by name, also where no environment was activated."""
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])


def serve_jupyterlab(folder: Path, page: str, options: list[str]) -> None:
    """Serve `folder`, opened at `page`, until the user quits."""
    from jupyterlab.labapp import main

    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")  # the kernel that has labkit
    os.chdir(folder)  # where formgrader looks for nbgrader_config.py
    place = [f"--ServerApp.root_dir={Path.cwd()}", f"--LabApp.default_url={page}"]
    main(argv=[*place, "--allow-root", *options])


def run(app: typer.Typer) -> None:
    """Run a command. A refusal, or trouble with a file, is one line and a non-zero exit."""
    put_scripts_on_path()
    # Importing Jupyter would spend two seconds on this optional checker, which nothing here uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")
    except OSError as error:
        where = f": {plain_path(error.filename)}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}")
