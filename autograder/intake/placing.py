"""Decide after which of the student's cells each exercise is tested."""

import builtins

from autograder.intake.matching import Part, defines
from autograder.lab import TEST, Slot
from labkit.checking.names import Origins


def place_test(answer: Slot, parts: list[Part]) -> tuple[int, Part | None]:
    """The position that the tests follow, and the cell that holds the answer, if there is one.

    That is where the student's test cell stands, unless the answer, or something that it needs, is
    only defined further down. A later cell may reuse the name without harm.
    """
    defining = [n for n, part in enumerate(parts) if defines(part.names, answer)]
    written = [n for n in defining if answer.name not in parts[n].names.blank]
    bound = [n for n, part in enumerate(parts) if answer.name in part.names.binds]
    candidates = written or [n for n in bound if n not in defining][:1] or defining
    tests = [n for n, part in enumerate(parts) if _tests(part, answer)]
    if not candidates:
        return (tests[0] if tests else len(parts) - 1), None
    checked = [n for n in candidates if tests and n < tests[-1]]
    holder = (checked or candidates)[-1]
    place = min(n for n in tests if n > holder) if checked else _end_of_section(holder, parts)
    return _below_needs(answer.name, place, parts), parts[holder]


def other_places(answer: Slot, parts: list[Part], first: int, most: int) -> list[tuple[int, Part]]:
    """Where else the answer is worth testing than at `first`, and the cell that holds it there.

    That is at each of the student's checks, and after each cell below `first`, provided that the
    answer or something that it needs is different there. The last `most` such places are returned.
    """
    origins, needed, versions = Origins(), {answer.name}, list[frozenset[str]]()
    version, holder, places = frozenset[str](), None, []
    for position, part in enumerate(parts):
        changed = origins.read(part.names) & needed
        if answer.name not in answer.names.functions:  # a value is not moved by what comes later
            changed &= {answer.name}
        if changed:
            needed, statements = origins.needs(answer.name)
            version = frozenset(statement.text for statement in statements)
        if answer.name in part.names.binds:
            stands_for_it = answer.name in part.names.uses.keys() | part.names.imports
            is_answer = stands_for_it or defines(part.names, answer)
            holder = part if is_answer and answer.name not in part.names.blank else None
        versions.append(version)
        corrects = changed and position > first and not part.is_unchanged
        if holder and (corrects or _tests(part, answer)):
            places.append((position, holder))
    distinct = {versions[place]: (place, holder) for place, holder in places}
    distinct.pop(versions[first], None)
    latest = list(distinct.values())[-most:]
    moved = [(_below_needs(answer.name, place, parts), holder) for place, holder in latest]
    return [(place, holder) for place, holder in moved if versions[place] != versions[first]]


def _below_needs(name: str, place: int, parts: list[Part]) -> int:
    """Move down from `place` until all that the answer needs has been defined."""
    bound = (n for n, part in enumerate(parts) if n > place and name in part.names.binds)
    reused = min(bound, default=len(parts))
    return max([place, *(n for n in _later_needs(name, place, parts) if n < reused)])


def _tests(part: Part, answer: Slot) -> bool:
    return part.slot is not None and part.role == TEST and part.slot.name == answer.name


def _end_of_section(start: int, parts: list[Part]) -> int:
    """The last of the student's own cells that follow an answer and do not reuse its names."""
    own = parts[start].names.functions
    for position, part in enumerate(parts[start + 1 :], start):
        if part.slot or own & part.names.binds:
            return position
    return len(parts) - 1


def _later_needs(name: str, place: int, parts: list[Part]) -> list[int]:
    """The cells below `place` that first define something which `name` uses, directly or not."""
    binder: dict[str, int] = {}
    for position, part in enumerate(parts):
        for bound in part.names.binds - part.names.blank:
            if position <= place or (bound not in binder and not hasattr(builtins, bound)):
                binder[bound] = position
    if binder.get("*", len(parts)) <= place:  # `import *` may have defined anything
        return []
    needed, waiting = {name}, [name] if name in binder else []
    while waiting:
        user = waiting.pop()
        used = parts[binder[user]].names.uses.get(user, set()) & binder.keys()
        waiting += used - needed
        needed |= used
    return [binder[used] for used in needed if binder.get(used, place) > place]
