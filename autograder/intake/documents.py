"""The documents and pictures beside a notebook, and the links to them in its text."""

import base64
import hashlib
import re
from collections import Counter
from pathlib import PurePosixPath
from urllib.parse import unquote

from autograder import inert
from autograder.course import Files
from autograder.intake.downloads import TIMESTAMP
from autograder.intake.files import MB
from autograder.intake.matching import Part
from autograder.lab import Lab

PICTURE_BYTES = 50 * MB  # of the pictures in one notebook's text, in base64

_MOST_LINKS, _LONGEST_ADDRESS = 200, 1000
_PICTURES = "png|jpe?g|gif|webp|svg|bmp|tiff?|heic"
_DOCUMENT = re.compile(
    rf"(?i).*\.({_PICTURES}|pdf|docx?|odt|rtf|pages|txt|md|tex|html?|pptx|ipynb)"
)
_NUMBERED = re.compile(r"(-\d|\(\d\)|-[0-9a-f-]{36})(?=\.\w+$)")  # to avoid a clash of names
_NOT_ANSWERS = {TIMESTAMP, "submission_secret.txt", "Blackboard receipt.txt", "requirements.txt"}
_LINK = re.compile(
    r"!?\[[^\[\]\n]{0,200}\]\((?P<inline>(?:[^()\n]++|\([^()\n]*+\))++)\)"
    r"|<img\b[^<>]{0,300}?\bsrc\s*=\s*(?:\"(?P<double>[^\"]*)\"|'(?P<single>[^']*)'"
    r"|(?P<bare>[^\s<>]+))[^<>]{0,300}>"
    r"|^ {0,3}\[[^\[\]\n]{1,200}\]: *(?P<reference>.+)"
    rf"|(?P<mention>`[^`\n]{{1,200}}\.(?:{_PICTURES})`|(?<![\w-])[\w-]{{1,200}}\.(?:{_PICTURES})\b)",
    re.IGNORECASE | re.MULTILINE,
)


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
        return [name for name in own if name not in self.linked and not self._is_ours(name)]

    def _is_ours(self, name: str) -> bool:
        """Another of the course's notebooks, or its README, as when a student sends the folder."""
        content = self.files[name]
        if PurePosixPath(name).name == "README.md":
            return b"labkit start" in content
        return content.lstrip().startswith(b"{") and b"import labkit" in content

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


def attachments_of(parts: list[Part]) -> dict[str, object]:
    attachments: dict[str, object] = {}
    for part in parts:
        attachments |= part.attachments if isinstance(part.attachments, dict) else {}
    return attachments


def is_named_in(text: str, name: str) -> bool:
    return _bare(name) in _bare(text.replace("/", ""))


def _sum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition("/")[2].casefold())
