"""What a rule is, how a record names one, and the rule for an answer in several parts."""

from typing import Any, ClassVar

import numpy as np

DECIMALS = range(3, 10)  # a right value that is rounded to any of these is still right


class Mismatch(Exception):
    """One sentence on how a value differs from the expected one."""


class Rule:
    """A way to compare. Subclasses are dataclasses with JSON fields, so a record can name them."""

    shows_expected: ClassVar[bool] = True  # False where one right answer gives them all away
    decimals: range = range(0)  # the roundings that are let pass
    _by_name: ClassVar[dict[str, type["Rule"]]] = {}

    def __init_subclass__(cls) -> None:
        Rule._by_name[cls.__name__] = cls

    def require(self, got: Any, expected: Any, data: Any) -> None:
        """Raise `Mismatch` unless `got` is a right answer. `data` is what the case is judged on."""
        raise NotImplementedError

    def recognise(self, got: Any, recorded: Any, data: Any) -> None:
        """Raise `Mismatch` unless `got` is the same answer as the one a known mistake gave."""
        self.require(got, recorded, data)

    @property
    def heeds_order(self) -> bool:
        """Whether rows with the same names and values can still be wrong."""
        return False

    @property
    def needs_data(self) -> bool:
        """Whether it measures on what the case is judged on."""
        return False

    def describe(self) -> dict[str, Any]:
        return {"name": type(self).__name__, **vars(self)}

    @staticmethod
    def named(description: dict[str, Any], decimals: range = range(0)) -> "Rule":
        settings = dict(description)
        rule = Rule._by_name[settings.pop("name")](**settings)
        rule.decimals = decimals
        return rule


def near(mine: Any, theirs: Any, rtol: float, atol: float, decimals: range) -> np.ndarray:
    """Where `mine` is close to `theirs`, or is `theirs` rounded to one of these `decimals`."""
    equal = np.asarray(np.isclose(mine, theirs, rtol, atol, equal_nan=True))
    for places in decimals:  # from the coarsest, so what is not within one is within no later one
        within = abs(mine - theirs) <= atol + 0.5 * 10.0**-places + rtol * abs(theirs)
        if not np.any(within & ~equal):
            break
        is_round = np.isclose(mine, np.round(mine, places), rtol=1e-12, atol=0)
        equal = equal | is_round & within
    return equal


class Parts(Rule):
    """A tuple whose parts each have their own rule: `Parts([Partition(), Close()])`."""

    def __init__(self, rules: list[Any]) -> None:
        self.rules = [rule.describe() if isinstance(rule, Rule) else rule for rule in rules]

    def require(self, got: Any, expected: Any, data: Any) -> None:
        self._each("require", got, expected, data)

    def recognise(self, got: Any, recorded: Any, data: Any) -> None:
        self._each("recognise", got, recorded, data)

    @property
    def heeds_order(self) -> bool:
        return any(Rule.named(rule).heeds_order for rule in self.rules)

    @property
    def needs_data(self) -> bool:
        return any(Rule.named(rule).needs_data for rule in self.rules)

    def _each(self, method: str, got: Any, expected: Any, data: Any) -> None:
        if not hasattr(got, "__len__") or isinstance(got, str) or len(got) != len(self.rules):
            raise Mismatch(f"Return {len(self.rules)} things, separated by commas.")
        for number, (rule, mine, theirs) in enumerate(zip(self.rules, got, expected, strict=True)):
            try:
                getattr(Rule.named(rule, self.decimals), method)(mine, theirs, data)
            except Mismatch as mismatch:
                raise Mismatch(f"Part {number + 1} of the result: {mismatch}") from None
