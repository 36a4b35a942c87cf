"""What a check says of answers that no master foresaw, and what it must never say."""

import linecache
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import labkit
from labkit.checking.advising import UNFINISHED, advise
from labkit.checking.calling import ask
from labkit.checking.card import card
from labkit.checking.display import show_case
from labkit.checking.finding import find_record
from labkit.checking.judge import PASSED, ROUNDED, WRONG, judge
from labkit.checking.records import Case, Question, Record
from labkit.checking.repairing import find_repair
from labkit.checking.rules import Close, Number, Tree
from labkit.checking.trials import Trial
from labkit.checking.values import to_plain

TABLES = [np.array([[1.0, 2], [4, 8], [3, 9]]), np.array([[2.0, 7, 1], [5, 3, 6]])]


def cell(code):
    """Run code as a notebook does, which keeps its source."""
    namespace, file = {"__name__": "__main__", "labkit": labkit, "np": np, "pd": pd}, f"<{code}>"
    linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
    exec(compile(code, file, "exec"), namespace)
    return namespace


def function(body):
    return cell("def f(X):\n    " + body.replace("\n", "\n    "))


def record(solution="return X / 7", inputs=TABLES, mistakes=None, **fields):
    def gives(body, X):
        return to_plain(function(body)["f"](X))

    mistakes = mistakes or {}
    cases = [
        Case(
            [to_plain(X)],
            gives(solution, X),
            Close().describe(),
            {why: {"value": gives(body, X)} for why, body in mistakes.items()},
        )
        for X in inputs
    ]
    fields = {"hidden": False, "explanations": {why: why for why in mistakes}} | fields
    return Record("f", "Title", "function", cases=cases, parameters=["X"], **fields)


def verdict(body, known=None):
    known = known or record()
    return judge(known, ask(function(body), replace(known.question(), read_code=True)))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return (X / 7).T", "on its side"),
        ("return X * 3 / 7", "3 times"),
        ("return -X / 7", "wrong sign"),
        ("return X / 7 + 1", "1 too high"),
        ("return X[0] / 7", "first item only"),
        ("return X / 7 / len(X)", "divided by the number of rows in `X`"),
        ("return np.round(X / 7, 2)", "rounded"),
        ("return X / 7, X", "number 1 is the answer"),
        ("return X - X.T", "shapes (3,2) and (2,3)"),
        ("return X if X > 0 else 0", "one True or False"),
        ("return np.max(X, X)", "np.maximum(a, b)"),
        ("return np.sqr(X)", "Did you mean `sqrt`"),
        ("table = X\nreturn tabel", "Did you mean `table`"),
        ("return pd.DataFrame(X)['a']", "look up 'a'"),
        ("for row in X:\n    return row", "first pass"),
        ("return pd.DataFrame(X).drop(columns=0, inplace=True)", "Leave out inplace=True"),
        ("print(X / 7)", "no `return`"),
        ("return 3", "never uses its argument `X`"),
        ("return print(X)", "Return the result itself"),
        ("X / 7\nreturn X + 9", "work out `X / 7` and do not keep it"),
        ("np.abs(X)", "no `return`"),
        ("def f(X):\n    return X / 7", "no `return`"),
        ("Y = ...\nreturn Y / X", "in place of the dots"),
        ("for row in X:\n    pass\nreturn X", "does nothing yet"),
        ("t = 0\nt =+ X\nreturn t", "write +="),
        ("if (X > 0).all:\n    return X", "always counts as true"),
        ("return X if len(X > 5) > 0 else 0", "`(X > 5).sum()`"),
        ("return np.corrcoef(X)", "rowvar=False"),
        ("return np.sin(X) / 150", "divide by 150"),
        ("return [None for row in X]", "holds None"),
        ("return min(X)", "`np.min(X)`"),
        ("m = 'a'\nif m=='a': return min(X)", "`np.min(X)`"),
        ("return [X[j] for j in range(X.size)]", "`j` stays within range(len(X))"),
        ("return [np.sin(X[i]) for i in range(2)]", "`range(2)` is the same"),
        ("return sqrt(X)", "`np.sqrt`"),
        ("return X if pd.DataFrame(X).sum() > 1 else 0", "test one at a time"),
        ("return pd.Series(['a'], dtype='category') - 'a'", "is_numeric_dtype"),
        ("return labkit.zscore(X, 1, 2, 3, 4)", "leave out what it does not take"),
        ("return np.sin(X[:, :1])", "how many columns"),
        (
            "for i in range(len(X)):\n    for j in range(2):\n        d = X[i, j] / 7\n"
            "    X[i, j] = d\nreturn X + 0",
            "Indent it into that loop",
        ),
    ],
)
def test_a_slip_is_put_into_words(body, words):
    assert words in verdict(body).message.partition("\n\n")[0]


