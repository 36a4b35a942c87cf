"""Folders, the downloads of three LMSs, archives and their limits."""

import io
import tarfile
import zipfile
from random import Random

import pytest

from autograder.intake import files
from autograder.intake.collecting import collect
from autograder.intake.downloads import is_safe, safe_id
from autograder.intake.files import Room, Unreadable, read_entries, unpacked
from autograder.intake.reading import recognise
from labkit.commandline import Refusal
from tests.autograder.grading.notebooks import write_class, zipped


@pytest.fixture
def sort(pristine_course, tmp_path):
    """Sort a zip of these files, or a folder. Each submission gets its `files` read."""

    def sorted_(source):
        if isinstance(source, dict):
            (tmp_path / "download.zip").write_bytes(zipped(source))
            source = tmp_path / "download.zip"
        with collect(source, pristine_course, "iris") as (submissions, strays):
            for sent in submissions:
                sent.files = read_entries(sent.entries, Room())
        return {sent.student: sent for sent in submissions}, [entry.parts for entry in strays]

    return sorted_


def test_canvas(sort):
    found, strays = sort(
        {
            "doejane_101_9001_iris.ipynb": b"1",
            "doejane_101_9002_lab_2_3_notes.pdf": b"2",
            "doejane_LATE_102_9003_iris-1.ipynb": b"3",
            "müllerzoë_103_text.html": b"4",
            "LATE_anon_a1B2c_9004_iris.ipynb": b"5",
            "anon_12345_9005_1_timestamp.txt": b"6",
            "late_104_9006_timestamp.txt": b"2001-01-01",
            "__MACOSX/._doejane_101_9001_iris.ipynb": b"",
            "readme.txt": b"",
        }
    )
    assert {
        id_: (s.name, s.flagged_late, s.submitted_at, *s.files) for id_, s in found.items()
    } == {
        "101": ("doejane", False, None, "iris.ipynb", "lab_2_3_notes.pdf"),
        "102": ("doejane", True, None, "iris-1.ipynb"),
        "103": ("müllerzoë", False, None, "text.html"),
        "104": ("late", False, None, "sent-timestamp.txt"),
        "anon_a1B2c": ("", True, None, "iris.ipynb"),
        "anon_12345": ("", False, None, "1_timestamp.txt"),
    }
    assert strays == [("readme.txt",)]


@pytest.mark.parametrize(
    "owners",
    [
        {"team_1_1042_9001_a.ipynb": "1042", "lab_1_1043_9002_a.ipynb": "1043"},
        {"team_1_1042_9001_a.ipynb": "1042"},
        {"team_2_LATE_1042_9001_1_a.ipynb": "1042", "team_3_1043_text.html": "1043"},
        {"team_101_1042_9001_a.ipynb": "1042", "team_102_1043_9002_a.ipynb": "1043"},
        {"year_2027_51042_7009001_a.ipynb": "51042", "solo_51043_7009002_a.ipynb": "51043"},
        {"lee_1042_9001_1_a.ipynb": "1042", "kim_7_9002_01_a.ipynb": "7"},
        {"lee_1042_9001_20271234_a.ipynb": "1042", "kim_1043_9002_20271235_a.ipynb": "1043"},
        {"lee_17_9001_2027_a.ipynb": "17", "kim_18_9002_a.ipynb": "18"},
    ],
)
def test_a_number_may_end_a_groups_name_or_begin_a_files(sort, owners):
    found, _ = sort({name: owner.encode() for name, owner in owners.items()})
    assert {id_: [*sent.files.values()] for id_, sent in found.items()} == {
        owner: [owner.encode()] for owner in owners.values()
    }


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace(sort, joint):
    found, strays = sort(
        {
            f"501-77 - Jo Lee-Smith - Jan 9, 2027 1159 PM{joint}lab - old.ipynb": b"1",
            f"501-77 - Jo Lee-Smith - Jan 10, 2027 105 AM{joint}lab - new.ipynb": b"2",
            f"501-77 - Jo Lee-Smith - Jan 10, 2027 1200 PM{joint}plot.png": b"3",
            f"502-77 - Lab - Team 1 - Jan 9, 2027 1201 AM{joint}iris.ipynb": b"4",
            "index.html": b"",
        }
    )
    assert {id_: (s.name, s.submitted_at, *s.files) for id_, s in found.items()} == {
        "501": ("Jo Lee-Smith", "2027-01-10T12:00:00", "plot.png", "lab - new.ipynb"),
        "502": ("Lab - Team 1", "2027-01-09T00:01:00", "iris.ipynb"),
    }
    assert not strays and len(found["501"].earlier) == 2


