"""Words for messages."""

FULL_SIGHT = (
    "The view is local, and regret is against the optimum with full sight, "
    "which may be out of reach."
)
NO_VERDICT = (
    "No verdict: at γ = 1 the optimal value is not finite here, so values cannot tell good "
    "policies from bad."
)
OTHER_CELLS = (
    "was trained on a maze with other open cells, so what it learned of each state would land on "
    "the wrong cell"
)

_MAX_LISTED = 4


def counted(number: float, noun: str) -> str:
    """As in "1 step" and "2,000 steps"."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def listed(noun: str, places: list[tuple[int, int]]) -> str:
    if len(places) > _MAX_LISTED:
        return f"{counted(len(places), noun)} from {places[0]} to {places[-1]}"
    return f"{noun}{'s' if places[1:] else ''} {' '.join(map(str, places))}"


def percent(chance: float) -> str:
    return f"{chance:.1%}" if chance == 0 or chance >= 0.001 else f"{100 * chance:.2g}%"
