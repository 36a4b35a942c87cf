"""Make what a student wrote or printed harmless in any viewer, and keep it readable.

Each change is safe whether the viewer takes the spot for text, code or mathematics, so nothing
rests on parsing Markdown the way that the viewer does.
"""

import base64
import re
from contextlib import suppress
from typing import Any

_JOINER = "\u2060"  # invisible
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"(?s)RIFF....WEBP",
    "image/bmp": rb"(?s)BM....\0\0\0\0",
}
_PICTURE = re.compile(r"!\[[^\[\]\n]{0,200}\]\((attachment:|data:image/\w+;base64,)([^()\n]+)\)")
_VERBATIM = re.compile(
    r"(```.{0,3000}?```|`[^`\n]+`|\$\$.{1,1000}?\$\$|\$[^$\n]+\$|\\begin\{.{0,1000}?\\end\{)", re.S
)
_TAG = re.compile(r"<(?=[^\s=])")
_TEX_WITH_REACH = re.compile(
    r"\\(?=(?:href|url|style|class|cssId|data|require|unicode|mmlToken|bbox|def|let"
    r"|(?:re)?new(?:command|environment)|DeclareMathOperator|label)(?![A-Za-z]))"
)
_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_LONGEST = 50_000  # characters between two pictures


def plain(text: str) -> str:
    """Text without colour codes and other control characters."""
    return _CONTROLS.sub("", text)


def picture_kind(content: bytes) -> str | None:
    """The media type of a bitmap that every browser shows."""
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, content)), None)


def picture(kind: str, encoded: Any) -> str | None:
    """The base64 text of an image, if it is a bitmap of the kind that it claims to be."""
    with suppress(ValueError, TypeError):
        content = base64.b64decode(encoded if isinstance(encoded, str) else "".join(encoded))
        if picture_kind(content) == kind:
            return base64.b64encode(content).decode()
    return None


def markdown(text: str, attachments: Any = None) -> str:
    """Markdown with no HTML, links or headings. Attached bitmaps are written into it."""
    pieces = _PICTURE.split(text)
    safe = [_defused(pieces[0])]
    for scheme, address, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        forms = {scheme[5:-8]: address}
        if scheme == "attachment:" and isinstance(attachments, dict):
            forms = attachments.pop(address, None)  # once, or a few words could fill a disk
        safe += [_embedded(forms), _defused(after)]
    return "".join(safe)


def _embedded(forms: Any) -> str:
    for kind, encoded in forms.items() if isinstance(forms, dict) else []:
        if content := picture(kind, encoded):
            return f" ![picture](data:{kind};base64,{content}) "
    return " (a picture that cannot be shown) "


def _defused(text: str) -> str:
    if len(text) > _LONGEST:
        text = f"{text[:_LONGEST]} (Cut here. The submitted file has the rest.)"
    spans = _VERBATIM.split(plain(text))
    spans[0::2] = [span.replace("<", "&lt;") for span in spans[0::2]]
    text = _TAG.sub("< ", "".join(spans))  # in code and mathematics, &lt; would show as it is
    text = re.sub(r"\](?=\(|:)", f"]{_JOINER}", text)
    text = _TEX_WITH_REACH.sub(r"\\ ", text).replace("mermaid", f"{_JOINER}mermaid")
    # A heading's words become an id, which could be that of one of formgrader's fields.
    return re.sub(r"(?m)^([\s>*+\d.)-]{0,40}?)(#|=+[ \t]*$|-+[ \t]*$)", rf"\1{_JOINER}\2", text)


def name(text: str) -> str:
    """A person's name, for formgrader, which puts names into its pages as they are."""
    return " ".join(plain(text).translate(str.maketrans('<>"&', "‹›”＆")).split())[:128]
