"""How a notebook's kernel shows its figures when it runs for the book."""

from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display_html
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from labkit.book.frames import as_html
from labkit.widgets.explorer import Explorer


def show_for_the_book(site: str, page: str) -> None:
    """From now on an explorer is HTML for that page, and a figure's plain text describes it."""
    formats: Any = InteractiveShell.instance().display_formatter
    formats.ipython_display_formatter.for_type(
        Explorer, lambda shown: display_html(as_html(shown, Path(site), page), raw=True)
    )
    formats.mimebundle_formatter.for_type(Figure, lambda figure: {"text/plain": describe(figure)})


def describe(figure: Figure) -> str:
    """Alt text from titles and labels, for a figure whose cell gives none."""
    panels = dict.fromkeys(filter(None, map(_describe_panel, figure.axes)))
    return f"A plot: {'; '.join(panels)}." if panels else "A plot, which the text explains."


def _describe_panel(ax: Axes) -> str:
    variables = " against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()]))
    return ", ".join(filter(None, [ax.get_title(), ax.get_title("left"), variables]))
