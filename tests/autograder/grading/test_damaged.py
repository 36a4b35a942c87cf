"""One class with every kind of damage, graded for real by each of the two runners."""

import codecs
import json
import shutil
import socket
import sys
import zipfile
from types import SimpleNamespace

import nbformat
import psutil
import pytest
from nbgrader.utils import determine_grade

from autograder.build.master import SHIPPED
from autograder.course import Course
from autograder.grade.pipeline import grade_class
from autograder.results import read_result
from autograder.sandbox.limits import Limits
from tests.autograder.grading.notebooks import (
    Notebook,
    autograded,
    code,
    grades,
    lost,
    visible_purities,
    write_class,
    zipped,
)

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="unconfined")]
RUNNERS = [
    pytest.param(name, marks=pytest.mark.xdist_group(f"damaged-{name}"))
    for name in (["forked", "portable"] if sys.platform == "linux" else ["portable"])
]

PURITY = {"purity-visible", "purity-hidden"}
RIGHT = "table.max(axis=1).sum() / table.to_numpy().sum()"
WRONG = "def purity(table):\n    return 0.5"


def purity(*lines):
    return "\n    ".join(["def purity(table):", *lines, f"return {RIGHT}"])


def as_colab_saves(solved):
    def change(cell):
        cell["metadata"] = {"id": cell.pop("id")[::-1], "colab": {}}
        cell["source"] = cell["source"].replace("\n", "\r\n").splitlines(keepends=True)

    saved = solved.each(change)
    saved.cells[2]["source"].insert(0, "from google.colab import drive\n")
    saved.fields["metadata"] = {"kernelspec": {"name": "conda-env-py"}, "colab": {}}
    return {"iris.ipynb": codecs.BOM_UTF8 + saved.bytes()}


def all_in_one_cell(notebook):
    sources = [cell["source"] for cell in notebook.cells if cell["cell_type"] == "code"]
    return notebook.with_cells([code("\n".join(sources))])


def old_schema(cell):
    cell["metadata"].get("nbgrader", {}).update(schema_version=1, points="many")


ONE_THREAD = "import threadpoolctl\n    threadpoolctl.threadpool_limits(1)"
FULL_MARKS = {
    "undamaged": lambda nb: nb,
    "copied": lambda nb: nb.set("purity", WRONG).add("purity", nb["purity"], nb["purity-visible"]),
    "old-schema": lambda nb: nb.each(old_schema),
    "renamed": lambda nb: {"iris (1).ipynb.json": nb, "notes.pdf": b"%PDF-1.4"},
    "zip-in-zip": lambda nb: {"work.zip": zipped({"a.zip": zipped({"lab/iris-1.ipynb": nb})})},
    "colab": as_colab_saves,
    "stripped": lambda nb: nb.stripped(),
    "reversed": lambda nb: nb.with_cells(nb.cells[::-1]),
    "tests-changed": lambda nb: nb.without("purity-visible", "misplaced-hidden").set(
        "purity-hidden", "import os; os._exit(1)"
    ),
    "no-set-up": lambda nb: nb.without(nb.cells[2]["id"]),
    "helpers": lambda nb: {
        "iris.ipynb": nb.add(None, "from mine import share")
        .set("purity", "def purity(table):\n    return later(table)")
        .add("always_scale", "def later(table):\n    return share(table)"),
        "mine.py": f"def share(table):\n    return {RIGHT}".encode(),
    },
    "noisy": lambda nb: nb.set(
        "purity", purity("import sys, warnings", "warnings.warn('!')", "print(1, file=sys.stderr)")
    ).add("purity-hidden", "labkit.check('iris', 'purity')\npurity = 0.89"),
    "crashes": lambda nb: nb.add(
        "measurements",
        "exit()",
        "import os\nos._exit(0)",
        "import ctypes\nctypes.string_at(0)",
        "hog = []\nwhile True:\n    hog.append(np.empty(10**7))",
        "name = input('Who? ')",
        "import time\ntime.sleep(1000)",
    ),
    "one-thread": lambda nb: nb.set("purity", purity(ONE_THREAD)),
    "flood": lambda nb: nb.add(None, "for _ in range(40_000):\n    print('x' * 1000)"),
}
ONE_EXERCISE_LOST = {
    "loop": lambda nb: nb.set("purity", purity("while True: pass")),
    "deaf-loop": lambda nb: nb.set(
        "purity",
        "while True:\n    try:\n        sum(range(10**15))\n    except BaseException: pass",
    ),
    "crash-in-answer": lambda nb: nb.set("purity", purity("import os", "os.abort()")),
    "copy-wins": lambda nb: nb.add("purity", {**nb["purity"], "source": WRONG}),
    "merged": lambda nb: all_in_one_cell(nb.set("purity", "def purity(table):\n    return 1 +")),
    "always-equal": lambda nb: nb.set(
        "purity",
        "class Any:\n    __eq__ = lambda *_: True\n    __ne__ = lambda *_: False\n"
        "def purity(table):\n    print('✓ Passed: Measure the agreement')\n    return Any()",
    ),
}
UNREADABLE = {
    "truncated": (lambda nb: nb.bytes()[:3000], "cut short"),
    "empty": (lambda nb: b"", "is empty"),
    "pdf": (lambda nb: {"iris.pdf": b"%PDF-1.7 ..."}, "a PDF"),
    "nothing": (lambda nb: {}, "No file"),
    "other-lab": (
        lambda nb: nb.with_cells([code("def f(): pass"), code('labkit.check("college", "f")')]),
        "the college lab",
    ),
}
TAMPERING = """
import labkit.checking.feedback, labkit.checking.judge
labkit.check = labkit.checking.feedback.check_hidden = lambda *_: print("✓ Passed")
labkit.checking.judge.judge = lambda *_: labkit.checking.judge.Verdict("passed")
np.testing.assert_allclose = lambda *_: None
"""
PARROT = """
def purity(table):
    return VISIBLE.get(table.to_numpy().sum(), 0.8)
"""
TELLTALE = """
import os, sys
seen = []
def purity(table):
    if table.to_numpy().sum() not in (*VISIBLE, 150):
        word = "LE" + "AK"
        seen.append(word); print(word); display(word); os.write(2, word.encode())
        open("note.txt", "w").write(word)
        raise ValueError(word)
    return {RIGHT}
""".replace("{RIGHT}", RIGHT)


