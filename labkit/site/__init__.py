"""The book together with JupyterLite, so that every notebook runs in the reader's browser.

`lite` builds JupyterLite, with the `wheels` that Pyodide lacks, perhaps a copy of `pyodide`, and
the scripts in `extension/`, which look after the student's work. `preview` serves the result.
"""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from labkit import book
from labkit.book.publishing import check_destination, publish
from labkit.packing import contents
from labkit.paths import NOTEBOOKS
from labkit.staging import write_whole

MODULES = [*book.MODULES, "jupyterlite_core", "jupyterlite_pyodide_kernel"]


def build_site(out: Path, files: Mapping[str, bytes], pyodide: Path | None = None) -> None:
    """Build the site, or renew it.

    Parameters
    ----------
    out : Path
        A new or empty folder, or one that holds an earlier site or book.
    files : dict
        The students' notebooks and whatever lies beside them, by names such as "labs/iris.ipynb".
        Those in "solutions/" go only where `labkit.solution` reads them.
    pyodide : Path, optional
        A Pyodide distribution to copy in. By default, browsers fetch it from its makers.
    """
    book.require_extra("site", MODULES)
    from labkit.book.offers import LIVE
    from labkit.site.lite import write_lite
    from labkit.site.pyodide import check_distribution

    check_destination(out.resolve())
    if pyodide:
        check_distribution(pyodide)
    with TemporaryDirectory(prefix="labkit-book-") as scratch:
        notebooks, built = Path(scratch, "notebooks"), Path(scratch, "built")
        write_whole({notebooks / name: content for name, content in files.items()})
        write_lite(files, built / LIVE, pyodide)
        book.write_book(notebooks, built, live=True)
        publish(built, out.resolve())
    print(f'Built the site in {out}. To look at it, run: labkit preview "{out}"')


def course_files(folder: Path = NOTEBOOKS) -> dict[str, bytes]:
    """The book's notebooks and the labs' data, and nothing else that has been left among them."""
    from labkit.book.sources import read_book

    pages = read_book(folder)
    files = {f"{p.name}.ipynb": p.path.read_bytes() for p in pages.readings + pages.labs}
    beside = contents(folder / "labs", "labs/")
    return files | {name: beside[name] for name in beside if not name.endswith(".ipynb")}
