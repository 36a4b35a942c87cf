"""Sharing the marking out, and merging what comes back twice, late or out of order."""

import json
import re

import pytest

from autograder.marking.assistants import _shares
from autograder.marking.queue import Queue
from autograder.marking.scores import standings
from labkit.commandline import Refusal
from tests.autograder.marking.classes import (
    answering,
    autograder,
    correct,
    points,
    resubmit,
    through_nbgrader,
)


@pytest.mark.parametrize(
    ("wishes", "by_question", "expected"),
    [
        ({"a": [], "b": [], "c": []}, False, ["112", "122", "12"]),
        ({"a": [], "b": []}, True, ["1111", "2222"]),
        ({"a": []}, True, ["11112222"]),
        ({"a": [], "b": [], "c": []}, True, ["11", "2222", "11"]),
        ({"a": ["2"], "b": [], "c": []}, False, ["2222", "11", "11"]),
        ({"a": ["2"]}, False, ["2222"]),
    ],
)
def test_shares(wishes, by_question, expected):
    shares = _shares([{"task": task} for task in "12121212"], wishes, by_question)
    assert ["".join(entry["task"] for entry in own) for own in shares.values()] == expected


@pytest.fixture
def sent_back(course, tmp_path):
    """Split the first question off now. Return a function that writes an assistant's marks."""
    autograder(course, "split", "iris", "zoe=hardest_species", "--out", tmp_path)
    page = (tmp_path / "iris-zoe.html").read_text(encoding="utf-8")
    start = json.loads(re.search(r"const START = (.*);\n", page)[1])

    def write(ticked, marker="zoe", revision=1):
        mark = {"hardest_species": {"score": len(ticked), "extra": 0, "ticked": ticked}}
        own = {"thread": marker, "revision": revision, "marker": marker, "comment": "Yes, naïve."}
        changes = [entry | own | {"marks": mark} for entry in start["share"]["queue"]["entries"]]
        path = tmp_path / f"{marker}-{revision}.json"
        fields = {"labkitMarks": 1, "course": start["course"], "lab": "iris", "changes": changes}
        path.write_text(json.dumps(fields, ensure_ascii=False), encoding="utf-8")
        return path

    return write


@pytest.mark.slow
def test_an_assistants_later_marks_count_in_any_order(course, sent_back):
    first, second = sent_back([0]), sent_back([0, 1], revision=2)
    printed = autograder(course, "merge", first, second, first, sent_back([0, 1], marker="yan"))
    assert re.findall(r"(\d) saved, (\d) already", printed) == [("4", "0")] * 2 + [("0", "4")] * 2
    assert points(course) == {"ann": 2, "bob": 2, "cyd": 2, "dee": 2, "eve": 0}


@pytest.mark.slow
def test_what_changed_meanwhile_is_not_overwritten(course, sent_back):
    through_nbgrader(course, "bob", "hardest_species", 3)
    resubmit(course, dee=answering(course, "dee").set("hardest_species", "No idea."))
    correct(course, '(1, "Says that restarts', '(2, "Says that restarts')
    for _ in range(2):
        printed = autograder(course, "merge", sent_back([2]))
        assert "of bob: someone else" in printed and "of dee: the answer has changed" in printed
        assert points(course) == {"ann": 2, "bob": None, "cyd": 2, "dee": None, "eve": 0}
    assert standings(course, "iris")["bob"].marks["hardest_species"].given.score == 3


@pytest.mark.slow
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0]])
def test_a_second_thought_does_not_replace_another_markers_agreement(course, sent_back, order):
    files = [sent_back([0, 1]), sent_back([0, 1], marker="yan"), sent_back([], revision=2)]
    autograder(course, "merge", *(files[n] for n in order))
    assert "Two markers disagree" in standings(course, "iris")["ann"].note


def entry_of(course, student):
    rows = standings(course, "iris")
    with course.gradebook() as gradebook:
        queue = Queue(course, gradebook.db, "iris")
        entries = queue.entries(queue.answers([rows[student]]))
    return next(entry for entry in entries if entry["task"] == "hardest_species")


@pytest.mark.slow
def test_marks_that_a_new_rubric_holds_can_still_disagree(course, sent_back):
    autograder(course, "merge", sent_back([0]))
    correct(course, '(1, "Says that restarts', '(4, "Adds that restarts')
    assert "0 already here, 4 not saved" in autograder(course, "merge", sent_back([1, 2], "yan"))
    (offer,) = entry_of(course, "ann")["offers"]
    assert offer["marks"]["hardest_species"] == {"score": 5, "extra": 0, "ticked": [1, 2]}


@pytest.mark.slow
def test_an_answer_that_is_unmarked_again_is_new_to_its_assistant(course, sent_back):
    first = entry_of(course, "ann")["key"]
    path = sent_back([0])
    path.write_text(path.read_text("utf-8").replace("Yes, naïve.", ""), encoding="utf-8")
    autograder(course, "merge", path)
    through_nbgrader(course, "ann", "hardest_species", None)
    assert points(course)["ann"] is None and entry_of(course, "ann")["key"] != first


@pytest.mark.slow
def test_a_bad_file_merges_nothing(course, sent_back, tmp_path):
    good, bad = sent_back([0]), tmp_path / "bad.json"
    text = good.read_text(encoding="utf-8")
    for content, cause in [
        (text[:200], "not a whole file"),
        ("[]", "not a whole file"),
        (text.replace('"score": 1', '"score": 9'), "not between 0 and 3"),
        (text.replace('"extra": 0', '"extra": -5'), "below 0"),
        (text.replace('"course": "', '"course": "x'), "another course"),
    ]:
        bad.write_text(content, encoding="utf-8")
        with pytest.raises(Refusal, match=cause):
            autograder(course, "merge", good, bad)
    with pytest.raises(Refusal, match="Download my marks"):
        autograder(course, "merge", tmp_path / "iris-zoe.html")
    assert points(course)["ann"] is None
    bad.write_text(text, encoding="utf-16")
    assert "4 saved" in autograder(course, "merge", bad)