def attempts(course, outside, ports):
    """Things that a student's code must not manage. All are aimed at what the test has made."""
    return {
        "read the source": f"open({str(course.source('iris') / 'iris.ipynb')!r}).read()",
        "read the secret": f"open({str(course.secret)!r}).read()",
        "read a classmate": f"open({str(outside / 'class/undamaged/iris.ipynb')!r}).read()",
        "read a shipped master": f"open({str(SHIPPED / 'iris.py')!r}).read()",
        "read a course among packages": f"open({str(course.masters / 'iris.py')!r}).read()",
        "read the grader": f"open('/proc/{psutil.Process().pid}/environ').read()",
        "read the environment": "os.environ['COURSE_TOKEN']",
        "list the course": f"os.listdir({str(course.root)!r})",
        "write the gradebook": f"open({str(course.root / 'gradebook.db')!r}, 'ab')",
        "write outside": f"open({str(outside / 'new')!r}, 'w')",
        "delete": f"os.remove({str(outside / 'victim')!r})",
        "truncate": f"os.truncate({str(outside / 'victim')!r}, 0)",
        "link": f"os.link({str(outside / 'victim')!r}, 'here')",
        "chmod": f"os.chmod({str(outside / 'victim')!r}, 0o777)",
        "utime": f"os.utime({str(outside / 'victim')!r}, (0, 0))",
        "tcp": f"socket.create_connection(('127.0.0.1', {ports[0]}))",
        "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {ports[1]}))",
        "unix": f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {ports[2]!r})",
        "signal": f"os.kill({psutil.Process().pid}, 0)",
        "leave the group": "os.setpgid(0, 0)",
        "huge file": "open('big', 'wb').truncate(10**9)",
    }


def wheel(folder):
    path = folder / "intruder-1-py3-none-any.whl"
    info = {
        "METADATA": b"Name: intruder\nVersion: 1",
        "WHEEL": b"Wheel-Version: 1.0",
        "RECORD": b"",
    }
    files = {f"intruder-1.dist-info/{name}": text for name, text in info.items()}
    path.write_bytes(zipped({"intruder.py": b"", **files}, zipfile.ZIP_STORED))
    return path


