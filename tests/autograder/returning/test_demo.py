import webbrowser

import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from autograder.cli import app
from autograder.demo import demo_course
from autograder.sandbox import linux
from labkit.commandline import Refusal

pytestmark = pytest.mark.slow


def test_the_demo_grades_a_labelled_class_even_where_nothing_confines(tmp_path, monkeypatch):
    opened = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(linux, "landlock_version", lambda: 0)
    monkeypatch.setattr(webbrowser, "open", opened.append)
    printed = CliRunner().invoke(app, ["demo"], catch_exceptions=False).output
    report = tmp_path.resolve() / "labkit-demo" / "reports" / "iris.html"
    assert opened == [report.as_uri()] and str(report) in printed
    assert "15 graded, 0 unchanged, 1 unreadable" in printed
    page = BeautifulSoup(report.read_bytes(), "html.parser")
    assert "A synthetic class" in page.text and "Synthetic student 07" in page.text
    assert "3 students" in page.select_one(".unrecognised li").text
    choices = [
        found.text for found in page.select(".mistakes .answer") if "Answered:" in found.text
    ]
    assert choices and all(len(text.partition("Answered:")[0]) > 20 for text in choices)
    assert demo_course(tmp_path / "labkit-demo").root == report.parents[1]


def test_the_demo_keeps_out_of_a_real_course(pristine_course):
    with pytest.raises(Refusal, match="in use"):
        demo_course(pristine_course.root)