def test_nothing_is_claimed_that_the_code_does_not_bear_out():
    assert "argument" not in verdict("return 0 * X.sum() + 1").message
    assert "`return`" not in verdict("return pd.DataFrame(X).dropna(inplace=True)").message
    early = "for row in X:\n    if row[0] < 0:\n        return 0\nreturn X"
    assert "first pass" not in verdict(early).message
    named = record("return pd.DataFrame(X / 7).add_prefix('a')")
    assert "rounded" not in verdict("return pd.DataFrame(X / 7).add_prefix('b')", named).message


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return size", "np.size"),
        ("return X * np.nan", "times the right one"),
        ("return X * np.inf", "times the right one"),
        ("Y = ...\nreturn Y.T + X", "a ellipsis"),
        ("global t\nt += X\nreturn t", "made outside"),
        ("X = X.T\nreturn np.cov(X)", "rowvar"),
        ("return X if X > min(X) else 0", "cannot take a table"),
        ("for r in X:\n    d = []\n    d.append(r)\nprint(d)\nreturn np.sin(X)", "wipes out"),
        ("for r in X:\n    d = r\nd = np.sin(X)\nreturn d", "only the last one"),
        ("for r in X:\n    d = r\n    if r[0]:\n        break\nreturn d * X", "only the last one"),
    ],
)
def test_advice_that_does_not_fit_the_code_is_not_given(body, words):
    assert words not in verdict(body).message


def test_zeros_that_were_never_filled_in_are_not_said_to_have_lost_their_fractions():
    assert "always 0" in verdict("return np.zeros(X.shape)", record("return X / 70")).message


def test_none_is_not_taken_for_nan():
    assert "NaN" not in verdict("if X is None:\n    return 1", record("return X.sum()")).message


@pytest.mark.parametrize(
    ("code", "words", "said"),
    [
        ("out = []\ndef f(X):\n    out.append(X[0, 0])\n    return out", "afresh", True),
        ("t = 0\ndef f(X):\n    global t\n    t += X.sum()\n    return t", "afresh", True),
        ("def f(X):\n    global t\n    t = 0\n    t += X.sum()\n    return t", "afresh", False),
        ("log = []\ndef f(X):\n    log.append(1)\n    return np.sin(X)", "afresh", False),
        ("k = 2\ndef f(X):\n    return np.sin(X * k)", "where it is 2", True),
        ("def f(X, verbose=False):\n    return np.sin(X)", "verbose", False),
    ],
)
def test_what_stands_round_the_body_is_read_too(code, words, said):
    known = record()
    outcomes = ask(cell(code), replace(known.question(), read_code=True))
    assert (words in judge(known, outcomes).message) == said


def test_a_slip_that_a_known_mistake_names_is_said_once():
    body = "return X - X.mean() / X.std()"
    known = record(mistakes={"Put brackets round the subtraction.": body})
    assert verdict(body, known).message.count("Put brackets") == 1


def test_a_known_mistake_is_seen_through_a_second_slip_but_not_through_its_own_constant():
    known = record(mistakes={"Squared.": "return X**2 / 7", "Over 150.": "return X**3 / 150"})
    message = verdict("return 100 * X**2 / 7", known).message
    assert "Squared." in message and "100 times" in message
    assert "Over 150." not in verdict("return X**3", known).message


