"""A student's first hour, in the real JupyterLab."""

from playwright.sync_api import expect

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
    with page.expect_response(
        lambda response: response.request.method == "PUT" and "iris" in response.url
    ):
        page.keyboard.press("ControlOrMeta+s")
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