def test_moodles_default_group_has_no_number(sort):
    found, _ = sort(
        {f"{team}_assignsubmission_file/a.ipynb": b"" for team in ("A_3", "Default group")}
    )
    assert {id_: sent.name for id_, sent in found.items()} == {
        "3": "A",
        "Default group": "Default group",
    }


@pytest.mark.parametrize("joint", ["/", "_", "_/"])
@pytest.mark.parametrize("wrapper", ["", "CL101-Iris-7/"])
def test_moodle(sort, joint, wrapper):
    found, strays = sort(
        {
            f"{wrapper}Zoë O'Neil_17_assignsubmission_file{joint}a_1_2_iris.ipynb": b"1",
            f"{wrapper}Zoë O'Neil_17_assignsubmission_onlinetext{joint}onlinetext.html": b"2",
            f"{wrapper}Zoë O'Neil_18_assignsubmission_file{joint}iris.ipynb": b"3",
        }
    )
    assert {id_: (sent.name, *sent.files) for id_, sent in found.items()} == {
        "17": ("Zoë O'Neil", "a_1_2_iris.ipynb", "onlinetext.html"),
        "18": ("Zoë O'Neil", "iris.ipynb"),
    }
    assert not strays


def test_blind_marking_in_moodle_gives_no_name(sort):
    found, _ = sort({f"Teilnehmer_{n}_assignsubmission_file/iris.ipynb": b"" for n in (1, 2)})
    assert [sent.name for sent in found.values()] == ["", ""]


def test_blackboard(sort):
    found, _ = sort(
        {
            "Lab_1_s_doe_attempt_2026-03-02-10-00-00_iris.ipynb": b"new",
            "Lab_1_s_doe_attempt_2026-03-02-10-00-00.txt": "Name: Jo Doe (s_doe)\r\nAssignment: ",
            "Lab_1_s_doe_attempt_2026-03-01-23-59-00_iris.ipynb": b"old",
            "Lab_1_s_007_attempt_2026-03-01-08-00-00_my_iris.ipynb": b"no receipt",
        }
    )
    assert list(found) == ["s_007", "s_doe"]
    doe = found["s_doe"]
    assert (doe.name, doe.submitted_at) == ("Jo Doe", "2026-03-02T10:00:00")
    assert doe.files["iris.ipynb"] == b"new" and len(doe.earlier) == 1


def test_an_unzipped_download_is_still_one(sort, tmp_path):
    write_class(tmp_path, {"sent": {"doejane_101_9001_iris.ipynb": b"1"}})
    assert list(sort(tmp_path / "sent")[0]) == ["101"]


def test_folders(sort, tmp_path):
    students = {
        "ann": {"lab_1_2_iris.ipynb": b"1", ".ipynb_checkpoints/iris-checkpoint.ipynb": b"old"},
        "bob": {"iris/iris.ipynb": b"2", "iris/timestamp.txt": b"2026-03-01 12:00:00.5 UTC"},
        "cyd": {"timestamp.txt": b"yesterday"},
    }
    folder = write_class(tmp_path / "class", students)
    (folder / "loose.ipynb").touch()
    (folder / "ann" / "link.ipynb").symlink_to(folder / "bob/iris/iris.ipynb")
    found, strays = sort(folder)
    assert {id_: (sent.submitted_at, *sent.files) for id_, sent in found.items()} == {
        "ann": (None, "lab_1_2_iris.ipynb"),
        "bob": ("2026-03-01T12:00:00.500000+00:00", "iris.ipynb", "timestamp.txt"),
        "cyd": (None, "sent-timestamp.txt"),
    }
    assert strays == [("loose.ipynb",)]


def test_a_zipped_folder_of_students(sort):
    assert list(sort({"class/ann/a.ipynb": b"", "class/bob/b.ipynb": b""})[0]) == ["ann", "bob"]
    assert list(sort({"ann/iris/iris.ipynb": b""})[0]) == ["ann"]


