"""Gather each written answer into its own cell, wherever near its question it was typed."""

from dataclasses import dataclass

from autograder.intake.matching import Part
from autograder.lab import WRITTEN, Lab, Slot

_FEWEST_WORDS = 5  # in text far from a question, for it to be a possible answer
_LOOK_AROUND = "*No answer was found here. It may be elsewhere in this notebook: please look.*"


@dataclass
class WrittenAnswer:
    part: Part
    blank: bool  # for certain
    note: str = ""


def gather(parts: list[Part], lab: Lab) -> dict[str, WrittenAnswer]:
    """Take the answers out of `parts`, and put one cell for each question in their place."""
    slots = [lab.by_id[name] for name in lab.questions]
    found = {slot: _belonging_to(slot, parts) for slot in slots}
    taken = {part for near in found.values() for part in near}
    loose = [part for part in parts if _is_own_text(part) and part not in taken]
    answers = {}
    for slot, near in found.items():
        answers[slot.name] = answer = _join(slot, near, lab.label(slot.name))
        asked = next((n for n, part in enumerate(parts) if _concerns(part, slot)), 0)
        if answer.blank and (not near or set(loose) & set(parts[asked:])):
            answer.part.source, answer.blank = _LOOK_AROUND, False
            answer.note = f"No answer was found under {lab.label(slot.name)}. A marker looks."
    for slot, near in found.items():
        if near:
            parts.insert(parts.index(near[0]), answers[slot.name].part)
    parts[:] = [part for part in parts if part not in taken]
    return answers


def _concerns(part: Part, question: Slot) -> bool:
    return part.slot is not None and part.slot.name == question.name


def _belonging_to(question: Slot, parts: list[Part]) -> list[Part]:
    """The question's own cells, and the text that follows them up to the lab's next cell."""
    near, inside = [], False
    for part in parts:
        if part.slot:
            inside = _concerns(part, question)
        if inside and (part.role == WRITTEN or not (part.slot or part.is_code)):
            near.append(part)
    return near


def _is_own_text(part: Part) -> bool:
    """Prose that the student added, or a cell of their own that holds only remarks."""
    if part.slot or not part.shown:
        return False
    names = part.names
    remarks = not part.is_code or names.starts is None or names.reads | names.binds <= {"print"}
    return remarks and len(part.source.split()) >= _FEWEST_WORDS


def _join(question: Slot, near: list[Part], label: str) -> WrittenAnswer:
    texts = [part for part in near if part.source.strip("`\n\t ") not in ("", question.source)]
    attachments: dict[str, object] = {}
    for part in texts:
        attachments |= part.attachments if isinstance(part.attachments, dict) else {}
    text = "\n\n".join(dict.fromkeys(part.source for part in texts))
    answer = WrittenAnswer(Part(False, text or question.source, question, attachments), not texts)
    if len(texts) > 1 or (texts and not texts[0].by_id):
        answer.note = f"The answer to {label} was gathered from the text below the question."
    return answer
