"""The marking page in a browser, with real keystrokes: served, and as the assistants' files."""

import csv
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from autograder.lab import Lab
from autograder.marking.scores import standings
from tests.autograder.marking.classes import (
    TAG,
    answering,
    autograder,
    feedback,
    points,
    resubmit,
    through_nbgrader,
)

pytestmark = pytest.mark.slow
expect.set_options(timeout=120_000)

KEYS = {"Virginica": "13", "Setosa": "0", "See my table": "a", "nna": "1", "bob": "23"}
KEYS |= {"dyc": "2", "eed": "0"}


@pytest.fixture(autouse=True)
def no_errors(page):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on(
        "dialog",
        lambda dialog: errors.append(dialog) if dialog.type == "alert" else dialog.accept(),
    )
    yield
    assert not errors


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def shown(page):
    page.locator("#desk:visible #answer > div").first.wait_for()
    return page.locator("#answer").inner_text()


def mark_all(page):
    """Tick each answer's lines and press Enter, to the end of the question. Count the answers."""
    count = 0
    shown(page)
    while page.locator("#desk").is_visible():
        text = shown(page)
        press(page, *next(keys for words, keys in KEYS.items() if words in text), "Enter")
        count += 1
    return count


def saved(page):
    expect(page.locator("#status")).to_have_text("All saved")


def find(page, student, task="The hardest species"):
    page.locator("#tabs button").first.wait_for()
    page.locator("#student").fill(student)
    press(page, "Enter")
    expect(page.locator("#who[open] p")).to_have_text(student)
    while shown(page) and page.locator("#title").inner_text() != task:
        before = page.locator("#place").inner_text()
        press(page, "ArrowRight")
        if page.locator("#place").inner_text() == before:
            for _ in range(20):
                press(page, "ArrowLeft")


def test_a_question_is_marked_for_the_class_and_two_assistants_mark_the_other(
    course, page, mark, tmp_path
):
    page.goto(mark("iris", "--course", course.root)[0])
    shown(page)
    assert not {"ann", "bob", "cyd", "dee"} & set(page.locator("body").inner_text().split())
    expect(page.locator("#model")).to_contain_text("Virginica: 14 of its 50")
    expect(page.locator("#context img").first).to_be_visible()
    press(page, "Enter")
    expect(page.locator("#hint")).to_contain_text("press 0 for nothing")
    assert mark_all(page) == 3  # `bob` and `cyd` together, and `eve` has her 0
    saved(page)
    assert points(course) == {"ann": 2, "bob": 0, "cyd": 0, "dee": 3, "eve": 0}

    autograder(course, "split", "iris", "Zoë", "yan", "--out", tmp_path)
    for name in "Zoë", "yan":
        path = tmp_path / f"iris-{name}.html"
        assert b'"ann"' not in path.read_bytes()
        page.goto(path.as_uri())
        text = shown(page)
        press(page, *next(keys for words, keys in KEYS.items() if words in text), "c")
        page.keyboard.type(f"It costs $5 and $10.\nAsk {name}.")
        press(page, "Control+Enter")
        page.reload()
        assert mark_all(page) == 1
        with page.expect_download() as download:
            page.locator("#download").click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    printed = autograder(course, "merge", *tmp_path.glob("*.json"))
    assert printed.count("2 saved") == 2 and "now marked" in printed

    autograder(course, "export", "--out", tmp_path / "grades.csv")
    rows = csv.DictReader((tmp_path / "grades.csv").read_text(encoding="utf-8-sig").splitlines())
    marks = {row["student"]: row["manual_score"] for row in rows}
    assert marks == {"ann": "3", "bob": "2", "cyd": "1", "dee": "3", "eve": "0"}
    pages = {student: feedback(course, student) for student in marks}
    question = Lab.read(course, "iris").task("hardest_species")
    assert [text in pages["ann"] for _, text in question.rubric] == [True, False, True]
    assert question.model_answer[:30] not in pages["ann"]
    assert sum("It costs $5 and $10.<br>\nAsk" in text for text in pages.values()) == 2


def test_typed_points_comments_and_a_rubric_change(course, page, mark):
    page.goto(mark("--course", course.root)[0])
    find(page, "ann")
    assert TAG in shown(page) and page.locator("#answer video").count() == 0
    for typed in "1/2", "4", "two", "-1", "1,000":
        press(page, "p")
        page.keyboard.type(f"{typed}\n")
        expect(page.locator("#hint")).to_contain_text("is not")
        press(page, "Escape", "Escape")
    assert points(course)["ann"] is None
    for typed, meant in ("2/3", 2), ("0,5", 0.5):
        press(page, "p")
        page.keyboard.type(typed)
        page.locator(".typed").hover()
        page.mouse.wheel(0, 300)
        press(page, "Enter", "ArrowLeft")
        saved(page)
        assert points(course)["ann"] == meant
    press(page, "c")
    page.keyboard.type("Quote the table.")
    press(page, "Control+Enter", "ArrowLeft")
    saved(page)
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#total")).to_have_text("0.5 / 3")
    find(page, "dee")
    press(page, "1", "2", "q", "Enter", "ArrowLeft")
    saved(page)
    assert "Quote the table." in feedback(course, "dee")

    page.locator("#edit").click()
    page.locator("#editor input").first.fill("2,5")
    page.locator("#editor textarea").first.fill('Names "virginica", as in $\\mu_3$.')
    page.locator("#editor-save").click()
    expect(page.locator("#total")).to_have_text("3.5 / 4.5")
    assert points(course) == {"ann": None, "bob": None, "cyd": None, "dee": 3.5, "eve": 0}
    page.get_by_role("button", name="Held").click()
    expect(page.locator("#reasons")).to_contain_text("marked out of 3, and is now worth 4.5")
    press(page, "Enter")
    assert points(course)["ann"] is None
    press(page, "k", "Enter")
    saved(page)
    assert points(course)["ann"] == 0.75


