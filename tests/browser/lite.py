"""Drive a site's JupyterLite from Playwright. The benchmark uses this too."""

import os
import threading
from contextlib import contextmanager
from pathlib import Path

from autograder.build.lab import build_lab
from autograder.build.master import SHIPPED, masters_in
from autograder.build.notebooks import worked_notebook
from labkit.book.sources import read_book
from labkit.paths import NOTEBOOKS
from labkit.site.preview import server_for

PYODIDE = Path(os.environ["LABKIT_PYODIDE"]) if os.environ.get("LABKIT_PYODIDE") else None
PANEL = "jupyterapp.shell.currentWidget"


@contextmanager
def hosting(folder):
    """Serve a folder on loopback, and give its address."""
    with server_for(folder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def wait_for_notebook(page):
    page.wait_for_function(f"window.jupyterapp && {PANEL}?.sessionContext?.session?.kernel")


def open_notebook(page, site, name):
    page.goto(f"{site}/live/notebooks/index.html?path={name}.ipynb")
    wait_for_notebook(page)


def python(page, code):
    """Run code in the open notebook's kernel, after whatever is waiting. Return what it prints."""
    printed, reply = page.evaluate(
        f"""async code => {{
            const future = {PANEL}.sessionContext.session.kernel.requestExecute({{code}});
            let printed = "";
            future.onIOPub = ({{content}}) => {{
                if (content.name === "stdout") printed += content.text;
            }};
            const reply = await future.done;
            return [printed, reply.content];
        }}""",
        code,
    )
    if reply["status"] != "ok":
        raise RuntimeError("\n".join(reply["traceback"]))
    return printed


def notebook(page):
    """The open notebook, as it would be saved."""
    return page.evaluate(f"{PANEL}.model.toJSON()")


def show(page, cell_id):
    """Bring a cell into view, and return it."""
    page.evaluate(
        f"""async id => {{
            const notebook = {PANEL}.content;
            notebook.activeCellIndex = notebook.widgets.findIndex(cell => cell.model.id === id);
            await notebook.scrollToItem(notebook.activeCellIndex, "center");
        }}""",
        cell_id,
    )
    return page.locator(".jp-Cell.jp-mod-active")


def start_imports(page):
    """Set a lab's first two cells running: the folded one with the checks, and the imports."""
    code = [cell["id"] for cell in notebook(page)["cells"] if cell["cell_type"] == "code"]
    for cell_id in code[:2]:
        show(page, cell_id)
        page.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")


def check(page, exercise):
    """Run an exercise's check, wait for it to end, and return what it shows."""
    cell = show(page, f"{exercise}-visible")
    page.evaluate("jupyterapp.commands.execute('notebook:run-cell')")
    return cell.locator(".jp-OutputArea")


def run(page, cell_id, code=None):
    """Run a cell from the keyboard, typing `code` in it first. Return the cell."""
    cell = show(page, cell_id)
    cell.locator(".cm-content").click()
    if code:
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(code)
    page.keyboard.press("ControlOrMeta+Enter")
    return cell


def solved_labs():
    """Each shipped lab with its solutions filled in, by name."""
    for path in masters_in(SHIPPED):
        yield f"labs/{path.stem}", worked_notebook(build_lab(path, secret="").source)


def readings():
    for page in read_book(NOTEBOOKS).readings:
        yield page.name, page.notebook


def run_whole(page, notebook):
    """Run a notebook's code afresh in the open kernel. Any error, or failed check, raises."""
    python(page, "%reset -f")
    for cell in notebook.cells:
        if cell.cell_type == "code":
            python(page, cell.source)
