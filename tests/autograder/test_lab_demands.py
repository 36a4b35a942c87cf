"""The shipped labs test what their statements demand, and go on with any answer that passes."""

import io
import warnings
from contextlib import redirect_stdout
from functools import cache, wraps

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn import cluster

import labkit
from autograder.authoring import Exercise
from autograder.build.lab import build_lab
from autograder.build.master import SHIPPED, masters_in
from autograder.build.recording import verdict_on
from labkit.checking.judge import PASSED, ROUNDED, WRONG

pytestmark = pytest.mark.slow
each_lab = pytest.mark.parametrize(
    "lab",
    [pytest.param(p.stem, marks=pytest.mark.xdist_group(p.stem)) for p in masters_in(SHIPPED)],
)


@cache
def built(lab):
    return build_lab(SHIPPED / f"{lab}.py", secret="for the tests")


def exercises(lab):
    return {task.name: task for task in built(lab).master.tasks if isinstance(task, Exercise)}


def verdicts(lab, name, answer):
    return [verdict_on(side[name], answer) for side in (built(lab).visible, built(lab).hidden)]


def then(function, change):
    return wraps(function)(lambda *args: change(function(*args)))


def rounded(value, places):
    if isinstance(value, tuple | list):
        return type(value)(rounded(item, places) for item in value)
    if isinstance(value, pd.Series | pd.DataFrame):
        return value.round(places) if np.asarray(value).dtype == float else value
    return np.round(value, places) if np.asarray(value).dtype == float else value


@each_lab
@pytest.mark.parametrize("places", [3, 4])
def test_rounding_saves_no_mistake_and_costs_no_right_answer(lab, places):
    for name, task in exercises(lab).items():
        forbidden = "Do not round" in task.statement
        for verdict in verdicts(lab, name, then(task.solution, lambda v: rounded(v, places))):
            assert verdict.state == (WRONG if forbidden else PASSED), name
            assert forbidden or verdict.message in ("", ROUNDED)
        for mistake, (wrong, _) in task.mistakes.items():
            answer = then(wrong, lambda v: rounded(v, places))
            assert verdict_on(built(lab).visible[name], answer).state == WRONG, mistake


@pytest.mark.parametrize(
    ("lab", "name"),
    [
        ("iris", "cluster_flowers"),
        ("iris", "cluster_scaled"),
        ("college", "cluster_colleges"),
        ("customers", "wcss_curve"),
        ("customers", "mean_stability"),
    ],
)
@pytest.mark.parametrize("model", [cluster.KMeans, labkit.KMeans])
def test_one_start_fails_where_25_are_demanded(lab, name, model, monkeypatch):
    solution = exercises(lab)[name].solution
    monkeypatch.setattr(labkit, "KMeans", lambda k, **options: model(k, n_init=1, **options))
    for verdict in verdicts(lab, name, solution):
        assert verdict.state == WRONG and "n_init=25" in verdict.message


def test_update_may_not_write_into_its_argument():
    def in_place(X, labels, centroids):
        moved = exercises("kmeans")["update"].solution(X, labels, centroids)
        centroids[:] = moved
        return moved

    for verdict in verdicts("kmeans", "update", in_place):
        assert verdict.state == WRONG and "copy" in verdict.message


def spoil(argument):
    if isinstance(argument, pd.DataFrame):
        argument["scratch"] = "text"
    elif isinstance(argument, np.ndarray):
        argument[...] = 0


def spoiling(function):
    def answer(*args):
        result = function(*(arg.copy() if hasattr(arg, "copy") else arg for arg in args))
        for argument in args:
            spoil(argument)
        return result

    return answer


FORMS = {
    "table": lambda v: pd.DataFrame(v if isinstance(v, pd.Series) else np.atleast_1d(v)),
    "lists": lambda v: np.asarray(v, dtype=object).tolist(),
    "dictionary": lambda v: (
        v.iloc[::-1].to_dict() if hasattr(v, "iloc") else dict(enumerate(np.asarray(v, object)))
    ),
    "other labels": lambda v: np.where(np.asarray(v) < 0, -1, 7 * np.asarray(v) + 1),
}


@each_lab
def test_given_cells_work_with_any_form_of_answer_that_passes(lab, monkeypatch):
    monkeypatch.setattr("labkit.compute.QUIET_SECONDS", float("inf"))  # a bar would be printed

    def passes(name, answer):
        return verdict_on(built(lab).visible[name], answer).state == PASSED

    def printed(form):
        notebook, output = {"__name__": "__main__", "display": print}, io.StringIO()
        for cell in built(lab).master.cells:
            if cell.kind in ("given", "answer") and "figure" not in cell.tags:
                with redirect_stdout(output), warnings.catch_warnings(action="ignore"):
                    exec(cell.source, notebook)
                plt.close("all")
            for name in cell.binds & exercises(lab).keys() if form else ():
                for change in lambda f: then(f, form), spoiling:
                    if passes(name, change(notebook[name])):
                        notebook[name] = change(notebook[name])
        return output.getvalue()

    usual = printed(None)
    for name, form in FORMS.items():
        assert printed(form) == usual, name
