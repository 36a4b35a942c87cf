"""The records of the exercises that end each chapter. `autograder build` writes them here."""

import re
from pathlib import Path

from labkit.checking.records import Record, checks_name, read_checks
from labkit.checking.release import UnusableChecks


def is_practice(name: str) -> bool:
    """Whether `name` is a chapter's, such as "chapter 3". No lab's name has a space."""
    return re.fullmatch(r"chapter \d+", name) is not None


def practice_file(name: str) -> Path:
    """Where a chapter's records are. They come with labkit, so the chapter can be moved alone."""
    return Path(__file__).with_name(checks_name(name.replace(" ", "")))


def practice_record(name: str, exercise: str) -> Record:
    """What one exercise of a chapter is checked against."""
    if not practice_file(name).is_file():
        raise UnusableChecks(f"There is no {name} in this version of labkit.")
    records = read_checks(practice_file(name))
    if exercise not in records:
        raise UnusableChecks(f"There is no {exercise!r} in {name}. It has: {', '.join(records)}.")
    return records[exercise]
