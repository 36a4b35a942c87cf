"""What the build records about an exercise, and the files that keep it. No answer is recorded."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from labkit.checking.values import Plain

FORMAT = 2
KEEP_GOING = "raises-exception"  # Jupyter's tag for a cell whose error does not stop Run All

Outcome = dict[str, Any]
"""What one call gave. It has one of the keys "value", "error", "blank" and "delegated".

Beside that it may have "missing": the name that was not defined, or the module that could not be
imported. "changed", "starts" and "clues" are what a `Question` can ask for. "flaw" says why a
variable could not be worked out again on other data.
"""

# Format 1 did not record that a statement forbids rounding. These two shipped statements did.
_EXACT_IN_FORMAT_1 = {("jaccard", "Count the pairs"), ("gaussian_weights", "Weigh the pairs")}


@dataclass
class Question:
    """All that the process holding an answer needs to know. It says nothing of what is right."""

    name: str
    kind: str  # "function", "variable", or "quiz": a dictionary with one entry per part
    inputs: list[list[Plain]]  # the arguments of each case; for a quiz, the part's key alone
    from_scratch: bool = False
    allow: list[str] = field(default_factory=list)
    notice_changes: bool = False  # add "changed": the positions of the arguments that were altered
    count_starts: bool = False  # add "starts": the fewest that any K-means was given
    read_code: bool = False  # add "clues" to the first outcome: slips that the source shows
    given: dict[str, list[str]] = field(default_factory=dict)  # see `recipes.Given`
    read: str = ""  # an expression for what to take from a variable, such as a model's labels


@dataclass
class Case:
    args: list[Plain]
    expected: Plain
    rule: dict[str, Any]
    mistakes: dict[str, Outcome]  # what each known mistake gave here
    judged_on: Plain = None  # the data that the rule measures on, if not the first argument
    note: str = ""


@dataclass
class Record:
    """The visible cases of one exercise, or its hidden ones."""

    name: str
    title: str
    kind: str
    hidden: bool
    cases: list[Case]
    explanations: dict[str, str]  # one sentence for each known mistake
    parameters: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    from_scratch: bool = False
    allow: list[str] = field(default_factory=list)
    marked_later: list[str] = field(default_factory=list)  # the hidden parts of a quiz
    exact: bool = False  # the statement forbids rounding
    starts: int = 0  # how many K-means starts the statement demands
    keeps_arguments: bool = False  # the statement demands that they are left as they were
    checklist: str = ""  # what to look at when nothing more is known of a wrong answer
    given: dict[str, list[str]] = field(default_factory=dict)  # as in `Question`
    read: str = ""  # likewise

    def question(self) -> Question:
        return Question(
            self.name,
            self.kind,
            [case.args for case in self.cases],
            self.from_scratch,
            self.allow,
            notice_changes=self.keeps_arguments,
            count_starts=self.starts > 0,
            given=self.given,
            read=self.read,
        )


def record_from(fields: dict[str, Any]) -> Record:
    exact = (fields["name"], fields["title"]) in _EXACT_IN_FORMAT_1
    cases = [Case(**case) for case in fields["cases"]]
    return Record(**{"exact": exact, **fields, "cases": cases})


def checks_name(lab: str) -> str:
    """The name of a file of checks, for a notebook that does not carry its own."""
    return f"{lab}.checks.json"


def dump_checks(records: list[Record]) -> str:
    """The text of a checks file, one exercise to a line."""
    lines = ",\n".join(json.dumps(asdict(record), separators=(",", ":")) for record in records)
    return f'{{"format": {FORMAT}, "exercises": [\n{lines}\n]}}\n'


def read_checks(path: Path) -> dict[str, Record]:
    """The visible records of a lab by exercise name, in the lab's order."""
    return _parse_checks(path.read_bytes())


@lru_cache(maxsize=8)
def _parse_checks(content: bytes) -> dict[str, Record]:
    checks = json.loads(content)
    if checks["format"] > FORMAT:
        raise ValueError("These checks were built by a newer labkit. Upgrade labkit to use them.")
    return {fields["name"]: record_from(fields) for fields in checks["exercises"]}


def pack(record: Record) -> str:
    """A hidden record as one string, which the instructor's notebook carries in a test cell."""
    return pack_fields(asdict(record))


def unpack(text: str) -> Record:
    return record_from(unpack_fields(text))


def pack_fields(fields: dict[str, Any]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(fields).encode())).decode()


def unpack_fields(text: str) -> dict[str, Any]:
    return json.loads(zlib.decompress(base64.b64decode(text)))
