"""Students get the lab as its master now stands, with no answer in it and no trap."""

import html
import json
import shutil
import tarfile
from textwrap import indent

import pytest
from nbformat import writes

from autograder.build.install import build_course, create_course
from autograder.build.lab import build_lab
from autograder.build.master import BEGIN, END
from autograder.build.notebooks import worked_notebook
from autograder.build.recording import verdict_on
from autograder.course import Course
from autograder.lab import Lab
from autograder.release.exchange import release_to_exchange
from autograder.release.gradescope import write_zip
from autograder.release.handout import student_files
from autograder.upgrade import open_course
from labkit.checking.judge import PASSED
from labkit.checking.records import pack
from labkit.checking.values import from_plain, to_plain
from labkit.commandline import Refusal
from labkit.packing import zipped
from tests.autograder.authoring.guide import CSV, MASTER, RANKED, write_master
from tests.autograder.test_stored import STORED

SOLVED = f"    {BEGIN}\n    return np.std(values, ddof=1)\n    {END}"
STARTED = f"    {BEGIN}\n    v = np.var(values, ddof=1)\n    {END}\n    return v**0.5"


@pytest.fixture
def course(rides, tmp_path):
    return Course.open(shutil.copytree(rides.root, tmp_path / "course"))


def rebuild(course, text=MASTER):
    write_master(course.masters, text)
    return build_course(course, ["rides"], discard_marks=False)[0]


def edited(old, new):
    assert old in MASTER
    return MASTER.replace(old, new, 1)


def as_an_earlier_labkit_left_it(course, change=lambda described: None):
    described = json.loads(course.lab_file("rides").read_bytes())
    del described["built_from"]
    change(described)
    course.lab_file("rides").write_text(json.dumps(described))


def test_a_markdown_spec_cell_is_the_authors_alone(course):
    note = '# %% [markdown] tags=["spec"]\n# Note to self\n\n# %%\ndef spread'
    lab = rebuild(course, edited("# %%\ndef spread", note))
    assert lab.tasks[0].statement.startswith("Write `spread")
    assert b"Note to self" not in student_files(course, ["rides"])["labs/rides.ipynb"]


@pytest.mark.parametrize(
    ("new", "noted"),
    [
        (f"{STARTED}  # given", False),
        (f"    {BEGIN}\n    s = np.std(values, ddof=1)\n    {END}\n    return s", False),
        (f"{SOLVED}\n\n\nprint(spread([1, 2]))", False),
        (f"    values = np.asarray(values)\n{SOLVED}", True),
        ("    while True:\n" + indent(SOLVED, "    "), False),
    ],
)
def test_a_start_that_students_are_meant_to_have_builds(tmp_path, new, noted):
    lab = build_lab(write_master(tmp_path, edited(SOLVED, new)), "a secret")
    assert ["students would get this line" in note for note in lab.notes] == [True] * noted


def test_a_blank_and_an_index_that_were_built_before_get_a_note(course, tmp_path):
    lab = rebuild(course, edited(SOLVED, f"{STARTED}  # given"))
    hidden = lab.hidden["by_station"]
    labelled = from_plain(hidden.cases[0].args)[0].set_axis([*"abcdefgh"])
    hidden.cases[0].args = [to_plain(labelled)]

    def unmarked(described):
        described["tests"]["by_station-hidden"] = pack(hidden)
        for cell in described["notebook"]["cells"]:
            cell["source"] = cell["source"].replace("  # given", "")

    as_an_earlier_labkit_left_it(course, unmarked)
    text = edited(SOLVED, STARTED)
    text = text.replace("(rng)), case", "(rng).set_axis([*'abcdefgh'])), case")
    assert ["built as before" in note for note in rebuild(course, text).notes] == [True, True]
    assert create_course(tmp_path / "next", ["rides"], course).labs() == ["rides"]


def test_a_sampled_table_is_numbered_as_the_labs_own_is(tmp_path):
    lab = build_lab(write_master(tmp_path, edited(".reset_index(drop=True)", "")), "a secret")

    def by_position(rides):
        counts = {}
        for i in range(len(rides)):
            counts.setdefault(rides["station"][i], []).append(rides["rides"][i])
        means = {station: sum(each) / len(each) for station, each in counts.items()}
        return dict(sorted(means.items(), key=lambda pair: -pair[1]))

    assert verdict_on(lab.hidden["by_station"], by_position).state == PASSED


