"""Find the lab among a student's files by what they hold, and read it however it was saved."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from autograder.course import Files
from autograder.intake.downloads import TIMESTAMP
from autograder.intake.files import MB, NOTEBOOK_BYTES, Unreadable, is_archive, unpacked
from autograder.lab import Lab
from labkit.checking.names import names_in
from labkit.checking.release import named_releases, without_checks

MOST_CELLS = 2000
MOST_NOTEBOOKS = 4  # different ones from one student that are run
SOURCE_CHARACTERS = 10 * MB  # code and prose, with the pictures that Colab keeps in prose

_KINDS = {b"%PDF": "a PDF", b"\x89PNG": "an image", b"\xff\xd8\xff": "an image"}


@dataclass
class SentCell:
    is_code: bool
    source: str
    ids: list[str] = field(default_factory=list)  # what it says it is: its grade id, then its id
    attachments: Any = None
    saved_text: str = ""  # what it showed on the student's machine, or so the file says
    saved_pictures: list[Any] = field(default_factory=list)  # likewise, as PNG in base64


@dataclass
class SentNotebook:
    cells: list[SentCell]
    lab: str  # the one that its metadata names
    repairs: list[str]
    releases: set[str] = field(default_factory=set)  # the digests of those that it says it is


def read_notebook(name: str, content: bytes, kernels: Sequence[str] = ("python3",)) -> SentNotebook:
    fields, repairs = _parse(name, content)
    cells = _dig(fields, "cells")
    if not isinstance(cells, list) and isinstance(sheets := _dig(fields, "worksheets"), list):
        cells = _dig(sheets[0], "cells") if sheets else []
        repairs.append("It was in an old notebook format, and was converted.")
    if not isinstance(cells, list):
        raise Unreadable(f"{name} is not a notebook: it has no cells.")
    if len(cells) > MOST_CELLS:
        raise Unreadable(f"{name} has more than {MOST_CELLS:,} cells, the limit.")
    sent = [_cell(cell) for cell in cells if isinstance(cell, dict)]
    if sum(len(cell.source) for cell in sent) > SOURCE_CHARACTERS:
        raise Unreadable(f"{name} has more than {SOURCE_CHARACTERS // MB} MB of text, the limit.")
    if _dig(fields, "metadata", "kernelspec", "name") not in kernels:
        repairs.append("It named another kernel, or none. The course's Python was used.")
    versions = [_dig(cell, "metadata", "nbgrader", "schema_version") for cell in cells]
    if any(version not in (None, 3) for version in versions):
        repairs.append("Its grading metadata was of another version, and was renewed.")
    stamp = _dig(fields, "metadata", "labkit")
    releases = named_releases(cell.source for cell in sent) or {_text(_dig(stamp, "digest"))}
    return SentNotebook(_own_cells(sent), _text(_dig(stamp, "lab")), repairs, releases - {""})


def _own_cells(cells: list[SentCell]) -> list[SentCell]:
    """Leave out the packed checks, wherever they are, and keep what a student typed beside them."""
    own = []
    for cell in cells:
        source = without_checks(cell.source)
        if source == cell.source or source.strip():
            own.append(replace(cell, source=source))
    return own


def _parse(name: str, content: bytes) -> tuple[Any, list[str]]:
    if len(content) > NOTEBOOK_BYTES:
        raise Unreadable(f"{name} is larger than {NOTEBOOK_BYTES // MB} MB, a notebook's limit.")
    encoding = json.detect_encoding(content)
    text = content.decode(encoding, "replace").strip()
    if not text.strip("\0"):
        raise Unreadable(f"{name} is empty.")
    if not text.startswith("{"):
        kind = next((kind for start, kind in _KINDS.items() if content.startswith(start)), "")
        kind = kind or ("a web page" if text.startswith("<") else "")
        raise Unreadable(f"{name} is {kind and kind + ', '}not a notebook.")
    try:
        fields = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise Unreadable(f"{name} is cut short or damaged: it is not valid JSON.") from None
    if encoding != "utf-8":
        return fields, ["It had a byte-order mark or another encoding, and was converted."]
    if text.count("\ufffd") > content.count("\ufffd".encode()):
        return fields, ["It was not saved as UTF-8, so some characters show as \ufffd."]
    return fields, []


def _cell(cell: dict[str, Any]) -> SentCell:
    kind = cell.get("cell_type")
    is_code = kind == "code" or (kind not in ("markdown", "raw") and "outputs" in cell)
    ids = [_dig(cell, "metadata", "nbgrader", "grade_id"), cell.get("id")]
    ids.append(_dig(cell, "metadata", "id"))  # where Colab keeps it
    source = _text(cell.get("source", cell.get("input")))
    sent = SentCell(is_code, source, [*filter(None, map(_text, ids))], cell.get("attachments"))
    outputs = outputs if isinstance(outputs := cell.get("outputs"), list) else []
    places = [["text"], *(["data", f"text/{kind}"] for kind in ("plain", "markdown", "html"))]
    texts = (_dig(output, *keys) for output in outputs for keys in places)
    sent.saved_text = "\n".join(_text(text) for text in texts if text)
    sent.saved_pictures = [*filter(None, (_dig(output, "data", "image/png") for output in outputs))]
    return sent


def _dig(fields: Any, *keys: str) -> Any:
    for key in keys:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields


def _text(value: Any) -> str:
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return re.sub(r"[\x00\ud800-\udfff]", "", re.sub(r"\r\n?", "\n", text))


_SUPPORT_BYTES = 64_000_000


class _OtherWork(Unreadable):
    """A sound notebook that is not this lab."""


@dataclass
class Copy:
    """One of a student's notebooks that is this lab."""

    file_name: str
    notebook: SentNotebook
    beside: Files  # the files in its folder, such as a module of helpers


