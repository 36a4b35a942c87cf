"""The exercises that end each chapter mark rightly, and what is built from them is fresh."""

import ast
from functools import cache

import nbformat
import pytest

import labkit
from autograder.authoring import Exercise, Quiz
from autograder.build.master import masters_in
from autograder.build.practice import PRACTICE, PREFIX, build_practice
from autograder.build.solutions import solutions_text
from labkit.checking.feedback import CheckFailed
from labkit.paths import NOTEBOOKS, SOLUTIONS

CHAPTERS = sorted((NOTEBOOKS / "chapters").glob("*.ipynb"))
each_chapter = pytest.mark.parametrize("number", range(1, len(CHAPTERS) + 1))


@cache
def built(number):
    return build_practice(PRACTICE / f"chapter{number}.py")


def test_every_chapter_has_a_master():
    assert len(masters_in(PRACTICE)) == len(CHAPTERS)


@each_chapter
def test_the_chapter_is_fresh_and_holds_no_solution(number):
    practice, path = built(number), CHAPTERS[number - 1]
    text = path.read_text(encoding="utf-8")
    assert practice.files()[path] == text, "run `autograder build`"
    stored = (SOLUTIONS / f"chapter-{number}.json").read_text(encoding="utf-8")
    assert solutions_text(practice.master) == stored, "run `autograder build`"
    assert 3 <= len(practice.tasks) <= 5
    assert {type(task) for task in practice.master.tasks} == {Exercise, Quiz}
    assert "SOLUTION" not in text


@each_chapter
def test_the_shipped_checks_pass_right_answers_and_name_each_mistake(number, capsys):
    def shown(task, answer):
        labkit.check(f"chapter {number}", task.name, answer)
        return capsys.readouterr().out

    for task in built(number).master.tasks:
        if isinstance(task, Quiz):
            right = [{part.key: part.right for part in task.parts}]
            wrong = [
                (right[0] | {part.key: value}, sentence)
                for part in task.parts
                for value, sentence in part.wrong.items()
            ]
        else:
            right, wrong = [task.solution, *task.alternatives.values()], task.mistakes.values()
        for answer in right:
            assert shown(task, answer).startswith(f"✓ Passed: {task.title}")
        for answer, sentence in wrong:
            text = shown(task, answer)
            assert text.startswith("✗ Wrong") and sentence in text, text
        labkit.hint(f"chapter {number}", task.name, len(task.hints))
        assert task.hints[-1] in " ".join(capsys.readouterr().out.split())


@each_chapter
def test_no_exercise_takes_a_name_that_the_chapter_uses(number):
    cells = nbformat.read(CHAPTERS[number - 1], 4).cells
    own = [c.source for c in cells if c.cell_type == "code" and not c.id.startswith(PREFIX)]
    used = {node.id for node in ast.walk(ast.parse("\n".join(own))) if isinstance(node, ast.Name)}
    assert not used & built(number).visible.keys()


def test_a_name_that_is_not_there_is_reported():
    with pytest.raises(CheckFailed, match="It has: one_round"):
        labkit.check("chapter 3", "one_rond")
    with pytest.raises(CheckFailed, match="no chapter 30"):
        labkit.check("chapter 30", "one_round")
