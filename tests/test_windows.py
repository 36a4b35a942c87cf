"""What only Windows finds hard. These run there, or under Wine."""

import subprocess
import sys
import threading

import pytest

from autograder.course import read_folder
from autograder.intake.downloads import safe_id
from autograder.intake.files import Entry, Room, read_entries
from labkit import staging
from labkit.commandline import quoted
from labkit.paths import long_path
from labkit.staging import write_whole

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="it needs Windows")


def test_a_file_left_open_is_named_and_nothing_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "_TRIES", 2)
    first, second = tmp_path / "first", tmp_path / "grades.csv"
    write_whole({first: "old", second: "old"})
    with second.open("rb"), pytest.raises(PermissionError, match="another program.*grades.csv"):
        write_whole({first: "new", second: "new"})
    assert {path.read_bytes() for path in tmp_path.iterdir()} == {b"old"}


def test_a_file_open_for_a_moment_is_waited_for(tmp_path):
    path = tmp_path / "result"
    write_whole({path: "old"})
    threading.Timer(0.2, path.open("rb").close).start()
    write_whole({path: "new"})
    assert path.read_bytes() == b"new"


def test_reserved_and_long_names_are_kept(tmp_path):
    sent = [("aux.py",), ("NUL", "a"), ("notes.",), ("auxiliary",), ("d" * 80, "f" * 200)]
    entries = [Entry(parts, 0, lambda: open("nul", "rb")) for parts in sent]  # noqa: PTH123, SIM115
    files = read_entries(entries, Room())
    assert list(files)[:4] == ["_aux.py", "_NUL/a", "_notes", "auxiliary"]
    write_whole({tmp_path / name: content for name, content in files.items()})
    assert read_folder(long_path(tmp_path)) == files
    assert [safe_id("con"), safe_id("conrad")] == ["~63~on", "conrad"]


@pytest.mark.parametrize("word", ["C:\\cours\\été", "C:\\my course", "O'Brien", "R&D"])
def test_a_printed_command_can_be_pasted(word):
    command = f'"{sys.executable}" -c "import sys; print(ascii(sys.argv[1:]))" {quoted(word)}'
    assert subprocess.check_output(command, shell=True, text=True).strip() == ascii([word])
