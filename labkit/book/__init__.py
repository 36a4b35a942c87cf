"""The course as a website that needs no kernel and no network.

The notebooks are read (`sources`), run (`execution`), given to Sphinx with the book's own pages
(`layout`), and only then moved to the reader's folder (`publishing`).
"""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from labkit.book.publishing import check_destination, publish
from labkit.commandline import Refusal
from labkit.paths import NOTEBOOKS

MODULES = ["math_core", "myst_nb", "sphinx", "sphinx_book_theme", "ziamath"]


def build_book(out: Path, notebooks: Path = NOTEBOOKS) -> Path:
    """Build the book, or renew it.

    Parameters
    ----------
    out : Path
        A new or empty folder, or one that holds an earlier book. Other files in it are kept.
    notebooks : Path
        The students' notebooks.

    Returns
    -------
    Path
        The front page.
    """
    require_extra("book", MODULES)
    out = out.resolve()
    check_destination(out)
    with TemporaryDirectory(prefix="labkit-book-") as built:
        write_book(notebooks, Path(built))
        publish(Path(built), out)
    return out / "index.html"


def require_extra(extra: str, modules: list[str]) -> None:
    """Refuse to go on without the modules that one of labkit's extras installs."""
    if not all(map(find_spec, modules)):
        raise Refusal(
            f"The {extra} needs packages that are not installed. "
            f'In the folder that you installed labkit from, run: pip install ".[{extra}]"'
        )


def write_book(notebooks: Path, built: Path, live: bool = False) -> None:
    """Write the pages in `built`. If `live`, they link to the JupyterLite of `labkit.site`."""
    from labkit.book.execution import execute
    from labkit.book.layout import write_pages
    from labkit.book.sources import read_book

    book = read_book(notebooks)
    # Windows does not delete the folder of a kernel that is still ending.
    with TemporaryDirectory(prefix="labkit-book-", ignore_cleanup_errors=True) as scratch:
        execute(book, Path(scratch, "run"), built)
        write_pages(book, Path(scratch, "source"), built, live)
