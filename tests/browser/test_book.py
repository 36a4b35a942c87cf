"""The real book, built once by the real command and read from disk."""

import base64
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import url2pathname

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import labkit
from autograder.authoring import Written
from autograder.build.master import SHIPPED, masters_in, read_master
from labkit.checking.release import read_release
from labkit.paths import NOTEBOOKS, PACKAGE

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("book")]

CHAPTERS = [f"chapters/{path.stem}" for path in sorted(NOTEBOOKS.glob("chapters/*.ipynb"))]
LABS = [path.stem for path in masters_in(SHIPPED)]
PHONE = {"width": 360, "height": 740}
PICTURES_KEEP_THEIR_SHAPE = """[...document.querySelectorAll("article img")].every(
    image => Math.abs(image.width * image.naturalHeight / image.naturalWidth - image.height) < 2)"""


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    out = tmp_path_factory.mktemp("book") / "my böok"
    command = [sys.executable, "-c", "from labkit.student.cli import main; main()", "book", out]
    build = subprocess.run(command, capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    assert not re.search("WARNING|ERROR", build.stderr), build.stderr
    assert str(out / "index.html") in build.stdout
    return out


@pytest.fixture(scope="module")
def pages(book):
    """Each page's parsed HTML, by its name without the ending."""
    return {
        path.relative_to(book).with_suffix("").as_posix(): BeautifulSoup(
            path.read_bytes(), "html.parser"
        )
        for path in sorted(book.rglob("*.html"))
        if "_static" not in path.parts
    }


@pytest.fixture(scope="module")
def everything(book, pages):
    """The text of every page, file and file in a zip, without white space."""
    texts = [soup.get_text() for soup in pages.values()]
    files = [(path.name, path.read_bytes()) for path in book.rglob("*") if path.is_file()]
    for link in (link for soup in pages.values() for link in soup.select("a[download]")):
        files.append((link["download"], base64.b64decode(link["href"].partition(",")[2])))
    for path in book.rglob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            files += [(name, archive.read(name)) for name in archive.namelist()]
    for name, content in files:
        texts.append(content.decode(errors="ignore"))
        if name.endswith(".ipynb"):
            texts += [cell.source for cell in nbformat.reads(texts[-1], 4).cells]
    return squeezed("".join(texts))


@pytest.fixture
def visit(page, book):
    """Open a page from disk. Any failed or external request, or script error, fails the test."""
    faults = []
    local = (book.as_uri(), "data:")
    page.context.set_offline(True)
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    page.on("requestfailed", lambda r: "ABORTED" in r.failure or faults.append(r.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield lambda name: page.goto((book / f"{name}.html").as_uri())
    assert faults == []


def squeezed(text):
    return "".join(text.split())


def test_every_page_loads_offline_and_fits_a_phone(page, visit, pages):
    page.set_viewport_size(PHONE)
    for name in pages:
        visit(name)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
        assert page.evaluate(PICTURES_KEEP_THEIR_SHAPE), name


def test_the_menu_leads_to_every_page_even_on_a_phone(page, visit, pages):
    menu = {link["href"] for link in pages["index"].select(".bd-docs-nav a")}
    others = ["start-here", "own-data", "chapters/formula-sheet", "glossary", "api", "data"]
    assert menu == {f"{name}.html" for name in [*CHAPTERS, *others, *(f"labs/{x}" for x in LABS)]}
    page.set_viewport_size(PHONE)
    visit("index")
    page.locator(".primary-toggle:visible").click()
    page.locator(".bd-docs-nav").get_by_role("link", name="Glossary").click()
    expect(page.locator("article h1")).to_contain_text("Glossary")


def test_no_link_is_broken(book, pages):
    ids = {book / f"{n}.html": {tag["id"] for tag in s.select("[id]")} for n, s in pages.items()}
    for name, soup in pages.items():
        links = [tag["href"] for tag in soup.select("a[href], link[href]")]
        for explorer in soup.select(".explorer"):
            links += [source for source, _ in json.loads(explorer["data-frames"])]
        for link in links:
            address = urlsplit(urljoin((book / f"{name}.html").as_uri(), link))
            if address.scheme == "file":
                target = Path(url2pathname(address.path))
                assert target.is_file() and target.is_relative_to(book), (name, link)
                assert not address.fragment or address.fragment in ids[target], (name, link)
    assert pages["chapters/03-kmeans"].select('article a[href="../labs/iris.html"]')
    assert pages["glossary"].select('dd a[href="chapters/03-kmeans.html"]')


def every_explorer(page, visit):
    for chapter in CHAPTERS:
        visit(chapter)
        assert page.locator(".explorer").count(), chapter
        yield from page.locator(".explorer").all()


def test_every_control_changes_the_picture_from_the_keyboard(page, visit):
    for explorer in every_explorer(page, visit):
        image, named = explorer.locator("img"), {"name": re.compile(r"\S")}
        controls = explorer.get_by_role("slider", **named).or_(
            explorer.get_by_role("combobox", **named)
        )
        assert controls.count() == explorer.locator("input, select").count() > 0
        for control in controls.all():
            start, seen = control.input_value(), {image.get_attribute("src")}
            for key in ["End", "Home"]:
                control.press(key)
                seen.add(image.evaluate("i => i.decode().then(() => i.getAttribute('src'))"))
            assert len(seen) > 1, (page.url, control)
            control.evaluate("(control, value) => control.value = value", start)
            control.dispatch_event("input")


def test_a_slider_shows_the_frame_and_caption_of_its_setting(page, visit):
    visit("chapters/03-kmeans")
    explorer = page.locator(".explorer", has=page.get_by_role("slider", name="Step"))
    before = explorer.locator("img").screenshot()
    expect(explorer).to_contain_text("starting centroids")
    step = explorer.get_by_role("slider", name="Step")
    step.press("End")
    expect(explorer).to_contain_text("at the best known WCSS")
    assert explorer.locator("img").screenshot() != before
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")  # the second seed
    expect(explorer).to_contain_text("in a local minimum")
    step.press("Home")
    expect(step).to_have_attribute("aria-valuetext", "0")


def test_search_quotes_the_word_and_marks_it_on_the_page(page, visit):
    visit("index")
    page.locator(".search-button__button:visible").first.click()
    page.keyboard.type("silhouettes\n")
    results = page.locator("#search-results li")
    expect(results.get_by_role("link", name="labkit.silhouette", exact=True)).to_be_visible()
    expect(results.first.locator("p mark").first).to_contain_text("ilhouette")
    results.first.get_by_role("link").click()
    expect(page.locator("article h1")).to_contain_text("choosing K")
    expect(page.locator("section:target mark").first).to_be_in_viewport()


@pytest.mark.parametrize("word", ["t-SNE", "k-means++", "z-score", "n_init", "<b>x</b>"])
def test_search_lists_just_the_pages_that_have_the_word(page, visit, book, pages, word):
    page.goto(f"{(book / 'search.html').as_uri()}?q={quote(word)}")
    expect(page.get_by_role("status")).to_contain_text(word)
    links = page.locator("#search-results a").evaluate_all(
        "links => links.map(link => link.getAttribute('href').split('.html')[0])"
    )
    spelt = re.compile(rf"\b{re.escape(word).replace('-', '-?')}", re.I)
    texts = {name: soup.article.get_text() for name, soup in pages.items() if name != "search"}
    having = {name for name, text in texts.items() if spelt.search(text)}
    assert set(links) - {"index"} == having - {"index"}  # the front page repeats the titles


def test_on_a_phone_the_contents_close_after_a_choice_and_figures_enlarge(page, visit):
    page.set_viewport_size(PHONE)
    visit("chapters/03-kmeans")
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open] a").nth(2).click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("section:target")).to_be_in_viewport()
    for figure in [".cell_output > img", ".explorer img"]:
        page.locator(figure).first.click()
        assert page.locator("dialog[open] img").bounding_box()["width"] > 1.4 * PHONE["width"]
        page.get_by_role("button", name="Close").click()
        expect(page.locator("dialog[open]")).to_have_count(0)


def test_mathematics_is_typeset_in_the_books_own_font(page, visit, pages):
    for name, soup in pages.items():
        prose = soup.select("article p:not(:has(code))")
        assert not [p for p in prose if re.search(r"\\[a-z]+|\$\S+\$", p.get_text())], name
    visit("chapters/formula-sheet")
    assert page.locator("math msqrt").count() > 0
    fonts = "document.fonts.ready.then(all => [...all].map(font => font.family + font.status))"
    assert "Book Mathloaded" in page.evaluate(fonts)


def test_figures_have_alt_text_and_answers_are_folded(pages):
    for name, soup in pages.items():
        assert all(" " in image["alt"] for image in soup.select("article img")), name
        assert not soup.select("article details[open], .traceback"), name
    for chapter in CHAPTERS:
        assert pages[chapter].select(".cell_output > img")
        assert pages[chapter].select("article details > summary + p")


def test_the_reference_covers_the_library(pages):
    names = [name for name in labkit.__all__ if name not in ("plots", "widgets")]
    assert [name for name in names if not pages["api"].find(id=f"labkit.{name}")] == []
    assert pages["api"].find("strong", string="cluster_centers_")


@pytest.mark.parametrize("lab", LABS)
def test_a_lab_shows_stubs_and_folded_hints_and_no_recorded_answer(pages, lab):
    article = pages[f"labs/{lab}"].article
    records = read_release(NOTEBOOKS / "labs" / f"{lab}.ipynb").records.values()
    hints = [squeezed(hint) for record in records for hint in record.hints]
    assert [squeezed(hint.text) for hint in article.select("details.lab-hint p")] == hints
    text = squeezed(article.text)
    assert "raiseNotImplementedError()" in text and "#Hiddencases" not in text
    for record in records:
        assert not [why for why in record.explanations.values() if squeezed(why) in text]


def test_a_chapter_folds_its_hints_and_shows_no_verdict(pages):
    for chapter in CHAPTERS:
        article = pages[chapter].article
        assert article.select("details.lab-hint"), chapter
        assert "Stuck? Run" not in article.text and "Not attempted" not in article.text, chapter


def test_a_lab_does_not_describe_output_that_is_not_there(pages):
    article = pages["labs/iris"].article
    comment = article.find(string=re.compile("Each panel shows two measurements"))
    assert comment.find_parent("details").find_parent(class_="needs-answers")
    assert not article.find(string=re.compile("The next figure")).find_parent("details")


@pytest.mark.parametrize("name", ["labs/iris", "own-data", "chapters/03-kmeans"])
def test_a_notebook_is_saved_and_not_shown_even_from_disk(page, visit, name):
    visit(name)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the notebook").click()
    notebook = NOTEBOOKS / f"{name}.ipynb"
    assert download.value.suggested_filename == notebook.name
    assert download.value.path().read_bytes() == notebook.read_bytes()


@pytest.mark.parametrize("lab", LABS)
def test_no_solution_or_hidden_case_is_anywhere(everything, lab):
    master = read_master(SHIPPED / f"{lab}.py")
    code = "\n".join(cell.source for cell in master.cells)
    secrets = re.findall(r"(?s)### BEGIN SOLUTION(.*?)### END SOLUTION", code)
    assert secrets and squeezed(master.title) in everything
    for task in master.tasks:
        if isinstance(task, Written):
            secrets += [task.model_answer, *(line for _, line in task.rubric)]
    secrets += ["BEGIN SOLUTION", "BEGIN HIDDEN TESTS", "check_hidden(", '"hidden":true']
    assert [secret for secret in secrets if squeezed(secret) in everything] == []


def test_the_book_is_small_and_names_no_folder_of_this_machine(book, everything):
    assert sum(path.stat().st_size for path in book.rglob("*")) < 40e6
    for folder in [PACKAGE, book.parent, "site-packages", "labkit-book-"]:
        assert squeezed(str(folder)) not in everything
