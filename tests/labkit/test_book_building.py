"""What `labkit book` refuses, and what it leaves alone. The book itself is tested in a browser."""

import errno
import shutil
import sys

import nbformat
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure

from labkit.book import build_book
from labkit.book.figures import describe
from labkit.book.frames import as_html
from labkit.book.publishing import MANIFEST, check_destination, publish
from labkit.book.sources import read_book
from labkit.commandline import Refusal
from labkit.paths import NOTEBOOKS
from labkit.widgets import Choice, Explorer, Slider

FIRST = {"index.html": "first", "old/page.html": "old", "labs/iris.ipynb": "blank"}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def out(tmp_path):
    publish(write(tmp_path / "first", FIRST), tmp_path / "out")
    return tmp_path / "out"


def test_a_new_book_replaces_the_old_and_keeps_the_readers_files(out, tmp_path):
    mine = {"notes.txt": "mine", "labs/mine.ipynb": "mine"}
    check_destination(write(out, mine))
    publish(write(tmp_path / "second", {"index.html": "second"}), out)
    assert contents(out) == {"index.html": "second"} | mine
    assert not (out / "old").exists()


def test_a_file_that_the_reader_changed_or_added_is_never_replaced(out, tmp_path):
    before = contents(write(out, {"labs/iris.ipynb": "my work", "new": "mine"}))
    with pytest.raises(Refusal, match="iris.ipynb was added or changed"):
        check_destination(out)
    for number, name in enumerate(["labs/iris.ipynb", "new", "new/page.html"]):
        with pytest.raises(Refusal, match="added or changed"):
            publish(write(tmp_path / str(number), {"index.html": "second", name: "ours"}), out)
    assert contents(out) == before


def test_a_full_disk_leaves_the_previous_book(out, tmp_path, monkeypatch):
    def full(source, target):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(OSError, match="No space"):
        publish(write(tmp_path / "second", {"index.html": "second"}), out)
    assert contents(out) == FIRST


def test_a_notebook_that_fails_is_named_and_leaves_the_previous_book(out, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1 / 0")])
    course = write(tmp_path / "course", {"chapters/01-broken.ipynb": nbformat.writes(notebook)})
    with pytest.raises(Refusal, match="01-broken.ipynb stopped.*ZeroDivisionError"):
        build_book(out, course)
    assert contents(out) == FIRST


def test_a_place_in_use_is_refused(tmp_path):
    write(tmp_path, {"thesis.txt": "mine"})
    with pytest.raises(Refusal, match="holds other files"):
        build_book(tmp_path)
    with pytest.raises(Refusal, match="thesis.txt is a file"):
        build_book(tmp_path / "thesis.txt" / "book")
    assert contents(tmp_path) == {"thesis.txt": "mine"}


def test_a_missing_extra_is_one_line(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "myst_nb", None)
    with pytest.raises(Refusal, match=r'^[^\n]*pip install "\.\[book\]"$'):
        build_book(tmp_path)


def test_only_blank_labs_are_taken(tmp_path):
    labs = shutil.copytree(NOTEBOOKS / "labs", tmp_path / "labs")
    solved = (labs / "iris.ipynb").read_text("utf-8").replace("raise NotImplementedError()", "pass")
    write(labs, {"iris-worked.ipynb": solved})
    assert "labs/iris-worked" not in [lab.name for lab in read_book(tmp_path).labs]
    write(labs, {"iris.ipynb": solved})
    with pytest.raises(Refusal, match="iris.ipynb has been worked in"):
        read_book(tmp_path)


def test_an_explorer_starts_at_its_defaults_and_its_words_stay_text(tmp_path):
    def draw(figure, size, word):
        figure.text(0.2, 0.2, "x", size=size)
        return f"{word} at {size}"

    controls = [Slider("size", "<i>", [10, 20, 30], 20), Choice("word", '"', ["a", "<b>"], "<b>")]
    explorer = Explorer(draw, controls, 'An "x"', figsize=(1, 1))
    shown = BeautifulSoup(as_html(explorer, tmp_path, "index"), "html.parser")
    assert (shown.figcaption.text, shown.img["alt"]) == ("<b> at 20", 'An "x"')
    assert not shown.select("b, i")
    assert (tmp_path / shown.img["src"]).is_file()
    assert len(list(tmp_path.rglob("*.webp"))) == 3  # the word does not change the picture


def test_a_figure_without_alt_text_is_described_by_its_labels():
    figure = Figure()
    figure.subplots().set(title="Flowers", xlabel="Length", ylabel="Width")
    assert describe(figure) == "A plot: Flowers, Width against Length."