def test_files_that_tell_an_answer_are_refused(course):
    worked = writes(worked_notebook(rebuild(course).source))
    telltales = {
        "copy.ipynb": worked.encode(),
        "old/rides.py.bak": MASTER.encode(),
        "notepad.txt": MASTER.encode("utf-16"),
        "backup.zip": zipped({"rides.py": MASTER.encode()}),
        "page.html": html.escape(f"by_station = {RANKED}").replace(".", "<b>.</b>").encode(),
        "scratch.ipynb": json.dumps({"source": [f"by_station = {RANKED}\n"]}).encode(),
        "marking.md": b"Perhaps, but warm days are also long days,\nand often holidays.",
        "rides-worked.pdf": b"%PDF",
        "rides.json": course.lab_file("rides").read_bytes(),
    }
    for name, content in telltales.items():
        path = course.masters / "rides" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        with pytest.raises(Refusal, match=f"{path.name} holds a solution"):
            rebuild(course)
        path.unlink()
    harmless = {
        "helpers.py": b"import labkit  # then use labkit.check(...)",
        "solutions.csv": b"salt,1",
        "more.zip": zipped({"a.csv": b"1"}),
    }
    for name, content in harmless.items():
        (course.masters / "rides" / name).write_bytes(content)
    rebuild(course)
    assert {f"labs/{name}" for name in harmless} < student_files(course, ["rides"]).keys()


def test_a_backup_that_an_earlier_build_copied_is_not_released_and_is_cleared_away(course):
    folders = course.masters / "rides", course.source("rides"), course.release("rides")
    for folder in folders:
        (folder / "old.py").write_text(MASTER, encoding="utf-8")
        (folder / "old.csv").write_text(CSV, encoding="utf-8")
    as_an_earlier_labkit_left_it(course)
    with pytest.raises(Refusal, match="old.py holds a solution"):
        student_files(course, ["rides"])
    for path in folders[0].glob("old.*"):
        path.unlink()
    rebuild(course)
    assert [path for folder in folders for path in folder.glob("old.*")] == [folders[1] / "old.csv"]


def test_what_a_solution_saves_is_not_handed_out(course):
    rebuild(course, edited('plt.ylabel("Rides")', 'plt.savefig("plot.png")'))
    labs = {name for name in student_files(course, ["rides"]) if name.startswith("labs/")}
    assert labs == {"labs/rides.ipynb", "labs/rides.csv"}


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("busiest first", "top down"),
        ("right=3", "right=4"),
        ("points=(1, 1)", "points=(2, 1)"),
        ("Park,27,101", "Park,27,102"),
    ],
)
def test_an_edit_that_was_not_built_stops_the_release(course, old, new, is_stored):
    if is_stored:
        as_an_earlier_labkit_left_it(course)
    before = student_files(course, ["rides"])
    (course.masters / "rides.py").write_text(MASTER.replace(old, new), encoding="utf-8")
    (course.masters / "rides" / "rides.csv").write_text(CSV.replace(old, new), encoding="utf-8")
    with pytest.raises(Refusal, match="autograder build rides"):
        student_files(course, ["rides"])
    build_course(course, ["rides"], discard_marks=False)
    assert student_files(course, ["rides"]) != before


def test_after_a_failed_build_no_route_releases(course, tmp_path):
    with pytest.raises(Refusal, match="ZeroDivisionError"):
        rebuild(course, edited("rides.head()", "1 / 0"))
    with pytest.raises(Refusal, match="autograder build rides"):
        write_zip(course, "rides", tmp_path / "gradescope.zip", 10)
    with pytest.raises(Refusal, match="autograder build rides|on Windows"):
        release_to_exchange(course, ["rides"], tmp_path / "exchange")
    assert "labs/iris.ipynb" in student_files(course, ["iris"])


@pytest.mark.slow
@pytest.mark.parametrize("archive", ["format-1", "format-2-college"])
def test_a_stored_course_releases_what_it_had_built(tmp_path, archive):
    with tarfile.open(STORED / f"{archive}.tar.xz") as stored:
        stored.extractall(tmp_path, filter="data")
    course = open_course(next(tmp_path.rglob("course.json")).parent)
    (name,) = course.labs()
    built, digest = (
        (course.release(name) / f"{name}.ipynb").read_bytes(),
        Lab.read(course, name).digest,
    )
    assert student_files(course, [name])[f"labs/{name}.ipynb"] == built
    assert Lab.read(course, name).digest == digest
