"""The `labkit` command."""

from pathlib import Path
from typing import Annotated

import typer

from labkit.commandline import PyodideOption, new_app, run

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

    Notebooks that are already there are never replaced. Other options, such as --port=8890 or
    --no-browser, go to JupyterLab.
    """
    from labkit.student.workspace import copy_course, open_jupyterlab

    options = context.args
    if str(folder).startswith("-"):  # no folder was named, so this is JupyterLab's first option
        folder, options = DEFAULT_FOLDER, [str(folder), *options]
    copied, kept = copy_course(folder)
    print(f"{folder.resolve()}: {len(copied)} notebooks copied, {len(kept)} of yours kept.")
    if launch:
        open_jupyterlab(folder, options)


@app.command()
def progress(folder: Folder = DEFAULT_FOLDER) -> None:
    """Show the exercises passed in each lab, as the saved notebooks show them."""
    from labkit.student.progress import show_progress

    show_progress(Path() if folder == DEFAULT_FOLDER and not folder.exists() else folder)


@app.command()
def book(out: Annotated[Path, typer.Argument(help="The folder to build the book in.")]) -> None:
    """Build the course as a website that needs no kernel and no network."""
    from labkit.book import build_book

    print(f"Open {build_book(out)} in a browser.")


@app.command()
def site(
    out: Annotated[Path, typer.Argument(help="The folder to build the site in.")],
    pyodide: PyodideOption = None,
) -> None:
    """Build the book with every notebook runnable in the browser, for any static host."""
    from labkit.site import build_site

    build_site(out, pyodide=pyodide)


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
