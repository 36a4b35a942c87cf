"""A class's site, under a sub-path, in a browser that reaches no other host.

These tests need LABKIT_PYODIDE to name a folder that holds Pyodide.
"""

import json
import os
import re
import shutil
import zipfile
from itertools import chain
from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from autograder.build.master import SHIPPED
from autograder.cli import app
from autograder.course import Course
from autograder.lab import Lab
from autograder.release import handout
from autograder.results import read_result
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, WRONG
from labkit.paths import NOTEBOOKS
from labkit.site import course_files
from labkit.site.lite import write_lite
from tests.browser import lite

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("site"),
    pytest.mark.skipif(not lite.PYODIDE, reason="LABKIT_PYODIDE is not set"),
]

PATIENCE = {"timeout": 300_000}  # for what waits on Python to start
SOON = {"timeout": 60_000}
MISTAKE = "def measurements(flowers):\n    return flowers.drop(columns='Species')"
RIGHT = "def measurements(flowers):\n    return flowers.filter(regex='Sepal|Petal')  # größer"
EXPLORER = """import labkit
from labkit.widgets.kmeans import kmeans_steps
kmeans_steps(labkit.zscore(labkit.load("faithful")), 2)"""


def autograder(*arguments):
    outcome = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Holds `course`, and its site in `www/my class`. To save time, it has no chapters."""
    home = tmp_path_factory.mktemp("site")
    (home / "readings").mkdir()
    shutil.copy(NOTEBOOKS / "start-here.ipynb", home / "readings")
    autograder("init", home / "course", "--lab", "iris", "--lab", "college")
    release(home)
    for path in (home / "www").rglob("*"):  # a browser keeps an old file long, without asking
        os.utime(path, (1e9, 1e9))
    return home


def release(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(handout, "NOTEBOOKS", home / "readings")
        site = ["--site", home / "www" / "my class", "--pyodide", lite.PYODIDE]
        autograder("release", "iris", *site, "--course", home / "course")


@pytest.fixture
def site(home, page):
    """The site's address. A request to another host fails, and fails the test."""
    faults = []
    page.set_default_timeout(PATIENCE["timeout"])
    with lite.hosting(home / "www") as host:
        ours = (f"{host}/", "blob:", "data:")
        page.context.on("request", lambda asked: asked.url.startswith(ours) or faults.append(asked))
        page.on("pageerror", lambda error: faults.append(error))
        yield f"{host}/{quote('my class')}"
    assert faults == []


def press(page, label):
    page.locator("#labkit-bar").get_by_role("button", name=label).click()


def upload(page, path):
    with page.expect_file_chooser() as chooser:
        press(page, "Upload")
    chooser.value.set_files(path)
    return close_dialog(page)


def close_dialog(page):
    """Wait for one of our dialogs, close it, and return its text."""
    ok = page.locator(".labkit-dialog").get_by_role("button", name="OK")
    ok.wait_for()
    text = page.locator(".labkit-dialog").inner_text()
    ok.click()
    return text


def earlier_in(message):
    return re.search(r"kept as (.*)\.ipynb", message)[1]


def saved(page):
    page.wait_for_function(f"!{lite.PANEL}.model.dirty")


def cells(notebook):
    return {cell["id"]: cell for cell in notebook["cells"]}


