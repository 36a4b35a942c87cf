"""Take from a submitted notebook only what grading needs, however it was saved."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from autograder.intake.files import MB, NOTEBOOK_BYTES, Unreadable

MOST_CELLS = 2000
SOURCE_CHARACTERS = 10 * MB  # code and prose, with the pictures that Colab keeps in prose

_KINDS = {b"%PDF": "a PDF", b"\x89PNG": "an image", b"\xff\xd8\xff": "an image"}


@dataclass
class SentCell:
    is_code: bool
    source: str
    ids: list[str] = field(default_factory=list)  # what it says it is: its grade id, then its id
    attachments: Any = None


@dataclass
class SentNotebook:
    cells: list[SentCell]
    lab: str  # the one that its metadata names
    repairs: list[str]


def read_notebook(name: str, content: bytes) -> SentNotebook:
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
    if _dig(fields, "metadata", "kernelspec", "name") != "python3":
        repairs.append("It named another kernel, or none. The course's Python was used.")
    versions = [_dig(cell, "metadata", "nbgrader", "schema_version") for cell in cells]
    if any(version not in (None, 3) for version in versions):
        repairs.append("Its grading metadata was of another version, and was renewed.")
    return SentNotebook(sent, _text(_dig(fields, "metadata", "labkit", "lab")), repairs)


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
    return SentCell(is_code, source, [*filter(None, map(_text, ids))], cell.get("attachments"))


def _dig(fields: Any, *keys: str) -> Any:
    for key in keys:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields


def _text(value: Any) -> str:
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return re.sub(r"[\x00\ud800-\udfff]", "", re.sub(r"\r\n?", "\n", text))
