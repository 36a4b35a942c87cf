"""Fill a student's working folder, and bring its labs up to date without losing any work."""

import json
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from labkit.checking.finding import HOW_TO_UPDATE, IN_A_BROWSER
from labkit.checking.records import checks_name
from labkit.checking.release import Release, file_digest, read_notebook, release_in
from labkit.paths import NOTEBOOKS, files_in
from labkit.staging import write_whole
from labkit.student.corrections import AHEAD, ANOTHER_COURSE, bring_up_to_date, standing
from labkit.student.folder import EARLIER, FoundLab, labs_in, working_folder_around

_IF_OPEN = """
If a lab named above is open, choose File > Reload Notebook from Disk.
But if you have typed in it since saving, save it (choose Overwrite) and update again."""


def update(folder: str | Path = ".") -> None:
    """Bring your saved labs up to date with the installed course, and copy any missing notebook.

    Your answers and added cells are kept, and so is each notebook as it was, in `earlier`.

    Parameters
    ----------
    folder : str or Path, optional
        Your working folder, or any folder with labs. By default, the one that this notebook is in.
    """
    if IN_A_BROWSER:
        lines = [HOW_TO_UPDATE]
    elif top := working_folder_around(Path(folder)):
        lines = fill(top)
    elif any(labs_in(Path(folder))):
        lines = correct_labs(Path(folder)) or ["Your labs are up to date with what is installed."]
    else:
        lines = [
            f"There are no saved labs in {Path(folder).resolve()}. On Colab, download your "
            "notebook, upload it to the Files pane, run this again, and open the file it changes."
        ]
    print("\n".join(lines))


def fill(folder: Path) -> list[str]:
    """Copy what is missing and correct what is not. Return what to tell the student."""
    copied, kept = copy_course(folder)
    counts = f"{folder.resolve()}: {len(copied)} notebooks copied, {len(kept)} of yours kept."
    return [counts, *correct_labs(folder)]


def copy_course(folder: Path) -> tuple[list[str], list[str]]:
    """Copy what is missing. Return the notebooks copied and the notebooks kept."""
    files = {n: path for n, path in files_in(NOTEBOOKS).items() if not n.startswith("solutions/")}
    missing = [name for name in files if not os.path.lexists(folder / name)]
    for name, path in files.items():
        # A checks file must match its notebook, so it is renewed only together with it.
        if name in missing or name.replace(checks_name(""), ".ipynb") in missing:
            write_whole({folder / name: path.read_bytes()})
    notebooks = [name for name in files if name.endswith(".ipynb")]
    return [n for n in notebooks if n in missing], [n for n in notebooks if n not in missing]


def correct_labs(folder: Path) -> list[str]:
    """Update every copy of a lab, whatever it is called. Return what to tell the student."""
    lines, any_changed = [], False
    for lab in list(labs_in(folder)):
        name = lab.path.relative_to(folder).as_posix()
        try:
            changes = _correct(lab)
        except _LeftAlone as why:
            lines.append(f"{name} {why}")
        except OSError as error:
            lines.append(f"{name} could not be brought up to date: {error.strerror}.")
        else:
            if changes:
                kept = Path(name).with_name(EARLIER).as_posix()
                lines.append(f"{name} is now up to date. As it was before, it is in {kept}.")
                lines += [f"  - {change}" for change in changes]
                any_changed = True
    return [*lines, _IF_OPEN] if any_changed else lines


class _LeftAlone(Exception):
    """The message says why, after the notebook's name."""


def _correct(lab: FoundLab) -> list[str]:
    installed = NOTEBOOKS / "labs" / f"{lab.name}.ipynb"
    if not installed.is_file():
        return []
    if lab.notebook is None:
        raise _LeftAlone("cannot be read. For a fresh copy, rename it and do this again.")
    released = read_notebook(installed)
    if (release := release_in(released)) is None:  # from a course not built since format 1
        return []
    if (stands := standing(lab.notebook, release)) == AHEAD:
        raise _LeftAlone(
            "is newer than the installed course, and is left as it is. Install the latest bundle."
        )
    if stands == ANOTHER_COURSE and lab.path.parts[-2:] == ("labs", installed.name):
        beside = lab.path.with_stem(f"{lab.name}-{release.course}")
        if not os.path.lexists(beside):
            write_whole({beside: installed.read_bytes()})
        raise _LeftAlone(
            f"is another course's, and is left as it is. This course's is {beside.name}."
        )
    if (update := bring_up_to_date(lab.notebook, released, lab.release)) is None:
        return []
    text = json.dumps(update.notebook, indent=1, ensure_ascii=False, sort_keys=True) + "\n"
    new = dict(_changed_files(lab, release)) | {lab.path: text.encode(errors="backslashreplace")}
    kept = {_earlier_name(path, lab): path.read_bytes() for path in new if path.exists()}
    write_whole(kept | {path.resolve(): content for path, content in new.items()})
    return update.changes or ["Only the cell that loads the checks was renewed."]


def _changed_files(lab: FoundLab, release: Release) -> Iterator[tuple[Path, bytes]]:
    """The files beside the notebook that the correction changes."""
    before = lab.release.files if lab.release else {}
    for name, digest in release.files.items():
        path = lab.path.parent / name
        has_it = path.is_file() and file_digest(path.read_bytes()) == digest
        if before.get(name) != digest and not has_it:
            yield path, (NOTEBOOKS / "labs" / name).read_bytes()


def _earlier_name(path: Path, lab: FoundLab) -> Path:
    """A name that is free, so that no earlier copy replaces another."""
    folder = lab.path.parent
    kept = folder / EARLIER / path.relative_to(folder)
    kept = kept.with_stem(f"{path.stem} until {datetime.now():%Y-%m-%d %H.%M.%S}")
    while os.path.lexists(kept):
        kept = kept.with_stem(f"{kept.stem}+")
    return kept
