"""The subcommands: options and printing only. Each imports its work late, so --help is quick."""

from pathlib import Path
from typing import Annotated

import typer

CourseOption = Annotated[Path, typer.Option("--course", help="The folder made by `init`.")]
LabArgument = Annotated[str, typer.Argument(help="The lab's name, such as iris.")]
LabsArgument = Annotated[list[str] | None, typer.Argument(help="Which labs. By default, all.")]
