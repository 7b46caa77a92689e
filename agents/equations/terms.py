"""Terms that several equations share."""

from collections.abc import Iterable

from ..explaining import Term

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def numbered(symbol: str, number: int) -> str:
    return symbol + str(number).translate(_SUBSCRIPTS)


def discount(gamma: float) -> Term:
    return Term("γ", gamma, "the discount")


def expectation(
    outcomes: Iterable[tuple[float, float, float]], future: str, gamma: float
) -> tuple[str, list[Term]]:
    """Σ p (r + γ future) written out, from each outcome's three. `future` has {} for the state."""
    parts, terms = [], [discount(gamma)]
    for number, (chance, reward, value) in enumerate(outcomes, start=1):
        p, r, ahead = numbered("p", number), numbered("r", number), numbered("s", number)
        parts.append(f"{p} × ({r} + γ × {future.format(ahead)})")
        terms += [
            Term(p, chance, f"the chance of outcome {number}"),
            Term(r, reward, "its reward"),
            Term(future.format(ahead), value, "the value of where it leads; 0 at an end"),
        ]
    return " + ".join(parts), terms
