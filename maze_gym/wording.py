"""Words for messages."""


def counted(number: float, noun: str) -> str:
    """As in "1 step" and "2,000 steps"."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"
