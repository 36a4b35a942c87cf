import json
from pathlib import Path

import pytest

import labkit

REFERENCE = Path(__file__).parent / "reference"


@pytest.fixture(scope="session")
def reference():
    """Read a file of tests/reference by its name without the ending."""
    return lambda name: json.loads((REFERENCE / f"{name}.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def reference_rows():
    """The rows that a reference file was computed on."""

    def rows(dataset, values):
        table = labkit.load(dataset)[values["columns"]]
        return (table - table.mean()) / table.std() if values.get("scaled") else table

    return rows
