"""Markdown, mathematics and Python as HTML that runs nothing and fetches nothing, whoever wrote
them, and the templates that pages are made from. A template escapes every other value."""

import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from autograder.mathml import mathml

_BITMAP = re.compile(r"data:image/(png|jpeg|gif);base64,[A-Za-z0-9+/=]+")
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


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


def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default").use(amsmath_plugin)  # this preset takes HTML for text
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    for kind in "math_inline", "math_inline_double", "math_block", "amsmath":
        parser.add_render_rule(kind, _formula)
    parser.add_render_rule("image", _picture)
    parser.add_render_rule("link_open", _link)
    return parser


_PARSER = _parser()


def markdown(text: str) -> Markup:
    """Markdown with its mathematics typeset. Any HTML in it stays text."""
    return Markup(_PARSER.render(text))


def sentence(text: str) -> Markup:
    """Plain text, except that what stands between backticks is code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))


def python(code: str) -> Markup:
    """Code in colour, to go inside a `pre` element."""
    return Markup(highlight(code, _LEXER, _FORMATTER))


TEMPLATES = Path(__file__).parent / "templates"


def _number(value: float) -> str:
    return f"{round(value, 2):g}"


def _counted(count: float, noun: str) -> str:
    return f"{_number(count)} {noun}{'s' * (count != 1)}"


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters |= {
    "markdown": markdown,
    "sentence": sentence,
    "python": python,
    "number": _number,
    "counted": _counted,
}


def render(template: str, **values: Any) -> bytes:
    """The page in UTF-8. A file's name can hold characters that no encoding has."""
    return _ENVIRONMENT.get_template(template).render(values).encode(errors="replace")
