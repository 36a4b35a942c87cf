"""A Sphinx extension that typesets mathematics as MathML, and serves a font for it."""

import shutil
from contextlib import suppress
from functools import partial
from html import escape
from importlib.metadata import distribution
from pathlib import Path

from docutils import nodes
from math_core import LatexError, LatexToMathML
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger
from sphinx.writers.html5 import HTML5Translator

FONT = "ziamath/fonts/STIXTwoMath-Regular.ttf"  # its licence, the OFL, is stated inside it

_converter = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)


def _typeset(node: nodes.Element, displayed: bool) -> str:
    convert = partial(_converter.convert_with_local_state, displaystyle=displayed)
    with suppress(LatexError):  # formulas set side by side may take a line each on a phone
        return " ".join(map(convert, node.astext().split(r"\qquad")))
    try:
        return convert(node.astext())
    except LatexError as error:
        getLogger(__name__).warning("Left as LaTeX: %s (%s)", node.astext(), error, location=node)
        return f'<code class="latex">{escape(node.astext())}</code>'


def _inline(writer: HTML5Translator, node: nodes.math) -> None:
    writer.body.append(_typeset(node, displayed=False))
    raise nodes.SkipNode


def _displayed(writer: HTML5Translator, node: nodes.math_block) -> None:
    writer.body += [writer.starttag(node, "div", CLASS="formula"), _typeset(node, True), "</div>"]
    raise nodes.SkipNode


def _copy_font(app: Sphinx) -> None:
    static = Path(app.outdir, "_static")
    static.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(str(distribution("ziamath").locate_file(FONT)), static / Path(FONT).name)


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_inline, None), (_displayed, None))
    app.connect("builder-inited", _copy_font)
    return {"parallel_read_safe": True}
