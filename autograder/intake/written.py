"""Gather each written answer into its own cell, with its pictures, wherever it was put.

A question is blank only when nothing of the student's could be its answer.
"""

import ast
import re
import textwrap
from dataclasses import dataclass, field

from autograder import inert
from autograder.course import Files, digest_of
from autograder.intake.documents import Documents, attachments_of, is_named_in
from autograder.intake.matching import Part
from autograder.lab import ANSWER, TEST, WRITTEN, Lab, Slot
from labkit.checking.names import Statement

_FEWEST_WORDS = 5  # in code far from a question, for its remarks to be a possible answer
_SHORT = 20  # words, in an answer that may be no more than a pointer to the real one
_MOST_QUOTED, _LONGEST_QUOTE = 10, 3000
_WORD = re.compile(r"[\u0e00-\u0e7f]{1,5}|[\u3040-\u9fff]{1,2}|\S+")  # some scripts have no spaces
_IN_A_SIGNATURE = re.compile(
    r"(?i)names?|students?|submitted|authors?|partners?|worked|id|number|e?mail|group|team|date"
    r"|section|course|class|lab|by|with|who|of|the|and|in|on|for|my|is|i|am"
)
_POINTS_AWAY = re.compile(
    r"(?i)\b(see|above|below|end|top|bottom|elsewhere|attached|file|previous|next|earlier)\b"
)
_DRAWS = re.compile(r"\b(plt|sns|plots|px)\.|\.(plot|hist|boxplot|scatter)\b")


@dataclass
class WrittenAnswer:
    part: Part  # its text; if the question asks for code, only what the grader adds
    blank: bool  # for certain
    note: str = ""
    doubt: str = ""  # why a person must look, although its cell is blank
    code: list[str] = field(default_factory=list)  # the student's cells below it, such as a plot
    cells: list[Part] = field(default_factory=list)  # if the question asks for code: the answer
    rests_on: set[Statement] = field(default_factory=set)  # what those need of other cells
    elsewhere: list[str] = field(default_factory=list)  # other text and files that it may lean on
    quoted: str = ""  # from those, at the end of its text

    @property
    def content(self) -> list[str]:
        """All that a marker may be marking. The link to a picture changes with the picture."""
        return [self.part.source.replace(self.quoted, ""), *self.code]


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
        else:
            _follow(answer, slot, search, files)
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


def _look_around(
    answer: WrittenAnswer, label: str, cells: list[Part], files: Documents, has_cell: bool
) -> None:
    """Fill a blank answer's cell with whatever might be the answer, if anything might."""
    documents = files.unused()
    if has_cell and not cells and not documents:
        return
    places = ["the student's cells that are quoted with it"] if cells else []
    where = " or ".join(places + documents[:3]) or "another part of the notebook"
    answer.doubt = f"No answer was found under {label}, but it may be in {where}."
    look = "*No answer was found here. It may be elsewhere: please look.*"
    answer.part.source = f"{look}\n\n{_quotes(cells, documents, files, answer.part)}".strip()
    answer.blank, answer.part.shown = False, True


def _follow(answer: WrittenAnswer, question: Slot, search: "_Search", files: Documents) -> None:
    """An answer such as "See the end" is only as good as what it points to, so note that too."""
    text = "\n".join(answer.content)
    is_short, points = len(_WORD.findall(text)) <= _SHORT, bool(_POINTS_AWAY.search(text))
    cells = [part for part in search.candidates(question) if part.source not in answer.code]
    documents = files.unused()
    if any(part.names.statements for part in answer.cells) or not (is_short or points):
        cells = [part for part in cells if search.mentions(part, question)]
        documents = [name for name in documents if is_named_in(text, name)]
    answer.elsewhere = [part.source for part in cells]
    answer.elsewhere += [digest_of({"": files.files[name]}) for name in documents]
    if is_short and points and answer.elsewhere and not question.is_code:
        answer.quoted = f"\n\n{_quotes(cells, documents, files, answer.part)}"
        answer.part.source += answer.quoted


def _quotes(cells: list[Part], documents: list[str], files: Documents, into: Part) -> str:
    """Markdown that shows cells and files. Their pictures are attached to the cell `into`."""
    lines = []
    for part in cells[:_MOST_QUOTED]:
        quote = f"```python\n{part.source[:_LONGEST_QUOTE]}\n```" if part.is_code else part.source
        lines += ["*In another cell:*", quote]
    if len(cells) > _MOST_QUOTED:
        lines.append(f"*The notebook has {len(cells) - _MOST_QUOTED} more such cells.*")
    into.attachments = attachments_of([into, *cells[:_MOST_QUOTED]])
    for name in documents[:_MOST_QUOTED]:
        lines.append(f"*Handed in beside the notebook:* {files.show(name, into.attachments)}")
        if name.lower().endswith((".txt", ".md")):
            text = files.files[name].decode("utf-8-sig", "replace")[:_LONGEST_QUOTE]
            lines.append(textwrap.indent(inert.plain(text), "    "))
    return "\n\n".join(lines)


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
        listed = re.compile(rf"(?m)^\W*{self._number(question)}[.):]")
        found = []
        for position, part in enumerate(parts):
            text = self._own_text(part)
            if not text or _concerns(part, question):
                continue
            if part in self.answered_by:  # it answers another question, and perhaps this one too
                extra = part is not self.answered_by[part][0] and start < position < end
                could_be = extra or bool(listed.search(text))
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
            if question.is_code and part.role != WRITTEN:
                could_be |= bool(part.saved_pictures or (part.is_code and _DRAWS.search(text)))
            if could_be or self.mentions(part, question):
                found.append((abs(position - own[0]), part))
        return [part for _, part in sorted(found, key=lambda pair: pair[0])]

    def mentions(self, part: Part, question: Slot) -> bool:
        name = rf"(?i)\b(q|question|answer)\W{{0,3}}{self._number(question)}\b|\b{question.name}\b"
        return bool(re.search(name, self._remarks(part, self._own_text(part), anywhere=True)))

    def _number(self, question: Slot) -> str:
        return self.lab.label(question.name).split()[-1]

    def _own_text(self, part: Part) -> str:
        if part.role == TEST or not part.shown or (part.of_lab and part.is_code):
            return ""
        lines = part.source.split("\n")
        return "\n".join(line for line in lines if line.strip() not in self.lab_lines).strip("\n")

    def _is_prose(self, part: Part, text: str, position: int) -> bool:
        """Whether a cell says anything in words, beyond a heading or who the student is."""
        words = _WORD.findall(self._remarks(part, text))
        if position < self.first_task:
            plain = filter(str.isalpha, (word.strip(".,:;!?*_()") for word in words))
            said = [w for w in plain if not (w.istitle() or _IN_A_SIGNATURE.fullmatch(w))]
            return len(said) >= (_FEWEST_WORDS if part.is_code else 3)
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
