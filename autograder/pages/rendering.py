"""Fill in a template. Every value is escaped, unless a filter has made markup of it."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from autograder.pages import prose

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
    "markdown": prose.markdown,
    "sentence": prose.sentence,
    "python": prose.python,
    "number": _number,
    "counted": _counted,
}


def render(template: str, **values: Any) -> bytes:
    """The page in UTF-8. A file's name can hold characters that no encoding has."""
    return _ENVIRONMENT.get_template(template).render(values).encode(errors="replace")
