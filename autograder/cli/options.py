"""The arguments and options that several subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

CourseOption = Annotated[Path, typer.Option("--course", help="The folder made by `init`.")]
LabArgument = Annotated[str, typer.Argument(help="The lab's name, such as iris.")]
LabsArgument = Annotated[list[str] | None, typer.Argument(help="Which labs. By default, all.")]
StudentArgument = Annotated[str, typer.Argument(help="A student's id, or a group's name.")]
OpenOption = Annotated[bool, typer.Option("--open/--no-open", help="Show it in a browser.")]
