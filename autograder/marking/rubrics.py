"""Change a rubric from the marking page. The master is edited, so that it stays the one source."""

import ast
import json
from dataclasses import replace
from typing import Any

from autograder.course import Course
from autograder.handmarks import HandMarks, Rubric
from autograder.lab import Lab
from autograder.results import read_results
from labkit.commandline import Refusal
from labkit.staging import write_whole


def change_rubric(
    course: Course, name: str, task: str, seen: list[Any], lines: list[dict[str, Any]]
) -> None:
    """Give the task these lines, build the lab, and rescore everyone who has them ticked.

    Each line has `points`, `text`, and `was`: its place in the rubric `seen`, or None if it is new.
    """
    from autograder.build.install import build_course

    before, master = Lab.read(course, course.labs([name])[0]), course.masters / f"{name}.py"
    old = [(float(points), text) for points, text in before.task(task).rubric or []]
    new = [(float(line["points"]), line["text"].strip()) for line in lines]
    if old != [tuple(line) for line in seen]:
        raise Refusal("Someone has changed this rubric meanwhile. Reload the page.")
    if not new or not all(text and 0 <= points < float("inf") for points, text in new):
        raise Refusal(
            "A rubric needs at least one line, each with words and with 0 or more points."
        )
    source = master.read_bytes()
    write_whole({master: _with_rubric(source, task, old, new)})
    try:
        build_course(course, [name], discard_marks=False)
    except BaseException:
        write_whole({master: source})
        raise
    kept = [line for line in lines if line["was"] is not None]
    _carry_over(course, before, task, {old[one["was"]][1]: one["text"].strip() for one in kept})


def _with_rubric(source: bytes, task: str, old: Rubric, new: Rubric) -> bytes:
    """The master, with the list after the task's `rubric=` written anew."""
    bare = source.removeprefix(b"\xef\xbb\xbf")
    node = _rubric_list(bare, task, old)
    lines = bare.splitlines(keepends=True)
    first, last = lines[node.lineno - 1], lines[(node.end_lineno or node.lineno) - 1]
    indent = " " * (len(first) - len(first.lstrip()))
    rows = [f"{indent}    ({n:.10g}, {json.dumps(text, ensure_ascii=False)})," for n, text in new]
    written = ("\r\n" if b"\r\n" in bare else "\n").join(["[", *rows, f"{indent}]"]).encode()
    changed = first[: node.col_offset] + written + last[node.end_col_offset :]
    lines[node.lineno - 1 : node.end_lineno] = [changed]
    return b"".join(lines)


def _rubric_list(source: bytes, task: str, old: Rubric) -> ast.expr:
    try:
        for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
            given = dict(zip(["name", "title", "rubric"], call.args, strict=False))
            given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
            if "rubric" in given and getattr(given.get("name"), "value", None) == task:
                if [tuple(line) for line in ast.literal_eval(given["rubric"])] == old:
                    return given["rubric"]
                break
    except (SyntaxError, TypeError, ValueError):
        pass
    raise Refusal(
        "The master does not have this rubric as a plain list, or has changed since it was built. "
        "Edit the rubric in masters/, then run `autograder build` and `autograder grade`."
    )


def _carry_over(course: Course, before: Lab, task: str, wording: dict[str, str]) -> None:
    """Let ticks follow reworded lines. If no code or test has changed, spare a second grading."""
    after = Lab.read(course, before.name)
    with course.lock(), course.gradebook() as gradebook:
        results = {result.student: result for result in read_results(course, after.name)}
        by_hand = HandMarks(gradebook.db, after)
        by_hand.take_turn()
        for mark in by_hand.read(results):
            if mark.name == task and (given := mark.given) and given.basis.rubric:
                rubric = [(points, wording.get(text, text)) for points, text in given.basis.rubric]
                given = replace(given, basis=replace(given.basis, rubric=rubric))
                by_hand.write(replace(mark, given=given))
        gradebook.db.commit()
        if _what_is_run(before) == _what_is_run(after):
            current = [result for result in results.values() if result.lab_digest == before.digest]
            renewed = [replace(result, lab_digest=after.digest) for result in current]
            write_whole({result.path(course): result.text() for result in renewed})


def _what_is_run(lab: Lab) -> Any:
    code = [slot.source for slot in lab.slots if slot.is_code]
    tested = {name: lab.points[name] for name in lab.tests}
    return code, lab.tests, tested, list(lab.points), lab.files
