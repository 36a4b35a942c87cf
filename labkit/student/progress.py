"""Which exercises a student has passed, read from the checks' outputs in the saved notebooks."""

import json
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from labkit.checking.feedback import HEADINGS
from labkit.checking.judge import PASSED, WRONG
from labkit.checking.records import Record, checks_name, read_checks
from labkit.commandline import Refusal


def states(notebook: Path, records: dict[str, Record]) -> dict[str, str]:
    """The state shown by the latest check of each exercise that has been checked."""
    cells = json.loads(notebook.read_bytes())["cells"]
    found = {}
    for cell in sorted(cells, key=lambda cell: cell.get("execution_count") or 0):
        texts = [out.get("text") or out.get("evalue", "") for out in cell.get("outputs", [])]
        lines = "\n".join(map("".join, texts)).splitlines()
        for name, record in records.items():
            for state, heading in HEADINGS.items():
                if any(line.endswith(f"{heading}: {record.title}") for line in lines):
                    found[name] = state
    return found


def show_progress(folder: Path) -> None:
    ending = checks_name("")
    paths = sorted([*folder.glob(f"*{ending}"), *folder.glob(f"labs/*{ending}")])
    if not paths:
        raise Refusal(f"There are no labs in {folder.resolve()}. Name your `labkit start` folder.")
    table = Table("Lab", "Passed", "Wrong so far", "Next", box=None)
    for path in paths:
        lab, records = path.name.removesuffix(ending), read_checks(path)
        try:
            found = states(path.with_name(f"{lab}.ipynb"), records)
        except (OSError, ValueError, KeyError, TypeError):
            table.add_row(Text(lab), "?", "", Text(f"{lab}.ipynb is missing or cannot be read"))
            continue
        left = [name for name in records if found.get(name) != PASSED]
        wrong = ", ".join(name for name in left if found.get(name) == WRONG)
        passed = f"{len(records) - len(left)} of {len(records)}"
        table.add_row(Text(lab), passed, wrong, left[0] if left else "done")
    Console().print(table)
