"""What a student waits for in the browser. Set LABKIT_PYODIDE to a folder that holds Pyodide."""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from urllib.parse import unquote, urlsplit

from playwright.sync_api import expect, sync_playwright

from benchmarks.timing import Row
from labkit.site import course_files
from labkit.site.lite import write_lite
from tests.browser import lite

PATIENCE = 600_000
ANSWER = "def measurements(flowers):\n    return flowers.filter(regex='Sepal|Petal')"
MOVE_CONTROLS = """
import json, time
from labkit.widgets import Explorer

redraws = []
for explorer in [shown for shown in Out.values() if isinstance(shown, Explorer)]:
    for control in explorer.inputs.values():
        for index in {0, len(control.options) - 1} - {control.index}:
            started = time.perf_counter()
            control.index = index
            redraws.append(time.perf_counter() - started)
print(json.dumps(redraws))
"""


def first_check(page, site, folder):
    """From following the link, in a browser that has cached nothing, to the first Passed."""
    fetched = set()
    page.context.on("request", lambda request: fetched.add(urlsplit(request.url).path))
    started = time.perf_counter()
    lite.open_notebook(page, site, "labs/iris")
    lite.start_imports(page)
    lite.run(page, "measurements", ANSWER)
    expect(lite.check(page, "measurements")).to_contain_text("Passed", timeout=PATIENCE)
    seconds = time.perf_counter() - started
    files = [folder / unquote(path).lstrip("/") for path in fetched]
    size = sum(path.stat().st_size for path in files if path.is_file())
    return Row("First passed check", seconds, target=20, note=f"{size / 1e6:.0f} MB, uncompressed")


def notebook_rows(page, notebooks):
    for name, notebook in notebooks:
        started = time.perf_counter()
        try:
            lite.run_whole(page, notebook)
        except RuntimeError as error:
            print(error, file=sys.stderr)
            yield Row(f"Run {name}", time.perf_counter() - started, agrees=False, note="it stopped")
            continue
        yield Row(f"Run {name}", time.perf_counter() - started)
        if redraws := json.loads(lite.python(page, MOVE_CONTROLS)):
            note = f"median {median(redraws):.2f} s of {len(redraws)}"
            yield Row(f"Slowest redraw in {name}", max(redraws), target=1, note=note)


def rows(options):
    if not lite.PYODIDE:
        print("LABKIT_PYODIDE is not set, so the site is not timed.")
        return
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        write_lite(course_files(), Path(scratch, "live"), lite.PYODIDE)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE)
        with lite.hosting(Path(scratch)) as site:
            yield first_check(page, site, Path(scratch))
            yield from notebook_rows(page, lite.readings())
            if not options.quick:
                yield from notebook_rows(page, lite.solved_labs())
