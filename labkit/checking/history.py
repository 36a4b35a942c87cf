"""What the checks in a folder last said, noted in a hidden file there for `labkit.progress`.

A notebook's outputs are not enough: they carry no time, and when Run All stops at an error, Jupyter
has already wiped the outputs below it.
"""

import json
from contextlib import suppress
from pathlib import Path

from labkit.checking.records import Record
from labkit.checking.release import demands

HISTORY = ".labkit-checks"


def note_check(folder: Path, lab: str, record: Record, state: str) -> None:
    """Add a line. A check must still work in a folder that cannot be written."""
    with suppress(OSError), (folder / HISTORY).open("a", encoding="utf-8") as history:
        history.write(json.dumps([lab, record.name, demands(record), state]) + "\n")


def last_checks(folder: Path, lab: str, records: dict[str, Record]) -> dict[str, str]:
    """The latest state of each exercise, leaving out checks from before it was corrected."""
    current = {(lab, name, demands(record)) for name, record in records.items()}
    states = {}
    with suppress(OSError):
        for line in (folder / HISTORY).read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                *checked, state = json.loads(line)
                if tuple(checked) in current:
                    states[checked[1]] = state
    return states
