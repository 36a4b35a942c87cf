"""The one description of a lab: its tasks, the notebook that students get, and what is expected.

The build stores it as `labs/<lab>.json`, and every later stage reads that. It lies outside
`source/`, because nbgrader copies that folder's other files to students. An ordinary nbgrader
assignment is described in the same way, from the gradebook, each time that it is read.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from autograder.course import Course, Files, digest_of, read_folder
from autograder.ordinary import Ordinary, describe, full_name
from labkit.checking.names import Names, names_in
from labkit.checking.records import KEEP_GOING, Record, checks_name, dump_checks, unpack
from labkit.checking.release import demands, file_digest
from labkit.commandline import Refusal

PROSE, GIVEN, ANSWER, WRITTEN, TEST = "prose", "given", "answer", "written", "test"
"""The roles of cells. An ANSWER is tested. What is WRITTEN, text or code, is marked by a person."""


def visible_id(exercise: str) -> str:
    """The name of an exercise's visible test, in notebooks and in the gradebook."""
    return f"{exercise}-visible"


def hidden_id(exercise: str) -> str:
    return f"{exercise}-hidden"


def statement_id(task: str) -> str:
    return f"{task}-statement"


def content_id(source: str) -> str:
    """The id of a cell that belongs to no task. It stays the same from build to build."""
    return hashlib.sha256(source.encode()).hexdigest()[:10]


def wording(statement: str) -> str:
    """A statement's words, however they are spaced, less labkit's own remark on a hidden part."""
    return " ".join(re.sub(r"\*\((In a class, c|C)hecked only when .*?\)\*", "", statement).split())


@dataclass
class Task:
    """An exercise, which is tested, or a question, which has a rubric and is marked by a person."""

    name: str  # also the id of the cell that holds the answer
    title: str
    label: str  # such as "Exercise 3" or "Question 1"
    statement: str  # Markdown, with the parts of a quiz
    points: dict[str, float]  # by name in the gradebook: two tests, or one answer
    rubric: list[tuple[float, str]] | None = None
    model_answer: str = ""
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)  # "question" and "options"


@dataclass(eq=False)
class Slot:
    """One of the lab's own cells, and the role that it plays."""

    cell: dict[str, Any]
    position: int
    name: str  # of the task that it belongs to, if any

    @property
    def id(self) -> str:
        return self.cell["id"]

    @property
    def source(self) -> str:
        return self.cell["source"]

    @property
    def is_code(self) -> bool:
        return self.cell["cell_type"] == "code"

    @property
    def tags(self) -> list[str]:
        return self.cell["metadata"].get("tags", [])

    @property
    def grade_id(self) -> str:
        """Its name in nbgrader, if it has one."""
        return self.cell["metadata"].get("nbgrader", {}).get("grade_id", "")

    @property
    def is_locked(self) -> bool:
        return bool(self.grade_id) and self.role not in (ANSWER, WRITTEN)

    @cached_property
    def role(self) -> str:
        about = self.cell["metadata"].get("nbgrader", {})
        if about.get("solution"):
            return WRITTEN if about.get("grade") or not self.is_code else ANSWER
        if about.get("grade"):
            return TEST
        return GIVEN if self.is_code else PROSE

    @property
    def names(self) -> Names:
        return names_in(self.source)

    @property
    def is_figure(self) -> bool:
        return "figure" in self.tags

    @property
    def is_groundwork(self) -> bool:
        """A given cell that needs no answer, and that answers may need."""
        return self.role == GIVEN and not self.is_figure and KEEP_GOING not in self.tags


@dataclass
class Earlier:
    """What the grader needs to know of a release that has since been corrected."""

    digest: str  # as its notebooks name it; in format 1 they named none
    made: str
    face: str  # a digest of whatever a student could go by: its text, files and visible checks
    texts: list[str]  # the `content_id` of each cell, to know a notebook that names no release
    statements: dict[str, str]  # by task
    tests: dict[str, str]  # packed; only those that differ from the current release's
    # The rest is empty for a release that was corrected before labkit kept these.
    files: dict[str, str] = field(default_factory=dict)  # a digest of each beside the notebook
    # By task, what stands between the answer before and its own: paragraphs, and given statements.
    prose: dict[str, list[str]] = field(default_factory=dict)
    code: dict[str, list[str]] = field(default_factory=dict)

    def record(self, test: str) -> Record | None:
        return _unpacked(self.tests[test]) if test in self.tests else None


