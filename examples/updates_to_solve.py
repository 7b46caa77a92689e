"""Sutton and Barto's example 8.4: prioritized sweeping needs far fewer updates than Dyna-Q.

It counts the updates of Q until the greedy path is at most a fifth longer than the shortest.
"""

import gymnasium
import numpy as np

import maze_gym
from maze_agents import DynaQ, PrioritizedSweeping
from maze_gym.arrays import Array
from maze_gym.table import TransitionTable

Planner = DynaQ | PrioritizedSweeping

SEEDS = 200
SETTINGS = {"defaults": "sources", "alpha": 1, "epsilon": 0.1, "max_steps": 10**6, "seeds": SEEDS}


def has_short_path(agent: Planner, table: TransitionTable) -> Array:
    actions, states = agent.tables().argmax(axis=2), np.full(SEEDS, table.starts[0])
    for _ in range(int(1.2 * table.steps_to_goal[table.starts[0]])):
        states = table.next_state[states, actions[np.arange(SEEDS), states], 0]
    return np.asarray(table.terminal[states])


def updates_so_far(agent: Planner) -> Array:
    if isinstance(agent, DynaQ):
        return agent.engine.steps * (1 + agent.settings.planning_steps)
    return agent.inspect()["updates"]


for maze in ("dyna", "four-rooms", "wilson:16x16"):
    env = gymnasium.make("Maze-v0", maze=maze)
    table = maze_gym.solve(env).table
    for kind in (DynaQ, PrioritizedSweeping):
        agent, needed = kind(env, **SETTINGS), np.full(SEEDS, np.inf)
        while np.isinf(needed).any() and agent.episode < 100:
            short = has_short_path(agent.train(1), table)
            needed = np.minimum(needed, np.where(short, updates_so_far(agent), np.inf))
        found = f"{np.isfinite(needed).sum()} of {SEEDS} seeds"
        print(f"{maze}, {kind.name}: a median of {np.median(needed):,.0f} updates; {found}")
