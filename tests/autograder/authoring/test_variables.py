"""An answer that is a variable: the hidden test runs the student's own code on other data."""

import re
import subprocess
import sys
from contextlib import chdir
from random import Random

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import labkit
from autograder.build.lab import build_lab
from autograder.demo import Synthesiser
from autograder.grade.pipeline import grade_class
from autograder.lab import Lab
from autograder.results import read_result
from labkit.checking.calling import ask
from labkit.checking.judge import PASSED, judge
from labkit.checking.recipes import statements_in
from labkit.checking.values import from_plain
from labkit.student.progress import progress_rows
from tests.autograder.authoring.guide import MASTER, RANKED, solved_and_blank, write_master
from tests.autograder.grading.notebooks import write_class

pytestmark = pytest.mark.slow
TYPED = 'by_station = pd.Series({"Market": 93.0, "Park": 62.0, "Harbour": 49.0})'
FROM_DF = f"by_station = {RANKED.replace('rides.', 'df.')}"
MEANS = 'by_station = rides.groupby("station")["rides"].mean()'

# A student's cells, the last of which is the answer's own; what the two tests then earn.
RIGHT = {
    "in steps": ["groups = rides.groupby('station')", "means = groups['rides'].mean()\nmeans",
                 "by_station = means.sort_values()\nby_station = by_station[::-1]"],
    "in place": [f"{MEANS}\nby_station.sort_values(ascending=False, inplace=True)"],
    "a loop": ["means = {}", "for name in set(rides.station):\n"
               "    means[name] = rides[rides.station == name].rides.mean()",
               "by_station = dict(sorted(means.items(), key=lambda pair: -pair[1]))"],
    "a helper": ["def rank():\n    return later()", f"def later():\n    return {RANKED}",
                 "by_station = rank()"],
    "a helper that writes": ["df = rides[['station']].copy()",
                             "def fill(table):\n    table['rides'] = rides['rides']",
                             "fill(df)", FROM_DF],
    "another name": ["df = rides[['station']].copy()\nsame = df", "same['rides'] = rides.rides",
                     FROM_DF],
    "a fit on the side": ["line = LinearRegression()",
                          "dummies = pd.get_dummies(rides.station)",
                          "score = line.fit(dummies, rides.rides).score(dummies, rides.rides)",
                          "by_station = pd.Series(line.coef_ + line.intercept_, dummies.columns)"
                          ".sort_values(ascending=False)"],
    "the same reading": ["df = pd.read_csv('rides.csv')", FROM_DF],
    "the set-up again": ['rides = pd.read_csv("rides.csv")', f"by_station = {RANKED}"],
    "colab": ["rides = pd.read_csv('/content/rides.csv')", f"by_station = {RANKED}"],
    "timed": ["%%time\ndf = rides.copy()", f"%time {FROM_DF}"],
    "typed first": [TYPED, f"by_station = {RANKED}"],
    "a telltale": ["def tell(table):\n    print(table.rides.tolist())\n    return table",
                   "df = tell(rides)", FROM_DF],
}  # fmt: skip
OTHERS = {
    "typed": ([TYPED], (1, 0)),
    "typed last": ([f"by_station = {RANKED}\n{TYPED}"], (1, 0)),
    "typed in disguise": ([f"{TYPED} + 0 * len(rides)"], (1, 0)),
    "typed order": ([f"{MEANS}[['Market', 'Park', 'Harbour']]"], (1, 0)),
    # The fork server's rehearsal also has a `table`, which it loads.
    "typed in a loop": ([TYPED, "for table in [by_station]:\n    by_station = table"], (1, 0)),
    "unsorted": ([MEANS], (0, 0)),
    "ascending": ([f"{MEANS}.sort_values()"], (0, 0)),
    "totals": ([f"by_station = {RANKED.replace('mean', 'sum')}"], (0, 0)),
    "none": ([f"{MEANS}.sort_values(inplace=True)"], (0, 0)),
    "blank": (["# YOUR CODE HERE\nby_station = ..."], (0, 0)),
    "another reading": (["df = pd.read_csv('./rides.csv', sep=',')", FROM_DF], (1, None)),
    "another reading as rides": (["rides = pd.read_csv('./rides.csv')", f"by_station = {RANKED}"],
                                 (1, None)),
    "an output": ([RANKED, "by_station = _"], (1, None)),
    "unseen": (["df = rides * 0", "exec('df = rides')", FROM_DF], (1, None)),
}  # fmt: skip
STUDENTS = {name: (cells, (1, 2)) for name, cells in RIGHT.items()} | OTHERS


