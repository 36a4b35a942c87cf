"""A plot that a person marks reaches that person, wherever and however it was drawn."""

import base64
import io

import pytest
from matplotlib.figure import Figure

from autograder.grade.gradescope import scored
from autograder.grade.pipeline import grade_class
from autograder.lab import Lab
from autograder.marking.scores import standings
from autograder.marking.work import read_work
from autograder.results import read_result
from tests.autograder.authoring.guide import RANKED, solved_and_blank
from tests.autograder.grading.notebooks import code, prose, write_class
from tests.autograder.marking.classes import autograder

PLOT, DRAW, BLANK = "weather_plot", "plt.plot(rides.degrees, rides.rides);", "# YOUR CODE HERE"
pytestmark = pytest.mark.slow


def saved_figure():
    image = io.BytesIO()
    Figure((1, 1)).savefig(image)
    data = {"image/png": base64.b64encode(image.getvalue()).decode()}
    return [{"output_type": "display_data", "data": data, "metadata": {}}]


def test_the_figure_is_shown_and_only_a_sure_blank_gets_zero(rides, tmp_path):
    solved, blank = solved_and_blank(rides)
    assert blank[PLOT]["source"] == BLANK
    undone = solved.set(PLOT, BLANK)
    drawn = {
        "solved": solved,
        "below": undone.add(PLOT, DRAW),
        "no metadata": solved.stripped(),
        "deleted": solved.add(PLOT, DRAW).without(PLOT),
        "copied": undone.add(PLOT, undone[PLOT] | {"source": DRAW}),
        "as text": solved.set(PLOT, DRAW, cell_type="markdown"),
        "other library": solved.set(PLOT, "import nothing_here", outputs=saved_figure()),
        "no screen": solved.set(PLOT, f"{DRAW}\nplt.close()", outputs=saved_figure()),
        "merged": solved.without("by_station").set(PLOT, f"by_station = {RANKED}\n{DRAW}"),
    }
    held = {
        "elsewhere": undone.add("spread-hidden", DRAW),
        "in an exercise": undone.set("spread", f"{undone['spread']['source']}\n{DRAW}"),
        "saved elsewhere": undone.add("cause", code("x = draw()") | {"outputs": saved_figure()}),
        "gone": solved.without(PLOT),
        "beside": {"rides.ipynb": undone, "plot.png": b"\x89PNG"},
        "two notebooks": {"rides.ipynb": undone, "b.ipynb": blank.set(PLOT, DRAW)},
    }
    others = {
        "blank": undone,
        "blank without metadata": undone.stripped(),
        "in words": undone.add(PLOT, prose("I could not.")),
        "no text": solved.set("cause", blank["cause"]["source"]).set(
            PLOT, f"{DRAW}\nplt.title('There are more rides on warm days');"
        ),
    }
    sent = drawn | held | others
    grade_class(rides, "rides", write_class(tmp_path, sent))
    lab, rows = Lab.read(rides, "rides"), standings(rides, "rides")
    assert {name for name in sent if rows[name].points[PLOT] == 0} == {*[*others][:2]}
    assert {name for name in sent if read_result(rides, "rides", name).held} == {*held}
    assert rows["no text"].points["cause"] == 0 and rows["merged"].points["by_station-hidden"] == 2
    for name in sent:
        cells = read_work(rides, lab, name)[PLOT]
        assert sum(cell.is_answer for cell in cells) == 1, name
        assert name not in drawn or any(cell.draws for cell in cells), name
    assert "Draw the weather" in scored(read_result(rides, "rides", "solved"), lab)["output"]
    autograder(rides, "report", "rides")


def test_a_mark_rests_on_the_code_that_the_plot_needs(rides, tmp_path):
    solved, _ = solved_and_blank(rides)
    plot = solved.set(PLOT, "plt.plot(shown);")
    sent = {
        "first": plot.add("spread-hidden", "shown = rides.rides"),
        "unrelated": plot.add("spread-hidden", "shown = rides.rides", "other = 1"),
        "changed": plot.add("spread-hidden", "shown = rides.degrees"),
    }
    grade_class(rides, "rides", write_class(tmp_path, sent))
    first, unrelated, changed = (read_result(rides, "rides", name).answers[PLOT] for name in sent)
    assert first == unrelated != changed