_unpacked = lru_cache(maxsize=256)(unpack)


@dataclass
class Lab:
    name: str
    title: str
    tasks: list[Task]
    notebook: dict[str, Any]  # as students get it, less the cell that carries the checks
    tests: dict[str, str]  # each test's packed record, by its name in the gradebook
    source: Files = field(default_factory=dict)  # the folder `source/<lab>`; not stored here
    release: str = ""  # the digest that students' notebooks carry; format 1 had none
    made: str = ""  # when that release was first built
    # A digest of the master and its files. It is empty if an earlier labkit built the lab.
    built_from: str = ""
    earlier: list[Earlier] = field(default_factory=list)
    ordinary: Ordinary | None = None  # if it has no master; not stored

    @classmethod
    def read(cls, course: Course, name: str) -> "Lab":
        if name not in course.labs():
            fields = describe(course, course.assignments([name])[0])
            fields["tasks"] = [Task(**task) for task in fields["tasks"]]
            return cls(**fields)
        try:
            return cls.parse(course.lab_file(name).read_bytes(), read_folder(course.source(name)))
        except (KeyError, TypeError, ValueError, OSError) as error:
            raise Refusal(f"{name} is not as it was built. Run `autograder build`.") from error

    @classmethod
    def parse(cls, text: bytes, source: Files) -> "Lab":
        fields = json.loads(text)
        fields["earlier"] = [Earlier(**release) for release in fields.get("earlier", [])]
        return cls(**fields | {"tasks": [Task(**task) for task in fields["tasks"]]}, source=source)

    def text(self) -> str:
        fields = asdict(self)
        del fields["source"], fields["ordinary"]
        return json.dumps(fields, indent=1)

    def without_model_answers(self) -> "Lab":
        tasks = [replace(task, model_answer="", rubric=task.rubric and []) for task in self.tasks]
        return replace(self, tasks=tasks)

    def after(self, before: "Lab") -> "Lab":
        """This lab as a correction of `before`: it remembers that release, and all before it."""
        earlier = []
        for release in [*before.earlier, before.as_earlier]:
            had = {
                n: test
                for n, test in before.tests.items()
                if before.by_id[n].name in release.statements
            }
            tests = {
                n: test for n, test in (had | release.tests).items() if test != self.tests.get(n)
            }
            if release.digest != self.release:
                earlier.append(replace(release, tests=tests))
        return replace(self, earlier=earlier)

    def earlier_wording(self, task: str) -> str:
        return "\n".join(release.statements.get(task, "") for release in self.earlier)

    @cached_property
    def as_earlier(self) -> Earlier:
        texts = [content_id(slot.source) for slot in self.slots]
        face = self._face(texts, self.records.values())
        statements = {task.name: task.statement for task in self.tasks}
        files = {name: file_digest(data) for name, data in self._given_files.items()}
        release = Earlier(self.release, self.made, face, texts, statements, {}, files)
        prose, code = list[str](), list[str]()
        for slot in self.slots:
            if slot.id in statements:
                release.prose[slot.id], release.code[slot.id], prose, code = prose, code, [], []
            elif slot.role == GIVEN:
                code += [each.text for each in slot.names.statements if not each.names.imports]
            elif slot.role == PROSE and not slot.name:
                paragraphs = re.split(r"\n\s*\n", re.sub(r"\A#+ .*", "", slot.source))
                prose += filter(None, map(wording, paragraphs))
        return release

    def _face(self, texts: list[str], records: Iterable[Record]) -> str:
        checks = [demands(record) for record in records if not record.hidden]
        return content_id(repr([texts, checks, digest_of(self._given_files)]))

    @cached_property
    def _given_files(self) -> Files:
        return {name: data for name, data in self.files.items() if name != checks_name(self.name)}

    def files_changed_since(self, release: Earlier) -> set[str]:
        """If the release has no list of its files, its face still shows whether any has changed."""
        now = self.as_earlier.files
        if release.prose:
            return {name for name, digest in release.files.items() if now.get(name) != digest}
        tests = map(visible_id, release.statements)
        records = (release.record(test) or self.records.get(test) for test in tests)
        is_same = release.face == self._face(release.texts, filter(None, records))
        return set() if is_same else set(now)

    @cached_property
    def digest(self) -> str:
        """This changes whenever the lab is corrected."""
        if self.ordinary:
            return digest_of(self.source | {"": repr([self.ordinary.whole, self.points]).encode()})
        return digest_of(self.source)

    @cached_property
    def files(self) -> Files:
        """What lies beside the notebook as it is graded. Calls of `check` read the checks file."""
        if self.ordinary:
            return self.source
        files = {name: data for name, data in self.source.items() if not name.endswith(".ipynb")}
        visible = [record for record in self.records.values() if not record.hidden]
        return files | {checks_name(self.name): dump_checks(visible).encode()}

    @cached_property
    def pictures(self) -> Files:
        """The files that the lab's prose points to."""
        prose = "\n".join(slot.source for slot in self.slots if slot.role == PROSE)
        return {name: data for name, data in self.files.items() if name in prose}

    @cached_property
    def records(self) -> dict[str, Record]:
        return {name: unpack(packed) for name, packed in self.tests.items()}

    @cached_property
    def points(self) -> dict[str, float]:
        """What every test and question is worth, by its name in the gradebook."""
        return {name: float(worth) for task in self.tasks for name, worth in task.points.items()}

    @cached_property
    def exercises(self) -> list[str]:
        return [task.name for task in self.tasks if task.rubric is None]

    @cached_property
    def questions(self) -> list[str]:
        return [task.name for task in self.tasks if task.rubric is not None]

    @cached_property
    def worth(self) -> tuple[float, float]:
        """The points from tests, and those from a person."""
        by_hand = sum((self.points[name] for name in self.questions), 0.0)
        return sum(self.points.values()) - by_hand, by_hand

    @cached_property
    def notebooks(self) -> list[str]:
        """Their names in the gradebook. A lab has just one."""
        return list(self.ordinary.kernels) if self.ordinary else [self.name]

    def name_of(self, notebook: str, cell: str) -> str:
        """What is here called the cell that nbgrader knows by these two names."""
        return full_name(notebook, cell) if self.ordinary else cell

    def slots_in(self, notebook: str) -> list[Slot]:
        return [slot for slot in self.slots if slot.id.startswith(self.name_of(notebook, ""))]

    @cached_property
    def hides_code(self) -> bool:
        """Whether cells are run that students have not seen whole."""
        whole = self.ordinary.whole if self.ordinary else {}
        return any(s.is_code and whole.get(s.id, s.source) != s.source for s in self.slots)

    def is_open(self, task: Task) -> bool:
        """Whether a question has no cell for its answer, which may then be anywhere."""
        return task.rubric is not None and self.by_id[task.name].is_locked

    def task(self, name: str) -> Task:
        return next(task for task in self.tasks if task.name == name)

    def label(self, name: str) -> str:
        return self.task(name).label

    @cached_property
    def slots(self) -> list[Slot]:
        owners = {
            cell_id: task.name
            for task in self.tasks
            for cell_id in (task.name, statement_id(task.name), *task.points)
        }
        owners |= self.ordinary.owners if self.ordinary else {}
        cells = enumerate(self.notebook["cells"])
        return [Slot(cell, place, owners.get(cell["id"], "")) for place, cell in cells]

    @cached_property
    def by_id(self) -> dict[str, Slot]:
        return {slot.id: slot for slot in self.slots}

    @cached_property
    def checks(self) -> dict[str, str]:
        """The name of each exercise, by the code that checks it."""
        return {self.by_id[visible_id(name)].source: name for name in self.exercises}
