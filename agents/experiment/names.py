"""Default names for runs and sweeps. They say what was asked for, so they say what differs."""

from collections.abc import Mapping
from dataclasses import fields

from ..agent import Agent
from ..registry import stored_name
from ..slides import SLIDES
from .env_settings import OBJECT
from .grid import Grid, agents_of, axes_of, text_of
from .plan import Plan

_LENGTH = 60


def run_name(plan: Plan, kind: type[Agent]) -> str:
    """Such as `reinforce-dyna-baseline-seeds=200`."""
    agent, maze = stored_name(kind), plan.maze
    if plan.settings == SLIDES.get(agent):
        return f"{agent}-slides"
    task = [] if plan.label == "maze16" else [plan.label.removeprefix(OBJECT)]
    of_maze = {
        item.name: value
        for item in (fields(maze) if maze else ())
        if item.name not in ("maze", "mazes", "legend")
        and (value := getattr(maze, item.name)) is not None
        and (item.default is None or value != item.default)
    }
    given = {name: value for name, value in plan.settings.items() if value is not None}
    return _joined([agent, *task, *(_word(*item) for item in (of_maze | given).items())])


def sweep_name(grid: Grid) -> str:
    """Such as `sweep-softmax-pg-beta`: the agent, unless that varies, and the axes."""
    agents = agents_of(grid)
    fixed = [_last_part(agents[0])] if len(agents) == 1 else []
    return _joined(["sweep", *fixed, *axes_of(grid)])


def _word(name: str, value: object) -> str:
    if isinstance(value, bool):
        return name if value else f"no_{name}"
    if isinstance(value, Mapping):
        value = [f"{text_of(key)}={text_of(entry)}" for key, entry in value.items()]
    text = getattr(value, "__name__", type(value).__name__) if callable(value) else text_of(value)
    return f"{name}={_last_part(text)}"


def _last_part(text: str) -> str:
    """The class, of a user's FILE.py:CLASS."""
    return text.rpartition(":")[2]


def _joined(words: list[str]) -> str:
    """As many whole words as fit, and always the first two. TensorBoard wraps at a hyphen."""
    while len(words) > 2 and len("-".join(words)) > _LENGTH:
        words = words[:-1]
    return "-".join(words)
