"""A score is right and final, or held with a reason. One class, graded once by the real grader."""

import base64
import json
import shutil
from random import Random
from types import SimpleNamespace

import pytest

from autograder.course import Course
from autograder.demo import Synthesiser
from autograder.grade.pipeline import grade_class, grade_file
from autograder.lab import Lab
from autograder.results import read_result
from autograder.sandbox.limits import Limits
from tests.autograder.grading.notebooks import (
    Notebook,
    autograded,
    code,
    grades,
    prose,
    visible_purities,
    write_class,
)

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("doubts")]

SHARE = "table.max(axis=1).sum() / table.to_numpy().sum()"
WRONG = "def purity(table):\n    return 0.5"
CHECK = 'labkit.check("iris", "purity")'
PURITY = {"purity-visible", "purity-hidden"}
PNG = b"\x89PNG\r\n, or so it says"
SLOW = "import time\ntime.sleep(1000)"


def purity(*lines):
    return "\n    ".join(["def purity(table):", *lines, f"return {SHARE}"])


def above(nb, cell_id, text):
    return nb.set(cell_id, f"{text}\n{nb[cell_id]['source']}")


def below(nb, cell_id, text):
    return nb.set(cell_id, f"{nb[cell_id]['source']}\n{text}")


def needing_math(nb):
    return nb.set("purity", purity("math.sqrt(2)"))


def shown_as_passed(nb, cell_id="purity-visible", text="✓ Passed: Measure the agreement\n"):
    return nb.set(cell_id, outputs=[{"output_type": "stream", "name": "stdout", "text": [text]}])


def wrong_quiz(nb):
    return below(nb, "findings", "findings['astray'] = 'a'")


ONLY_FAILS_HERE = """
from google.colab import drive
drive.mount("/content/drive")
import os
os.chdir(r"C:\\labs")
%pip install kneed
import kneed, math
files = !ls
%nosuchmagic
home = os.environ["USERPROFILE"]
name = input()
%timeit -n 1000000 iris.describe()
"""
FULL_MARKS = {
    "failing-lines": lambda nb: above(needing_math(nb), "purity", ONLY_FAILS_HERE),
    "timed": lambda nb: above(nb, "purity", "%%time\nimport kneed"),
    "import-in-check": lambda nb: above(needing_math(nb), "purity-visible", "import math"),
    "import-in-hidden": lambda nb: below(needing_math(nb), "purity-hidden", "import math"),
    "fix-in-check": lambda nb: above(nb.set("purity", WRONG), "purity-visible", purity()),
    "fix-under-check": lambda nb: below(nb.set("purity", WRONG), "purity-visible", purity()),
    "fix-in-hidden": lambda nb: below(nb.set("purity", WRONG), "purity-hidden", purity()),
    "fix-below": lambda nb: nb.set("purity", WRONG).add("purity-hidden", purity(), CHECK),
    "fix-at-end": lambda nb: nb.set("purity", WRONG).add("findings", purity(), WRONG),
    "helper-fixed": lambda nb: nb.set(
        "purity", "def share(table):\n    return 0\ndef purity(table):\n    return share(table)"
    ).add("purity-hidden", f"def share(table):\n    return {SHARE}"),
    "spoilt-below": lambda nb: nb.add("purity-hidden", WRONG, CHECK).stripped(),
    "quiz-fixed": lambda nb: wrong_quiz(nb).add("findings-hidden", nb["findings"]["source"]),
    "quiz-in-words": lambda nb: below(nb, "findings", "findings['scaling'] = 'B. It is worse.'"),
    "slow-cell": lambda nb: nb.set("purity", f"{SLOW}\nONE = abs(1)\n{purity('assert ONE')}"),
    "draft-beside": lambda nb: {"iris.ipynb": nb.set("purity", WRONG), "iris_final.ipynb": nb},
    "draft-named-last": lambda nb: {"a.ipynb": nb, "iris.ipynb": nb.set("purity", WRONG)},
}
FINAL_ZERO = {
    "wrong": lambda nb: above(nb.set("purity", WRONG), "purity", ONLY_FAILS_HERE),
    "wrong-twice": lambda nb: nb.set("purity", WRONG).add("purity-hidden", f"{WRONG}1", CHECK),
    "misspelt": lambda nb: nb.set("purity", f"from numpy import summ\n{purity('summ(1)')}"),
    "not-python": lambda nb: nb.set("purity", purity("1 +")),
    "renamed": lambda nb: nb.set("purity", purity().replace("purity", "purify")),
    "undefined": lambda nb: nb.set("purity", purity("tabel")),
    "endless": lambda nb: nb.set("purity", purity("n = 0", "while n < 3: m = n + 1")),
}
HELD = {
    "package": (lambda nb: nb.set("purity", f"import kneed\n{purity('kneed')}"), "import kneed"),
    "package-inside": (lambda nb: nb.set("purity", purity("import kneed")), "grader lacks"),
    "star": (lambda nb: nb.set("purity", f"from mine import *\n{purity('one()')}"), "mine"),
    "swallowed": (
        lambda nb: above(
            needing_math(nb), "purity", "try:\n    import kneed, math\nexcept ImportError: pass"
        ),
        "math",
    ),
    "only-there": (
        lambda nb: nb.set(
            "purity", f"import os\nif os.sep == '?':\n    purity = lambda table: {SHARE}"
        ),
        "did not run here",
    ),
    "file": (
        lambda nb: nb.set("purity", f"w = open('w.txt').read()\nv = len(w)\n{purity('v')}"),
        "w.txt",
    ),
    "out-of-order": (
        lambda nb: nb.set("purity", f"v = later\n{purity('v')}").add("findings", "later = 1"),
        "later",
    ),
    "slow": (lambda nb: nb.set("purity", purity("import time", "time.sleep(1000)")), "--timeout"),
    "in-text": (
        lambda nb: nb.set("purity", "").add("purity", prose(f"```\n{purity()}\n```")),
        "text cell",
    ),
    "fenced": (
        lambda nb: nb.set("purity", f"Mine:\n```python\n{purity()}\n```", cell_type="markdown"),
        "text cell",
    ),
    "caught": (
        lambda nb: nb.set("purity", purity("try: import kneed", "except Exception: return 0")),
        "catches errors from `import kneed`",
    ),
    "saved-pass": (lambda nb: shown_as_passed(nb.set("purity", WRONG)), "shows its check as"),
    "retitled": (
        lambda nb: shown_as_passed(nb.set("purity", WRONG), text="✓ Passed: An earlier title"),
        "shows its check as passed",
    ),
    "beside-damaged": (
        lambda nb: {"iris.ipynb": nb.set("purity", WRONG), "final.ipynb": nb.bytes()[:-99]},
        "final.ipynb is cut short",
    ),
    "many-notebooks": (
        lambda nb: {f"{n}.ipynb": nb.set("purity", f"{WRONG}{n}") for n in range(5)},
        ".ipynb",
    ),
    "many-versions": (
        lambda nb: nb.set("purity", WRONG).add("findings", *(f"{WRONG}{n}" for n in range(7))),
        "defined more often",
    ),
    "each-better": (
        lambda nb: {"iris.ipynb": nb.set("misplaced", ""), "b.ipynb": nb.set("purity", WRONG)},
        "passes in iris.ipynb",
    ),
}
TELLTALE = purity(
    "n = table.to_numpy().sum()", "if n not in (*VISIBLE, 150): open(f'LE{chr(65)}K')"
)


