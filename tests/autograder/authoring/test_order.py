"""The rules on order, and the build's question about it."""

import json
import tarfile

import numpy as np
import pandas as pd
import pytest

from autograder.build import updating
from autograder.build.install import build_course, create_course
from autograder.build.lab import build_lab
from autograder.course import Course
from autograder.upgrade import open_course
from labkit.checking.rules import AnyOrder, InOrder, Mismatch
from labkit.commandline import Refusal
from tests.autograder.test_stored import STORED

MEANS = pd.Series({"Park": 9.0, "Dock": 5.0, "Mill": 5.0, "Zoo": 1.0})
TABLE = pd.DataFrame({"station": MEANS.index, "mean": MEANS.to_numpy()})


def passes(rule, got, expected):
    try:
        rule.require(got, expected, None)
    except Mismatch:
        return False
    return True


@pytest.mark.parametrize(
    ("expected", "rule", "forms"),
    [
        (MEANS, InOrder(), [pd.Series.copy, dict, list, pd.Series.to_frame]),
        (MEANS.set_axis([2, 0, 3, 1]), InOrder(), [pd.Series.copy, dict]),
        (TABLE, InOrder(by="mean"), [pd.DataFrame.copy, lambda t: t.reset_index(drop=True)]),
        (TABLE.set_index("station"), InOrder(by=["mean"]), [pd.DataFrame.copy]),
    ],
)
def test_only_tied_rows_may_change_places(expected, rule, forms):
    rng = np.random.default_rng(0)
    for order in [[0, 1, 2, 3], [0, 2, 1, 3], *(rng.permutation(4) for _ in range(20))]:
        for form in forms:
            got = form(expected.iloc[order])
            assert passes(rule, got, expected) == (order[0] == 0 and order[3] == 3), got
            assert passes(AnyOrder(), got, expected), got


def test_values_must_keep_their_names():
    for rule in InOrder(), AnyOrder():
        assert not passes(rule, MEANS.set_axis(MEANS.index[::-1]), MEANS)
        assert not passes(rule, MEANS + 1, MEANS) and not passes(rule, MEANS[:3], MEANS)
        assert not passes(rule, TABLE.assign(mean=[1, 5, 5, 9]), TABLE)
    assert not passes(InOrder(), ["Dock", "Park"], ["Park", "Dock"])
    assert not passes(InOrder(), MEANS.sort_index(ascending=False), MEANS.sort_index())


MASTER = '''\
# %%
import numpy as np

import labkit

# %% [markdown]
"""
Rank them.
"""

# %%
def rank(rides):
    ### BEGIN SOLUTION
    means = rides.groupby("station")["n"].mean()
    return means.sort_values(ascending=False)
    ### END SOLUTION

# %% tags=["spec"]
import pandas as pd

from autograder.authoring import Exercise, case
from labkit.checking.rules import *

exercise = Exercise(rank, title="Rank", points=(1, 1), hints=[])
exercise.visible(case(pd.DataFrame({"station": [*"abbbcc"], "n": [2, 9, 7, 8, 4, 1]})))
exercise.hidden(lambda rng: [case(pd.DataFrame({"station": [*"xyzzww"], "n": rng.random(6)}))])
'''
SORTED = "return means.sort_values(ascending=False)"


@pytest.mark.parametrize(
    ("solution", "asks"),
    [
        (SORTED, True),
        ("return means.nlargest(2).round(2)", True),
        ("return list(means.sort_values().index)", True),
        ("return sorted(means.index, key=means.get)", True),
        ("return means.iloc[np.argsort(-means.to_numpy())]", True),
        ("means.sort_values(inplace=True)\n    return means * 100", True),
        ("return {name: means[name] for name in sorted(means.index, key=means.get)}", True),
        ("return means.reset_index().sort_values('n'), len(rides)", True),
        ("return rides['station'].value_counts()", True),
        ("return means", False),
        ("return means.sort_values().iloc[0]", False),
        ("return rides['n'] - sorted(rides['n'])[2]", False),
        ("return rides.sort_values('n').groupby('station')['n'].last()", False),
    ],
)
def test_the_build_asks_whether_order_counts(tmp_path, solution, asks):
    path = tmp_path / "ranks.py"
    path.write_text(MASTER.replace(SORTED, solution), encoding="utf-8")
    if asks:
        with pytest.raises(Refusal, match=r"line 15: .*Does order count"):
            build_lab(path, "")
        said = "Parts([AnyOrder(), Close()])" if "len(rides)" in solution else "AnyOrder()"
        path.write_text(path.read_text("utf-8").replace("[])", f"[], compare={said})"), "utf-8")
    assert build_lab(path, "").notes == []


def test_mistakes_of_order_are_told_apart(tmp_path):
    mistakes = """
exercise.mistake("Ascending.")(lambda rides: rank(rides)[::-1])
@exercise.mistake("Unsorted.")
def unsorted(rides):
    return rank(rides).sort_index()
"""
    path = tmp_path / "ranks.py"
    path.write_text(MASTER.replace("[])", "[], compare=InOrder())") + mistakes, "utf-8")
    assert len(build_lab(path, "").visible["rank"].explanations) == 2


@pytest.mark.slow
def test_a_master_of_format_1_that_sorts_still_builds(tmp_path, monkeypatch):
    with tarfile.open(STORED / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    (tmp_path / "old" / "masters" / "ranks.py").write_text(MASTER, encoding="utf-8")
    create_course(tmp_path / "direct", ["ranks"], Course.open(tmp_path / "old"))
    old = open_course(tmp_path / "old")
    assert "built as before" in build_course(old, ["ranks"], False)[0].notes[0]
    new = create_course(tmp_path / "new", ["ranks"], old)

    (tmp_path / "shipped").mkdir()
    (tmp_path / "shipped" / "ranks.py").write_text(MASTER.replace("them", "all"), "utf-8")
    new.shipped("ranks").parent.mkdir(exist_ok=True)
    new.shipped("ranks").write_text(MASTER, encoding="utf-8")
    monkeypatch.setattr(updating, "SHIPPED", tmp_path / "shipped")
    assert "updated" in next(updating.updates(new, ["ranks"])[0].take())
    assert json.loads(new.lab_file("ranks").read_bytes())["tasks"][0]["statement"] == "Rank all."

    (new.masters / "ranks.py").write_text(MASTER.replace("rank", "busiest"), encoding="utf-8")
    with pytest.raises(Refusal, match="Does order count"):
        build_course(new, ["ranks"], False)