@pytest.mark.parametrize("places", [3, 4, 5])
@pytest.mark.parametrize("hidden", [False, True])
def test_rounding_passes_with_a_tip_unless_it_is_forbidden_or_a_known_mistake(places, hidden):
    body = f"return np.round(X / 7, {places})"
    passed = verdict(body, record(hidden=hidden))
    assert (passed.state, passed.message) == (PASSED, ROUNDED)
    assert verdict(body, record(hidden=hidden, exact=True)).state == WRONG
    assert verdict(body, record(hidden=hidden, mistakes={"No.": body})).state == WRONG
    assert verdict("return X / 7 + 2e-5", record(hidden=hidden)).state == WRONG


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("from scipy.stats import norm\nf = lambda X: np.linalg.norm(X)", None),
        ("from scipy.spatial import cKDTree\nf = lambda X: X if len(X) else cKDTree(X)", None),
        ("import scipy.stats\nf = lambda X: pd.DataFrame(X).corr('kendall')", None),
        ("from sklearn import cluster\nf = lambda X: [cluster, X][1]", None),
        ("from scipy.stats import norm\nf = lambda X: norm.pdf(X)", "norm.pdf"),
        ("from scipy.stats import zscore as z\nf = lambda X: pd.DataFrame(X).apply(z)", "z"),
        ("import scipy.spatial\nf = lambda X: scipy.spatial.cKDTree(X).n", "scipy.spatial.cKDTree"),
        ("from sklearn.cluster import KMeans\nf = lambda X: KMeans(2).fit_predict(X)", "KMeans"),
        ("f = lambda X: labkit.zscore(X)", "labkit.zscore"),
    ],
)
def test_only_a_call_that_runs_is_delegation_and_it_is_named(code, call):
    known = record(from_scratch=True)
    message = judge(known, ask(cell(code), known.question())).message
    assert f"calls `{call}`" in message if call else "from scratch" not in message


@pytest.mark.parametrize(
    ("body", "missing"),
    [("return kneedle(X)", "kneedle"), ("import no_such_module", "no_such_module")],
)
def test_an_outcome_says_what_was_lacking(body, missing):
    assert ask(function(body), Question("f", "function", [[1]]))[0]["missing"] == missing


@pytest.mark.parametrize("key", ["value", "error", "blank", "delegated"])
@pytest.mark.parametrize("kind", ["function", "quiz"])
@pytest.mark.parametrize("mixed", [False, True])
def test_no_word_of_an_outcome_on_a_hidden_case_is_repeated(key, kind, mixed):
    known = record(hidden=True, from_scratch=True)
    known.kind = kind
    extras = dict.fromkeys(["message", "line", "call", "near", "missing"], "SECRET")
    outcome = {key: "SECRET", "clues": {"slips": ["SECRET"]}, **extras}
    message = judge(known, [outcome, {"value": 1} if mixed else outcome]).message
    assert "SECRET" not in message


@pytest.mark.parametrize(
    ("body", "edit"),
    [
        ("return X.sum(axis=0)", "to `return X.sum(axis=1)`"),
        ("t = 0\nfor c in X.T:\n    t = c\nreturn t", "to `t += c`"),
        ("for c in X.T:\n    t = 0\n    t = t + c\nreturn t", "move `t = 0` out"),
        (
            "t, j = 0, 1\nwhile j < X.shape[1]:\n    t = t + X[:, j]\n    j += 1\nreturn t",
            "to `t, j = (0, 0)`",
        ),
        (
            "if X is None:\n    return 0\nelif X.ndim < 2:\n    return X.sum(axis=1)",
            "change `elif X.ndim < 2:` to `elif ",
        ),
        ("return [sum(r) * len(r == r[0]) for r in X]", "(r == r[0]).sum()"),
        ("return X.sum(axis=1) + 1", "to `return X.sum(axis=1)`"),
        ("return sum(c for c, _ in zip(X.T, range(2)))", None),
        ("return np.sin(X)", None),
        ("return X.mean(axis=0)", "Two edits"),
        ("Y = X + 0\nY[:, 0] = X.sum(axis=1)\nreturn X[:, 0]", "to `return Y[:, 0]`"),
        ("return np.sum(X ** 0.5, axis=1) ** 2", "np.sum((X ** 0.5) ** 2, axis=1)"),
        ("return X[:9].sum(axis=1) if 'Yes' == 'yes' else 0", "'Yes' == 'Yes'"),
        ("return X[:X.shape[1]].sum(axis=1)", "X[:, :X.shape[1]]"),
        ("return np.sin(max(X, X))", "gets past the error: change `return np.sin(max(X, X))`"),
        ("return np.sin((X > 1) or (X < 0))", "(X > 1) | (X < 0)"),
        ("Y = X\nif Y == X:\n    return np.sin(X)", "np.array_equal(Y, X)"),
        ("return X.sum(axis=0) / 7 if X[0, 0] % 2 else np.sin(X)", None),
    ],
)
def test_an_edit_is_offered_only_if_it_mends_the_answer(body, edit):
    known = record("return X.sum(axis=1)")
    trials = list(map(Trial, known.cases, ask(function(body), known.question())))
    tracer = sys.gettrace()
    found = find_repair(function(body)["f"], trials, seconds=1.5)
    assert edit in found.sentence if edit else found is None
    assert sys.gettrace() is tracer


