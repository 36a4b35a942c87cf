"""The course as a website that needs no kernel and no network.

The notebooks are read (`sources`), run (`execution`), given to Sphinx with the book's own pages
(`site`), and only then moved to the reader's folder (`publishing`).
"""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from labkit.book.publishing import check_destination, publish
from labkit.commandline import Refusal
from labkit.paths import NOTEBOOKS

_EXTRA = ["math_core", "myst_nb", "sphinx", "sphinx_book_theme", "ziamath"]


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
    if not all(map(find_spec, _EXTRA)):
        raise Refusal(
            "The book needs packages that are not installed. "
            'In the folder that you installed labkit from, run: pip install ".[book]"'
        )
    from labkit.book.execution import execute
    from labkit.book.site import write_site
    from labkit.book.sources import read_course

    out = out.resolve()
    check_destination(out)
    course = read_course(notebooks)
    with TemporaryDirectory(prefix="labkit-book-") as temporary:
        work = Path(temporary)
        execute(course, work / "run", work / "site")
        write_site(course, work / "source", work / "site")
        publish(work / "site", out)
    return out / "index.html"