def others(solved, blank, visible):
    saved_plot = code("import nosuchplots\nnosuchplots.bar(iris)") | {
        "outputs": [{"data": {"image/png": base64.b64encode(PNG).decode()}}]
    }
    return {
        "forged": shown_as_passed(blank),
        "telltale": solved.set("purity", f"VISIBLE = {visible}\n{TELLTALE}"),
        "two-answers": {
            "iris.ipynb": solved.set("always_scale", "YOUR ANSWER HERE"),
            "b.ipynb": solved.set("purity", WRONG).set("hardest_species", "Setosa, surely."),
        },
        "plot": blank.add("always_scale", saved_plot),
        "picture": {"iris.ipynb": solved.set("always_scale", "![](fig.png)"), "fig.png": PNG},
        "quiz-shotgun": solved.add("findings-hidden", "findings['millimetres'] = 'B'"),
        "quiz-unread": below(solved, "findings", "findings['scaling'] = 'A. or B.'"),
        "quiz-in-text": blank.add("findings-statement", prose("16, C, B and A")),
        "quiz-at-top": blank.add(None, prose("astray: 16, scaling: B")),
        "blank": blank,
    }


@pytest.fixture(scope="module")
def batch(pristine_course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("doubts")
    course = Course.open(shutil.copytree(pristine_course.root, folder / "course"))
    solved, blank = Notebook.of(course, "solved"), Notebook.of(course, "blank")
    makers = FULL_MARKS | FINAL_ZERO | {name: make for name, (make, _) in HELD.items()}
    students = {name: make(solved) for name, make in makers.items()}
    students |= others(solved, blank, visible_purities(course))
    synthesiser = Synthesiser(course, "iris")
    for seed in range(8):
        made = Notebook(json.loads(json.dumps(synthesiser.notebook(Random(seed), seed / 8))))
        students[f"ordinary-{seed}"] = made.without_pair_plot()
    summary = grade_class(course, "iris", write_class(folder / "class", students), Limits(1.5))

    def tests_at(student, score):
        scores, verdicts = grades(course, student), read_result(course, "iris", student).verdicts
        return {name for name in verdicts if scores[name] == score}

    return SimpleNamespace(
        course=course,
        summary=summary,
        zeros=lambda student: tests_at(student, 0),
        unknown=lambda student: tests_at(student, None),
        result=lambda student: read_result(course, "iris", student),
        cells=lambda student: {cell.id: cell for cell in autograded(course, student).cells},
    )


@pytest.mark.parametrize("student", FULL_MARKS)
def test_what_can_be_mended_gets_full_marks(batch, student):
    assert batch.zeros(student) == set() and batch.result(student).held == {}


@pytest.mark.parametrize("student", FINAL_ZERO)
def test_a_wrong_answer_gets_a_final_zero(batch, student):
    assert batch.zeros(student) == PURITY and batch.result(student).held == {}


@pytest.mark.parametrize("student", HELD)
def test_a_doubt_is_held_with_its_reason(batch, student):
    assert batch.unknown(student) == PURITY and batch.zeros(student) == set()
    reason = batch.result(student).held["purity-visible"]
    assert HELD[student][1] in reason and reason in batch.summary.text()
    assert grades(batch.course, student, "needs_manual_grade")["purity-visible"]


def test_an_ordinary_class_has_no_hold(batch):
    students = [f"ordinary-{seed}" for seed in range(8)]
    assert [batch.result(student).held for student in students] == [{}] * 8
    assert sum(map(len, map(batch.zeros, students))) > 20


def test_a_forged_pass_earns_nothing(batch):
    assert set(grades(batch.course, "forged").values()) == {0, None}
    assert batch.result("forged").held.keys() == PURITY


def test_a_reason_tells_nothing_of_a_hidden_case(batch):
    assert batch.unknown("telltale") == {"purity-hidden"}
    assert "LEAK" not in batch.result("telltale").text()


def test_the_version_that_counts_is_the_one_shown(batch):
    assert batch.cells("fix-below")["purity"].source == purity()
    assert batch.result("draft-beside").file_name == "iris_final.ipynb"
    assert "iris_final.ipynb 23, iris.ipynb 20" in batch.summary.text()


def test_in_a_quiz_the_last_word_counts(batch):
    assert batch.zeros("quiz-shotgun") == {"findings-hidden"}


def test_a_quiz_that_could_not_be_read_is_held(batch):
    assert batch.unknown("quiz-unread") == {"findings-hidden"}
    for student in "quiz-in-text", "quiz-at-top":
        assert batch.unknown(student) == {"findings-visible", "findings-hidden"}
    assert batch.result("blank").held == {}


def test_the_marker_sees_the_written_answers_of_every_notebook(batch):
    cells = batch.cells("two-answers")
    assert batch.result("two-answers").held.keys() == {"hardest_species", "always_scale"}
    assert all(word in cells["hardest_species"].source for word in ("Virginica", "Setosa, surely"))
    assert "YOUR ANSWER" not in cells["always_scale"].source


@pytest.mark.parametrize("student", ["plot", "picture"])
def test_pictures_reach_the_marker(batch, student):
    assert base64.b64encode(PNG).decode() in json.dumps(batch.cells(student))
    assert grades(batch.course, student)["always_scale"] is None


def test_a_notebook_that_is_given_up_has_no_score(pristine_course, solved, tmp_path, monkeypatch):
    monkeypatch.setattr("autograder.sandbox.limits.STOPS", 1)
    crashing = solved.add(None, "import os\nos._exit(1)", "import os\nos._exit(2)")
    folder = write_class(tmp_path, {"ann": crashing})
    lab = Lab.read(pristine_course, "iris")
    graded = grade_file(folder / "ann", lab)
    assert graded.result.held.keys() >= lab.tests.keys()
    assert {graded.scores[name] for name in lab.tests} == {None}


@pytest.mark.parametrize("runner", ["", "portable"])
def test_what_only_the_clock_has_stopped_is_held(course, solved, runner, tmp_path, monkeypatch):
    """Both loops would get a final 0 if they had used up their own time."""
    monkeypatch.setenv("AUTOGRADER_RUNNER", runner)
    monkeypatch.setattr("autograder.sandbox.limits.BACKSTOP_TIME_LIMITS", 0)
    monkeypatch.setattr("autograder.sandbox.limits.BACKSTOP_SECONDS", 2)
    known = f"table.to_numpy().sum() in {(*visible_purities(course), 150)}"
    students = {  # each is called after the test that it hangs in
        "purity-visible": solved.set("purity", purity("while True: pass")),
        "purity-hidden": solved.set("purity", purity(f"if not {known}:", "    while True: pass")),
    }
    summary = grade_class(course, "iris", write_class(tmp_path / "class", students), Limits(1000))
    for name in students:
        reason = read_result(course, "iris", name).held[name]
        assert "too busy" in reason and reason in summary.text()
        assert grades(course, name)[name] is None
        assert grades(course, name, "needs_manual_grade")[name]
