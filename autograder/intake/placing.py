"""Decide after which of the student's cells each exercise is tested."""

import builtins

from autograder.intake.matching import Part, defines
from autograder.lab import TEST, Slot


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
    reused = min((n for n in bound if n > place), default=len(parts))
    needs = [n for n in _later_needs(answer.name, place, parts) if n < reused]
    return max([place, *needs]), parts[holder]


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
    needed, waiting = {name}, [name] * (name in binder)
    while waiting:
        user = waiting.pop()
        used = parts[binder[user]].names.uses.get(user, set()) & binder.keys()
        waiting += used - needed
        needed |= used
    return [binder[used] for used in needed if binder.get(used, place) > place]
