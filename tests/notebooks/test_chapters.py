"""Every notebook that is read rather than answered runs cleanly and says what it computes.

`claims/<notebook>.py` runs in the notebook's kernel after its last cell. There, `says(text)`
asserts that the prose holds `text`, which the claim builds from the computed values.
"""

import ast
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from labkit.paths import NOTEBOOKS

READ = sorted([*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("chapters/*.ipynb")])
EVERY = sorted([*READ, *NOTEBOOKS.glob("labs/*.ipynb")])
CLAIMS = Path(__file__).parent / "claims"

SAYS = """
def says(text):
    assert " ".join(text.split()) in {prose!r}, f"the prose does not say: {{text}}"
"""
MOVE_EVERY_CONTROL = """
from labkit.widgets import Explorer as _Explorer

_explorers = [shown for shown in Out.values() if isinstance(shown, _Explorer)]
assert _explorers or not {needs_one}, "a chapter has something to move"
for _explorer in _explorers:
    _, _image, _caption = _explorer.widget.children
    for _name, _control in _explorer.inputs.items():
        _start, _seen = _control.index, {{(bytes(_image.value), _caption.value)}}
        for _control.index in (0, len(_control.options) - 1, _start):
            _seen.add((bytes(_image.value), _caption.value))
        assert len(_seen) > 1, f"moving {{_name}} changes nothing"
"""


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def prose_of(notebook):
    text = " ".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return " ".join(text.split())


@pytest.mark.slow
@each(READ)
def test_runs_cleanly_and_its_claims_hold(path, tmp_path):
    notebook = nbformat.read(path, 4)
    own_cells = list(notebook.cells)
    is_chapter = path.parent.name == "chapters"
    claims = CLAIMS / f"{path.stem}.py"
    extra = [SAYS.format(prose=prose_of(notebook)), MOVE_EVERY_CONTROL.format(needs_one=is_chapter)]
    if is_chapter or claims.exists():
        extra.append(claims.read_text(encoding="utf-8"))
    notebook.cells += map(nbformat.v4.new_code_cell, extra)
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()

    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            assert output.output_type != "error" and output.get("name") != "stderr", output
    for cell, following in zip(own_cells, [*own_cells[1:], None], strict=True):
        kinds = {kind for output in cell.get("outputs", []) for kind in output.get("data", {})}
        if "image/png" in kinds:
            assert following and following.cell_type == "markdown", f"what to see: {cell.source}"
            alt = cell.metadata.get("mystnb", {}).get("image", {}).get("alt")
            assert alt or any("widget" in kind for kind in kinds), f"no alt text: {cell.source}"


@each(EVERY)
def test_is_stored_without_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "python3"
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@each(sorted(NOTEBOOKS.glob("chapters/*.ipynb")))
def test_chapter_code_keeps_to_what_a_beginner_knows(path):
    for cell in nbformat.read(path, 4).cells:
        for node in ast.walk(ast.parse(cell.source if cell.cell_type == "code" else "")):
            assert not isinstance(node, ast.Starred | ast.BitOr | ast.NamedExpr), cell.source
            assert not (isinstance(node, ast.keyword) and node.arg in (None, "strict")), cell.source


@each(EVERY)
def test_links_lead_somewhere(path):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose_of(nbformat.read(path, 4)))
    assert [link for link in links if not (path.parent / link).exists()] == []