def test_mistakes_of_use_are_named(sort, tmp_path, pristine_course, monkeypatch):
    (tmp_path / "cut.zip").write_bytes(zipped({"a/b": b"1"})[:40])
    monkeypatch.setattr(files, "DOWNLOAD_ENTRIES", 2)
    for source, words in [
        (tmp_path / "absent", "does not exist"),
        (tmp_path / "cut.zip", "not a whole zip"),
        (pristine_course.root, "the course itself"),
        ({"loose.ipynb": b""}, "no submission"),
        (dict.fromkeys(["a/1", "a/2", "a/3"], b""), "more than 2 files"),
    ]:
        with pytest.raises(Refusal, match=words):
            sort(source)


def test_no_name_leads_out_of_a_folder(tmp_path):
    names = [
        "../../a",
        "/etc/b",
        "C:\\c",
        "x/../../d",
        "e",
        "e/f",
        "E",
        "g" * 500,
        "h/" * 900 + "i",
    ]
    found, _ = unpacked({"work.zip": zipped({name: name.encode() for name in names})})
    del found["work.zip"]
    assert sorted(found.values()) == sorted(name.encode() for name in names)
    for name, content in found.items():
        assert (tmp_path / name).resolve().is_relative_to(tmp_path / "work.zip")
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)


def test_ids_are_safe_and_stay_apart():
    rng = Random(0)
    ids = {
        "".join(rng.choices('a./\\<>"~3c é\n', k=rng.choice([1, 2, 4, 60]))) for _ in range(3000)
    }
    safe = set(map(safe_id, ids))
    assert len(safe) == len(ids) and all(map(is_safe, safe))
    assert not any(name[0] == "." or set(name) & set('/\\<>"\n') for name in safe)
    for usual in "007", "o'neil", "José García", "j.doe@example.edu":
        assert safe_id(usual) == usual


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)}) if depth else b"core"


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: zipped({"zeros": bytes(3 * files.MB)}), "larger than 2 MB"),
        (lambda: zipped({f"{n}.zip": zipped({"z": bytes(files.MB)}) for n in "abc"}), "than 2 MB"),
        (lambda: zipped({str(n): b"" for n in range(10_001)}), "more than 10,000 files"),
        (lambda: nested(4), "nested more than 3"),
        (lambda: zipped({"iris.ipynb": b"{}"}, zipfile.ZIP_BZIP2), "unusual compression"),
        (lambda: zipped({"iris.ipynb": b"{}" * 50})[:60], "damaged archive"),
        (lambda: b"{" + bytes(files.NOTEBOOK_BYTES), "a notebook's limit"),
        (lambda: b'{"cells": [' + b"{}," * 2000 + b"{}]}", "more than 2,000 cells"),
        (lambda: b'{"a":' * 100_000, "damaged"),
    ],
)
def test_past_a_limit_comes_a_clear_refusal(template, monkeypatch, make, words):
    monkeypatch.setattr(files, "SUBMISSION_BYTES", 2 * files.MB)
    with pytest.raises(Unreadable, match=words):
        recognise({"work": make()}, template)


def test_a_tar_archive_is_opened(template, solved):
    packed, member = io.BytesIO(), tarfile.TarInfo("lab/iris.ipynb")
    member.size = len(solved.bytes())
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        tar.addfile(member, io.BytesIO(solved.bytes()))
    (found,) = recognise({"a.tgz": packed.getvalue()}, template).copies
    assert found.file_name == "a.tgz/lab/iris.ipynb"


def test_an_archive_beside_the_notebook_stays_whole_and_costs_nothing(template, solved):
    beside = {"data.npz": zipped({"a.npy": b"1"}), "deep.zip": nested(4), "lib/mine.py": b"1"}
    assert recognise({"iris.ipynb": solved.bytes(), **beside}, template).copies[0].beside == beside


def test_repeats_and_an_untouched_lab_are_not_graded(template, solved):
    untouched = solved.with_cells(template.notebook["cells"])
    sent = {"iris.ipynb": untouched, "a.ipynb": solved, "b.ipynb": solved}
    found = recognise({name: each.bytes() for name, each in sent.items()}, template)
    assert [copy.file_name for copy in found.copies] == ["b.ipynb"]


def test_a_blank_copy_does_not_stand_in_for_damaged_work(template, solved, blank):
    with pytest.raises(Unreadable, match="cut short"):
        recognise({"iris.ipynb": blank.bytes(), "mine.ipynb": solved.bytes()[:-9]}, template)
