"""Words for messages."""

_MAX_LISTED = 4


def counted(number: float, noun: str) -> str:
    """As in "1 step" and "2,000 steps"."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def listed(noun: str, places: list[tuple[int, int]]) -> str:
    if len(places) > _MAX_LISTED:
        return f"{counted(len(places), noun)} from {places[0]} to {places[-1]}"
    return f"{noun}{'s' if places[1:] else ''} {' '.join(map(str, places))}"
