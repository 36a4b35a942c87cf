import json
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy

import labkit
from labkit.checking import rules
from labkit.checking.calling import ask
from labkit.checking.feedback import CheckFailed
from labkit.checking.judge import PASSED, WRONG, judge
from labkit.checking.records import Case, Question, Record
from labkit.checking.values import from_plain, to_plain


def through_json(value):
    return from_plain(json.loads(json.dumps(to_plain(value))))


def verdict(got, expected, rule=None, data=None):
    case = Case([to_plain(data)], to_plain(expected), (rule or rules.Close()).describe(), {})
    record = Record("f", "Title", "function", False, [case], {}, ["X"])
    return judge(record, ask({"f": lambda _: got}, record.question()))


def in_notebook(code):
    namespace = {"__name__": "__main__", "labkit": labkit, "np": np, "pd": pd}
    exec(code, namespace)
    return namespace


@pytest.mark.parametrize("name", ["college", "customers", "penguins"])
def test_tables_survive_the_trip(name):
    table = labkit.load(name).head(20)
    pd.testing.assert_frame_equal(through_json(table), table)


def test_nested_values_survive_the_trip():
    value = {"a": (1, 2.5, None), (0, 1): [True, {3}], "when": pd.Timestamp("1997-03-01")}
    assert through_json(value) == value
    column = pd.Series([1, None], dtype="Int64", name="n")
    pd.testing.assert_series_equal(through_json(column), column)


class Agreeable(float):
    def __eq__(self, other):
        return True

    __hash__ = float.__hash__


class Anything:
    def __eq__(self, other):
        return True


@pytest.mark.parametrize("got", [Agreeable(0), Anything(), [Anything()], "passed", False, None])
def test_only_the_value_counts(got):
    assert verdict(got, 3.0).state == WRONG


@pytest.mark.parametrize(
    "got",
    [
        [1, 2],
        (1.0, 2.0),
        np.array([[1], [2]]),
        {"b": 2, "a": 1},
        pd.Series([2, 1], ["b", "a"]),
        pd.DataFrame({"n": [1, 2]}, ["a", "b"]),
    ],
)
def test_any_form_of_the_right_values_passes(got):
    assert verdict(got, pd.Series([1, 2], ["a", "b"])).state == PASSED


def test_right_values_under_wrong_names_fail():
    assert verdict(pd.Series([1, 2], ["b", "a"]), pd.Series([1, 2], ["a", "b"])).state == WRONG


