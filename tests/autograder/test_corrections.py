"""A correction reaches a lab that a student has started, and costs none of their work."""

import json
import random
import shutil
import tarfile
from functools import cache
from pathlib import Path

import nbformat
import pytest

import labkit
from labkit.checking import finding
from labkit.checking.feedback import CheckFailed
from labkit.checking.records import dump_checks
from labkit.checking.release import Release, read_notebook, release_in, source_of
from labkit.paths import NOTEBOOKS
from labkit.student import workspace
from labkit.student.corrections import bring_up_to_date
from labkit.student.origins import NOTE_TAG
from labkit.student.progress import progress_rows
from tests.autograder.corrected import (
    ANSWERS,
    CORRECTIONS,
    HELPER,
    answered,
    cell,
    code,
    corrected,
    in_format_1,
    released,
    without_ids,
)

FORMS = {
    "as saved": lambda notebook: notebook,
    "without ids": without_ids,
    "format 1": in_format_1,
    "format 1 without ids": lambda notebook: without_ids(in_format_1(notebook)),
}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The release with these corrections. The more it has, the later it was made."""
    folder = tmp_path_factory.mktemp("masters")

    @cache
    def text(*names, course="ours"):
        return json.dumps(released(folder, corrected(*names), 1 + len(names), course))

    return lambda *names, **options: json.loads(text(*names, **options))


@pytest.fixture(autouse=True)
def new_kernel(monkeypatch):
    monkeypatch.setattr(finding, "_loaded", {})


def sources(notebook):
    return [source_of(cell) for cell in notebook["cells"]]


def updated(started, old, new):
    return bring_up_to_date(started, new, Release("tiny", release_in(old).records))


@pytest.mark.parametrize("form", ["as saved", "without ids", "format 1"])
@pytest.mark.parametrize("name", CORRECTIONS)
def test_the_result_is_the_new_lab_with_the_students_work(release, name, form):
    old, new = release(), release(name)
    update = updated(FORMS[form](answered(old)), old, new)
    nbformat.validate(nbformat.from_dict(update.notebook))
    work = ANSWERS.copy()
    if name == "part":
        work["counts"] = work["counts"].replace("{", '{\n    "keys": "?",')
    expected = [work.get(cell["id"], cell["source"]) for cell in new["cells"]]
    expected.insert(3, HELPER)
    if name == "inputs":
        blank = cell(new, "scale")["source"]
        expected.insert(5, f"*The blank answer is now:*\n\n```python\n{blank}\n```")
    assert sources(update.notebook)[1:] == expected + ([work["why"]] if name == "removed" else [])
    assert all(change in sources(update.notebook)[0] for change in update.changes)
    assert bring_up_to_date(update.notebook, new) is None


@pytest.mark.parametrize("form", ["as saved", "format 1"])
@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("key", "Exercise 2 (Count): Its check has changed: run it again."),
        ("thrice", "Exercise 1 (Scale): Read it again, from “Return thrice `x`.”"),
        ("inputs", "Its blank answer has changed"),
        ("given", "Code that the lab gives you has changed"),
        ("prose", "Text between the tasks has changed."),
        ("hint", "Some hints or explanations have changed."),
        ("question", "Question 1 (Why): Read it again"),
        ("added", "Exercise 3 (Stretch): This is new."),
        ("removed", "“Why” has been taken out."),
    ],
)
def test_it_says_what_changed_and_nothing_else(release, name, said, form):
    (change,) = updated(FORMS[form](answered(release())), release(), release(name)).changes
    assert said in change and "17" not in change


def test_only_the_verdicts_of_changed_checks_are_wiped(release):
    started = answered(release())
    started["cells"].append(code("labkit.check('tiny', 'counts')", "again", "✓ Passed: Count\n"))
    notebook = bring_up_to_date(started, release("key")).notebook
    assert [cell["id"] for cell in notebook["cells"] if cell.get("outputs")] == ["scale-visible"]


def test_a_blank_answer_is_renewed(release):
    for form in FORMS.values():
        notebook = updated(form(release()), release(), release("inputs")).notebook
        assert sources(notebook)[1:] == sources(release("inputs"))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(12))
def test_no_line_of_the_students_is_lost_wherever_it_was_typed(release, form, seed):
    rng, started, typed = random.Random(seed), answered(release()), []
    cells = started["cells"]
    for number in range(6):
        place, line = rng.randrange(len(cells)), f"my_words_{number} = {seed}"
        kind = rng.choice(["add", "append", "copy", "move"])
        if kind == "move":
            cells.insert(rng.randrange(len(cells)), cells.pop(place))
            continue
        if kind != "append":
            copied = json.loads(json.dumps(cells[place])) if kind == "copy" else code("", "")
            cells.insert(place := place + 1, copied | {"id": f"added-{number}"})
        cells[place]["source"] += f"\n{line}"
        typed.append(line)
    new = release(*rng.choice([("thrice", "given", "question"), ("prose", "part", "removed")]))
    notebook = updated(FORMS[form](started), release(), new).notebook
    nbformat.validate(nbformat.from_dict(notebook))
    text = "\n".join(sources(notebook))
    assert all(line in text for line in [*typed, HELPER, ANSWERS["scale"], ANSWERS["why"]])
    assert {cell["id"] for cell in new["cells"]} <= {cell["id"] for cell in notebook["cells"]}
    assert release_in(notebook).digest == release_in(new).digest


def test_corrected_given_code_runs_after_the_students_edit_of_it(release):
    started, names = answered(release()), {}
    started["cells"][2]["source"] += "\nimport math"
    for part in bring_up_to_date(started, release("given")).notebook["cells"][:6]:
        if part["cell_type"] == "code":
            exec(source_of(part), names)
    assert names["size"] == 17 and "math" in names and "twice" in names


def test_a_second_correction_keeps_the_note_on_the_first(release):
    once = bring_up_to_date(answered(release()), release("key")).notebook
    twice = bring_up_to_date(once, release("key", "prose")).notebook
    assert sources(twice)[1:3] == [sources(once)[0], "# Tiny lab"]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Stand in for installing a bundle that holds this notebook."""
    package = tmp_path / "installed"
    for module in finding, workspace:
        monkeypatch.setattr(module, "NOTEBOOKS", package)
    save(package / "start-here.ipynb", nbformat.v4.new_notebook())
    return lambda notebook: save(package / "labs/tiny.ipynb", notebook)


