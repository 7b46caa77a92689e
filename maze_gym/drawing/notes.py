"""How a world's rewards and jumps are marked in text and in pictures."""

from ..floor_plan import FloorPlan
from ..rules import Position, Target
from ..wording import listed

_MAX_NOTES = 12


def marks(maze: FloorPlan) -> dict[Position, str]:
    """One character for each cell that has a rule of its own."""
    rules = maze.rules
    paying = {place: "$" if pay > 0 else "!" for place, pay in rules.cell_reward.items()}
    return paying | dict.fromkeys(rules.jump, "J") | dict.fromkeys(rules.launch, "L")


def notes(maze: FloorPlan) -> list[str]:
    """What the marks stand for: a sentence for each group of cells that act alike."""
    rules = maze.rules
    groups: dict[tuple[str, float | None, Target | None], list[Position]] = {}
    for place, mark in sorted(marks(maze).items()):
        target = rules.jump.get(place) or rules.launch.get(place)
        groups.setdefault((mark, rules.cell_reward.get(place), target), []).append(place)
    lines = []
    for (mark, pay, target), places in list(groups.items())[:_MAX_NOTES]:
        effects = [] if pay is None else [f"pays {pay:g}"]
        effects += [f"leads to {'the start' if target == 'start' else target}"] if target else []
        cause = "Any action in" if mark == "L" else "A step into"
        cause += " any of" if len(places) > 1 else ""
        lines.append(f"{mark}  {cause} {listed('cell', places)} {' and '.join(effects)}.")
    if len(groups) > _MAX_NOTES:
        lines.append(f"And {len(groups) - _MAX_NOTES:,} more.")
    if rules.wind:
        lines.append(f"The wind blows upward, column by column: {' '.join(map(str, rules.wind))}.")
    return lines
