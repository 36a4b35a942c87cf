"""Finding answers in damaged notebooks, without running them."""

import hashlib
import re
from random import Random

import pytest

from autograder.intake.reading import read_notebook
from autograder.intake.rebuilding import rebuild
from autograder.lab import ANSWER, TEST, WRITTEN
from tests.autograder.grading.notebooks import code, prose

QUESTION, STATEMENT = "hardest_species", "hardest_species-statement"
TEXT = "Virginica, because it overlaps with versicolor."


@pytest.fixture
def rebuilt(template):
    return lambda notebook: rebuild(read_notebook("iris.ipynb", notebook.bytes()), template)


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
    ],
)
def test_a_written_answer_reaches_the_marker(rebuilt, blank, answer, strip):
    result = rebuilt(answer(blank).stripped() if strip else answer(blank))
    assert not result.written[QUESTION].blank
    assert sum(TEXT in part.source for part in result.parts if part.shown) == 1


@pytest.mark.parametrize(
    "leave",
    [
        lambda nb: nb.stripped(),
        lambda nb: nb.set(QUESTION, " \n"),
        lambda nb: nb.add(None, prose("Submitted by Ann Lee, who worked with Bob.")),
        lambda nb: nb.set("always_scale", TEXT),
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
        parts = result.parts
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