def test_from_a_link_to_a_grade(page, site, home, tmp_path):
    page.goto(f"{site}/labs/iris.html")
    page.get_by_role("link", name="Do this lab in your browser").click()
    lite.wait_for_notebook(page)

    # Run All goes on past the checks that do not pass.
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
    expect(lite.show(page, "findings-visible")).to_contain_text("Not attempted", **PATIENCE)

    for code, shown in [(MISTAKE, "still in the table"), (RIGHT, "Passed")]:
        lite.run(page, "measurements", code)
        expect(lite.check(page, "measurements")).to_contain_text(shown, **SOON)
        page.screenshot(path=tmp_path / f"{shown}.png")
    lite.run(page, "purity", "def purity(table):\n    return 0.5")
    expect(lite.check(page, "purity")).to_contain_text("Wrong", **SOON)

    saved(page)
    page.reload()
    lite.wait_for_notebook(page)
    expect(lite.show(page, "measurements")).to_contain_text("größer")

    page.evaluate("jupyterapp.commands.execute('notebook:insert-cell-below')")
    explorer = lite.run(page, page.evaluate(f"{lite.PANEL}.content.activeCell.model.id"), EXPLORER)
    figure = explorer.locator("img.widget-image")
    before, source = figure.screenshot(), figure.get_attribute("src")
    explorer.locator(".noUi-handle").first.press("ArrowRight")
    expect(figure).not_to_have_attribute("src", source, **SOON)
    assert figure.screenshot() != before
    page.screenshot(path=tmp_path / "explorer.png")

    with page.expect_download() as download:
        press(page, "Download")
    handed_in = tmp_path / "in" / "ada" / download.value.suggested_filename
    download.value.save_as(handed_in)
    assert handed_in.name == "iris.ipynb"
    autograder("grade", "iris", tmp_path / "in", "--course", home / "course")
    result = read_result(Course.open(home / "course"), "iris", "ada")
    graded = {name: v.state for name, v in result.verdicts.items() if name.endswith("-visible")}
    seen = cells(json.loads(handed_in.read_bytes()))
    headings = {PASSED: "Passed", WRONG: "Wrong", NOT_ATTEMPTED: "Not attempted"}
    assert set(graded.values()) == set(headings) and result.repairs == []
    for name, state in graded.items():
        assert headings[state] in json.dumps(seen[name]["outputs"]), name


def test_slow_storage_keeps_the_last_edit_and_reports_no_conflict(page, site):
    lite.open_notebook(page, site, "labs/iris")
    page.evaluate(
        """() => {
            const contents = jupyterapp.serviceManager.contents;
            const save = contents.save.bind(contents);
            contents.save = async (...what) => {
                const model = await save(...what);
                window.written = true;
                await new Promise(later => setTimeout(later, 3000));
                return model;
            };
        }"""
    )
    edit = f"code => {lite.PANEL}.model.sharedModel.cells.at(-1).setSource(code)"
    page.evaluate(edit, "first")
    page.wait_for_function("window.written")
    page.evaluate(edit, "second")
    page.wait_for_function(f"!{lite.PANEL}.model.dirty || document.querySelector('.jp-Dialog')")
    assert page.locator(".jp-Dialog").count() == 0
    lite.open_notebook(page, site, "labs/iris")
    assert lite.notebook(page)["cells"][-1]["source"] == "second"


def test_python_reads_an_uploaded_table_even_after_a_forced_reload(page, site, tmp_path):
    page.goto(f"{site}/start-here.html")
    page.get_by_role("link", name="Run this page in your browser").click()
    page.wait_for_function("navigator.serviceWorker.controller")
    page.context.new_cdp_session(page).send("Page.reload", {"ignoreCache": True})
    page.wait_for_function(
        "sessionStorage['labkit-reloaded'] && navigator.serviceWorker.controller"
    )
    lite.wait_for_notebook(page)
    for content in [b"shop;size\r\nold;1\r\n", "shop;size\r\nCafé;2\r\n".encode("cp1252")]:
        (tmp_path / "my shops.csv").write_bytes(content)
        told = upload(page, tmp_path / "my shops.csv")
        assert lite.python(page, "print(open('my shops.csv', 'rb').read())") == f"{content}\n"
    assert "earlier/my shops until" in told


def test_a_downloaded_lab_comes_back_and_a_damaged_one_changes_nothing(page, site, home, tmp_path):
    mine = json.loads((home / "course/release/iris/iris.ipynb").read_bytes())
    cells(mine)["measurements"]["source"] = RIGHT
    lite.open_notebook(page, site, "labs/iris")
    lite.run(page, "measurements", MISTAKE)

    (tmp_path / "iris.ipynb").write_text(json.dumps(mine)[:-50], encoding="utf-8")
    assert "Nothing was changed" in upload(page, tmp_path / "iris.ipynb")
    (tmp_path / "my answers (2).ipynb").write_text(json.dumps(mine), encoding="utf-8-sig")
    with page.expect_navigation():
        told = upload(page, tmp_path / "my answers (2).ipynb")
    for name, code in [("labs/iris", RIGHT), (earlier_in(told), MISTAKE)]:
        lite.open_notebook(page, site, name)
        assert cells(lite.notebook(page))["measurements"]["source"] == code