@pytest.fixture
def lab(tmp_path, release, install):
    """The path of a lab that was done as first released."""
    install(release())
    workspace.fill(tmp_path / "work")
    return save(tmp_path / "work/labs/tiny.ipynb", answered(release()))


def save(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")
    return path


def start(lab):
    return "\n".join(workspace.fill(lab.parent.parent))


def run(notebook, *skipped):
    names = {}
    for part in notebook["cells"]:
        if part["cell_type"] == "code" and part["id"] not in skipped:
            exec(source_of(part), names)


def test_start_updates_every_copy_once_and_keeps_the_earlier_files(lab, release, install):
    renamed = Path(shutil.copy(lab, lab.with_name("my tiny (1).ipynb")))
    before = lab.read_bytes()
    assert "up to date" not in start(lab) and lab.read_bytes() == before
    install(release("key"))
    assert "Exercise 2 (Count): Its check has changed" in start(lab)
    assert "up to date" not in start(lab)
    assert [path.read_bytes() for path in lab.parent.glob("earlier/*")] == [before, before]
    assert read_notebook(renamed) == read_notebook(lab) != json.loads(before)


def test_a_tab_that_saves_over_the_update_is_updated_again(lab, release, install):
    install(release("key"))
    start(lab)
    save(lab, answered(release(), why="Typed while it was open."))
    assert "now up to date" in start(lab)
    assert source_of(cell(read_notebook(lab), "why")) == "Typed while it was open."
    assert len(list(lab.parent.glob("earlier/*"))) == 2


@pytest.mark.parametrize("form", ["loaded", "not loaded", "format 1"])
def test_a_check_that_is_out_of_date_does_not_pass(
    lab, release, install, form, monkeypatch, capsys
):
    notebook, skipped = read_notebook(lab), ["labkit-checks"] if form != "loaded" else []
    if form == "format 1":
        records = list(release_in(notebook).records.values())
        lab.with_suffix(".checks.json").write_text(dump_checks(records), encoding="utf-8")
        save(lab, in_format_1(notebook))
    monkeypatch.chdir(lab.parent)
    install(release("key"))
    with pytest.raises(CheckFailed, match="Wrong: Count"):
        run(notebook, *skipped)
    passed, _, notice = capsys.readouterr().out.partition("↻ Out of date")
    assert "✓ Passed: Scale" in passed and "labkit.update()" in notice
    (row,) = progress_rows(lab.parent.parent)
    assert row.passed == "1 of 2" and "labkit.update()" in row.next


def test_an_older_bundle_undoes_no_correction(lab, release, install, capsys):
    before = save(
        lab, answered(release("key"), counts="counts = dict(rows=17, columns=4)")
    ).read_bytes()
    assert "newer than the installed course" in start(lab) and lab.read_bytes() == before
    run(read_notebook(lab))
    assert "✓ Passed: Count" in capsys.readouterr().out


def test_another_courses_lab_is_left_alone_and_this_ones_comes_beside_it(lab, release, install):
    before = lab.read_bytes()
    install(release("key", course="theirs"))
    assert "another course's" in start(lab) and lab.read_bytes() == before
    run(read_notebook(lab))  # by its own checks
    install(release("key", "given", course="theirs"))
    assert "tiny-theirs.ipynb is now up to date" in start(lab)
    assert "size = 17" in lab.with_stem("tiny-theirs").read_text(encoding="utf-8")


def test_checks_that_were_cut_short_are_explained_and_put_back(lab):
    notebook = read_notebook(lab)
    packed = cell(notebook, "labkit-checks")
    packed["source"] = packed["source"][:-200] + packed["source"][-50:]
    with pytest.raises(ValueError, match=r"labkit\.update\(\)"):
        run(notebook)
    start(save(lab, notebook))
    run(read_notebook(lab))


def test_a_file_that_is_no_notebook_stops_nothing(lab, release, install):
    for number, content in enumerate([b"", b"[]", b"\xff", b'{"cells": [{"source": 3}]}']):
        lab.with_stem(f"odd-{number}").write_bytes(content)
    save(lab, in_format_1(read_notebook(lab))).with_suffix(".checks.json").write_text("{")
    install(release("key"))
    assert "labs/tiny.ipynb is now up to date" in start(lab)


def test_a_corrected_data_file_arrives_and_the_earlier_one_is_kept(tmp_path, lab, install):
    for day, content in (2, "16"), (3, "17"):
        for folder in tmp_path / "tiny", tmp_path / "installed/labs":
            folder.mkdir(exist_ok=True)
            (folder / "rows.csv").write_text(content)
        install(released(tmp_path, corrected(), day))
        assert "The file `rows.csv` has changed." in start(lab)
    assert lab.with_name("rows.csv").read_text() == "17"
    assert [path.read_text() for path in lab.parent.glob("earlier/*.csv")] == ["16"]


@pytest.mark.slow
def test_a_stored_folder_in_format_1_is_brought_up_to_date(tmp_path, monkeypatch, capsys):
    with tarfile.open(Path(__file__).parent / "stored/format-1-all-labs.tar.xz") as archive:
        own = [member for member in archive if member.name.startswith("student/")]
        archive.extractall(tmp_path, own, filter="data")
    labs = {path: read_notebook(path) for path in (tmp_path / "student/labs").glob("*.ipynb")}
    monkeypatch.chdir(tmp_path / "student/labs")
    labkit.update()
    assert capsys.readouterr().out.count("is now up to date") == len(labs) == 7
    for path, before in labs.items():
        now, blank = nbformat.read(path, 4), read_notebook(NOTEBOOKS / "labs" / path.name)
        nbformat.validate(now)
        ours = [cell["id"] for cell in blank["cells"]]
        assert [cell.id for cell in now.cells if cell.id in ours] == ours
        answers = [c for c in before["cells"] if c["metadata"].get("nbgrader", {}).get("solution")]
        written = {source_of(answer) for answer in answers if "HERE" not in source_of(answer)}
        assert written <= set(sources(now))
        others = [cell for cell in now.cells if cell.id not in ours]
        added = [cell.source for cell in others if NOTE_TAG not in cell.metadata.get("tags", [])]
        worked_in = path.stem in ("iris", "kmeans")
        assert added == (["# a cell of my own\nmy_number = 42"] if worked_in else [])
        (kept,) = path.parent.glob(f"earlier/{path.stem} *")
        assert read_notebook(kept) == before
