"""Markdown, mathematics and Python as HTML that runs nothing and fetches nothing, whoever wrote
them, and the templates that pages are made from. A template escapes every other value."""

import re
from collections.abc import Sequence
from contextlib import suppress
from html import escape, unescape
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

_BITMAP = re.compile(r"data:image/(png|jpeg|gif);base64,[A-Za-z0-9+/=]+")
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)
_TYPESETTER = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
_MOST_COMMANDS = 400  # in one formula, with its braces: the typesetter's stack is not endless
_MACROS_OR_LINKS = re.compile(r"\\(?:[egx]?def|let|\w*command|(?:eq)?ref)(?![A-Za-z])")
_COLUMNS = re.compile(r"\S(?: {2,}|\t)\S.*(?: {2,}|\t)\S|\S(?: {3,}|\t)\S")


def mathml(tex: str, block: bool) -> str:
    """A formula as MathML, which browsers typeset by themselves, or else its source as code."""
    if len(re.findall(r"[\\{^_]", tex)) <= _MOST_COMMANDS and not _MACROS_OR_LINKS.search(tex):
        with suppress(LatexError, UnicodeError):
            unlabelled = re.sub(r"\\label\s*\{[^{}]*\}", "", tex)
            markup = _TYPESETTER.convert_with_local_state(unlabelled, displaystyle=block)
            if ' id="' not in markup:
                return markup
    return f"<code>{escape(tex)}</code>"


def _formula(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    if tokens[index].type == "math_inline":
        return mathml(tokens[index].content, block=False)
    return f'<span class="formula">{mathml(tokens[index].content, block=True)}</span>'


def _picture(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    address, words = str(tokens[index].attrs["src"]), escape(tokens[index].content or "picture")
    return f'<img src="{address}" alt="{words}">' if _BITMAP.fullmatch(address) else f"({words})"


def _link(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """A marker may point to a web page. An address within the course would lead nowhere."""
    address = str(tokens[index].attrs["href"])
    on_the_web = address.startswith(("https://", "http://"))
    return f'<a href="{escape(address)}" rel="noreferrer">' if on_the_web else "<a>"


def _keep_columns(state: StateCore) -> None:
    """A table that was laid out with spaces, as pandas prints one, is shown as it was typed."""
    lines, tokens = state.src.split("\n"), state.tokens
    for place in reversed(range(len(tokens))):
        if tokens[place].type == "paragraph_open" and tokens[place].level == 0:
            typed = lines[slice(*tokens[place].map or [0])]
            if sum(bool(_COLUMNS.search(line)) for line in typed) > 1:
                table = Token("code_block", "code", 0, content=unescape("\n".join(typed)))
                tokens[place : place + 3] = [table]


def _parser(freehand: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"breaks": freehand})  # this preset takes HTML for text
    dollars = {"allow_labels": False, "allow_digits": False, "allow_space": not freehand}
    parser.use(amsmath_plugin).use(dollarmath_plugin, double_inline=True, **dollars)
    for kind in "math_inline", "math_inline_double", "math_block", "amsmath":
        parser.add_render_rule(kind, _formula)
    parser.add_render_rule("image", _picture)
    parser.add_render_rule("link_open", _link)
    if freehand:
        parser.disable("code")  # the heading of a printed table is often indented
        parser.core.ruler.after("block", "columns", _keep_columns)
    return parser


_PARSER, _FREEHAND = _parser(freehand=False), _parser(freehand=True)


def markdown(text: str) -> Markup:
    """Markdown with its mathematics typeset. Any HTML in it stays text."""
    return Markup(_PARSER.render(text))


def freehand(text: str) -> Markup:
    """Markdown from a student or a marker, which keeps its line breaks, columns and prices.

    As in Pandoc, a formula has no space just inside its dollar signs, and no digit just outside.
    """
    return Markup(_FREEHAND.render(text))


def sentence(text: str) -> Markup:
    """Plain text, except that what stands between backticks is code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))


def python(code: str) -> Markup:
    """Code in colour, to go inside a `pre` element."""
    return Markup(highlight(code, _LEXER, _FORMATTER))


TEMPLATES = Path(__file__).parent / "templates"


def number(value: float) -> str:
    return f"{round(value, 2):g}"


def _counted(count: float, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{number(count)} {noun}s"


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters |= {
    "markdown": markdown,
    "freehand": freehand,
    "sentence": sentence,
    "python": python,
    "number": number,
    "counted": _counted,
}


def macros(template: str) -> Any:
    """A template's macros, as functions."""
    return _ENVIRONMENT.get_template(template).module


def render(template: str, **values: Any) -> bytes:
    """The page in UTF-8. A file's name can hold characters that no encoding has."""
    return _ENVIRONMENT.get_template(template).render(values).encode(errors="replace")
