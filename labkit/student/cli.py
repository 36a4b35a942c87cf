"""The `labkit` command."""

from pathlib import Path
from typing import Annotated

import typer

from labkit.commandline import PyodideOption, Refusal, new_app, run, serve_jupyterlab

DEFAULT_FOLDER = Path("labkit-course")

app = new_app("A Jupyter course on clustering, with labs whose checks name the mistake.")
Folder = Annotated[Path, typer.Argument(metavar="[DIR]", help="Your working folder.")]


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def start(
    context: typer.Context,
    folder: Folder = DEFAULT_FOLDER,
    launch: Annotated[bool, typer.Option(help="Open JupyterLab after copying.")] = True,
) -> None:
    """Copy the course to a working folder and open it in JupyterLab.

    A lab that you have started is brought up to date, and all your work in it is kept. Other
    options, such as --port=8890 or --no-browser, go to JupyterLab.
    """
    from labkit.student.folder import FIRST_PAGE
    from labkit.student.workspace import fill

    options = context.args
    if str(folder).startswith("-"):  # no folder was named, so this is JupyterLab's first option
        folder, options = DEFAULT_FOLDER, [str(folder), *options]
    if folder.exists() and not folder.is_dir():
        raise Refusal(f"{folder} is a file. Name a folder to work in.")
    folder = _working_folder(folder)
    print("\n".join(fill(folder)), flush=True)
    if launch:
        serve_jupyterlab(folder, f"/lab/tree/{FIRST_PAGE}", options)


@app.command()
def progress(folder: Folder = DEFAULT_FOLDER) -> None:
    """Show the exercises passed in each lab, as the saved notebooks show them."""
    from labkit.student.progress import as_text, progress_rows

    top = _working_folder(folder)
    top = top if top.exists() or folder != DEFAULT_FOLDER else Path.cwd()
    if not (rows := progress_rows(top)):
        raise Refusal(f"There are no labs in {top}. Name your `labkit start` folder.")
    print(as_text(rows))


def _working_folder(named: Path) -> Path:
    """Run from inside a working folder, a command means that folder and not a new one in it."""
    from labkit.student.folder import working_folder_around

    here = working_folder_around(Path()) if named == DEFAULT_FOLDER else None
    return here or working_folder_around(named) or named.resolve()


@app.command()
def book(out: Annotated[Path, typer.Argument(help="The folder to build the book in.")]) -> None:
    """Build the course as a website that needs no kernel and no network."""
    from labkit.book import build_book

    print(f"Open {build_book(out)} in a browser.")


@app.command()
def site(
    out: Annotated[Path, typer.Argument(help="The folder to build the site in.")],
    pyodide: PyodideOption = None,
    solutions: Annotated[
        bool, typer.Option("--solutions", help="For studying alone: let readers see the solutions.")
    ] = False,
) -> None:
    """Build the book with every notebook runnable in the browser, for any static host."""
    from labkit.site import build_site, course_files
    from labkit.student.solutions import solution_files

    build_site(out, course_files() | (solution_files() if solutions else {}), pyodide)


@app.command()
def preview(
    out: Annotated[Path, typer.Argument(help="A folder that holds a site.")],
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    browser: Annotated[bool, typer.Option(help="Open it in your browser.")] = True,
) -> None:
    """Serve a site to this computer alone, until you press Ctrl+C."""
    from labkit.site.preview import serve

    serve(out, port, browser)


def main() -> None:
    run(app)