def test_an_edit_that_mends_some_cases_says_that_more_is_wrong():
    known = record("return X.sum(axis=1) / 7")
    notebook = function("return np.sin(X) if str(X).count('5') else X.sum(axis=0) / 7")
    trials = list(map(Trial, known.cases, ask(notebook, known.question())))
    found = find_repair(notebook["f"], trials, seconds=1.5)
    assert "mends 1 of the cases" in found.sentence and not found.whole


@pytest.mark.parametrize(
    ("solution", "body"),
    [
        ("return X > 2", "return X > 0"),
        ("return X[0] > 1", "return X[0] * 0"),
        ("return X.ndim", "return X.ndim * 2"),
    ],
)
def test_no_relation_rests_on_too_few_values(solution, body):
    assert "Your result is" not in verdict(body, record(solution)).message.replace(
        "is always 0", ""
    )


def test_a_mistake_is_not_named_from_a_part_that_it_leaves_alone():
    known = record(mistakes={"Too wide.": "return -np.hstack([X, X]) / 7"})
    assert "Too wide" not in verdict("return -X[:, 0] / 7", known).message


def test_an_array_in_place_of_true_or_false_is_traced_to_its_line():
    assert "the line `if X > 0:`" in verdict("if X > 0:\n    return X").message


@pytest.mark.parametrize(("second", "words"), [(0, "used up"), (4, "new cluster the number 3,")])
def test_a_merge_of_a_cluster_that_is_not_there_says_why(second, words):
    tree = np.array([[0, 1, 1.0, 2], [2, 3, 2, 3]])
    trial = Trial(Case([], to_plain(tree), Tree().describe(), {}), {})
    assert words in trial.fault_of(np.array([tree[0], [2, second, 2, 3]]))


def advice_on(lab, name, code):
    notebook = cell(code)
    return advise(find_record(lab, name, {}), notebook, lambda other: find_record(lab, other, {}))


def test_a_fault_in_an_earlier_exercise_is_not_laid_on_a_later_one():
    code = (
        "def squared_distances(X, centroids):\n    return -((X[:, None] - centroids) ** 2).sum(2)\n"
        "def assign(X, centroids):\n    return squared_distances(X, centroids).argmin(axis=1)\n"
    )
    (sentence,) = advice_on("kmeans", "assign", code).sentences
    assert "`squared_distances`, which does not pass" in sentence


@pytest.mark.parametrize(
    ("lab", "head", "body", "words"),
    [
        ("iris", "cluster_flowers(X, k)", "return KMeans(k).fit_transform(X)", "use fit_predict"),
        ("iris", "cluster_scaled(X, k)", "return KMeans(k).fit(Scaler().fit(X))", "Scaler itself"),
        ("iris", "cluster_scaled(X, k)", "Scaler().fit_transform(X); return X", "Assign them"),
        ("iris", "purity(table)", "return f'Purity: {table.size}'", "the number itself"),
        ("college", "spending_range(colleges)", "return colleges['Name']", "`colleges.index`"),
        ("linkage", "cluster_distance(A, B, method)", "return method == single", "write 'single'"),
        (
            "shapes",
            "leading_scores(X, share)",
            "return PCA(share).fit_transform(Scaler().fit_transform(X))",
            "only centre them",
        ),
    ],
)
@pytest.mark.slow
def test_a_slip_in_a_shipped_lab_is_put_into_words(lab, head, body, words):
    code = (
        "from sklearn.cluster import KMeans\nfrom sklearn.decomposition import PCA\n"
        f"from sklearn.preprocessing import StandardScaler as Scaler\ndef {head}:\n    {body}"
    )
    assert words in " ".join(advice_on(lab, head.partition("(")[0], code).sentences)


