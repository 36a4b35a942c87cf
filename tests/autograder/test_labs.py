"""Every shipped lab: its exercises mark rightly, and its student notebook is fresh and safe."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice

import nbformat
import pytest
from nbclient import NotebookClient
from threadpoolctl import threadpool_limits

from autograder.authoring import Computed, Exercise, Quiz, Written
from autograder.build.lab import build_lab
from autograder.build.master import SHIPPED, masters_in
from autograder.build.notebooks import student_notebook, worked_notebook
from autograder.build.recording import draw_hidden, parroted, verdict_on
from autograder.build.solutions import solutions_text
from autograder.build.variables import as_function
from labkit.checking.calling import ask
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, WRONG, judge
from labkit.checking.release import CHECKS_CELL, read_release
from labkit.commandline import Refusal
from labkit.paths import NOTEBOOKS, SOLUTIONS
from labkit.staging import write_whole

pytestmark = pytest.mark.slow

LABS = [path.stem for path in masters_in(SHIPPED)]
each_lab = pytest.mark.parametrize(
    "lab", [pytest.param(lab, marks=pytest.mark.xdist_group(lab)) for lab in LABS]
)


@cache
def built(lab):
    return build_lab(SHIPPED / f"{lab}.py", secret="for the tests")


def shipped_notebook(lab):
    return nbformat.read(NOTEBOOKS / "labs" / f"{lab}.ipynb", 4)


def shipped_checks(lab):
    return read_release(NOTEBOOKS / "labs" / f"{lab}.ipynb").records


def tasks(lab, kind):
    return [task for task in built(lab).master.tasks if isinstance(task, kind)]


@each_lab
def test_student_files_are_fresh(lab):
    stale = "run `autograder build`"
    cells = [cell for cell in shipped_notebook(lab).cells if cell.id != CHECKS_CELL]
    assert student_notebook(built(lab).layout).cells == cells, stale

    def without_numbers(record):  # their last digits depend on the processor
        cases = [(case.rule, case.note, list(case.mistakes)) for case in record.cases]
        return vars(record) | {"cases": cases}

    fresh, shipped = built(lab).visible, shipped_checks(lab)
    assert list(map(without_numbers, fresh.values())) == list(
        map(without_numbers, shipped.values())
    ), stale
    for name, record in fresh.items():
        answers = [{"value": case.expected} for case in record.cases]
        assert judge(shipped[name], answers).state == PASSED, stale


@each_lab
def test_the_solutions_are_fresh(lab):
    stored = (SOLUTIONS / f"{lab}.json").read_text(encoding="utf-8")
    assert solutions_text(built(lab).master) == stored, "run `autograder build`"


@each_lab
def test_right_answers_pass(lab):
    for task in tasks(lab, Exercise):
        question = replace(shipped_checks(lab)[task.name].question(), notice_changes=True)
        outcomes = ask({task.name: task.solution}, question)
        assert not any("changed" in outcome for outcome in outcomes), task.name
    for task in tasks(lab, Computed):
        assert task.alternatives, f"{task.name} has no differently written answer"
        for answer in task.solution, *task.alternatives.values():
            record = shipped_checks(lab)[task.name]
            assert verdict_on(record, as_function(task, answer)).state == PASSED, answer.__name__


@each_lab
def test_each_mistake_gets_its_own_diagnosis(lab):
    for task in tasks(lab, Computed):
        assert len(task.mistakes) >= 2, task.name
        for name, (wrong, sentence) in task.mistakes.items():
            verdict = verdict_on(shipped_checks(lab)[task.name], as_function(task, wrong))
            assert verdict.state == WRONG and sentence in verdict.message, name


@each_lab
def test_each_wrong_option_is_explained(lab):
    for quiz in tasks(lab, Quiz):
        right = {part.key: part.right for part in quiz.parts}
        for part in quiz.parts:
            record = (built(lab).hidden if part.hidden else shipped_checks(lab))[quiz.name]
            assert verdict_on(record, right).state == PASSED
            for value, sentence in part.wrong.items():
                verdict = verdict_on(record, right | {part.key: value})
                assert (verdict.state, list(verdict.mistakes.values())) == (WRONG, [sentence])


@each_lab
def test_blank_answers_are_not_attempted(lab):
    for cell in shipped_notebook(lab).cells:
        if cell.id in built(lab).visible:
            namespace = {"__name__": "__main__"}
            exec(cell.source, namespace)
            for record in shipped_checks(lab)[cell.id], built(lab).hidden[cell.id]:
                assert judge(record, ask(namespace, record.question())).state == NOT_ATTEMPTED


@each_lab
def test_visible_answers_earn_no_hidden_marks(lab):
    for task in tasks(lab, Computed):
        hidden = built(lab).hidden[task.name]
        for outcomes in parroted(shipped_checks(lab)[task.name], len(hidden.cases)):
            assert judge(hidden, outcomes).state == WRONG, task.name


@each_lab
def test_hidden_cases_can_be_drawn_from_other_secrets(lab):
    """Most draws must be sound, or `init` would fail for some courses."""

    def verifies(task, seed):
        with suppress(Refusal):
            return bool(draw_hidden(task, built(lab).visible[task.name], seed))

    with threadpool_limits(1):
        for task in tasks(lab, Computed):
            sound = (seed for seed in "abcde" if verifies(task, seed))
            assert len(list(islice(sound, 3))) == 3, task.name


@each_lab
def test_tasks_are_complete(lab):
    for task in tasks(lab, Computed | Quiz):
        assert len(task.hints) >= 2 and min(task.points) > 0, task.name
    assert tasks(lab, Written)
    for task in tasks(lab, Written):
        assert task.rubric and len(task.model_answer) > 100, task.name
    titles = [task.title for task in built(lab).master.tasks]
    assert len(set(titles)) == len(titles)


@each_lab
def test_no_solution_is_under_notebooks(lab):
    handed_out = "\n".join(
        cell.source for path in NOTEBOOKS.rglob("*.ipynb") for cell in nbformat.read(path, 4).cells
    ) + repr(shipped_checks(lab))
    assert not re.search("BEGIN SOLUTION|HIDDEN TESTS|check_hidden", handed_out)
    squeezed = "".join(handed_out.split())
    for cell in built(lab).master.cells:
        for body in re.findall(r"(?s)### BEGIN SOLUTION(.*?)### END SOLUTION", cell.source):
            assert "".join(body.split()).replace("return", "", 1) not in squeezed
            assert "".join(body.split()) not in squeezed
    for task in tasks(lab, Written):
        assert "".join(task.model_answer.split())[:60] not in squeezed


@each_lab
def test_solved_lab_runs_cleanly(lab, tmp_path):
    notebook = worked_notebook(built(lab).source)
    write_whole(built(lab).files(tmp_path, notebook))
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [
        out for out in outputs if out.output_type == "error" or out.get("name") == "stderr"
    ] == []
    assert sum(out.get("text", "").count("✓ Passed") for out in outputs) == len(built(lab).visible)
