"""One student's attempt at one exercise: what its two tests found, taken together."""

from dataclasses import dataclass

from autograder.outline import hidden_id, visible_id
from autograder.results import Result
from labkit.checking.judge import NOT_ATTEMPTED, PASSED, WRONG, Verdict

VISIBLE_ONLY = "visible only"


@dataclass
class Attempt:
    visible: Verdict
    hidden: Verdict

    @classmethod
    def at(cls, exercise: str, result: Result | None) -> "Attempt | None":
        """None for a written question, and for work that nbgrader graded by itself."""
        if not result or visible_id(exercise) not in result.verdicts:
            return None
        return cls(result.verdicts[visible_id(exercise)], result.verdicts[hidden_id(exercise)])

    @property
    def state(self) -> str:
        if self.visible.state == PASSED:
            return PASSED if self.hidden.state == PASSED else VISIBLE_ONLY
        blank = self.visible.state == self.hidden.state == NOT_ATTEMPTED
        return NOT_ATTEMPTED if blank else WRONG

    @property
    def same_fault(self) -> bool:
        """Whether the hidden cases add nothing. They need not tell two mistakes apart."""
        named = self.visible.mistakes.keys()
        return bool(named) and named <= self.hidden.mistakes.keys()

    @property
    def mistakes(self) -> dict[str, str]:
        return self.visible.mistakes | ({} if self.same_fault else self.hidden.mistakes)
