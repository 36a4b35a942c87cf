"""Imports go one way: a part of the code imports only from the layers before its own."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = {
    "labkit": """
        paths inputs compute primitives
        commandline staging packing datasets scaling splits own_data distance
        kmeans hierarchy kmedoids
        convex measures checking accelerator
        plots
        widgets
        book
        site
        student
    """,
    "autograder": """
        authoring course inert
        ordinary
        lab results markup
        handmarks
        gradebook build sandbox
        deadlines
        intake
        upgrade release grade
        marking demo
        reports
        lms
        plugins
        cli
    """,
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def parts(package):
    """Each top-level module or subpackage, with the dotted names that its files import."""
    for path in (ROOT / package).rglob("*.py"):
        part = path.relative_to(ROOT / package).parts[0].removesuffix(".py")
        if part not in ("__init__", "__main__", "labs", "practice"):
            yield from ((part, name.split(".")) for name in imported(path))


def layers(package):
    lines = LAYERS[package].strip().splitlines()
    return {part: depth for depth, line in enumerate(lines) for part in line.split()}


@pytest.mark.parametrize("package", LAYERS)
def test_parts_import_only_from_earlier_layers(package):
    layer = layers(package)
    assert {part for part, _ in parts(package)} == set(layer)
    upwards = {
        (part, name[1])
        for part, name in parts(package)
        if name[0] == package and name[1:2] != [part] and len(name) > 1 and name[1] in layer
        if layer[name[1]] >= layer[part]
    }
    assert upwards == set()


def test_labkit_stands_alone_and_its_algorithms_draw_nothing():
    layer = layers("labkit")
    for part, name in parts("labkit"):
        assert name[0] not in ("autograder", "nbgrader"), part
        if layer[part] < layer["plots"]:
            assert name[0] not in ("matplotlib", "seaborn", "ipywidgets"), part
