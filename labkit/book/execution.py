"""Run the notebooks on every core, leaving their outputs in their cells."""

import os
import shutil
import subprocess
from pathlib import Path

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode, v4

from labkit.book.sources import Course, Page
from labkit.checking.records import KEEP_GOING
from labkit.commandline import Refusal
from labkit.compute import in_threads, stop_if_abandoned

_ENVIRONMENT = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "TQDM_DISABLE": "1",  # a progress bar would stay on the page
    # The cores are already busy with a notebook each.
    "NUMBA_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def execute(course: Course, scratch: Path, site: Path) -> None:
    """Run the notebooks in `scratch`. Their explorers write frames straight to `site`."""
    # Labs have little to run without their answers, so they share one kernel's imports.
    batches = [[page] for page in course.readings] + [course.labs] * bool(course.labs)
    in_threads(lambda pages: _run(pages, scratch, site), batches, "Running the notebooks")


def _run(pages: list[Page], scratch: Path, site: Path) -> None:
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
        on_cell_execute=lambda **_: stop_if_abandoned(),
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
    return [cell for cell in code if not (page.name.startswith("labs/") and _needs_answers(cell))]


def _needs_answers(cell: NotebookNode) -> bool:
    return "nbgrader" in cell.metadata or KEEP_GOING in cell.metadata.get("tags", [])