@pytest.mark.parametrize(
    ("lab", "name", "code", "words"),
    [
        (
            "kmeans",
            "wcss",
            """(X, labels):
    return sum(((X[labels == j] - X[labels == j].mean(axis=0)) ** 2).sum() for j in range(2))""",
            "`range(2)` is the same",
        ),
        (
            "linkage",
            "cut_tree",
            """(Z, k):
    labels = np.arange(len(Z) + 1)
    for number, merge in enumerate(Z[:k], len(labels)):
        labels[np.isin(labels, merge[:2])] = number
    return labels""",
            "first k merges",
        ),
        (
            "linkage",
            "third_point",
            """(pair):
    x, y = pair[1] - pair[0]
    return [-0.9 * y, 0.9 * x]""",
            "Add the middle",
        ),
        (
            "shapes",
            "grow_clusters",
            """(X, core, eps):
    labels = np.full(len(X), -1)
    for i, row in enumerate(X):
        if core[i] and labels[i] == -1:
            labels[np.linalg.norm(X - row, axis=1) <= eps] = i
    return labels""",
            "Go on from each core point",
        ),
    ],
)
def test_a_wrong_method_in_a_shipped_lab_is_named(lab, name, code, words):
    assert words in " ".join(advice_on(lab, name, f"def {name}{code}").sentences)


def test_a_misspelt_function_is_pointed_out():
    assert "`purty`" in advice_on("iris", "purity", "def purty(table): return 1").sentences[0]


@pytest.mark.parametrize(
    ("now", "later", "state", "earns"),
    [
        ((1, 1), 5, PASSED, True),
        ((1, 1), "?", UNFINISHED, True),
        ((1, "?"), 5, UNFINISHED, False),
        ((3, "?"), 5, WRONG, False),
    ],
)
def test_a_quiz_with_a_blank_part_is_neither_passed_nor_wrong(now, later, state, earns):
    parts = [Case([key], 1, Number().describe(), {}) for key in "ab"]
    quiz = Record("quiz", "Title", "quiz", False, parts, {}, marked_later=["c"])
    advice = advise(quiz, {"quiz": {"a": now[0], "b": now[1], "c": later}}, {}.get)
    assert (advice.state, advice.verdict.state == PASSED) == (state, earns)


def test_a_card_marks_the_values_that_differ_and_keeps_text_as_text():
    known = record("return X")
    (outcome, _) = ask(function("X[2, 1] = -5\nreturn X"), known.question())
    html = card("<b>", ["`<i>`"], known, Trial(known.cases[0], outcome), "", wrong=True)
    assert html.count('underline">') == 2 and 'underline">-5<' in html and 'underline">9<' in html
    assert "<b>" not in html and "<i>" not in html


ODD_VALUES = """
[]; (); {}; set(); ""; 0; True; np.nan; np.inf; 10**400; 1j; b"x"; [None]; [[], [1]]; [[1], [2, 3]]
{1: {2: 3}}; {(1, 2): [3]}; {1, "a"}; (1, "a", None); ([1, 2], [3]); (np.eye(2), np.eye(3)); len
np.zeros((0, 2)); np.zeros((2, 2, 2)); np.array(3); np.full((3, 2), np.nan); np.array(["a", "b"])
pd.DataFrame(); pd.Series(dtype=float); pd.Series([[1], [2]]); pd.DataFrame([[1, 2]], None, [0, 0])
pd.DataFrame(np.eye(2)).stack(); pd.Index(["a"]); pd.Categorical(["a"]); pd.Timestamp("2000")
[pd.Series([1, 2])]; (pd.DataFrame([1]), 2, 3); iter([1]); [{1: 2}, {3: 4}]; pd.Series([pd.NA, 1])
"""


@pytest.mark.parametrize(
    ("lab", "name"),
    [
        ("iris", "species_table"),
        ("iris", "misplaced"),
        ("college", "spending_range"),
        ("college", "strongest_pair"),
        ("customers", "price_of"),
        ("kmeans", "random_starts"),
        ("kmeans", "wcss"),
        ("linkage", "build_tree"),
        ("linkage", "cut_tree"),
        ("shapes", "leading_scores"),
    ],
)
@pytest.mark.slow
def test_any_result_at_all_gets_a_sentence_and_a_card(lab, name):
    known = find_record(lab, name, {})
    for code in ODD_VALUES.strip().replace("\n", ";").split(";"):
        advice = advise(known, cell(f"{name} = lambda *_: {code}"), {}.get)
        assert advice.state == WRONG and advice.sentences[0], code
        assert card("", advice.sentences, known, advice.trial, "", wrong=True)
        assert show_case(known, advice.trial)
