"""TeX as MathML, which browsers typeset with no script and no network."""

import html
import re
from contextlib import suppress
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

_LONGEST = 5000  # characters in one formula
_MACROS = re.compile(r"\\(?:def|(?:re)?new(?:command|environment))(?![A-Za-z])")  # can run away
_ATTRIBUTES = """
    accent columnalign display displaystyle fence form largeop linethickness mathvariant
    movablelimits scriptlevel separator stretchy
"""
_LENGTHS = {"lspace", "maxsize", "minsize", "rspace", "width"}
_MODEST_LENGTH = re.compile(r"\d(\.\d+)?(em|ex|pt|px)?")


def mathml(tex: str, block: bool) -> str:
    """The formula's markup, or its source as code if it cannot be typeset."""
    # latex2mathml takes the alignment marks of `aligned` for text.
    known = re.sub(r"(\\(?:begin|end))\{aligned\}", r"\1{align*}", tex)
    known = re.sub(r"\\(?:begin|end)\{equation\*?\}", "", known)
    if len(tex) <= _LONGEST and not _MACROS.search(tex):
        with suppress(Exception):  # bad TeX raises errors of many unrelated kinds
            return _markup(convert_to_element(known, display="block" if block else "inline"))
    return f"<code>{html.escape(tex)}</code>"


def _markup(element: Element) -> str:
    r"""latex2mathml's own writer would let \text{<b>} through as a tag, and \href as a link."""
    kept = "".join(
        f' {name}="{html.escape(value)}"'
        for name, value in element.items()
        if name in _ATTRIBUTES.split() or (name in _LENGTHS and _MODEST_LENGTH.fullmatch(value))
    )
    text = html.escape(html.unescape(element.text or ""))
    return f"<{element.tag}{kept}>{text}{''.join(map(_markup, element))}</{element.tag}>"
