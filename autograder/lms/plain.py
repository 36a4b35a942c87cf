"""The plain CSV: one row for each student and lab."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from autograder.lms.sheet import as_text, sheet_text, show_number
from autograder.standing import Standing

COLUMNS = [
    *["student", "name", "lab", "status", "auto_score", "auto_max", "manual_score", "manual_max"],
    *["penalty", "score", "max_score", "late", "hours_late", "submitted_at", "note"],
]


def plain_csv(standings: Iterable[Standing]) -> bytes:
    rows = ([as_text(cell) for cell in _cells(standing)] for standing in standings)
    return sheet_text([COLUMNS, *rows]).encode()


def _cells(standing: Standing) -> list[str]:
    lateness = standing.lateness
    values: dict[str, Any] = {
        "late": {True: "yes", False: "no", None: ""}[lateness.late],
        "hours_late": lateness.by and lateness.by / timedelta(hours=1),
        "submitted_at": lateness.submitted_at and lateness.submitted_at.isoformat(" ", "seconds"),
    }
    cells = (values[name] if name in values else getattr(standing, name) for name in COLUMNS)
    return [cell if isinstance(cell, str) else show_number(cell) for cell in cells]