def answering(solved, cells):
    return solved.add("by_station-statement", *cells[:-1]).set("by_station", cells[-1])


def earned(course, student):
    scores = read_result(course, "rides", student).scores(Lab.read(course, "rides").points)
    return scores["by_station-visible"], scores["by_station-hidden"]


@pytest.mark.parametrize("runner", ["", "portable"])
def test_only_code_that_works_on_other_data_earns_hidden_marks(
    rides, runner, tmp_path, monkeypatch
):
    monkeypatch.setenv("AUTOGRADER_RUNNER", runner)
    few = ["in steps", "a telltale", "typed", "another reading"]  # each start takes seconds
    expected = {name: STUDENTS[name] for name in (few if runner else STUDENTS)}
    solved, _ = solved_and_blank(rides)
    sent = {name: {"a.ipynb": answering(solved, cells)} for name, (cells, _) in expected.items()}
    grade_class(rides, "rides", write_class(tmp_path, sent), force=True, only=sent.__contains__)
    assert {name: earned(rides, name) for name in sent} == {n: e[1] for n, e in expected.items()}
    typed = read_result(rides, "rides", "typed").verdicts["by_station-hidden"]
    assert "typed in" in typed.message

    shown = (rides.autograded("a telltale", "rides") / "rides.ipynb").read_text("utf-8")
    assert "[31, 52, 64" in shown
    for case in Lab.read(rides, "rides").records["by_station-hidden"].cases:
        assert str(from_plain(case.args[0]).rides.tolist()) not in shown


def test_the_check_names_mistakes_and_warns_of_what_will_earn_nothing(rides, tmp_path):
    _, blank = solved_and_blank(rides)
    tries = {
        "by_station = ...": "Not attempted",
        OTHERS["totals"][0][0]: "These are totals",
        OTHERS["ascending"][0][0]: "wrong way round",
        MEANS: "not their order",
        OTHERS["none"][0][0]: "inplace=True",
        TYPED: "is typed in",
        f"df = pd.read_csv('./rides.csv')\n{FROM_DF}": "load nothing yourself",
        f"by_station = {RANKED}": "✓ Passed: Rank the stations\n",
        "model = LinearRegression()": "that a model is fitted",
        "model.fit(rides[['rides']], rides.degrees)": "Swap the two columns",
    }
    notebook = nbformat.reads(blank.bytes().decode(), 4)
    for code in tries:
        check = f"labkit.check('rides', '{'model' if 'model' in code else 'by_station'}')"
        notebook.cells += map(nbformat.v4.new_code_cell, [code, check])
    (tmp_path / "rides.csv").write_bytes((rides.release("rides") / "rides.csv").read_bytes())
    resources = {"metadata": {"path": str(tmp_path)}}
    NotebookClient(notebook, resources=resources, allow_errors=True).execute()
    for expected, cell in zip(tries.values(), notebook.cells[1 - 2 * len(tries) :: 2], strict=True):
        said = "".join(out.get("text") or out.get("evalue", "") for out in cell.outputs)
        assert said == expected if "Passed" in expected else expected in said
    for cell in (cell for cell in notebook.cells if cell.id.endswith("-visible")):
        cell.outputs = []
    next(cell for cell in notebook.cells if cell.id == "by_station").source = RANKED
    nbformat.write(notebook, tmp_path / "rides.ipynb")
    (row,) = progress_rows(tmp_path)
    assert (row.passed, row.wrong) == ("1 of 4", "model")


