"""Why a run cannot learn, and what to change."""

import math

from maze_gym.exact.scale import wandering_value

from ..agent import Agent

_LOW_SUCCESS = 0.05
_VANISHED_GRADIENT = 1e-8  # Adam's ε, below which it stops scaling a gradient up.


def foreseen(agent: Agent) -> list[str]:
    """What is plain before the first episode."""
    table, settings, shortest = agent.task.table, agent.settings, agent.task.shortest
    if table is None or shortest is None or math.isinf(shortest):
        return []
    if shortest > settings.max_steps:
        return [
            f"No episode can reach a goal: it is {shortest:,.0f} steps away, and the limit is "
            f"{settings.max_steps:,}. Raise --max-steps."
        ]
    if agent.name == "softmax-pg":  # Its rule has no γ.
        return []
    if settings.gamma == 1 and table.step_reward == 0 and table.deterministic:
        return ["With γ = 1 and free steps, every path to a goal pays the same. Lower --gamma."]
    # The smallest discount that the learner can still tell from none.
    faintest = 1e-300 if agent.table_holds == "q" else _VANISHED_GRADIENT
    if agent.table_holds == "q" and wandering_value(table, settings.gamma):
        faintest = 1e-15
    if settings.gamma ** (shortest - 1) < faintest:
        return [
            f"Returns vanish: γ = {settings.gamma} over the {shortest:,.0f} steps to a goal leaves "
            f"under {faintest:g} of its reward. Try --gamma {1 - 1 / shortest:.6g}."
        ]
    return []


def after_failure(agent: Agent, success_rate: float) -> list[str]:
    """For a run in which no seed, or few, solved the task."""
    settings, walk = agent.settings, agent.task.random_walk
    if advice := foreseen(agent):
        return advice
    if success_rate < _LOW_SUCCESS:
        how_many = f"Only {success_rate:.2%} of episodes" if success_rate else "No episode"
        reason = f"{how_many} reached a goal, so there was little to learn from. "
        if walk > settings.max_steps:
            return [
                f"{reason}The limit is {settings.max_steps:,} steps and a random walk takes "
                f"{_length(walk)}. Raise --max-steps, or use a smaller maze."
            ]
        return [f"{reason}Raise --episodes or explore more, and check that the goal pays best."]
    if agent.name == "reinforce" and settings.gamma ** min(walk / 10, 1e6) < _VANISHED_GRADIENT:
        return [
            f"Returns vanish: a random walk takes {_length(walk)}, and γ = {settings.gamma} leaves "
            f"nothing of its reward near the start. Try --gamma {1 - 10 / min(walk, 1e6):.6g} "
            "with --baseline, or --agent q."
        ]
    remedies = {
        "reinforce": "more --episodes and a lower --learning-rate, with --baseline",
        "softmax-pg": "more --episodes and a lower --beta",
    }
    return [f"Try {remedies.get(agent.name, 'more --episodes or a lower --alpha')}."]


def _length(steps: float) -> str:
    return f"about {steps:,.0f} steps" if math.isfinite(steps) else "very long"
