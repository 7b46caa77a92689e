"""Why a run cannot learn, and what to change."""

import math

import numpy as np

from maze_gym.exact.scale import wandering_value
from maze_gym.wording import counted

from ..agent import Agent

_HOPELESS_STEPS = 1e12
_LOW_SUCCESS = 0.05


def foreseen(agent: Agent) -> list[str]:
    """What is plain before the first episode."""
    transitions, settings, shortest = agent.task.transitions, agent.settings, agent.task.shortest
    if transitions is None or shortest is None or math.isinf(shortest):
        return []
    if (longest := transitions.steps_to_goal[transitions.starts].max()) > settings.max_steps:
        where = "" if longest == shortest else " from the farthest start"
        return [
            f"No episode can reach a goal{where}: it is {longest:,.0f} steps away, and the "
            f"limit is {settings.max_steps:,}. Raise --max-steps."
        ]
    prize = transitions.reward[transitions.success & transitions.endings].max()
    if transitions.step_reward is None:  # The rest supposes that only the ending tells paths apart.
        return []
    if prize <= wandering_value(transitions, settings.gamma):
        return [
            "With these rewards, reaching a goal pays no more than never finishing, so an optimal "
            "policy need not go there. Raise --goal-reward or lower --step-reward."
        ]
    faintest = agent.advice.faintest_reward[bool(wandering_value(transitions, settings.gamma))]
    if not faintest:
        return []
    if settings.gamma == 0 and shortest > 1:
        return ["With γ = 0 only the next reward counts, so no path is better. Raise --gamma."]
    if settings.gamma == 1 and transitions.step_reward == 0 and transitions.deterministic:
        return ["With γ = 1 and free steps, every path to a goal pays the same. Lower --gamma."]
    if settings.gamma ** (shortest - 1) < faintest:
        return [
            f"Returns vanish: γ = {settings.gamma} over the {shortest:,.0f} steps to a goal leaves "
            f"under {faintest:g} of its reward. Try --gamma {1 - 1 / shortest:.6g}."
        ]
    return []


def after_failure(agent: Agent, success_rate: float, optimum_arrives: bool) -> list[str]:
    """For a run in which no seed, or few, solved the task."""
    settings, walk = agent.settings, agent.task.random_walk
    if advice := foreseen(agent):
        return advice
    if alike := _cells_alike(agent):
        return [
            f"In this view, {counted(alike, 'cell')} cannot be told from some other cell, so it "
            "may be that no policy without memory is optimal. Regret is against the optimum with "
            "full sight. Raise --radius."
        ]
    if not optimum_arrives:
        return [f"Try {agent.advice.remedy}."]
    if success_rate < _LOW_SUCCESS:
        how_many = f"Only {success_rate:.2%} of episodes" if success_rate else "No episode"
        reason = f"{how_many} reached a goal, so there was little to learn from. "
        if walk > settings.max_steps:
            return [
                f"{reason}The limit is {counted(settings.max_steps, 'step')} and a random walk "
                f"takes {_length(walk)}. Raise --max-steps, or use a smaller maze."
            ]
        return [f"{reason}It may have locked into a loop early. Try {agent.advice.remedy}."]
    left = settings.gamma ** min(walk / 10, 1e6)
    table = agent.task.transitions
    pays_on_the_way = table is not None and table.step_reward is None
    if (
        agent.advice.discounts_whole_walks
        and not pays_on_the_way
        and left < agent.advice.faintest_reward[0]
    ):
        return [
            f"Returns vanish: a random walk takes {_length(walk)}, and γ = {settings.gamma} leaves "
            f"nothing of its reward near the start. Try --gamma {1 - 10 / min(walk, 1e6):.6g}."
        ]
    return [f"Try {agent.advice.remedy}."]


def about_view(observation: str | None) -> list[str]:
    """For scores on a set of mazes."""
    if observation != "local":
        return []
    return [
        "Regret is against the optimum with full sight, which a policy with a local view and no "
        "memory seldom reaches."
    ]


def hopeless(agent: Agent) -> list[str]:
    """Said before a run, as nobody would wait for its end."""
    steps = agent.settings.episodes * min(agent.task.random_walk, agent.settings.max_steps)
    if agent.task.maze is None or steps < _HOPELESS_STEPS:
        return []
    return [
        f"This may take up to {steps:.0e} steps a seed. Use a smaller maze, or `maze-gym solve`."
    ]


def _cells_alike(agent: Agent) -> int:
    """How many of the cells where the agent acts look the same as another of them."""
    observer, table = agent.task.observer, agent.task.transitions
    if observer is None or table is None:
        return 0
    sharing = np.bincount(observer.lookalikes[table.reachable])
    return int(sharing[sharing > 1].sum())


def _length(steps: float) -> str:
    return f"about {steps:,.0f} steps" if math.isfinite(steps) else "very long"
