"""Gather each written answer into its own cell, with its pictures, wherever it was put.

A question is blank only when nothing of the student's could be its answer.
"""

import ast
import base64
import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import unquote

from autograder import inert
from autograder.course import Files
from autograder.intake.downloads import TIMESTAMP
from autograder.intake.files import MB
from autograder.intake.matching import Part
from autograder.lab import ANSWER, TEST, WRITTEN, Lab, Slot
from labkit.checking.names import Statement

PICTURE_BYTES = 50 * MB  # of the pictures in one notebook's text, in base64

_FEWEST_WORDS = 5  # in code far from a question, for its remarks to be a possible answer
_LONGEST_SIGNATURE = 30  # words
_MOST_LINKS, _LONGEST_ADDRESS = 200, 1000
_MOST_QUOTED, _LONGEST_QUOTE = 10, 3000
_SIGNATURE = re.compile(
    r"(?i)\b(names?|student|submitted|authors?|worked with|id|group|team|date|section)\b|@|\d{5}"
)
_PICTURES = "png|jpe?g|gif|webp|svg|bmp|tiff?|heic"
_DOCUMENT = re.compile(
    rf"(?i).*\.({_PICTURES}|pdf|docx?|odt|rtf|pages|txt|md|tex|html?|pptx|ipynb)"
)
_NUMBERED = re.compile(r"(-\d|\(\d\)|-[0-9a-f-]{36})(?=\.\w+$)")  # to avoid a clash of names
_NOT_ANSWERS = {
    TIMESTAMP,
    "submission_secret.txt",
    "Blackboard receipt.txt",
    "README.md",
    "requirements.txt",
}
_LINK = re.compile(
    r"!?\[[^\[\]\n]{0,200}\]\((?P<inline>(?:[^()\n]++|\([^()\n]*+\))++)\)"
    r"|<img\b[^<>]{0,300}?\bsrc\s*=\s*(?:\"(?P<double>[^\"]*)\"|'(?P<single>[^']*)'"
    r"|(?P<bare>[^\s<>]+))[^<>]{0,300}>"
    r"|^ {0,3}\[[^\[\]\n]{1,200}\]: *(?P<reference>.+)"
    rf"|(?P<mention>`[^`\n]{{1,200}}\.(?:{_PICTURES})`|(?<![\w-])[\w-]{{1,200}}\.(?:{_PICTURES})\b)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass
class WrittenAnswer:
    part: Part  # its text; if the question asks for code, only what the grader adds
    blank: bool  # for certain
    note: str = ""
    doubt: str = ""  # why a person must look, although its cell is blank
    code: list[str] = field(default_factory=list)  # the student's cells below it, such as a plot
    cells: list[Part] = field(default_factory=list)  # if the question asks for code: the answer
    rests_on: set[Statement] = field(default_factory=set)  # what those need of other cells

    @property
    def content(self) -> list[str]:
        """All that a marker may be marking. The link to a picture changes with the picture."""
        return [self.part.source, *self.code]


def gather(parts: list[Part], lab: Lab, others: Files) -> dict[str, WrittenAnswer]:
    """Take the answers out of `parts`, and put one cell for each question in their place."""
    files = Documents(others, lab)
    for part in parts:
        if not (part.is_code or part.is_unchanged):
            files.attach(part)
    found = {slot: _belonging_to(slot, parts) for slot in map(lab.by_id.__getitem__, lab.questions)}
    search, answers = _Search(parts, lab, found), {}
    for slot, near in found.items():
        label = lab.label(slot.name)
        if slot.is_code:
            answer = _in_code(slot, near)
        else:
            answer = _join(slot, near, label)
            answer.code = [part.source for part in search.code_below(slot)]
        answers[slot.name] = answer
        if answer.blank:
            _look_around(answer, label, search.candidates(slot), files, has_cell=bool(near))
    for slot, near in found.items():
        if near:
            place = parts.index(near[-1]) + 1 if slot.is_code else parts.index(near[0])
            parts.insert(place, answers[slot.name].part)
    taken = {part for slot, near in found.items() for part in near if not slot.is_code}
    parts[:] = [part for part in parts if part not in taken]
    return answers


def _concerns(part: Part, question: Slot) -> bool:
    return part.slot is not None and part.slot.name == question.name


def _belonging_to(question: Slot, parts: list[Part]) -> list[Part]:
    """The question's own cells, and the text that follows them up to the lab's next cell.

    So does the code that follows, if code is asked for.
    """
    near, inside = [], False
    for part in parts:
        if part.slot:
            inside = _concerns(part, question)
        fits = not part.slot and (question.is_code or not part.is_code)
        if inside and (part.role == WRITTEN or fits):
            near.append(part)
    return near


def _join(question: Slot, near: list[Part], label: str) -> WrittenAnswer:
    texts = [part for part in near if part.source.strip("`\n\t ") not in ("", question.source)]
    text = "\n\n".join(dict.fromkeys(part.source for part in texts))
    joined = Part(False, text or question.source, question, attachments_of(texts))
    answer = WrittenAnswer(joined, blank=not texts)
    if len(texts) > 1 or (texts and not texts[0].by_id):
        answer.note = f"The answer to {label} was gathered from the text below the question."
    return answer


def _in_code(question: Slot, near: list[Part]) -> WrittenAnswer:
    """The cells stay where they are, to be run. Exactly one of them becomes the question's."""
    own = [part for part in near if part.source.strip() not in ("", question.source)]
    cells = [part for part in near if part.is_code]
    first = next((part for part in cells if part.slot), cells[0] if cells else None)
    for part in cells:
        part.slot = question if part is first else None
    remarks = Part(False, "", shown=False)
    return WrittenAnswer(remarks, not own, code=[part.source for part in own], cells=cells)


def attachments_of(parts: list[Part]) -> dict[str, object]:
    attachments: dict[str, object] = {}
    for part in parts:
        attachments |= part.attachments if isinstance(part.attachments, dict) else {}
    return attachments


def _look_around(
    answer: WrittenAnswer, label: str, cells: list[Part], files: "Documents", has_cell: bool
) -> None:
    """Fill a blank answer's cell with whatever might be the answer, if anything might."""
    documents = files.unused()[:_MOST_QUOTED]
    if has_cell and not cells and not documents:
        return
    places = ["the student's cells that are quoted with it"] if cells else []
    where = " or ".join(places + documents[:3]) or "another part of the notebook"
    answer.doubt = f"No answer was found under {label}, but it may be in {where}."
    lines = ["*No answer was found here. It may be elsewhere: please look.*"]
    for part in cells[:_MOST_QUOTED]:
        quote = f"```python\n{part.source[:_LONGEST_QUOTE]}\n```" if part.is_code else part.source
        lines += ["*In another cell:*", quote]
    if len(cells) > _MOST_QUOTED:
        lines.append(f"*The notebook has {len(cells) - _MOST_QUOTED} more such cells.*")
    attachments = attachments_of(cells[:_MOST_QUOTED])
    for name in documents:
        lines.append(f"*Handed in beside the notebook:* {files.show(name, attachments)}")
    answer.part.source, answer.part.attachments = "\n\n".join(lines), attachments
    answer.blank, answer.part.shown = False, True


class _Search:
    """Looks through a notebook for what the student added that could answer a question."""

    def __init__(self, parts: list[Part], lab: Lab, found: dict[Slot, list[Part]]) -> None:
        self.parts, self.lab = parts, lab
        self.lab_lines = {line.strip() for slot in lab.slots for line in slot.source.split("\n")}
        self.answered_by = {part: near for near in found.values() for part in near}
        self.first_task = next((n for n, p in enumerate(parts) if p.slot and p.slot.name), 0)

    def code_below(self, question: Slot) -> list[Part]:
        """The student's code between a question and the lab's next cell, such as a plot."""
        below, inside = [], False
        for part in self.parts:
            if part.slot:
                inside = _concerns(part, question)
            elif inside and part.is_code and part.shown:
                below.append(part)
        return below

    def candidates(self, question: Slot) -> list[Part]:
        """The cells that could be the answer, the nearest first."""
        parts = self.parts
        own = [n for n, part in enumerate(parts) if _concerns(part, question)] or [len(parts)]
        start = max((n for n in range(own[0]) if parts[n].slot), default=-1)
        tasks = [n for n, part in enumerate(parts) if part.slot and part.slot.name]
        end = min((n for n in tasks if n > own[-1]), default=len(parts))
        number = self.lab.label(question.name).split()[-1]
        mention = re.compile(rf"(?i)\b(q|question|answer)\W{{0,3}}{number}\b|\b{question.name}\b")
        listed = re.compile(rf"(?m)^\W*{number}[.):]")
        found = []
        for position, part in enumerate(parts):
            text = self._own_text(part)
            if not text or _concerns(part, question):
                continue
            if part in self.answered_by:  # it answers another question, and perhaps this one too
                extra = part is not self.answered_by[part][0] and start < position < end
                could_be = extra or bool(mention.search(text) or listed.search(text))
            elif (
                part.is_code
                and question.is_code
                and part.role != ANSWER
                or part.is_code
                and start < position < end
                and not part.slot
            ):
                could_be = _shows_something(part, text)
            else:
                could_be = self._is_prose(part, text, position)
            could_be |= question.is_code and bool(part.saved_pictures) and part.role != WRITTEN
            if could_be or mention.search(self._remarks(part, text, anywhere=True)):
                found.append((abs(position - own[0]), part))
        return [part for _, part in sorted(found, key=lambda pair: pair[0])]

    def _own_text(self, part: Part) -> str:
        if part.role == TEST or not part.shown or (part.of_lab and part.is_code):
            return ""
        lines = part.source.split("\n")
        return "\n".join(line for line in lines if line.strip() not in self.lab_lines).strip("\n")

    def _is_prose(self, part: Part, text: str, position: int) -> bool:
        """Whether a cell says anything in words, beyond a heading or who the student is."""
        words = self._remarks(part, text).split()
        if position < self.first_task and len(words) <= _LONGEST_SIGNATURE:
            return len(words) >= _FEWEST_WORDS and not _SIGNATURE.search(text)
        if len(words) >= _FEWEST_WORDS:
            return not part.of_lab
        if part.is_code:
            return (
                bool(words) and not part.slot and part.names.reads | part.names.binds <= {"print"}
            )
        return not part.of_lab and not re.fullmatch(r"#+ .*|\W*", text)

    def _remarks(self, part: Part, text: str, anywhere: bool = False) -> str:
        """The words in a cell: its comments and strings outside functions, or also inside."""
        names = part.names
        if not part.is_code or (names.starts is None and not names.functions):
            return text
        remarks = re.findall(r"#(.*)" if anywhere else r"(?m)^(?:\S.*? )?#(.*)", text)
        for statement in names.statements:
            if not statement.is_definition and statement.names.binds.isdisjoint(self.lab.exercises):
                for node in ast.walk(statement.node):
                    value = node.value if isinstance(node, ast.Constant) else None
                    if isinstance(value, str) and value.strip().partition("\n")[0][:20] in text:
                        remarks.append(value)
        return "\n".join(remarks)


def _shows_something(part: Part, text: str) -> bool:
    """Whether a cell does more than define things, or ask for a check or a hint."""
    statements = part.names.statements
    doing = [statement.text for statement in statements if not statement.is_definition]
    asks = ("labkit.check(", "labkit.hint(")
    return not statements or "#" in text or any(not code.startswith(asks) for code in doing)


class Documents:
    """The documents and pictures that came with a notebook."""

    def __init__(self, others: Files, lab: Lab) -> None:
        self.files = {name: data for name, data in others.items() if _DOCUMENT.fullmatch(name)}
        self.of_lab = _NOT_ANSWERS | {PurePosixPath(name).name for name in lab.files}
        self.linked: set[str] = set()
        self.room, self.links_left, self.uses = PICTURE_BYTES, _MOST_LINKS, Counter[str]()

    def unused(self) -> list[str]:
        """Those that no text points to, and that did not come with the course."""
        own = (name for name in self.files if PurePosixPath(name).name not in self.of_lab)
        return [name for name in own if name not in self.linked and not _is_a_lab(self.files[name])]

    def attach(self, part: Part) -> None:
        """Make each picture that a text points to an attachment, named after its content.

        Cells can then be joined, though each calls its picture `image.png`.
        """
        pasted, attachments = attachments_of([part]), dict[str, object]()
        shown: dict[str, bool] = {}  # each file that is pointed to: whether it is shown there

        def replace(link: re.Match[str]) -> str:
            address, is_picture = link[link.lastgroup or 0].strip(), link[0].startswith(("!", "<"))
            if address.startswith("data:") or not self.links_left:
                return f"![picture]({address})" if link[0].startswith("<") else link[0]
            self.links_left -= 1
            address = re.sub(r"""\s+["'].*["']$""", "", address[:_LONGEST_ADDRESS]).strip("<>`")
            key = address.removeprefix("attachment:")
            if is_picture and (forms := pasted.get(key) or pasted.get(unquote(key))):
                return self._embed(forms, attachments) or "(a picture that is too large)"
            if name := self._find(unquote(key)):
                shown[name] = shown.get(name, False) or is_picture
            if not is_picture:
                return link[0]
            if name is None:
                return f"(a picture that was not handed in: {address})"
            return self.show(name, attachments)

        text = _LINK.sub(replace, part.source)
        mentioned = [self.show(name, attachments) for name, there in shown.items() if not there]
        part.source, part.attachments = "\n\n".join([text, *mentioned]), attachments
        self.linked |= shown.keys()

    def show(self, name: str, attachments: dict[str, object]) -> str:
        """Markdown that shows a file or, failing that, says where it is."""
        content = self.files[name]
        kind = inert.picture_kind(content)
        picture = kind and self._embed({kind: base64.b64encode(content).decode()}, attachments)
        return picture or f"(`{name}`, checksum {_sum(content)}: see among the submitted files)"

    def _embed(self, forms: object, attachments: dict[str, object]) -> str:
        """Attach a picture and return its link, if there is room."""
        content = ascii(forms).encode()
        if len(content) > self.room:
            return ""
        digest = _sum(content)
        self.room, self.uses[digest] = self.room - len(content), self.uses[digest] + 1
        attachments[key := f"{digest}-{self.uses[digest]}"] = forms
        return f"![picture](attachment:{key})"

    def _find(self, address: str) -> str | None:
        """The file that an address means, though it was moved or an LMS has renamed it."""
        if address.startswith("http") and "://" in address:
            return None
        path = address.replace("\\", "/").lstrip("./")
        base, bare = PurePosixPath(path).name.casefold(), _bare(path)
        for matches in (
            lambda name: f"/{name}".endswith(f"/{path}"),
            lambda name: f"/{name}".casefold().endswith(f"/{base}"),
            lambda name: bare in (_bare(name), _bare(_NUMBERED.sub("", name))),
        ):
            if found := [name for name in self.files if matches(name)]:
                return min(found, key=len)
        return None


def _sum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition("/")[2].casefold())


def _is_a_lab(content: bytes) -> bool:
    """Another of the course's notebooks, as when a student sends the whole folder."""
    return content.lstrip().startswith(b"{") and b"import labkit" in content
