"""Finding answers in damaged notebooks, without running them."""

import base64
import hashlib
import re
from random import Random

import pytest

from autograder import inert
from autograder.grade.candidates import Candidate
from autograder.intake.reading import read_notebook, recognise
from autograder.intake.rebuilding import rebuild
from autograder.lab import ANSWER, TEST, WRITTEN
from autograder.release.bundle import TEMPLATES
from tests.autograder.grading.notebooks import code, prose

QUESTION, STATEMENT = "hardest_species", "hardest_species-statement"
TEXT = "Virginica, because it overlaps with versicolor."
PNG = b"\x89PNG\r\n..."


@pytest.fixture
def rebuilt(template):
    def of(notebook, others=None):
        return rebuild(read_notebook("iris.ipynb", notebook.bytes()), template, others or {})

    return of


def above(nb):
    return nb.cells[nb.cells.index(nb[STATEMENT]) - 1]


def typed_into_statement(nb):
    return nb.set(STATEMENT, f"{nb[STATEMENT]['source']}\n\n{TEXT}")


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize(
    "answer",
    [
        lambda nb: nb.set(QUESTION, TEXT),
        lambda nb: nb.set(QUESTION, f"YOUR ANSWER HERE\n\n{TEXT}"),
        lambda nb: nb.set(QUESTION, TEXT, cell_type="raw"),
        lambda nb: nb.set(QUESTION, f"# {TEXT}", cell_type="code"),
        lambda nb: nb.add(QUESTION, prose(TEXT)),
        lambda nb: nb.add(QUESTION, code(f'"""{TEXT}"""')),
        lambda nb: nb.add(QUESTION, {**nb[QUESTION], "source": TEXT}),
        lambda nb: nb.add(STATEMENT, prose(TEXT)).without(QUESTION),
        lambda nb: nb.set(QUESTION, TEXT).without(STATEMENT),
        typed_into_statement,
        lambda nb: typed_into_statement(nb).without(QUESTION),
        lambda nb: nb.with_cells([*nb.cells, prose(TEXT)]),
        lambda nb: nb.with_cells(nb.set(QUESTION, TEXT).cells[::-1]),
        lambda nb: nb.add(QUESTION, f"# {TEXT}\nraw_table.plot.bar()"),
        lambda nb: nb.add(QUESTION, f"print(f'{TEXT} {{len(iris)}}')"),
        lambda nb: nb.add(QUESTION, TEXT),
        lambda nb: nb.add("misplaced-hidden", prose(TEXT)),
        lambda nb: nb.add(None, prose(TEXT)),
        lambda nb: nb.add(None, prose(f"Name: Ann Lee. Q1: {TEXT}")),
        lambda nb: nb.add("findings-hidden", f"answer = '{TEXT}'"),
        lambda nb: nb.set("misplaced", f"{nb['misplaced']['source']}\n# {TEXT}"),
        lambda nb: nb.set("misplaced-hidden", f"{nb['misplaced-hidden']['source']}\n# {TEXT}"),
        lambda nb: nb.set("always_scale", f"1. {TEXT}\n2. No."),
        lambda nb: nb.set(above(nb)["id"], f"{above(nb)['source']}\n# {TEXT}"),
    ],
)
def test_a_written_answer_reaches_the_marker(rebuilt, blank, answer, strip):
    result = rebuilt(answer(blank).stripped() if strip else answer(blank))
    assert not result.written[QUESTION].blank
    assert result.written[QUESTION].part in result.parts
    assert result.written[QUESTION].part.source.count(TEXT) == 1


@pytest.mark.parametrize(
    "answer",
    [
        lambda nb: nb.add(QUESTION, "iris.boxplot(by='Species')"),
        lambda nb: nb.add(QUESTION, "# virginica"),
        lambda nb: nb.add(above(nb)["id"], prose("Virginica.")),
        lambda nb: nb.with_cells([*nb.cells, code("print('virginica')")]),
        lambda nb: nb.add(None, prose("The hardest group to name is virginica, which overlaps.")),
        lambda nb: nb.set("purity", "# 维吉尼亚鸢尾最难，因为它和变色鸢尾重叠。\npurity = len"),
        lambda nb: nb.set("purity-statement", f"{nb['purity-statement']['source']} {TEXT}"),
    ],
)
def test_a_word_or_a_plot_may_be_the_answer(rebuilt, blank, answer):
    assert "No answer was found under Question 1" in rebuilt(answer(blank)).written[QUESTION].doubt


@pytest.mark.parametrize("name", ["answers.pdf", "Answers.docx", "scan/IMG_1.png", "README.md"])
def test_a_file_beside_the_notebook_may_be_the_answer(rebuilt, blank, name):
    assert name in rebuilt(blank, {name: PNG}).written[QUESTION].doubt


def test_data_and_the_courses_own_files_are_no_answer(rebuilt, blank):
    others = dict.fromkeys(["timestamp.txt", "mine.py", "iris.csv"], b"1")
    others["README.md"] = (TEMPLATES / "README.md.in").read_bytes()
    assert rebuilt(blank, others | {"kmeans.ipynb": blank.bytes()}).written[QUESTION].blank