@dataclass
class Recognised:
    copies: list[Copy]  # those that differ, the fullest first
    others: Files  # whatever else of their own the student sent
    left_out: list[str]  # why further files that may be this lab are not graded


def recognise(files: Files, lab: Lab) -> Recognised:
    """Find the notebooks to grade, or raise `Unreadable` with the likeliest reason."""
    found, damaged = unpacked(files)
    notebooks, other_work, other_files = dict[str, SentNotebook](), [], list[str]()
    for name, content in found.items():
        if is_archive(content):
            continue
        try:
            notebook = read_notebook(name, content)
            _require_lab(name, notebook, lab)
            notebooks[name] = notebook
        except _OtherWork as fault:
            other_work.append(str(fault))
        except Unreadable as fault:
            (damaged if is_named_as_notebook(name) else other_files).append(str(fault))
    if not notebooks:
        raise Unreadable(why_not(files, damaged + other_work, other_files))
    names = _distinct(notebooks, lab)
    if damaged and not _answered(notebooks[names[0]], lab):
        raise Unreadable(f"{damaged[0]} The other notebook, {names[0]}, has no answers.")
    others = {name: content for name, content in found.items() if name not in notebooks}
    copies = [
        Copy(name, notebooks[name], files_beside(name, others)) for name in names[:MOST_NOTEBOOKS]
    ]
    for copy in (copy for copy in copies if copy.file_name != f"{lab.name}.ipynb"):
        copy.notebook.repairs.insert(0, f"{copy.file_name} was recognised as the {lab.name} lab.")
    left_out = damaged[:3]
    if rest := names[MOST_NOTEBOOKS:]:
        left_out.append(f"Only {MOST_NOTEBOOKS} notebooks are run, so not {', '.join(rest[:5])}.")
    return Recognised(copies, others, left_out)


def is_named_as_notebook(name: str) -> bool:
    exported = name.lower().endswith((".pdf", ".html"))  # as in iris.ipynb - Colab.pdf
    return ".ipynb" in name.lower() and not exported


def _distinct(notebooks: dict[str, SentNotebook], lab: Lab) -> list[str]:
    """Their names, the fullest first, without repeats or a spare copy of the lab as handed out."""

    def fullness(name: str) -> tuple[int, int, bool, str]:
        exact = PurePosixPath(name).name == f"{lab.name}.ipynb"
        return _answered(notebooks[name], lab), _effort(notebooks[name], lab), exact, name

    handed_out = {slot.source for slot in lab.slots}
    kept: dict[str, str] = {}
    for name in sorted(notebooks, key=fullness, reverse=True):
        cells = notebooks[name].cells
        content = repr([(cell.is_code, cell.source, cell.attachments) for cell in cells])
        if content in kept:  # one of the two may have been saved with its outputs
            for twin, cell in zip(notebooks[kept[content]].cells, cells, strict=True):
                twin.saved_text = twin.saved_text or cell.saved_text
        elif not kept or any(cell.source not in handed_out for cell in cells):
            kept[content] = name
    return list(kept.values())


def named_lab(notebook: SentNotebook) -> str:
    """The lab that most of its checks name, or else its metadata."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.is_code)
    votes = Counter(re.findall(r"""labkit\.check\(["']([\w-]{1,50})["']""", code))
    return votes.most_common(1)[0][0] if votes else notebook.lab[:50]


def _require_lab(name: str, notebook: SentNotebook, lab: Lab) -> None:
    code = [cell.source for cell in notebook.cells if cell.is_code]
    defined = {name for source in code for name in names_in(source).binds}
    present = len(defined.intersection(lab.exercises))
    claimed = {cell_id for cell in notebook.cells for cell_id in cell.ids}
    present = max(present, len(claimed.intersection(lab.exercises + lab.questions)))
    says = named_lab(notebook)
    if says and says != lab.name and 2 * present <= len(lab.exercises):
        raise _OtherWork(f"{name} is the {says} lab, not {lab.name}.")
    if present < (1 if says else min(2, len(lab.exercises))):
        raise _OtherWork(f"{name} has none, or too few, of the exercises of {lab.name}.")


def _answered(notebook: SentNotebook, lab: Lab) -> int:
    cells = [names_in(cell.source) for cell in notebook.cells if cell.is_code]
    defined = {name for names in cells for name in names.binds - names.blank}
    return len(defined.intersection(lab.exercises))


def _effort(notebook: SentNotebook, lab: Lab) -> int:
    """The fewer written questions are still blank, the higher."""
    blank = {lab.by_id[name].source for name in lab.questions}
    return -sum(cell.source.strip() in blank for cell in notebook.cells)


def why_not(files: Files, faults: list[str], others: list[str]) -> str:
    sent = [name for name in files if name != TIMESTAMP]
    if not sent:
        return "No file was sent."
    reasons = faults or [why for why in others if why.startswith(f"{sent[0]} ") and len(sent) == 1]
    return " ".join(reasons[:3]) or f"There is no notebook in {', '.join(sent[:5])}."


def files_beside(notebook: str, found: Files) -> Files:
    """The files in the notebook's folder, smallest first, as far as there is room."""
    folder, room, kept = notebook[: notebook.rfind("/") + 1], _SUPPORT_BYTES, {}
    for name in sorted(found, key=lambda name: len(found[name])):
        if name.startswith(folder):
            path = name.removeprefix(folder)
            in_archive = any(f"{folder}{above}" in found for above in PurePosixPath(path).parents)
            if not in_archive and (room := room - len(found[name])) >= 0:
                kept[path] = found[name]
    return kept
