"""A Sphinx extension that writes every section's text to a script, for search.js to look through.

Sphinx's own search keeps only stems, so it takes "t-SNE" for the letter t, and it has to fetch a
page to quote it, which a page opened from disk may not do.
"""

import json
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag
from sphinx.application import Sphinx

_PLACES = "section[id], dt[id]"  # what a link can lead to: sections, terms and functions
_NOT_TEXT = ".headerlink, .offers, .toctree-wrapper, .explorer, style, script"

_places: list[dict[str, str]] = []


def _gather(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    body = BeautifulSoup(context.get("body", ""), "html.parser")
    for tag in body.select(_NOT_TEXT):
        tag.decompose()
    for tag in body.select("br, summary, td, th, dt"):  # or their words would run together
        tag.insert_after(" ")
    title = body.h1.get_text() if body.h1 else page
    # The innermost go first, and are cut out, so that each word belongs to one place.
    found = [_cut_out(tag) for tag in reversed(body.select(_PLACES))]
    _places.extend({"page": page, "pageTitle": title, **place} for place in reversed(found))


def _cut_out(place: Tag) -> dict[str, str]:
    heading: Any = place if place.name == "dt" else place.select_one("h1, h2, h3, h4, h5, h6")
    body: Any = place.find_next_sibling("dd") if place.name == "dt" else place
    anchor, title = str(place["id"]), heading.extract().get_text()
    return {
        "anchor": anchor,
        "title": anchor if "sig" in place.get_attribute_list("class") else title,
        "text": " ".join(body.extract().get_text().split()) if body else "",
    }


def _write(app: Sphinx, error: Exception | None) -> None:
    script = f"const PLACES = {json.dumps(_places, ensure_ascii=False)};\n"
    Path(app.outdir, "searchindex.js").write_text(script, encoding="utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", _gather)
    app.connect("build-finished", _write)
    return {"parallel_read_safe": True, "parallel_write_safe": False}
