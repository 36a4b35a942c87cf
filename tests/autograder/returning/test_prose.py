from random import Random

import pytest
from bs4 import BeautifulSoup

from autograder.markup import freehand, markdown, python, sentence

PIECES = [
    *"$`{}[]()!#*|\"'<>&\\\n",
    "$$",
    "```",
    "\n\n",
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "&lt;script&gt;",
    r"$\text{<script>}$",
    r"$\text{&lt;script&gt;}$",
    r"$\href{javascript:alert(1)}{x}$",
    r"$\style{position:fixed}{x}$",
    r'$\color{red" onclick="alert(1)}{x}$',
    r"\begin{align}<script>\end{align}",
    "[x](javascript:alert(1))",
    "![x](picture.png)",
    "![x](data:image/svg+xml;base64,AAAA)",
    "$$x$$ (purity)",
    r"\begin{align}a\label{next}\end{align}",
    r"$\eqref{next}$",
    "a   <script>   b\nc   &lt;img&gt;   d",
]


def parsed(markup):
    return BeautifulSoup(markup, "html.parser")


def test_no_text_becomes_a_script_a_request_or_an_id():
    rng = Random(0)
    for text in [*PIECES, *("".join(rng.choices(PIECES, k=8)) for _ in range(300))]:
        for element in parsed(
            markdown(text) + freehand(text) + sentence(text) + python(text)
        ).find_all():
            assert element.name not in ("script", "img"), text
            assert not {"href", "src", "id", "onclick"} & element.attrs.keys(), text
            assert "position" not in element.get("style", ""), text


def test_mathematics_is_typeset_and_prices_are_not():
    page = parsed(markdown("If $a < b^2$\n\nFrom $5 to $6\n\n$$\\frac{1}{n}$$"))
    assert [formula.text for formula in page("math")] == ["a<b2", "1n"]
    assert page.msup and page.mfrac and "From $5 to $6" in page.text
    aligned = parsed(markdown(r"$$\begin{aligned} a &= 1 \\ b &= 2 \end{aligned}$$"))
    assert len(aligned("mtr")) == 2 and "&" not in aligned.text


@pytest.mark.parametrize(
    "words", ["$5 and $10", "5$ or 10$", "US$ 5, not US$ 10", "$5-$10", "Is it $5, or is it in $?"]
)
def test_a_comment_keeps_its_prices_and_line_breaks(words):
    page = parsed(freehand(f"{words}\nThen $k$ rises."))
    assert page.text.strip() == f"{words}\nThen k rises." and page.br and len(page("math")) == 1


def test_a_table_laid_out_with_spaces_keeps_its_columns():
    table = "       0   1\nsetosa     50   0\nvirginica   0  14"
    page = parsed(freehand(f"One.  Two.\nThree.  Four.\n\n{table}"))
    assert [block.text for block in page("pre")] == [table]


@pytest.mark.parametrize("tex", ["x^", r"\left( x", "{" * 2000, r"\def\a{\a\a}\a"])
def test_broken_mathematics_is_shown_as_it_was_typed(tex):
    assert parsed(markdown(f"${tex}$")).code.text == tex
