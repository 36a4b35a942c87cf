"""Which exercises a student has passed, from the saved notebooks and what checks last said."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from html import escape
from pathlib import Path

from labkit.checking.feedback import HEADINGS, has_a_front_end
from labkit.checking.finding import (
    changed_exercises,
    correction_of,
    installed_release,
    records_to_check,
)
from labkit.checking.history import last_checks
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, WRONG
from labkit.checking.records import Record
from labkit.checking.release import Cell, ids_of, source_of
from labkit.student.folder import FoundLab, labs_in, working_folder_around

_HEADER = "Lab", "Passed", "Wrong so far", "Next"


@dataclass
class Row:
    lab: str
    passed: str
    wrong: str
    next: str


def progress(folder: str | Path = ".") -> None:
    """Show how many exercises you have passed in each lab, and which comes next.

    It reads your saved notebooks, so save first.

    Parameters
    ----------
    folder : str or Path, optional
        Your working folder, or any folder in it. By default, the one that this notebook is in.
    """
    top = working_folder_around(Path(folder)) or Path(folder).resolve()
    rows = progress_rows(top)
    if not rows:
        print(f"There are no labs in {top}.")
    elif has_a_front_end():
        from IPython.display import display

        display({"text/html": _html(rows), "text/plain": as_text(rows)}, raw=True)
    else:
        print(as_text(rows))


def progress_rows(folder: Path) -> list[Row]:
    """A row for each lab. A second copy of one is listed, by its path, once it has been checked."""
    found = list(labs_in(folder))
    usual = {lab.name for lab in found if lab.path == folder / "labs" / f"{lab.name}.ipynb"}
    rows = []
    for lab in sorted(found, key=lambda lab: lab.name):
        path = lab.path.relative_to(folder).as_posix()
        row = _row(lab, lab.name if path == f"labs/{lab.name}.ipynb" else path)
        if row.lab == lab.name or lab.name not in usual or row.wrong or row.passed[0] != "0":
            rows.append(row)
    return rows


def _row(lab: FoundLab, label: str) -> Row:
    own = lab.release or installed_release(lab.name)
    if lab.notebook is None or own is None:
        return Row(label, "?", "", f"{lab.path.name} cannot be read")
    latest = correction_of(own) or own
    changed = changed_exercises(own, latest)
    noted = last_checks(lab.path.parent, lab.name, records_to_check(latest))
    states = {
        name: noted.get(name) if name in changed else _state(lab.notebook["cells"], record, noted)
        for name, record in latest.records.items()
    }
    left = [name for name, state in states.items() if state != PASSED]
    wrong = ", ".join(name for name in left if states[name] == WRONG)
    coming = left[0] if left else "done"
    if latest is not own:
        coming = "corrected since: run labkit.update()"
    return Row(label, f"{len(states) - len(left)} of {len(states)}", wrong, coming)


def _state(cells: list[Cell], record: Record, noted: dict[str, str]) -> str | None:
    """What the notebook shows. Where it shows nothing, or two things, the latest check decides."""

    def authority(cell: Cell) -> tuple[bool, int]:
        count = cell.get("execution_count")
        return f"{record.name}-visible" in ids_of(cell), count if isinstance(count, int) else 0

    shown = [state for cell in sorted(cells, key=authority) for state in _shown(cell, record)]
    if len(set(shown)) == 1:
        return shown[0]
    if shown:
        return noted.get(record.name, shown[-1])
    answers = [source_of(cell) for cell in cells if record.name in ids_of(cell)]
    is_blank = any(_is_blank(answer) for answer in answers)  # as in a fresh copy of the lab
    return None if is_blank else noted.get(record.name)


def _is_blank(answer: str) -> bool:
    stubs = "HERE\n    raise NotImplementedError()", " = ..."
    return answer.rstrip().endswith(stubs) or '"?"' in answer


def _shown(cell: Cell, record: Record) -> Iterator[str]:
    """Not attempted is left out: a check also says that when its answer's cell was not run."""
    headings = {f"{heading}: {record.title}": state for state, heading in HEADINGS.items()}
    for output in cell.get("outputs") or []:
        for line in "".join(output.get("text") or output.get("evalue", "")).splitlines():
            for heading, state in headings.items():
                if line.endswith(heading) and state != NOT_ATTEMPTED:
                    yield state


def as_text(rows: list[Row]) -> str:
    table = [_HEADER, *map(astuple, rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def _html(rows: list[Row]) -> str:
    def line(tag: str, texts: tuple[str, ...]) -> str:
        cells = (f'<{tag} style="text-align: left">{escape(text)}</{tag}>' for text in texts)
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", astuple(row)) for row in rows)
    return f"<table><thead>{line('th', _HEADER)}</thead><tbody>{body}</tbody></table>"
