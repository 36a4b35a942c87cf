"""Run the notebooks on every core, leaving their outputs in their cells."""

import os
import shutil
import subprocess
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode, v4
from tqdm import tqdm

from labkit.book.sources import Book, Page, uses_answers
from labkit.commandline import Refusal

_ENVIRONMENT = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "TQDM_DISABLE": "1",  # a progress bar would stay on the page
    # The cores are already busy with a notebook each.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def execute(book: Book, scratch: Path, site: Path) -> None:
    """Run the notebooks in `scratch`. Their explorers write frames straight to `site`."""
    # Labs have little to run without their answers, so they share one kernel's imports.
    batches = [[page] for page in book.readings]
    if book.labs:
        batches.append(book.labs)
    abandoned = Event()
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        runs = [pool.submit(_run, pages, scratch, site, abandoned) for pages in batches]
        for run in tqdm(as_completed(runs), "Running the notebooks", len(runs), disable=None):
            run.result()
    finally:  # after an error or Ctrl+C, the other notebooks stop at their next cell
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def _run(pages: list[Page], scratch: Path, site: Path, abandoned: Event) -> None:
    def stop_if_abandoned(**_: object) -> None:
        if abandoned.is_set():
            raise CancelledError

    first = pages[0]
    folder = shutil.copytree(first.path.parent, scratch / first.name, copy_function=shutil.copyfile)
    folder.chmod(0o700)  # the original may be read-only
    cells = [cell for page in pages for cell in [_opening(page, site), *_runnable(page)]]
    notebook = v4.new_notebook()
    notebook.cells = cells
    client = NotebookClient(
        notebook,
        # With no folder of kernels to look in, Jupyter starts this Python, which has labkit.
        km=AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[])),
        on_cell_execute=stop_if_abandoned,
        record_timing=False,
        store_widget_state=False,
    )
    environment = os.environ | _ENVIRONMENT | {"IPYTHONDIR": str(folder / ".ipython")}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        client.execute(cleanup_kc=True, cwd=str(folder), env=environment, **quiet)
    except (CellExecutionError, DeadKernelError) as error:
        where = first.path if len(pages) == 1 else f"A lab in {first.path.parent}"
        raise Refusal(f"{where} stopped, so the book was not built. {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, CellExecutionError):
        return " ".join(f"{error.ename}: {error.evalue}".split())
    return "Python quit, perhaps for want of memory."


def _opening(page: Page, site: Path) -> NotebookNode:
    lines = [
        "from labkit.book.figures import show_for_the_book",
        f"show_for_the_book({str(site)!r}, {page.name!r})",
        "%reset -f",
    ]
    return v4.new_code_cell("\n".join(lines))


def _runnable(page: Page) -> list[NotebookNode]:
    code = [cell for cell in page.notebook.cells if cell.cell_type == "code"]
    return [cell for cell in code if not _needs_answers(cell, page)]


def _needs_answers(cell: NotebookNode, page: Page) -> bool:
    if page.is_lab:
        return "nbgrader" in cell.metadata or uses_answers(cell)
    return "check" in cell.metadata.get("tags", [])  # of one of a chapter's exercises