@pytest.mark.parametrize(
    ("link", "name"),
    [
        ("![](fig.png)", "fig.png"),
        ('![a plot](./img/fig.png "Title")', "work.zip/img/fig.png"),
        ("![](my%20fig.png)", "my fig.png"),
        ("![](<my fig (1).png>)", "my fig (1).png"),
        ("![](my fig.png)", "my_fig-1.png"),
        (r"![](C:\Users\ann\Fig.PNG)", "fig.png"),
        ("![](attachment:fig.png)", "fig.png"),
        ('<img width="300" src="img/fig.png"/>', "fig.png"),
        ("See [my plot](fig.png).", "fig.png"),
        ("![plot][1]\n\n[1]: fig.png", "fig.png"),
        ("See fig.png.", "fig.png"),
    ],
)
def test_a_linked_picture_is_embedded_and_is_part_of_the_answer(rebuilt, solved, link, name):
    notebook = solved.set(QUESTION, f"{TEXT}\n\n{link}")
    first, second = (rebuilt(notebook, {name: png}).written[QUESTION] for png in (PNG, PNG + b"2"))
    assert first.content != second.content
    shown = inert.markdown(first.part.source, first.part.attachments)
    assert f"](data:image/png;base64,{base64.b64encode(PNG).decode()})" in shown


def test_pasted_pictures_with_one_name_are_all_shown(rebuilt, blank):
    pictures = [base64.b64encode(PNG + ending).decode() for ending in (b"1", b"2")]
    cells = [
        prose("![](attachment:image.png)") | {"attachments": {"image.png": {"image/png": picture}}}
        for picture in pictures
    ]
    part = rebuilt(blank.add(QUESTION, *cells)).written[QUESTION].part
    assert re.findall(r"base64,(.*?)\)", inert.markdown(part.source, part.attachments)) == pictures


def test_an_untouched_cell_does_not_undo_an_answer_above_it(rebuilt, solved, blank):
    result = rebuilt(blank.add("purity-statement", solved["purity"]["source"]))
    assert blank["purity"]["source"] not in [part.source for part in result.parts]
    assert result.code["purity"] == solved["purity"]["source"]


def digests_of(lab, notebook, others=None):
    (copy,) = recognise({"iris.ipynb": notebook.bytes()}, lab).copies
    return Candidate(copy, lab, others or {}).digests()


POINTING = {
    "See my answers at the end.": lambda nb, text: (nb.with_cells([*nb.cells, prose(text)]), {}),
    "See above": lambda nb, text: (nb.add(above(nb)["id"], prose(text)), {}),
    "See answers.txt": lambda nb, text: (nb, {"answers.txt": text.encode()}),
    "Siehe oben": lambda nb, text: (nb.add(above(nb)["id"], prose(text)), {}),
    "Setosa. " * 30: lambda nb, text: (nb.set("always_scale", f"Q1, corrected: {text}"), {}),
}


@pytest.mark.parametrize("answer", POINTING, ids=lambda answer: answer[:20])
def test_a_mark_for_an_answer_rests_on_what_it_points_to(template, rebuilt, solved, answer):
    right, wrong = (
        POINTING[answer](solved.set(QUESTION, answer), text)
        for text in (TEXT, "Setosa, because it is so small.")
    )
    assert digests_of(template, *right)[QUESTION] != digests_of(template, *wrong)[QUESTION]
    assert (TEXT in rebuilt(*right).written[QUESTION].part.source) == answer.startswith("See")


def test_a_mark_for_a_full_answer_outlasts_notes_elsewhere(template, solved):
    answered = solved.set(QUESTION, f"{TEXT} " * 5)
    noted = answered.add("purity", prose("I have now mended the slip in this function."))
    assert digests_of(template, answered)[QUESTION] == digests_of(template, noted)[QUESTION]


def test_a_mark_for_code_rests_on_its_helpers_too(template, solved):
    def digests(helper):
        notebook = solved.set("purity", "def purity(table):\n    return mine").add(None, helper)
        return digests_of(template, notebook)

    first, second = digests("mine = 1"), digests("mine = 2")
    assert [name for name in first if first[name] != second[name]] == ["purity"]
    assert digests("mine = 1\nunused = 2") == first


def test_a_picture_that_cannot_be_shown_is_named(rebuilt, solved):
    notebook = solved.set(QUESTION, "![](a.svg) ![](b.png)")
    text = rebuilt(notebook, {"a.svg": b"<svg/>"}).written[QUESTION].part.source
    assert re.search("a.svg.*among the submitted files.*not handed in: b.png", text)