def test_the_synthetic_class_makes_the_known_mistakes(rides, tmp_path):
    synthesiser = Synthesiser(rides, "rides")
    for name, skill in ("weak", 0), ("strong", 1):
        (tmp_path / name).mkdir()
        nbformat.write(synthesiser.notebook(Random(1), skill), tmp_path / name / "rides.ipynb")
    grade_class(rides, "rides", tmp_path, only={"weak", "strong"}.__contains__)
    weak, strong = (read_result(rides, "rides", name) for name in ("weak", "strong"))
    assert {verdict.state for verdict in strong.verdicts.values()} == {"passed"} and not weak.held
    assert [*weak.verdicts["by_station-hidden"].mistakes] == ["totals"]
    assert [*weak.verdicts["model-hidden"].mistakes] == ["swapped"]


def test_stock_nbgrader_runs_the_hidden_cases_too(rides):
    (rides.root / "nbgrader_config.py").write_text("")
    solved, _ = solved_and_blank(rides)
    answer = answering(solved, RIGHT["in steps"]).set(
        "model", "model = LinearRegression()\nmodel.coef_ = [4.52]"
    )
    rides.submitted("stock", "rides").mkdir(parents=True)
    for number, cell in enumerate(answer.cells):
        cell.setdefault("id", f"own-{number}")
    nbformat.write(
        nbformat.reads(answer.bytes().decode(), 4),
        rides.submitted("stock", "rides") / "rides.ipynb",
    )
    command = [sys.executable, "-m", "nbgrader", "autograde", "rides", "--student=stock"]
    subprocess.run(command, cwd=rides.root, check=True)
    with rides.gradebook() as gradebook:
        grades = gradebook.find_submission_notebook("rides", "rides", "stock").grades
        scores = {grade.name: grade.auto_score for grade in grades}
    assert (scores["by_station-hidden"], scores["model-hidden"]) == (2, 0)
    assert scores["weather_plot"] is None


@pytest.mark.parametrize(
    ("solution", "options"),
    [
        ("rides.rides.max() / 2", ""),
        ("rides.groupby(pd.cut(rides.degrees, [0, 15, 30]), observed=True).rides.mean()", ""),
        ("rides.pivot_table('rides', 'station', rides.degrees > 15, fill_value=0)", ""),
        ("rides.nlargest(3, 'rides')", "compare=InOrder(by='rides'),"),
        (
            "labkit.KMeans(2, random_state=0).fit(rides[['degrees', 'rides']])",
            "read='model.labels_', compare=labkit.checking.rules.KMeansFit(),",
        ),
    ],
)
def test_any_kind_of_value_can_be_the_answer(tmp_path, solution, options):
    text = re.sub(r"(?m)^model = .*", f"model = {solution}", MASTER)
    text = text.replace('read="model.coef_",', options)
    text = re.sub(r'@exercise.mistake\("Your model.*\n.*\n.*', "", text)
    lab = build_lab(write_master(tmp_path, text), "a secret")
    notebook = {"pd": pd, "labkit": labkit, "rides": pd.read_csv(tmp_path / "rides" / "rides.csv")}
    exec(f"model = {solution}", notebook)
    ran = statements_in(["import labkit, pandas as pd", "rides = pd.read_csv('rides.csv')"])
    ran += statements_in([f"value = {solution}", "model = value"])
    with chdir(tmp_path / "rides"):
        for record in lab.visible["model"], lab.hidden["model"]:
            outcomes = ask(notebook, record.question(), ran)
            assert judge(record, outcomes).state == PASSED and "flaw" not in outcomes[0]
