"""The buttons under a page's title: open its notebook in the browser, or download it."""

import base64
from html import escape
from pathlib import Path
from urllib.parse import quote

from labkit.book.sources import Page
from labkit.checking.records import checks_name
from labkit.packing import contents, zipped
from labkit.staging import write_whole

LIVE = "live"  # the folder of a site that holds JupyterLite


def add_offers(page: Page, built: Path, live: bool) -> None:
    """Put the buttons on the page, and write in `built` any zip that one of them offers."""
    up = "../" * page.name.count("/")
    links = [_notebook_link(page)]
    if page.is_lab and (data := _data_beside(page.path)):
        notebook = {f"{page.path.stem}/{page.path.name}": page.path.read_bytes()}
        write_whole({built / f"{page.name}.zip": zipped(notebook | data)})
        links.append(f'<a href="{quote(page.path.stem)}.zip">Download with its data</a>')
    if live:
        address = f"{up}{LIVE}/notebooks/index.html?path={quote(page.name)}.ipynb"
        action = "Do this lab" if page.is_lab else "Run this page"
        links.insert(0, f'<a class="open-live" href="{address}">{action} in your browser</a>')
    for cell in page.notebook.cells:
        if cell.cell_type == "markdown":
            title, _, rest = cell.source.partition("\n")
            cell.source = f'{title}\n\n<p class="offers">{" ".join(links)}</p>\n\n{rest}'
            return


def _notebook_link(page: Page) -> str:
    """The link holds the notebook itself: from disk, a browser would show a file, not save it."""
    content = base64.b64encode(page.path.read_bytes()).decode()
    return (
        f'<a download="{escape(page.path.name)}" '
        f'href="data:application/x-ipynb+json;base64,{content}">Download the notebook</a>'
    )


def _data_beside(notebook: Path) -> dict[str, bytes]:
    """What an instructor has put beside the labs, in a folder with the lab's name."""
    files = contents(notebook.parent, f"{notebook.stem}/")
    return {name: files[name] for name in files if not name.endswith((".ipynb", checks_name("")))}
