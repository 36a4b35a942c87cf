"""An instructor's week, from the bundle to the LMS's file, and a look at formgrader."""

import csv
import json
import zipfile

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from autograder.cli import app
from tests.autograder.grading.notebooks import Notebook, zipped

PATIENCE = {"timeout": 120_000}
TAG = "<video src=x onerror=alert(1)>"
CELL = f"""
import matplotlib.pyplot as plt
from IPython.display import HTML, Markdown
print({TAG!r})
display(HTML({TAG!r}), Markdown({TAG!r}))
plt.plot([1, 2])
raise ValueError({TAG!r})
"""
WORKSHEET = (
    "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade)\n"
    f"Participant 101,Test {TAG},Submitted for grading,,29.00,Yes,-,-\n"
    "Participant 102,Other student,Submitted for grading,,29.00,Yes,-,-\n"
)


def autograder(*arguments):
    outcome = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output


def moodle_download(bundle):
    """Two students do the first exercise and answer one question, in the bundle's notebook."""
    with zipfile.ZipFile(bundle) as archive:
        notebook = Notebook(json.loads(archive.read("bundle/notebooks/labs/iris.ipynb")))
    solution = "def measurements(flowers):\n    return flowers.filter(regex='Sepal|Petal')"
    notebook = notebook.set("measurements", solution).add("measurements-hidden", CELL)
    notebook = notebook.set("always_scale", f"No: $s^2$ sets each column's say. {TAG}")
    folders = f"Test {TAG}_101", "Other student_102"
    return zipped({f"{name}_assignsubmission_file/iris.ipynb": notebook for name in folders})


@pytest.mark.slow
def test_from_the_bundle_to_the_lms(page, mark, serve, tmp_path, monkeypatch):
    course = tmp_path / "my coursé"
    autograder("init", course, "--lab", "iris")
    monkeypatch.chdir(tmp_path)
    autograder("release", "--out", "bundle.zip", "--course", course)
    (tmp_path / "moodle.zip").write_bytes(moodle_download("bundle.zip"))
    autograder("grade", "iris", "moodle.zip", "--course", course)

    marking, _ = mark("iris", "--course", course)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(marking)
    expect(page.locator("#whose")).to_contain_text("from 2 students", **PATIENCE)
    page.keyboard.type("0\n")
    page.locator("#student").fill("101")
    page.keyboard.press("Enter")
    expect(page.locator("#who[open]")).to_contain_text(TAG, **PATIENCE)
    expect(page.locator("#answer msup")).to_be_visible(**PATIENCE)
    expect(page.locator("#answer")).to_contain_text(TAG)
    page.keyboard.type("p2,5")
    page.keyboard.press("Escape")
    page.keyboard.type("cSay what you would do without labels.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#status")).to_have_text("All saved", **PATIENCE)
    assert all(url.startswith(marking.partition("?")[0]) for url in requests) and not errors

    requests.clear()
    one_login = "--IdentityProvider.cookie_options=path=/"
    address, token = serve("jupyter", "lab", "--allow-root", one_login, cwd=course)
    page.route(lambda url: url.startswith("https:"), lambda route: route.abort())  # its MathJax
    page.goto(f"{address}/formgrader/gradebook/iris/iris?token={token}")
    page.get_by_text("Submission #2").wait_for()
    for listing in (
        "manage_students",
        "manage_students/101",
        "manage_submissions/iris",
        "gradebook/iris/iris",
    ):
        page.goto(f"{address}/formgrader/{listing}")
        expect(page.locator("#main-table a").first).to_be_attached(**PATIENCE)
        assert page.locator("video").count() == 0
    page.locator("tr", has_text="onerror").locator("a:visible").first.click()

    answer = page.locator(".nbgrader_cell", has=page.locator("#always_scale"))
    expect(answer).to_contain_text(TAG, **PATIENCE)
    expect(answer.locator("msup")).to_be_visible()
    own = page.locator(".code_cell", has_text="plt.plot([1, 2])")
    expect(own.locator(".output")).to_contain_text(TAG)
    assert own.locator("img").evaluate_all("all => all.map(img => img.naturalWidth > 0)") == [True]

    page.goto(f"{address}/formgrader/manage_submissions/iris")
    page.locator("tr", has_text="onerror").locator(".generate-feedback a").click()
    expect(page.locator("#success-modal")).to_be_visible(**PATIENCE)
    assert not [url for url in requests if url.endswith("/x")]
    feedback = course / "feedback" / "101" / "iris" / "iris.html"
    from_the_button = feedback.read_bytes()
    autograder("feedback", "--course", course)
    assert feedback.read_bytes() == from_the_button

    autograder("report", "--course", course)
    page.set_viewport_size({"width": 360, "height": 740})
    for path in course / "reports" / "iris.html", feedback:
        requests.clear()
        page.goto(path.as_uri())
        page.locator("details").evaluate_all("all => all.forEach(part => part.open = true)")
        assert len(requests) == 1 and page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.locator("main")).to_contain_text(TAG)
    expect(page.locator(".tiles .first")).to_contain_text("4.5 / 29")
    expect(page.locator("main")).to_contain_text("Say what you would do without labels.")
    expect(page.locator("main")).not_to_contain_text("Not always: here")

    (tmp_path / "worksheet.csv").write_text(WORKSHEET, encoding="utf-8")
    sheet = "--format", "moodle", "--roster", "worksheet.csv", "--out", "upload.csv"
    autograder("export", *sheet, "--course", course)
    rows = csv.DictReader((tmp_path / "upload.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [row["Grade"] and float(row["Grade"]) for row in rows] == [4.5, ""]
