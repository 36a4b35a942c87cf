"""What a batch came to, and who needs the instructor's attention."""

from dataclasses import dataclass, field

from autograder.inert import plain
from autograder.results import Result


@dataclass
class Summary:
    lab: str
    graded: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)  # in this batch, new or not
    attention: dict[str, list[str]] = field(default_factory=dict)  # by student
    repairs: dict[str, list[str]] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)  # files that are nobody's
    doubts: dict[str, list[str]] = field(default_factory=dict)  # students, by why a mark is held
    to_mark: int = 0  # submissions of the lab that wait for a marker

    @property
    def count(self) -> int:
        return len(self.graded) + len(self.unchanged) + len(self.unreadable)

    def note(self, student: str, name: str, *reasons: str) -> None:
        self.attention.setdefault(_who(student, name), []).extend(reasons)

    def add(self, result: Result, fresh: bool) -> None:
        reasons = list(result.incidents)
        if result.unreadable:
            self.unreadable.append(result.student)
            reasons = [f"Unreadable, so there is no score. {result.unreadable}"]
        else:
            (self.graded if fresh else self.unchanged).append(result.student)
        reasons += [f"Held for a person. {why}" for why in dict.fromkeys(result.held.values())]
        if result.doubt:
            reasons.append(f"Held until you pin a version: {result.doubt}.")
        if reasons:
            self.note(result.student, result.name, *reasons)
        if fresh and result.repairs:
            self.repairs[_who(result.student, result.name)] = result.repairs

    def text(self) -> str:
        lines = []
        for title, notes in ("Repaired:", self.repairs), ("Needs attention:", self.attention):
            if notes:
                lines.append(title)
            for who in sorted(notes):
                lines += [f"  {who}", *(f"    {' '.join(note.split())}" for note in notes[who])]
        for why, students in self.doubts.items():
            lines.append(f"Held for a marker. {why} ({', '.join(students)})")
        if self.strays:
            lines += ["Not graded, because nothing says whose they are:"]
            lines += [f"  {name}" for name in self.strays[:20]]
            if len(self.strays) > 20:
                lines.append(f"  and {len(self.strays) - 20} more")
        lines.append(
            f"{self.lab}: {len(self.graded)} graded, {len(self.unchanged)} unchanged, "
            f"{len(self.unreadable)} unreadable."
        )
        if self.to_mark:
            lines.append(f"Waiting for a marker: {self.to_mark}. Run `autograder mark {self.lab}`.")
        return plain("\n".join(lines))


def _who(student: str, name: str) -> str:
    return f"{student} ({name})" if name else student
