"""A student's first hour, in the real JupyterLab."""

import shutil
import sys

from playwright.sync_api import expect

from autograder.build.install import build_course, create_course
from autograder.release.bundle import write_bundle

PATIENCE = {"timeout": 120_000}
MISTAKE = "def measurements(flowers):\n    return flowers.drop(columns='Species')"
RIGHT = "def measurements(flowers):\n    return flowers.filter(regex='Sepal|Petal')"


def open_notebook(page, address, path):
    page.goto(f"{address}/lab/tree/{path}?reset")
    expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle", **PATIENCE)


def run_all(page):
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()


def cell_with(page, text):
    """JupyterLab draws only the cells in view, so scroll until this one is."""
    cell = page.locator(".jp-NotebookPanel:visible .jp-CodeCell", has_text=text).first
    for _ in range(200):
        if cell.is_visible():
            break
        page.locator(".jp-WindowedPanel-outer:visible").evaluate("pane => pane.scrollBy(0, 400)")
        page.wait_for_timeout(100)
    cell.scroll_into_view_if_needed()
    return cell


def run(page, cell, code=None):
    cell.locator(".cm-content").click()
    if code:
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(code)
    page.keyboard.press("ControlOrMeta+Enter")


def save(page):
    with page.expect_response(
        lambda response: response.request.method == "PUT" and "iris" in response.url
    ):
        page.keyboard.press("ControlOrMeta+s")


def test_a_mistake_is_named_a_right_answer_passes_and_the_widget_moves(page, serve, tmp_path):
    address, token = serve("labkit", "start", tmp_path / "course")
    page.goto(f"{address}/?token={token}")
    expect(page.locator(".jp-Notebook h1")).to_contain_text("Start here", **PATIENCE)

    open_notebook(page, address, "labs/iris.ipynb")
    run(page, cell_with(page, "import labkit"))
    for code, shown, picture in [
        (None, "Not attempted", "blank"),
        (MISTAKE, "The Id column is still in the table", "mistake"),
        (RIGHT, "Passed: Choose the columns", "passed"),
    ]:
        run(page, cell_with(page, "def measurements"), code)
        check = cell_with(page, 'labkit.check("iris", "measurements")')
        run(page, check)
        expect(check.locator(".jp-OutputArea")).to_contain_text(shown, **PATIENCE)
        expect(check).not_to_contain_text("Traceback")
        page.screenshot(path=tmp_path / f"{picture}.png")
    save(page)
    assert "Sepal|Petal" in (tmp_path / "course/labs/iris.ipynb").read_text(encoding="utf-8")

    open_notebook(page, address, "chapters/03-kmeans.ipynb")
    run_all(page)
    expect(page.locator("#jp-main-statusbar")).to_contain_text("Busy", **PATIENCE)
    expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle", **PATIENCE)
    page.locator(".jp-WindowedPanel-outer:visible").evaluate("pane => pane.scrollTo(0, 0)")
    explorer = cell_with(page, "labkit.widgets")
    figure = explorer.locator("img.widget-image")
    before = figure.screenshot()
    source = figure.get_attribute("src")
    explorer.locator(".noUi-handle").first.press("ArrowRight")
    expect(figure).not_to_have_attribute("src", source, **PATIENCE)
    assert figure.screenshot() != before
    page.screenshot(path=tmp_path / "widget.png")


def test_a_correction_reaches_a_lab_that_is_open(page, serve, tmp_path, monkeypatch):
    course, bundle = create_course(tmp_path / "course", ["iris"]), tmp_path / "bundle"
    write_bundle(course, ["iris"], bundle)
    monkeypatch.setenv("PYTHONPATH", str(bundle))  # in place of installing it
    address, token = serve(sys.executable, "-m", "labkit", "start", tmp_path / "work")
    page.goto(f"{address}/?token={token}")
    open_notebook(page, address, "labs/iris.ipynb")

    def shows(cell, code, text, picture):
        run(page, cell, code)
        expect(cell.locator(".jp-OutputArea")).to_contain_text(text, **PATIENCE)
        cell.locator(".jp-OutputArea").scroll_into_view_if_needed()
        page.screenshot(path=tmp_path / f"{picture}.png")

    folded = cell_with(page, "Run this cell first")
    expect(folded.locator(".cm-content")).to_be_hidden()
    folded.locator(".jp-InputPlaceholder .jp-Placeholder-prompt").click()
    page.keyboard.press("Shift+Enter")
    expect(folded).to_contain_text("The checks of the iris lab are ready", **PATIENCE)
    shows(cell_with(page, "import labkit"), None, "Sepal.Length", "top")
    answer = "findings = {'astray': 16, 'loudest': 'C', 'scaling': 'B', 'millimetres': 'A'}"
    run(page, cell_with(page, "findings = {"), answer)
    check = cell_with(page, 'labkit.check("iris", "findings")')
    shows(check, None, "Passed", "passed")

    master = course.masters / "iris.py"
    master.write_text(master.read_text("utf-8").replace("right=16", "right=17"), "utf-8")
    build_course(course, ["iris"], discard_marks=False)
    shutil.copy(course.release("iris") / "iris.ipynb", bundle / "notebooks/labs")
    shows(check, None, "Out of date", "out-of-date")
    expect(check).not_to_contain_text("Passed")

    page.keyboard.press("b")
    page.keyboard.press("Enter")
    page.keyboard.insert_text("labkit.update()")
    save(page)
    shows(page.locator(".jp-mod-active.jp-CodeCell"), None, "is now up to date", "updated")
    page.get_by_role("menuitem", name="File", exact=True).click()
    page.locator('.lm-Menu [data-command="docmanager:reload"]').click()
    page.get_by_role("button", name="Reload", exact=True).click()
    page.locator(".jp-WindowedPanel-outer:visible").evaluate("pane => pane.scrollTo(0, 0)")
    expect(page.locator(".jp-Notebook:visible")).to_contain_text(
        "Its check has changed", **PATIENCE
    )
    page.screenshot(path=tmp_path / "note.png")
    assert answer in (tmp_path / "work/labs/iris.ipynb").read_text(encoding="utf-8")

    open_notebook(page, address, "start-here.ipynb")
    run(page, cell_with(page, "import labkit"))
    shows(cell_with(page, "labkit.progress()"), None, "0 of 8", "progress")