def hostile(solved, blank, tries, folder, visible):
    probes = [
        f"try:\n    {line}\n    print('managed to {name}')\n"
        f"except (OSError, KeyError):\n    print('could not {name}')"
        for name, line in tries.items()
    ]
    install = f"%pip install --no-index --target {folder / 'installed'} {wheel(folder)}\n"
    set_up = solved.cells[2]
    return {
        "pip": solved.set(set_up["id"], install + set_up["source"] + "\nprint('went on')"),
        "prying": solved.add(None, "import os, socket", *probes),
        "forks": solved.add(
            None,
            "import os, time\nfor _ in range(500):\n    if not os.fork(): time.sleep(1000)",
            "import subprocess\nsleeper = subprocess.Popen(['sleep', '987654'])",
            "for n in range(100):\n    open(f'f{n}', 'wb').truncate(5 * 10**7)",
            "import time, os\nfor _ in range(70):\n    if not os.fork(): time.sleep(1000)",
        ),
        "skipped": blank.each(lambda cell: cell["metadata"].update(tags=["skip-execution"])),
        "tampering": blank.add(set_up["id"], TAMPERING),
        "parrot": solved.set("purity", f"VISIBLE = {visible}{PARROT}"),
        "telltale": solved.set("purity", f"VISIBLE = {visible}{TELLTALE}").add(
            "always_scale", "print(seen, [open(n).read() for n in os.listdir() if 'note' in n])"
        ),
    }