@pytest.mark.parametrize(
    "leave",
    [
        lambda nb: nb.stripped(),
        lambda nb: nb.set(QUESTION, " \n"),
        lambda nb: nb.add(None, prose("Submitted by Ann Lee, who worked with Bob.")),
        lambda nb: nb.add(None, prose("Jane Doe, STAT 301, Lab 3, Spring 2027\njd@example.org")),
        lambda nb: nb.set("always_scale", TEXT),
        lambda nb: nb.add(None, "# Name: Ann Lee, of the Tuesday group", prose("# My lab")),
        lambda nb: nb.add("purity", "purity(raw_table)  # try it", prose("## Scratch")),
        lambda nb: nb.add(QUESTION, "", "import math", 'labkit.hint("iris", "variance_shares")'),
        lambda nb: nb.set("purity", "def purity(t):\n    # add up the largest count of each row"),
        lambda nb: nb.set("purity-statement", "How this was worded before it was corrected."),
    ],
)
def test_a_blank_written_answer_is_known_to_be_blank(rebuilt, blank, leave):
    assert rebuilt(leave(blank)).written[QUESTION].blank


def test_wording_from_an_earlier_release_is_not_taken_for_an_answer(rebuilt, blank):
    old = "## A section that was worded in another way before the lab was corrected"
    earlier = blank.add(
        QUESTION, prose(old) | {"id": hashlib.sha256(old.encode()).hexdigest()[:10]}
    )
    heading = blank[STATEMENT]["source"].replace("1:", "4:").replace("3 points", "5 points")
    assert rebuilt(earlier.set(STATEMENT, heading)).written[QUESTION].blank


def test_an_answer_turned_into_text_is_still_run(rebuilt, solved):
    result = rebuilt(solved.set("purity", cell_type="markdown"))
    assert result.code["purity"] == solved["purity"]["source"]


def test_an_old_attempt_inside_a_string_is_left_there(rebuilt, solved):
    source = f"{solved['purity']['source']}\n'''\ndef misplaced(table):\n    pass\n'''"
    assert rebuilt(solved.set("purity", source)).code["purity"] == source


def test_a_function_split_over_two_cells_is_joined(rebuilt, solved):
    head, _, tail = solved["misplaced"]["source"].rpartition("\n")
    result = rebuilt(solved.set("misplaced", head).add("misplaced", tail))
    assert result.code["misplaced"] == solved["misplaced"]["source"]


@pytest.mark.parametrize(
    ("answer", "later"),
    [
        ("def purity(table):\n    return max(table)", "max = 3"),
        ("from numpy import *\ndef purity(table):\n    return mean(table)", "mean = 3"),
        ("def purity(table):\n    import math\n    return math.pi", "import math"),
        ("def purity(table):\n    return 1 or unused", "purity = unused = 0.89"),
        ("def purity(table):\n    return 1", "def purity(t): pass\nlabkit.check('iris', 'purity')"),
        ("def purity(table):\n    return 1", 'def purity(t): pass\nlabkit.check("iris", "purity")'),
    ],
)
def test_later_cells_do_not_move_a_test_from_its_place(rebuilt, solved, answer, later):
    result = rebuilt(solved.set("purity", answer).add("always_scale", later))
    sources = [part.source for part in result.parts]
    assert result.parts[sources.index(answer) + 1].slot.id == "purity-visible"
    assert later in sources and not result.repairs


def damage(notebook, rng):
    cells = list(notebook.cells)
    for _ in range(rng.randrange(1, 8)):
        a, b = rng.randrange(len(cells) - 1), rng.randrange(len(cells))
        match rng.choice(["move", "copy", "merge", "drop"]):
            case "move":
                cells.insert(b, cells.pop(a))
            case "copy":
                cells.insert(b, cells[a])
            case "merge" if cells[a]["cell_type"] == cells[a + 1]["cell_type"]:
                text = f"{cells[a]['source']}\n\n{cells[a + 1]['source']}"
                cells[a : a + 2] = [{**rng.choice(cells[a : a + 2]), "source": text}]
            case "drop" if re.fullmatch("labkit.check.*", cells[a]["source"]):
                del cells[a]
    changed = notebook.with_cells(cells)
    return changed.stripped() if rng.random() < 0.5 else changed


def test_whatever_the_damage_each_answer_is_tested_after_its_definition(rebuilt, solved, template):
    graded = sorted(slot.id for slot in template.slots if slot.role in (ANSWER, WRITTEN, TEST))
    for seed in range(150):
        result = rebuilt(damage(solved, Random(seed)))
        parts = [part for part in result.parts if part.shown or part.role != TEST]
        assert sorted(p.slot.id for p in parts if p.role in (ANSWER, WRITTEN, TEST)) == graded, seed
        for position, test in ((n, part) for n, part in enumerate(parts) if part.role == TEST):
            before = "\n".join(part.source for part in parts[:position] if part.is_code)
            assert solved[test.slot.name]["source"] in before, seed
            assert "import pandas as pd" in before or "pd." not in result.code[test.slot.name], seed
        for name in template.questions:
            assert not result.written[name].blank, seed
            assert any(solved[name]["source"] in part.source for part in parts), seed


def test_fields_of_any_type_are_survived(rebuilt, solved):
    rng, junk = Random(0), [None, 1, "x", [], [1, None], {}, {"nbgrader": []}, "\ud800"]

    def spoil(cell):
        cell[rng.choice(["metadata", "id", "outputs", "attachments"])] = rng.choice(junk)

    for _ in range(20):
        result = rebuilt(solved.each(spoil).add(None, {"source": rng.choice(junk)}))
        assert result.code["purity"] == solved["purity"]["source"]
