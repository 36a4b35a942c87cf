"""A lab as markers and reports need it: titles, points, rubrics and model answers.

It is kept outside `source/`, because nbgrader copies that folder's other files to students.
"""

import hashlib
import json
from dataclasses import dataclass

from autograder.course import Course


def visible_id(exercise: str) -> str:
    """The name of an exercise's visible test, in notebooks and in the gradebook."""
    return f"{exercise}-visible"


def hidden_id(exercise: str) -> str:
    return f"{exercise}-hidden"


def content_id(source: str) -> str:
    """The id of a cell that belongs to no task. It stays the same from build to build."""
    return hashlib.sha256(source.encode()).hexdigest()[:10]


@dataclass
class Item:
    name: str  # also the id of the cell that holds the answer
    title: str
    label: str  # such as "Exercise 3" or "Question 1"
    points: dict[str, float]  # by name in the gradebook: two tests, or one written answer
    rubric: list[tuple[float, str]] | None = None  # only a written question has one
    model_answer: str = ""


@dataclass
class Outline:
    lab: str
    title: str
    items: list[Item]


def read_outline(course: Course, lab: str) -> Outline:
    course.labs([lab])
    fields = json.loads(course.outline(lab).read_bytes())
    return Outline(**{**fields, "items": [Item(**item) for item in fields["items"]]})