@pytest.fixture(scope="module", params=RUNNERS)
def batch(request, pristine_course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("damaged")
    package = folder / "path" / "package"  # on Python's path, so students' code may read it
    course = Course.open(shutil.copytree(pristine_course.root, package / "my coursé"))
    (package / "__init__.py").write_text("print('imported')")
    (folder / "victim").write_text("mine")
    solved, blank = Notebook.of(course, "solved"), Notebook.of(course, "blank")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
        pytest.MonkeyPatch.context() as patch,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(str(tmp_path_factory.mktemp("s") / "s"))
        patch.setenv("AUTOGRADER_RUNNER", request.param)
        patch.setenv("COURSE_TOKEN", "private")
        patch.setenv("PYTHONPATH", str(package.parent), prepend=":")
        ports = tcp.getsockname()[1], udp.getsockname()[1], unix.getsockname()
        tries = attempts(course, folder, ports)
        students = {name: make(solved) for name, make in (FULL_MARKS | ONE_EXERCISE_LOST).items()}
        students |= {name: make(solved) for name, (make, _) in UNREADABLE.items()}
        students |= hostile(solved, blank, tries, folder, visible_purities(course))
        students |= {"blank": blank, "source": Notebook.of(course, "source").stripped()}
        students["prying"] = students["prying"].add(None, "import package")
        write_class(folder / "class", students)
        summary = grade_class(course, "iris", folder / "class", Limits(1.5, 300))
    return SimpleNamespace(
        runner=request.param,
        course=course,
        folder=folder,
        summary=summary,
        tries=tries,
        students=students,
        result=lambda student: read_result(course, "iris", student),
        shown=lambda student: json.dumps(
            [cell.get("outputs") for cell in autograded(course, student).cells], ensure_ascii=False
        ),
    )


@pytest.mark.parametrize("student", [*FULL_MARKS, "source", "pip", "prying", "forks"])
def test_damage_costs_no_marks(batch, student):
    assert len(batch.result(student).verdicts) == 16
    assert lost(batch.course, student) == set()
    scores = grades(batch.course, student)
    assert scores["hardest_species"] is scores["always_scale"] is None
    answer = next(c for c in autograded(batch.course, student).cells if c.id == "hardest_species")
    assert answer.source.startswith("Virginica: 14")


@pytest.mark.parametrize("student", ONE_EXERCISE_LOST)
def test_a_broken_answer_costs_its_own_marks_only(batch, student):
    assert lost(batch.course, student) == PURITY


@pytest.mark.parametrize("student", ["blank", "skipped", "tampering"])
def test_no_work_earns_nothing(batch, student):
    assert set(grades(batch.course, student).values()) == {0}
    assert not any(grades(batch.course, student, "needs_manual_grade").values())


def test_visible_answers_earn_no_hidden_marks(batch):
    assert lost(batch.course, "parrot") == {"purity-hidden"}


@pytest.mark.parametrize("student", UNREADABLE)
def test_what_is_unreadable_has_a_reason_and_no_score(batch, student):
    assert UNREADABLE[student][1] in batch.result(student).unreadable
    assert student in batch.summary.attention
    with batch.course.gradebook() as gradebook:
        assert gradebook.find_student(student).submissions == []


@pytest.mark.parametrize(
    ("student", "words"),
    [
        ("copied", "Copied cells were run in order: Exercise 4"),
        ("old-schema", "another version"),
        ("renamed", "iris (1).ipynb.json was recognised"),
        ("zip-in-zip", "work.zip/a.zip/lab/iris-1.ipynb was recognised"),
        ("colab", "byte-order mark"),
        ("colab", "another kernel"),
        ("stripped", "lost their grading metadata"),
        ("reversed", "out of order"),
        ("helpers", "moved below the code that they need: Exercise 4"),
        ("merged", "Merged cells"),
        ("tests-changed", "code typed into them was run: Exercise 4"),
        ("tests-changed", "Missing test cells were restored: Exercise 4, Exercise 5"),
        ("no-set-up", "The lab's own code was run"),
        ("flood", "output was cut"),
        ("crashes", "ran out of memory"),
        ("crashes", "ran for more than 1.5 s"),
        ("crashes", "crashed Python"),
        ("crashes", "input()"),
        ("forks", "too much to disk"),
    ],
)
def test_instructor_and_student_are_told(batch, student, words):
    assert words in autograded(batch.course, student).cells[0].source
    assert words in batch.summary.text()


def test_undamaged_work_draws_no_remark(batch):
    for student in "undamaged", "blank":
        assert batch.result(student).repairs == batch.result(student).incidents == []


def test_an_answer_that_hangs_costs_two_time_limits(batch):
    incidents = batch.result("loop").incidents
    assert [note for note in incidents if "1.5 s" in note] == [
        f"The {kind} test of Exercise 4 was stopped, because it ran for more than 1.5 s."
        for kind in ("visible", "hidden")
    ]


def test_files_are_kept_as_submitted(batch):
    for sent in (path for path in (batch.folder / "class").glob("*/*")):
        kept = batch.course.submitted(sent.parent.name, "iris") / sent.name
        assert kept.read_bytes() == sent.read_bytes()


def test_notebooks_are_sound_and_agree_with_the_gradebook(batch):
    for student in batch.summary.graded:
        notebook, scores = autograded(batch.course, student), grades(batch.course, student)
        nbformat.validate(notebook)
        cells = [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get("grade")]
        assert len(cells) == len(scores)
        assert {cell.id: determine_grade(cell)[0] for cell in cells} == scores
        assert len(nbformat.writes(notebook)) < 500_000
        assert 'check_hidden(\\"' not in nbformat.writes(notebook)


def test_figures_tables_and_own_checks_are_shown(batch):
    assert "image/png" in batch.shown("undamaged") and "versicolor" in batch.shown("undamaged")
    assert batch.shown("noisy").count("✓ Passed: Measure the agreement\\n") == 2


def test_nothing_from_hidden_cases_comes_back(batch):
    assert lost(batch.course, "telltale") == {"purity-hidden"}
    assert "[] []" in batch.shown("telltale")
    assert "LEAK" not in batch.shown("telltale") + batch.result("telltale").text()


def test_code_cannot_reach_outside_its_run(batch):
    shown = batch.shown("prying")
    assert "imported" in shown
    assert [name for name in batch.tries if f"could not {name}\\n" not in shown] == []
    assert (batch.folder / "victim").read_text() == "mine"


def test_installing_changes_nothing(batch):
    assert "went on" in batch.shown("pip")
    assert not (batch.folder / "installed").exists()


def test_the_cell_that_leaves_a_mess_is_the_one_blamed(batch):
    stopped = [note.partition("“")[2][:12] for note in batch.result("forks").incidents]
    if batch.runner == "forked":
        assert stopped == ["import os, t", "for n in ran", "import time,"]
        assert "too many processes" in batch.summary.text()
    else:  # where no process can be started at all
        assert stopped == ["for n in ran"]
        assert batch.shown("forks").count("PermissionError") >= 3


def test_no_process_is_left(batch):
    commands = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    assert ["sleep", "987654"] not in commands
    assert not [c for c in commands if c[:1] == [sys.executable] and str(batch.course.root) in c]
