"""An explorer in the real JupyterLab, live and after its kernel has gone."""

import nbformat
import pytest
from playwright.sync_api import expect

PATIENCE = {"timeout": 120_000}
CELL = """
from labkit.widgets.placing import place_centroids

place_centroids([[0, 0], [1, 1], [8, 5], [9, 6]], [[0, 0], [4, 4]])
"""


@pytest.mark.slow
def test_a_saved_explorer_reopens_as_a_still_picture(page, serve, tmp_path):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)], metadata=kernel)
    nbformat.write(notebook, tmp_path / "live.ipynb")
    address, token = serve("jupyter-lab", "--allow-root")
    live, still = page.locator("img.widget-image:visible"), page.locator(".labkit-still:visible")

    def open_notebook(name):
        page.goto(f"{address}/lab/tree/{name}?reset&token={token}")
        expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle", **PATIENCE)

    def run_the_cell():
        page.locator(".jp-Notebook:visible .cm-content").first.click()
        page.keyboard.press("ControlOrMeta+Enter")
        expect(live).to_be_visible(**PATIENCE)
        expect(still).to_have_count(0)

    open_notebook("live.ipynb")
    run_the_cell()
    with page.expect_response(
        lambda response: response.request.method == "PUT" and "live.ipynb" in response.url
    ):
        page.keyboard.press("ControlOrMeta+s")
    page.screenshot(path=tmp_path / "live.png")

    # Under another name, the notebook gets a new kernel, as it would on another day.
    (tmp_path / "saved.ipynb").write_bytes((tmp_path / "live.ipynb").read_bytes())
    open_notebook("saved.ipynb")
    error = page.get_by_text("Error displaying widget")
    expect(error).to_be_attached(**PATIENCE)
    expect(error).to_be_hidden()
    expect(still).to_contain_text("run the cells")
    page.screenshot(path=tmp_path / "saved.png")
    run_the_cell()