def test_a_new_release_keeps_the_work_and_corrects_the_lab(page, site, home, tmp_path):
    lite.open_notebook(page, site, "start-here")
    page.wait_for_function(f"{lite.PANEL}.model.getMetadata('labkit_origin')")
    saved(page)
    lite.open_notebook(page, site, "labs/iris")
    lite.run(page, "measurements", RIGHT)
    lite.run(page, "findings", "findings = {'astray': 16, 'loudest': 'C'}")
    saved(page)

    for path, old, new in [
        (home / "course/masters/iris.py", "right=16,", "right=17,"),
        (home / "readings/start-here.ipynb", "# Start here", "# Begin here"),
    ]:
        path.write_text(path.read_text("utf-8").replace(old, new), encoding="utf-8")
    autograder("build", "iris", "--course", home / "course")
    release(home)

    page.reload()
    page.get_by_text("This lab has been corrected").first.wait_for()
    page.screenshot(path=tmp_path / "corrected.png")
    told = close_dialog(page)
    assert "Read your results" in told
    assert cells(lite.notebook(page))["measurements"]["source"] == RIGHT
    lite.start_imports(page)
    lite.run(page, "findings")
    check = lite.check(page, "findings")
    expect(check).to_contain_text("Wrong", **SOON)
    expect(check).not_to_contain_text("Out of date")
    lite.run(page, "measurements")
    expect(lite.check(page, "measurements")).to_contain_text("Passed", **SOON)
    press(page, "Progress")
    page.locator(".labkit-dialog table").wait_for()
    page.screenshot(path=tmp_path / "progress.png")
    assert re.search(r"iris.*\b1 of \d", close_dialog(page), re.I | re.S)
    with pytest.raises(RuntimeError, match="no solutions"):
        lite.python(page, "import labkit; labkit.solution('iris', 'purity')")

    lite.open_notebook(page, site, earlier_in(told))
    assert cells(lite.notebook(page))["measurements"]["source"] == RIGHT
    lite.open_notebook(page, site, "start-here")
    page.get_by_role("button", name="Take the site's").click()
    expect(page.locator(".jp-Notebook h1").first).to_contain_text("Begin here", **SOON)


def test_every_chapter_and_solved_lab_runs_in_pyodide(page, tmp_path):
    write_lite(course_files(), tmp_path / "live", lite.PYODIDE)
    with lite.hosting(tmp_path) as site:
        lite.open_notebook(page, site, "start-here")
        for name, notebook in chain(lite.readings(), lite.solved_labs()):
            print(name)  # the last of these is the one that failed
            lite.run_whole(page, notebook)


def test_the_site_holds_no_solution_hidden_case_secret_or_other_lab(home):
    course, texts = Course.open(home / "course"), []
    for path in (home / "www").rglob("*"):
        assert "college.ipynb" not in path.name
        if path.name.startswith("labkit-") and path.suffix == ".whl":
            with zipfile.ZipFile(path) as wheel:
                assert not [name for name in wheel.namelist() if "/solutions/" in name]
                texts += [wheel.read(name) for name in wheel.namelist()]
        elif path.suffix in (".html", ".js", ".json", ".ipynb"):
            texts.append(path.read_bytes())
    everything = b"".join(texts)
    master = (SHIPPED / "iris.py").read_text(encoding="utf-8")
    solutions = re.findall(r"(?s)### BEGIN SOLUTION.*?(return .{25,}?)\n.*?### END SOL", master)
    tests = Lab.read(course, "iris").tests
    hidden = [packed[:60] for name, packed in tests.items() if name.endswith("-hidden")]
    assert solutions and hidden and b"def measurements(flowers)" in everything
    secrets = [course.secret.read_text(encoding="utf-8"), str(home), *solutions, *hidden]
    assert [secret for secret in secrets if secret.encode() in everything] == []
