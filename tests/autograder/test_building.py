"""Making a course, and changing its labs by editing a master."""

import re
import subprocess
import sys

import nbformat
import pytest

from autograder.build.install import build_course, create_course
from autograder.build.lab import build_lab, write_worked
from autograder.build.notebooks import worked_notebook
from autograder.lab import Lab
from labkit.commandline import Refusal

MASTER = '''\
# %% [markdown]
"""
# Tiny
"""

# %%
import labkit

# %% [markdown]
"""
Double it.
"""

# %%
def double(x):
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION

# %% tags=["spec"]
from autograder.authoring import Exercise, Written, case

exercise = Exercise(double, title="Double", points=(1, 2), hints=["Add.", "Add it to itself."])
exercise.visible(case(3))
exercise.hidden(lambda rng: [case(rng.random())])

@exercise.mistake("That is the square.")
def squared(x):
    return x * x
'''
QUESTION = '''
# %% [markdown]
"""
Why?
"""

# %% tags=["spec"]
Written("why", title="Why", rubric=[(3, "Says why.")], model_answer="Because of addition.")
'''
SECOND = MASTER[MASTER.index("\n# %% [markdown]") :].replace("double", "twice")


def rebuild(course, text, discard_marks=False):
    (course.masters / "tiny.py").write_text(text, encoding="utf-8")
    return build_course(course, ["tiny"], discard_marks)[0]


def contents(course):
    return {
        path: path.read_bytes()
        for path in course.root.rglob("*.*")
        if "tiny.py" not in path.name and path.is_file()
    }


def test_stock_nbgrader_gives_the_solved_lab_full_marks_and_the_blank_one_none(course):
    (course.root / "nbgrader_config.py").write_text("")
    source = nbformat.read(course.source("iris") / "iris.ipynb", 4)
    blank = nbformat.read(course.release("iris") / "iris.ipynb", 4)
    for student, notebook in ("solved", worked_notebook(source)), ("blank", blank):
        course.submitted(student, "iris").mkdir(parents=True)
        nbformat.write(notebook, course.submitted(student, "iris") / "iris.ipynb")
    subprocess.run(
        [sys.executable, "-m", "nbgrader", "autograde", "iris"], cwd=course.root, check=True
    )
    with course.gradebook() as gradebook:
        solved, blank = (gradebook.find_submission("iris", name) for name in ("solved", "blank"))
        assert solved.code_score == solved.max_code_score > 0 and solved.needs_manual_grade
        assert blank.score == 0 and not blank.needs_manual_grade


def test_nbgraders_generate_button_makes_the_same_student_notebook(course):
    path = course.release("iris") / "iris.ipynb"
    ours = nbformat.read(path, 4)
    command = [sys.executable, "-m", "nbgrader", "generate_assignment", "iris", "--force"]
    subprocess.run(command, cwd=course.root, check=True)
    assert nbformat.read(path, 4).cells == ours.cells


def test_hidden_cases_follow_the_secret_and_stay_out_of_the_release(course):
    first = rebuild(course, MASTER)
    assert rebuild(course, MASTER).source == first.source
    assert build_lab(course.masters / "tiny.py", "another").hidden != first.hidden
    assert Lab.read(course, "tiny").records["double-hidden"] == first.hidden["double"]
    released = "".join(path.read_text("utf-8") for path in course.release("tiny").iterdir())
    hidden_input = str(first.hidden["double"].cases[0].args[0])
    assert not re.search(rf"2 \* x|x \* x|check_hidden|{hidden_input}", released)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("return 2 * x", "return 2 * y", "the solution fails.*NameError"),
        ("return x * x", "return x + x", "`squared` passes"),
        ("case(rng.random())", "case(3)", "repeating the visible answers"),
        (' tags=["spec"]', "", "students would see"),
        ("### END SOLUTION", "", "wrap each solution"),
        ("### BEGIN SOLUTION", "# begin solution", "wrap each solution"),
        ("points=(1, 2)", "points=3", "give points"),
        ("import labkit", "import labkit\n1 / 0", "line 8: ZeroDivisionError"),
        ("x * x\n", "x * x\n" + SECOND.replace("2 * x", "double(x)"), "uses `double`"),
    ],
)
def test_a_faulty_master_is_refused_and_the_release_stays(course, old, new, cause):
    rebuild(course, MASTER)
    before = contents(course)
    with pytest.raises(Refusal, match=cause):
        rebuild(course, MASTER.replace(old, new))
    assert contents(course) == before


def test_exercises_change_after_grading_and_manual_marks_survive(course):
    rebuild(course, MASTER + QUESTION)
    with course.gradebook() as gradebook:
        gradebook.add_student("ada")
        gradebook.add_submission("tiny", "ada")
        gradebook.find_grade("why", "tiny", "tiny", "ada").manual_score = 2.5
        gradebook.db.commit()

    def marks():
        with course.gradebook() as gradebook:
            grades = gradebook.find_submission_notebook("tiny", "tiny", "ada").grades
            return {grade.name: (grade.manual_score, grade.max_score) for grade in grades}

    rebuild(course, MASTER.replace("double", "twice").replace("(1, 2)", "(4, 5)") + QUESTION)
    assert marks() == {"twice-visible": (None, 4), "twice-hidden": (None, 5), "why": (2.5, 3)}
    before = contents(course)
    with pytest.raises(Refusal, match="manual marks"):
        rebuild(course, MASTER)
    assert contents(course) == before
    rebuild(course, MASTER, discard_marks=True)
    assert set(marks()) == {"double-visible", "double-hidden"}


def test_a_master_saved_on_windows_builds_the_same_lab(course):
    clean = rebuild(course, MASTER).source
    path = course.masters / "tiny.py"
    path.write_bytes(MASTER.replace("\n", "\r\n").encode("utf-8-sig"))
    assert build_course(course, ["tiny"], False)[0].source == clean


def test_init_never_writes_over_anything(course, tmp_path):
    with pytest.raises(Refusal, match="already"):
        create_course(course.root, [])
    with pytest.raises(Refusal, match="not an empty folder"):
        create_course(tmp_path, [])
    with pytest.raises(Refusal, match="Choose from"):
        create_course(tmp_path / "new", ["irises"])


def test_a_second_command_is_turned_away(course):
    with course.lock(), pytest.raises(Refusal, match="Another autograder"):
        rebuild(course, MASTER)


def test_worked_notebooks_hold_answers_and_outputs_but_no_hidden_case(course, tmp_path):
    rebuild(course, MASTER + QUESTION)
    (path,) = write_worked(course.root, ["tiny"], tmp_path / "worked")
    text = path.read_text(encoding="utf-8")
    assert "return 2 * x" in text and "Because of addition." in text and "✓ Passed" in text
    assert "check_hidden" not in text
