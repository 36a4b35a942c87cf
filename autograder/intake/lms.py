"""Tell whose each file is in the download of Canvas, Moodle or Blackboard."""

import os.path
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from autograder.intake.files import DAMAGE, Entry, Unreadable
from autograder.intake.submission import Submission, renamed

Sorted = tuple[list[Submission], list[Entry]]
"""The submissions, and the files that are nobody's."""

# Canvas puts names in lower case, so LATE is never part of one.
_CANVAS = re.compile(
    r"(?:(?!LATE_|anon_[A-Za-z0-9]{5}_)(?P<name>.*?)_)?(?P<late>(?:LATE|late)_)?"
    r"(?P<id>anon_[A-Za-z0-9]{5}|\d+)_(?:\d+_(?P<file>.+)|(?P<page>(?:text|link)\.html))",
    re.DOTALL,
)
_MOODLE = re.compile(
    r"(?:[^/]*/)??(?P<name>[^/]*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)",
    re.DOTALL,
)
_BLACKBOARD = re.compile(
    r"(?P<who>.+?_.+?)_attempt_(?P<day>\d{4}-\d\d-\d\d)-(?P<time>\d\d-\d\d-\d\d)"
    r"(?:\.txt|_(?P<file>.+))",
    re.DOTALL,
)
_RECEIPT = re.compile(r"[^:\n]*:\s*(?P<name>.*) \((?P<username>[^()\n]+)\)\s*")


def sort_download(entries: list[Entry]) -> Sorted | None:
    """Sort an LMS's download by student. Return None if this is not one."""
    for system in _moodle, _blackboard, _canvas:
        claimed: set[Entry] = set()
        submissions = list(system(entries, claimed))
        if submissions and 2 * len(claimed) >= len(entries):
            return submissions, [entry for entry in entries if entry not in claimed]
    return None


def _flat(
    pattern: re.Pattern[str], entries: list[Entry], claimed: set[Entry]
) -> Iterator[tuple[re.Match[str], Entry]]:
    for entry in entries:
        if len(entry.parts) == 1 and (match := pattern.fullmatch(entry.parts[0])):
            claimed.add(entry)
            yield match, entry


def _canvas(entries: list[Entry], claimed: set[Entry]) -> Iterator[Submission]:
    found: dict[str, Submission] = {}
    for match, entry in _flat(_CANVAS, entries, claimed):
        sent = found.setdefault(match["id"], Submission(match["id"], name=match["name"] or ""))
        sent.flagged_late |= bool(match["late"])
        sent.entries.append(renamed(entry, match["file"] or match["page"]))
    yield from found.values()


def _moodle(entries: list[Entry], claimed: set[Entry]) -> Iterator[Submission]:
    found: dict[str, Submission] = {}
    for entry in entries:
        if match := _MOODLE.fullmatch("/".join(entry.parts)):
            claimed.add(entry)
            sent = found.setdefault(match["id"], Submission(match["id"], name=match["name"]))
            sent.full_name = True
            sent.entries.append(renamed(entry, match["file"]))
    # Blind marking calls everyone "Participant", in the site's language.
    names = {sent.name for sent in found.values()}
    blind = len(names) == 1 and " " not in names.pop()
    return (replace(sent, name="") if blind else sent for sent in found.values())


def _blackboard(entries: list[Entry], claimed: set[Entry]) -> Iterator[Submission]:
    attempts: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    people: dict[str, re.Match[str]] = {}
    for match, entry in _flat(_BLACKBOARD, entries, claimed):
        files = attempts[match["who"]][f"{match['day']}T{match['time'].replace('-', ':')}"]
        files.append(renamed(entry, match["file"] or "Blackboard receipt.txt"))
        person = None if match["file"] else _RECEIPT.fullmatch(_first_line(entry))
        if person and match["who"].endswith(f"_{person['username']}"):
            people[match["who"]] = person
    # Both the assignment's title and a username may hold underscores. A receipt tells them apart.
    titles = [who.removesuffix(person["username"]) for who, person in people.items()]
    shared = os.path.commonprefix(titles or list(attempts))
    title = shared[: shared.rfind("_") + 1]
    for who, by_time in attempts.items():
        *earlier, latest = sorted(by_time)
        person = people.get(who)
        yield Submission(
            person["username"] if person else who.removeprefix(title),
            by_time[latest],
            name=person["name"] if person else "",
            full_name=True,
            submitted_at=latest,
            earlier=[by_time[time] for time in earlier],
        )


def _first_line(entry: Entry) -> str:
    with suppress(*DAMAGE, Unreadable), entry.open() as stream:
        return stream.readline(1000).decode("utf-8-sig", "replace")
    return ""