@pytest.mark.parametrize("seed", range(5))
def test_partitions_pass_under_any_names_and_fail_if_a_row_moves(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(30) % 4
    assert verdict(rng.permutation(list("abcd"))[labels], labels, rules.Partition()).state == PASSED
    moved = labels.copy()
    moved[rng.integers(30)] += 1
    assert verdict(moved % 4, labels, rules.Partition()).state == WRONG


def test_trees_are_judged_by_their_merges():
    X = np.random.default_rng(0).normal(size=(9, 2))
    tree = hierarchy.linkage(X, "average")
    assert verdict(tree[:, [1, 0, 2, 3]].tolist(), tree, rules.Tree()).state == PASSED
    assert verdict(hierarchy.linkage(X, "weighted"), tree, rules.Tree()).state == WRONG


@pytest.mark.parametrize("plain", [{}, {"type": "array", "dtype": "U999999999"}, {"type": "frame"}])
def test_a_malformed_value_is_wrong(plain):
    case = Case([], 1.0, rules.Close().describe(), {})
    record = Record("f", "Title", "function", False, [case], {})
    assert judge(record, [{"value": plain}]).state == WRONG


def test_unseeded_answers_give_the_same_outcome_every_time():
    answer = {"f": lambda: [np.random.rand(), np.random.default_rng().random()]}
    assert ask(answer, Question("f", "function", [[]])) == ask(
        answer, Question("f", "function", [[]])
    )
    assert np.random.default_rng().random() != np.random.default_rng().random()


@pytest.mark.parametrize(
    ("body", "handed_over"),
    [
        ("return labkit.zscore(X)", True),
        ("from scipy.spatial.distance import pdist; return pdist(X)", True),
        ("from scipy.spatial import cKDTree; return cKDTree(X).query(X)[0]", True),
        ("from sklearn.preprocessing import scale; return scale(X)", True),
        ("import sklearn.preprocessing; return X - X.mean(axis=0)", False),
        ("return pd.DataFrame(X).corr().to_numpy()", False),
        ("return labkit.distances(X)", False),
    ],
)
def test_from_scratch_answers_may_not_hand_over_the_work(body, handed_over):
    question = Question("f", "function", [[to_plain(np.eye(3))]], True, ["labkit.distances"])
    (outcome,) = ask(in_notebook(f"def f(X):\n    {body}"), question)
    assert ("delegated" if handed_over else "value") in outcome


def failure(code, exercise="purity"):
    with pytest.raises(CheckFailed) as raised:
        in_notebook(f"{code}\nlabkit.check('iris', '{exercise}')")
    return "\n".join(raised.value._render_traceback_())


def test_check_tells_the_three_states_apart(capsys):
    assert "Not attempted" in failure("")
    assert "Not attempted" in failure("def purity(table): raise NotImplementedError()")
    assert "diagonal" in failure("def purity(t): return np.diag(t).sum() / t.sum().sum()")
    in_notebook(
        "purity = lambda t: t.max(axis=1).sum() / t.sum().sum()\nlabkit.check('iris', 'purity')"
    )
    assert capsys.readouterr().out.startswith("✓ Passed")


def test_an_unknown_mistake_shows_the_smallest_case():
    message = failure("def purity(table): return 0.25")
    assert "Expected:  0.8" in message and "Got:       0.25" in message
    assert "table =" in message and "virginica" not in message


def test_an_error_is_short_and_leaves_out_our_code():
    message = failure("def purity(table): return table['nothing']")
    assert "KeyError" in message and "checking" not in message and message.count("\n") < 15


def test_a_forgotten_return_is_pointed_out():
    assert "`return`" in failure("def purity(table): print(0.8)")


def test_warnings_and_stderr_cost_nothing(capsys):
    def noisy(table):
        warnings.warn("careful", stacklevel=1)
        print("working", file=sys.stderr)
        return table.max(axis=1).sum() / table.sum().sum()

    labkit.check("iris", "purity", noisy)
    printed = capsys.readouterr()
    assert "✓ Passed" in printed.out and printed.err == ""


def test_a_quiz_never_shows_its_answer():
    message = failure("findings = {'astray': 3, 'loudest': 'b'}", "findings")
    assert "varies least" in message and "16" not in message


def test_a_right_answer_that_changes_its_argument_passes_with_a_warning(capsys):
    labkit.check("iris", "variance_shares", lambda X: X.var() / X.var().sum())
    assert "copy" not in capsys.readouterr().out

    def in_place(X):
        X -= X.mean()
        return X.var() / X.var().sum()

    labkit.check("iris", "variance_shares", in_place)
    assert "Work on a copy" in " ".join(capsys.readouterr().out.split())


def test_a_failed_construction_does_not_show_one_that_works():
    with pytest.raises(CheckFailed, match="Got:") as raised:
        labkit.check("linkage", "third_point", lambda points: points[0] + 1e6)
    assert "Expected:" not in str(raised.value)


def test_hints_come_one_at_a_time(capsys):
    labkit.hint("iris", "misplaced")
    assert "Hint 2" not in capsys.readouterr().out
    labkit.hint("iris", "misplaced")
    assert "Hint 2 of 2" in capsys.readouterr().out


def test_a_misspelt_exercise_lists_the_real_ones():
    assert "species_table" in failure("", "puirty")
