"""A Sphinx extension that writes every section's text to a script, for search.js to look through.

Sphinx's own search keeps only stems, so it takes "t-SNE" for the letter t, and it has to fetch a
page to quote it, which a page opened from disk may not do.
"""

import json
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag
from sphinx.application import Sphinx

_PLACES = "section[id], dl.py:has(> dt[id])"  # what a link can lead to
_NOT_TEXT = ".headerlink, .offers, .toctree-wrapper, .explorer, style, script"

_places: list[dict[str, str]] = []


def _gather(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    body = BeautifulSoup(context.get("body", ""), "html.parser")
    for tag in body.select(_NOT_TEXT):
        tag.decompose()
    title = body.h1.get_text() if body.h1 else page
    # The innermost go first, and are cut out, so that each word belongs to one place.
    found = [_describe(tag.extract()) for tag in reversed(body.select(_PLACES))]
    _places.extend({"page": page, "pageTitle": title, **place} for place in reversed(found))


def _describe(place: Tag) -> dict[str, str]:
    heading: Any = place.select_one("dt[id], h1, h2, h3, h4, h5, h6")
    anchor = str(place.get("id") or heading["id"])
    title = anchor if place.name == "dl" else heading.extract().get_text()
    return {"anchor": anchor, "title": title, "text": " ".join(place.get_text().split())}


def _write(app: Sphinx, error: Exception | None) -> None:
    script = f"const PLACES = {json.dumps(_places, ensure_ascii=False)};\n"
    Path(app.outdir, "searchindex.js").write_text(script, encoding="utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", _gather)
    app.connect("build-finished", _write)
    return {"parallel_read_safe": True, "parallel_write_safe": False}
