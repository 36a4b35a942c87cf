"""What students write and print stays text, as nbconvert renders it for formgrader."""

import base64
from random import Random

import pytest
from bs4 import BeautifulSoup
from nbconvert.filters import markdown2html

from autograder import inert
from autograder.grade.autograded import shown_outputs
from autograder.grade.judging import verdict_on
from autograder.lab import Lab

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n....").decode()
HARMLESS = "p em strong code pre ul ol li blockquote br hr table thead tbody tr th td del div span"
PIECES = [
    *["<script>x</script>", "<img src=x onerror=x>", "<", "script>", "<!--", "<a:b>", "&lt;b&gt;"],
    *["[a](javascript:x)", "[a]", "(javascript:x)", "[a]: javascript:x", "![a](x.png)", "![a]"],
    *["![a](attachment:gone)", f"![a](data:image/svg+xml;base64,{PNG})", "\\href{javascript:x}"],
    *["`", "```", "```mermaid", "$", "$$", "\\begin{a}", "\\end{a}", "\\", "\x00", "\x1b[0m"],
    *["# purity", "> ", "- ", "===", "---", "\n", "\n", "\n\n", " ", "    ", "word"],
]


def page(text, attachments=None):
    return BeautifulSoup(markdown2html(inert.markdown(text, attachments)), "html.parser")


def test_no_mixture_of_markup_comes_alive():
    rng = Random(0)
    for _ in range(800):
        text = "".join(rng.choices(PIECES, k=rng.randrange(1, 9)))
        soup = page(text)
        for tag in soup.find_all(True):
            assert tag.name in HARMLESS.split() and set(tag.attrs) <= {"class", "start"}, text
        assert "\\href" not in soup.text and not soup.select(".mermaid"), text


def test_prose_and_mathematics_stay_readable():
    soup = page("**So** <b>this</b> holds: $a<b$ and $$\\sum_i x_i^2$$\n\n| a |\n|---|\n| 1 |")
    assert soup.strong.text == "So" and soup.td.text == "1"
    assert "<b>this</b> holds: $a< b$ and $$\\sum_i x_i^2$$" in soup.text


def test_only_true_bitmaps_are_shown():
    svg = base64.b64encode(b"<svg onload='x'/>").decode()
    attached = {"a": {"image/png": PNG}, "b": {"image/svg+xml": svg}, "c": {"image/png": svg}}
    soup = page("![](attachment:a) ![](attachment:b) ![](attachment:c)", attached)
    assert [image["src"] for image in soup.find_all("img")] == [f"data:image/png;base64,{PNG}"]


def test_outputs_are_text_and_bitmaps_whatever_the_run_claims():
    kinds = ["text/html", "application/javascript", "image/svg+xml", "image/png", "text/markdown"]
    claimed = [[kind, "<script>x</script>"] for kind in kinds] + [None, [1, 2], ["image/png", PNG]]
    assert [output["data"] for output in shown_outputs({"outputs": claimed})] == [
        {"text/plain": "<script>x</script>"},
        {"text/plain": "<script>x</script>"},
        {"text/markdown": "&lt;script>x&lt;/script>", "text/plain": "<script>x</script>"},
        {"image/png": PNG},
    ]


@pytest.mark.parametrize("outcomes", [None, [], [{}] * 3, [1] * 3, [{"value": {"type": 1}}] * 3])
def test_forged_outcomes_earn_nothing(pristine_course, outcomes):
    record = Lab.read(pristine_course, "iris").records["purity-hidden"]
    assert verdict_on(record, {"outcomes": outcomes}).state == "wrong"