def test_nothing_is_overwritten_or_lost(course, page, mark):
    address, server = mark("--course", course.root)
    for wrong in address.partition("?")[0], address[:-1], address.replace("/?token=", "/queue?a="):
        with pytest.raises(HTTPError, match="403"):
            urlopen(wrong, b"{}" if "queue" in wrong else None)
    page.goto(address)
    find(page, "ann")
    press(page, "1")
    through_nbgrader(course, "ann", "hardest_species", 3, comment="Well put.")
    press(page, "Enter")
    page.get_by_role("button", name="Look at it").click()
    expect(page.locator("#reasons")).to_contain_text("Another marker gave 1 of 3 (line 1)")
    assert "Two markers disagree" in standings(course, "iris")["ann"].note
    press(page, "k", "Enter")
    saved(page)
    assert points(course)["ann"] == 3 and "Well put." in feedback(course, "ann")

    find(page, "dee")
    press(page, "a")
    resubmit(course, dee=answering(course, "dee").set("hardest_species", "No idea."))
    press(page, "Enter")
    expect(page.locator("#alerts")).to_contain_text("answer had changed")
    assert points(course)["dee"] is None

    find(page, "eve")
    server.terminate()
    server.wait()
    press(page, "2", "Enter")
    expect(page.locator("#alerts")).to_contain_text("Not saved yet: 1 answer")
    page.goto(mark("--course", course.root, "--port", urlsplit(address).port)[0])
    page.locator("#tabs button").first.wait_for()
    assert points(course)["eve"] == 1


def test_two_tabs_marks_both_outlast_a_stopped_server(course, page, mark):
    address, server = mark("--course", course.root)
    with page.context.expect_page() as opened:
        page.goto(address)
        page.evaluate("void open(location.href)")
    tabs = {"1": page, "a": opened.value}
    for tab in tabs.values():
        find(tab, "ann")
    server.terminate()
    server.wait()
    for key, tab in tabs.items():
        press(tab, key, "Enter")
        expect(tab.locator("#alerts")).to_contain_text("Not saved yet: 1 answer")
    opened.value.close()
    page.goto(mark("--course", course.root, "--port", urlsplit(address).port)[0])
    page.locator("#tabs button").first.wait_for()
    assert "Two markers disagree" in standings(course, "iris")["ann"].note


def test_what_is_held_is_settled_in_the_page(course, page, mark):
    through_nbgrader(course, "bob", "misplaced-visible", 0.5, comment="Nearly there.")
    lacking = "import kneed\n\ndef purity(table):\n    return kneed.purity(table)"
    resubmit(course, bob=answering(course, "bob").set("purity", lacking))
    page.goto(mark("--course", course.root)[0])
    page.get_by_role("button", name="Held").click()
    for _ in range(2):
        if "kneed.purity" in shown(page):
            expect(page.locator("#reasons")).to_contain_text("kneed")
            press(page, "2", "Enter")
        else:
            expect(page.locator("#reasons")).to_contain_text("The answer has changed")
            press(page, "g", "Enter")
    saved(page)
    earned = standings(course, "iris")["bob"].points
    assert [earned[name] for name in ("purity-visible", "purity-hidden", "misplaced-visible")] == [
        0,
        2,
        2,
    ]
    assert "Nearly there." not in feedback(course, "bob")

    press(page, "Enter")
    mark_all(page)
    press(page, "ArrowLeft")
    if not any(words in shown(page) for words in KEYS):  # the order is random, and a blank has 0
        press(page, "ArrowLeft")
    page.locator("#edit").click()
    page.locator("#editor-add").click()
    page.locator("#editor textarea").last.fill("Draws it.")
    page.locator("#editor-save").click()
    expect(page.locator("#reasons")).to_contain_text("now worth 4")
    assert points(course) == {"ann": None, "bob": None, "cyd": None, "dee": None, "eve": 0}
    page.get_by_role("button", name="Carry all").click()
    saved(page)
    assert points(course) == {"ann": 2, "bob": 0, "cyd": 0, "dee": 3, "eve": 0}


def test_an_assistant_carries_on_from_their_downloaded_marks(course, page, tmp_path):
    autograder(course, "split", "iris", "zoe=hardest_species", "--out", tmp_path)
    page.goto((tmp_path / "iris-zoe.html").as_uri())
    shown(page)
    press(page, "2")
    with page.expect_download() as download:
        page.locator("#download").click()
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator("#place")).to_contain_text("3 left")
    page.locator("#file").set_input_files(download.value.path())
    expect(page.locator("#place")).to_contain_text("2 left")
