"""From one term to the next, and from one labkit to the next."""

import shutil
from random import Random

import pytest
from typer.testing import CliRunner

from autograder.build import install, updating
from autograder.build.updating import merge
from autograder.cli import app
from autograder.course import Course
from autograder.lab import Lab
from labkit.commandline import Refusal
from tests.autograder.test_building import MASTER, QUESTION


def autograder(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).output


def test_changes_to_different_lines_are_both_kept():
    rng = Random(0)
    for _ in range(300):
        base = [f"line {number}" for number in range(12)]
        sides = [[[line] for line in base] for _ in range(3)]
        for place in range(0, 12, 2):
            new = rng.choice([[], ["changed"], ["added", base[place]], [base[place]]])
            for side in rng.choice([(0, 2), (1, 2), (0, 1, 2)]):
                sides[side][place] = [
                    f"{word} {place}" if " " not in word else word for word in new
                ]
        own, shipped, both = (sum(side, []) for side in sides)
        assert merge(base, own, shipped) == (both, [])


def test_the_instructors_lines_win_a_clash():
    merged, clashes = merge([*"abcde"], [*"aXcde"], [*"aYZdE"])
    assert merged == [*"aXcdE"] and clashes == ["# For line 2 of your master:\nY\nZ\n"]
    assert merge([*"ab"], [*"aXb"], [*"aYb"])[0] == [*"aXb"]


def test_a_course_of_format_1_has_not_edited_what_it_was_given(tmp_path):
    shutil.unpack_archive(updating._FORMAT_1, tmp_path / "masters", filter="data")
    for update in updating.updates(Course(tmp_path), []):
        assert merge(update.base, update.own, update.shipped) == (update.shipped, [])


def test_a_lab_of_ones_own_is_not_updated_for_sharing_a_name(tmp_path):
    (tmp_path / "masters").mkdir()
    (tmp_path / "masters" / "shapes.py").write_text(MASTER)
    (update,) = updating.updates(Course(tmp_path), ["shapes"])
    assert not update.is_new


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    (tmp_path / "labkit").mkdir()
    for module in install, updating:
        monkeypatch.setattr(module, "SHIPPED", tmp_path / "labkit")
    (tmp_path / "labkit" / "tiny.py").write_text(MASTER)
    return tmp_path / "labkit" / "tiny.py"


@pytest.mark.slow
def test_a_new_term_and_an_upgrade_keep_the_instructors_changes(shipped, tmp_path):
    old = install.create_course(tmp_path / "autumn", [])
    (old.masters / "tiny.py").write_bytes(
        MASTER.replace("(1, 2)", "(4, 5)").replace("\n", "\r\n").encode()
    )
    (old.masters / "tiny").mkdir()
    (old.masters / "tiny" / "rides.csv").write_text("a\n1\n")
    old.submitted("ada", "tiny").mkdir(parents=True)
    autograder("init", tmp_path / "spring", "--from", old.root)
    new = Course.open(tmp_path / "spring")
    assert (
        new.secret.read_text() != old.secret.read_text() and not (new.root / "submitted").exists()
    )
    assert (new.release("tiny") / "rides.csv").is_file()

    here = "--course", new.root
    assert "tiny: up to date" in autograder("update", *here)
    shipped.write_text(MASTER.replace("(1, 2)", "(2, 2)") + QUESTION)
    assert "in 2 places, and you in 1. Clashes: 1" in autograder("update", *here)
    assert "yours stay" in autograder("update", "--take", *here)
    lab = Lab.read(new, "tiny")
    assert lab.points["double-hidden"] == 5 and len(lab.questions) == 1
    assert "(2, 2)" in (new.root / "earlier-masters" / "tiny-1.not-taken.txt").read_text()
    assert "up to date" in autograder("update", "--take", *here)

    before = (new.masters / "tiny.py").read_bytes()
    shipped.write_text(shipped.read_text() + "\n# %%\nundefined\n")
    with pytest.raises(Refusal, match="would not build"):
        autograder("update", "tiny", "--take", *here)
    assert (new.masters / "tiny.py").read_bytes() == before
