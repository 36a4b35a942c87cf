"""The class report's evidence of work that is alike."""

import pytest
from bs4 import BeautifulSoup

from autograder.lab import Task
from autograder.reports.alike import Text, compare, grouped
from tests.autograder.grading.notebooks import Notebook
from tests.autograder.marking.classes import TAG, autograder, points, resubmit

TASK = Task("task", "", "", "", {})
PROSE = (
    "To my surprise the trouble lies wholly with virginica, whose smaller flowers drift across the "
    "boundary that the algorithm draws, so that fourteen of them end up among the versicolor, and "
    "no amount of starting again would bring them home."
)
SLIP = """
def purity(table):
    best = []
    for column in table.columns:
        best.append(sorted(table[column].tolist(), reverse=True)[1] + 1)
    return round(sum(best) / (table.values.sum() - len(best)), 2)
"""


def found(texts, given=()):
    return [finding.students for finding in grouped(compare(TASK, texts, set(given)))]


def test_copied_prose_is_found_after_small_changes_but_short_or_quoted_answers_are_not():
    reworded = f"Well. {PROSE.upper().replace('WHOLLY', 'mostly')} That is all."
    answers = {"a": PROSE, "b": reworded, "c": PROSE[:90], "d": PROSE[:90]}
    texts = [Text.prose(student, answer) for student, answer in answers.items()]
    assert found(texts) == [["a", "b"]]
    assert found(texts, given=texts[0].runs) == []
    assert [len(group) for group in found([Text.prose(str(n), PROSE) for n in range(40)])] == [40]


def test_a_renamed_slip_is_found_unless_it_is_common_or_right():
    renamed = SLIP.replace("best", "tops").replace("column ", "c ").replace("[column]", "[c]")
    assert found([Text.code("a", SLIP, "x"), Text.code("b", renamed, "x")]) == [["a", "b"]]
    assert found([Text.code("a", SLIP), Text.code("b", renamed)]) == []
    assert found([Text.code(str(number), SLIP, "x") for number in range(8)]) == []


@pytest.mark.slow
def test_the_report_shows_the_evidence_and_changes_no_score(course):
    blank = Notebook.of(course, "blank")
    copied = blank.set("hardest_species", f"{PROSE} {TAG}").set("purity", SLIP)
    resubmit(course, ann=copied, bob=copied, cyd=blank, dee=Notebook.of(course, "solved"))
    before = points(course, "purity-hidden")
    autograder(course, "report")
    page = BeautifulSoup((course.root / "reports" / "iris.html").read_bytes(), "html.parser")
    pair, solution = page.select(".alike li")
    assert (pair.strong.text, solution.strong.text) == ("ann, bob", "dee")
    assert "the same slip" in pair.text and not pair.video
    assert sum(PROSE in shared.text for shared in pair("mark")) == 2
    assert points(course, "purity-hidden") == before and before["dee"]
