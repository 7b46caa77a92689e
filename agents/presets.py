"""Settings that replay a published program."""

from typing import Any

from maze_gym.errors import InputError

from .settings import MAX_STEPS

PRINTED_EPISODES = 1, 50, 100

_C_PROGRAM = {"episodes": 100, "newlib_rand": True, "max_steps": MAX_STEPS}

SLIDES: dict[str, dict[str, Any]] = {
    "q": {**_C_PROGRAM, "last_tie_wins": True, "exit_adds_reward": True},
    "softmax-pg": {**_C_PROGRAM, "update_in_place": True},
}


def with_preset(options: dict[str, Any]) -> dict[str, Any]:
    """The options of a run, with those that its `preset` stands for in its place."""
    options = dict(options)
    preset, agent = options.pop("preset", None), options.pop("agent", "q")
    if preset is None:
        return {"agent": agent, **options}
    if preset != "slides" or agent not in SLIDES:
        raise InputError(f"the one preset is slides, for the agents {' and '.join(SLIDES)}")
    for name in options:
        raise InputError(f"the preset slides replays one program, so {name} cannot be set with it")
    # An exact point after each episode makes training pause where the slides print.
    return {"agent": agent, "exact_points": 100, **SLIDES[agent]}
