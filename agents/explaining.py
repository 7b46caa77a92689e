"""How an agent says what its update was, for the lab to show with that step's numbers in it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple, Protocol, TypeVar

from .step import Step

MOST_CALLS = 12  # Of one function in one step. A page has no room for more equations.


class Term(NamedTuple):
    symbol: str
    value: float
    meaning: str = ""


@dataclass(frozen=True)
class Equation:
    """All is plain text. To the right of its ← or =, `symbols` has terms and arithmetic."""

    symbols: str  # Such as "Q(s,a) ← Q(s,a) + α × δ".
    terms: Sequence[Term]
    result: float  # Read from the agent, not worked out again.
    state: int | None = None
    action: int | None = None
    title: str = ""

    @property
    def numbers(self) -> str:
        """The right side, with each term's number in its place."""
        right = re.split("[←=]", self.symbols, maxsplit=1)[-1].strip()
        shown = {term.symbol: _shown(term.value) for term in self.terms}
        symbols = "|".join(map(re.escape, sorted(shown, key=len, reverse=True)))
        pattern = rf"(?<!\w)(?:{symbols})(?!\w)"
        return re.sub(pattern, lambda found: shown[found[0]], right) if shown else right


class Call(NamedTuple):
    """One call that the rule made."""

    caller: SimpleNamespace  # The variables of the function that made it, as they then were.
    result: float  # What it returned.
    before: SimpleNamespace  # The learner, as the call began.
    after: SimpleNamespace  # As the next such call began, or else as the step ended.


class Moment(Protocol):
    """One step of a tabular agent."""

    step: Step
    before: SimpleNamespace  # The learner: its settings and its arrays.
    after: SimpleNamespace
    variables: SimpleNamespace  # Those of `learn`, as it returned.

    def calls(self, function: Callable[..., object]) -> list[Call]:
        """The first calls that `learn` made of this function, however deep."""


class Descent(NamedTuple):
    """The last call of `descend` in a neural agent's update."""

    loss: float
    variables: SimpleNamespace  # Those of `update`, as they then were. `self` is among them.


Explanation = Callable[[Moment], Iterable[Equation]] | Callable[[Descent], Iterable[Equation]]
ExplanationType = TypeVar("ExplanationType", bound=Explanation)

_explanations: dict[object, Explanation] = {}
EXPLANATIONS: Mapping[object, Explanation] = _explanations


def explains(rule: Callable[..., object]) -> Callable[[ExplanationType], ExplanationType]:
    """Marks the function that gives the equations of a tabular `learn` or a neural `update`.

    It goes with the rule and not with the class, so a subclass with another rule is not given it.
    """

    def register(explanation: ExplanationType) -> ExplanationType:
        _explanations[rule] = explanation
        return explanation

    return register


def _shown(value: float) -> str:
    text = f"{value + 0.0:.6g}"
    return f"(−{text[1:]})" if value < 0 else text
