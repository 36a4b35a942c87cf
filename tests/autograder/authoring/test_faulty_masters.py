"""Each mistake in a master is refused with its line, and with what to do."""

import re

import pytest

from autograder.build.lab import build_lab
from autograder.build.master import BEGIN, END
from labkit.commandline import Refusal
from tests.autograder.authoring.guide import MASTER, RANKED, write_master

HIDDEN = "return [case(rng.normal(size=n)) for n in (5, 40)]"
OTHER = "return [case(other_rides(rng)), case(other_rides(rng))]"
SOLVED = "return np.std(values, ddof=1)"
SPEC = '# %% tags=["spec"]\nexercise = Exercise('
HINTS = 'hints=["What does NumPy divide by?", "Look up the argument ddof."],'
RUBRIC = '[(2, "Names something else that changes with the weather.")]'
PLOT = 'plt.ylabel("Rides")\n### END SOLUTION'

# What is replaced; by what; text of the line that must be named; words of the advice.
FAULTS = [
    (SOLVED, "return np.std(values, ddof=1", "ddof=1", "Mend the Python"),
    (SOLVED, "  return 1\n    return 2", "return 2", "Mend the Python"),
    ("import labkit", "import labkit\n%matplotlib inline", "%matplotlib", "no %magic"),
    ("import labkit", "import labkit\n# %matplotlib inline", "%matplotlib", "no %magic"),
    ("import labkit", "import labkit\nimport pandsa", "pandsa", "spelling"),
    ("import labkit", "import labkit\nraise SystemExit", "SystemExit", "Take this out"),
    ("import labkit", "import labkit\nassert 1 > 2", "assert", "is not so"),
    ("import labkit", "import labkit\nname = input()", "input()", "Take this out"),
    ("import labkit\n", "", "Exercise(", "Add `import labkit`"),
    ('"rides.csv"', '"ride.csv"', "ride.csv", "masters/rides/"),
    ('"rides.csv"', '"../rides/rides.csv"', "../", "by its name alone"),
    ("rides.head()", "other_rides", "other_rides", "Only spec cells"),
    (", Written, case", ", Written", "case(np", "import case"),
    ("from labkit.checking.rules import InOrder", "", "InOrder()", "rules import InOrder"),
    ("import Exercise,", "import Exercize,", "Exercize", "Mend this line"),
    (SPEC, "# %%\nexercise = Exercise(", "Exercise(", "students would see"),
    (SPEC, "# %% tags=[spec]\nexercise = Exercise(", "Exercise(", "Begin it"),
    (SPEC, '# %% tags="spec"\nexercise = Exercise(', 'tags="spec"', "Begin"),
    (SPEC, '# %% tags=["Spec"]\nexercise = Exercise(', "Exercise(", "students would see"),
    (SPEC, "exercise = Exercise(", "def spread", "students would see"),
    ("# %%\ndef spread", "def spread", '"""', "runs on into"),
    ("    ### END SOLUTION", "", "def spread", "wrap each solution"),
    ("    ### BEGIN SOLUTION", "    # BEGIN SOLUTION", "def spread", "wrap each solution"),
    (f"    ### BEGIN SOLUTION\n    {SOLVED}\n    ### END SOLUTION", f"    {SOLVED}",
     "Exercise(", "must be defined just above"),
    (SOLVED, "return np.std(valeus)", "valeus", "spelling"),
    (SOLVED, "np.std(values)", "def spread", "gives None"),
    (SOLVED, "return LinearRegression()", "def spread", "not data"),
    ("    spread,\n", "    rides,\n", "Exercise(", 'write Variable\\("its_name"'),
    ("    spread,\n", "    spread([1, 2]),\n", "Exercise(", "leave out the brackets"),
    ("    spread,\n", '    "spread",\n', "Exercise(", "without quotes"),
    ("    spread,\n", "    lambda x: x,\n", "Exercise(", "must be a Python name"),
    ('    title="Standard deviation",\n', "", "Exercise(", "Exercise.* 'title'"),
    ('title="Standard deviation"', "title=None", "Exercise(", "give a title"),
    ("points=(1, 2),  #", "points=3,  #", "Exercise(", "as in points="),
    ("points=(1, 2),  #", "points=(1, -2),  #", "Exercise(", "0 or more"),
    ("points=(1, 2),  #", "point=(1, 2),  #", "Exercise(", "'point'"),
    (HINTS, 'hints="Divide.",', "Exercise(", "as a list"),
    (HINTS, f"{HINTS} compare=InOrder,", "Exercise(", "with its brackets"),
    (HINTS, f"{HINTS} compare=np.allclose,", "Exercise(", "takes a rule"),
    ("exercise.visible(case(np.array([1, 2, 6])))", "", "Exercise(", "Add exercise.visible"),
    ("visible(case(np.array([1, 2, 6])))", "visible([1, 2, 6])", "visible(", "wrap the arguments"),
    ("case(np.array([1, 2, 6]))", "case(1, 2, 6)", "def spread", "takes 1 positional"),
    ("case(np.array([1, 2, 6]))", "case(values=[1, 2])", "case(values", "'values'"),
    ("case(np.array([1, 2, 6]))", "case(LinearRegression())", "Exercise(", "Pass only numbers"),
    ("case(np.array([1, 2, 6]))", "case(np.ones(2 * 10**6))", "Exercise(", "1,000,000 values"),
    ("@exercise.hidden\n", "", "Exercise(", "Put @exercise.hidden"),
    ("@exercise.hidden\n", "@exercise.hidden()\n", "hidden()", "missing 1 required"),
    ("@exercise.hidden\n", "@exercise.hiden\n", "hiden", "no attribute 'hiden'"),
    ("def _(rng):", "def _():", "@exercise.hidden", "from `rng` fails"),
    (HIDDEN, "return case(rng.normal(size=5))", "@exercise.hidden", "as a list"),
    (HIDDEN, "[case(rng.normal(size=5))]", "@exercise.hidden", "as a list"),
    (HIDDEN, "return [case(rng.randn(5))]", "randn", "no attribute 'randn'"),
    (HIDDEN, "return [case(np.array([1, 2, 6]))]", "@exercise.hidden", "Draw cases whose"),
    ('@exercise.mistake("You divided by n. Divide by n - 1.")', "@exercise.mistake",
     "@exercise.mistake", "give the sentence"),
    ("return np.std(values)\n", f"{SOLVED}\n", "You divided", "Add a case that it fails"),
    ("return np.std(values)\n", "return np.std(vaules)\n", "You divided", "vaules"),
    ("def by_n(values)", "def by_n()", "You divided", "positional"),
    ("@exercise.also_correct", "@exercise.also_correct()", "also_correct()", "missing 1 required"),
    ("/ (len(values) - 1))", "/ len(values))", "also_correct", "should be right"),
    ('    "by_station",\n', "    by_station,\n", "Variable(", "name first, in quotes"),
    ('    "by_station",\n', '    "by_stations",\n', "Variable(", "must be defined just above"),
    ('given=["rides"]', "given=[rides]", "Variable(", "in quotes"),
    ('given=["rides"]', 'given="rides"', "Variable(", "as in given="),
    ('given=["rides"]', 'given=["ride"]', "Variable(", "Set that in a cell above"),
    (RANKED, "pd.Series([3, 2, 1])", "Variable(", "ask for it in a Quiz"),
    (RANKED, f"pd.read_csv('rides.csv', sep=',').{RANKED[6:]}", "Variable(", "not in `given`"),
    (RANKED, f"{RANKED}\nrides['total'] = 1", "Variable(", r"rides.copy\(\)"),
    (RANKED, f"{RANKED} * spread(rides.rides)", "BEGIN SOLUTION", "uses `spread`"),
    ("    compare=InOrder(),\n", "", "by_station = rides", "Does order count"),
    (OTHER, "return [case(rides, 2)]", "@exercise.hidden", r"case\(rides\)"),
    (OTHER, "return [case(rides[['degrees']])]", "BEGIN SOLUTION", "KeyError: 'station'"),
    (OTHER, "return [case(rides)]", "@exercise.hidden", "Draw cases whose"),
    ("def totals(rides):", "def totals():", "These are totals", "positional"),
    ('    read="model.coef_",\n', "", "Variable(", "Say what to compare"),
    ('read="model.coef_"', 'read="model.coefs"', "BEGIN SOLUTION", "no attribute 'coefs'"),
    ('read="model.coef_"', "read=model.coef_", "Variable(", "in quotes"),
    ("exercise.hidden(lambda", "exercise.visible(case(rides))\nexercise.hidden(lambda",
     "Variable(", "own data"),
    ("right=3", 'right="3"', "quiz.number", "must be numbers"),
    ('wrong={10: "Those are rows."}', "wrong=[10]", "quiz.number", "as a dictionary"),
    ("wrong={10:", "wrong={3:", "Quiz(", "Take it out"),
    ('right="A"', 'right="more rides"', "quiz.choice", "one of the options' keys"),
    ('wrong={"B": "Look at the sign of the slope."}', "wrong={}", "quiz.choice", "each of 'B'"),
    ('{"A": "more rides", "B": "fewer rides"}', '["A", "B"]', "quiz.choice", "as a dictionary"),
    ('"warmer"', '"stations"', "quiz.choice", "Rename one"),
    ("    hidden=True,\n", "", "Quiz(", "with hidden=True"),
    ('Quiz("facts"', 'Quiz("model"', "Quiz(", "Rename one"),
    ('Quiz("facts"', 'Quiz("the facts"', "Quiz(", "must be a Python name"),
    ('# %% [markdown]\n"""\nReplace each `"?"`.\n"""', "", "Quiz(", "markdown cell of its own"),
    ("MarkedCode(\n", 'Written(\n    model_answer="",\n    name=', "BEGIN SOLUTION", "MarkedCode"),
    (PLOT, f"size = 3\n{PLOT}\n\n# %%\nprint(size)", "print(size)", "cell of its own"),
    (RUBRIC, '["Names something."]', "Written(", "points and text"),
    (RUBRIC, '[("Names something.", 2)]', "Written(", "points and text"),
    (RUBRIC, '[("2", "Names something.")]', "Written(", "must be numbers"),
    ("rides.head()", "### BEGIN HIDDEN TESTS\nassert 1\n### END HIDDEN TESTS", "BEGIN HIDDEN",
     "@exercise.hidden"),
    ("rides.head()", "# begin hidden tests\nassert 1", "begin hidden", "@exercise.hidden"),
    (SOLVED, f"{SOLVED}\n    ### END HIDDEN TESTS", "END HIDDEN", "@exercise.hidden"),
    ("Each row is", "=== BEGIN MARK SCHEME ===\nEach row is", "MARK SCHEME", "`rubric`"),
    ("rides.head()", "n = 1  # BEGIN SOLUTION", "n = 1", "lines of their own"),
    ('"Perhaps, but', '"BEGIN SOLUTION Perhaps, but', "Perhaps", "Take it out"),
    ("rides.head()", '1\n\n# %% [markdown] tags=["Spec"]\n# A note', "A note", r"markdown\] tags"),
    ("rides.head()", '1\n\n# %% tag=["spec"]\nkey = 3', "key = 3", "students would see"),
    ("rides.head()", "1\n\n# %% spec\nkey = 3", "key = 3", "students would see"),
    (f"{SOLVED}\n    {END}", f"n = 1\n    {END}\n    {SOLVED}", "def spread", "nothing written"),
    (f"    {BEGIN}\n    {SOLVED}", f"    s = np.std(values, ddof=1)\n    if s:\n        return s\n"
     f"    {BEGIN}\n    return 0", "def spread", "nothing written"),
    (f"by_station = {RANKED}\n{END}", f"n = 1\n{END}\nby_station = {RANKED}", BEGIN,
     "nothing written"),
    (f"{BEGIN}\nby_station = {RANKED}", f"by_station = {RANKED}\n{BEGIN}\nn = 1", "by_station =",
     "nothing written"),
    (f"{SOLVED}\n    {END}", f"v = np.var(values, ddof=1)\n    {END}\n    return v**0.5", "v**0.5",
     "# given"),
    (f".sort_values(ascending=False)\n{END}",
     f"\n{END}\nby_station.update(by_station.round())", "update(", "# given"),
    (f"{RANKED}\n{END}", f"(\n    {RANKED}\n{END}\n    .round(9))", "round(9)", "# given"),
    (PLOT, f'{END}\nplt.ylabel("Rides")', "ylabel", "# given"),
    ("rng.normal(size=n)", "pd.Series(rng.normal(size=n))[::-1]", "@exercise.hidden",
     "not numbered in order.*add a visible case"),
    (OTHER, "return [case(other_rides(rng).set_axis([*'abcdefgh']))]", "@exercise.hidden",
     "not numbered in order.*as the lab's own table"),
    (MASTER, "", "", "no task is declared"),
    (MASTER, '{"cells": [], "nbformat": 4}', "cells", "Begin each cell"),
]  # fmt: skip


@pytest.mark.parametrize(("old", "new", "place", "advice"), FAULTS, ids=range(len(FAULTS)))
def test_the_line_and_the_remedy_are_named(tmp_path, old, new, place, advice):
    assert old in MASTER
    text = MASTER.replace(old, new, 1)
    with pytest.raises(Refusal, match=advice) as refusal:
        build_lab(write_master(tmp_path / "masters", text), "a secret")
    line = re.match(r"rides\.py, line (\d+): ", str(refusal.value))
    assert line and place in text.split("\n")[int(line[1]) - 1], refusal.value


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(tmp_path, encoding):
    path = write_master(tmp_path)
    path.write_text(MASTER, encoding=encoding)
    with pytest.raises(Refusal, match=r"line \d+: this is not UTF-8"):
        build_lab(path, "a secret")
