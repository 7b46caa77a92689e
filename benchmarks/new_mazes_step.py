"""Steps per second of a vector env that makes a new maze for each episode, under random actions.

Usage: python new_mazes_step.py maze-gym|jumanji|jumanji-ended COPIES SIDE

Both have a grid of SIDE x SIDE, a drawn start and goal, and jumanji's time limit of one step a
cell. jumanji's walls fill cells of that grid, so its maze is the smaller. Both reset a copy in the
step that ends its episode.
"""

import json
import sys
import time

import numpy as np


def maze_gym(actions, side):
    import gymnasium

    env = gymnasium.make_vec(
        "maze_gym:Mazes-v0",
        num_envs=actions.shape[1],
        mazes=f"wilson:{side}x{side}",
        max_episode_steps=side * side,
        autoreset_mode="SameStep",
    )
    env.reset(seed=0)
    return env.step, list(actions), lambda result: result[2] | result[3]


def jumanji(actions, side, only_ended=False):
    """Its own wrapper makes a maze for every copy at every step, and keeps those it needs."""
    import jax
    from jumanji.environments.routing.maze import Maze
    from jumanji.environments.routing.maze.generator import RandomGenerator
    from jumanji.wrappers import VmapAutoResetWrapper

    env = Maze(RandomGenerator(side, side))

    def step_and_reset_ended(states, moves):
        states, steps = jax.vmap(env.step)(states, moves)
        (ended,) = jax.numpy.nonzero(steps.last(), size=len(moves))

        def reset(nth, every):
            state, first = env.reset(every[0].key[ended[nth]])
            fresh = state, first.observation
            return jax.tree.map(lambda old, new: old.at[ended[nth]].set(new), every, fresh)

        states, seen = jax.lax.fori_loop(0, steps.last().sum(), reset, (states, steps.observation))
        return states, steps.replace(observation=seen)

    advance = jax.jit(step_and_reset_ended if only_ended else VmapAutoResetWrapper(env).step)
    keys = jax.random.split(jax.random.PRNGKey(0), actions.shape[1])
    latest = list(jax.jit(jax.vmap(env.reset))(keys))

    def step(action):
        latest[:] = advance(latest[0], action)
        return latest[1]

    return step, [jax.numpy.asarray(row) for row in actions], lambda steps: np.array(steps.last())


def jumanji_ended(actions, side):
    """At its best: a loop of ours that makes mazes only for the copies that need one."""
    return jumanji(actions, side, only_ended=True)


library, copies, side = sys.argv[1].replace("-", "_"), int(sys.argv[2]), int(sys.argv[3])
table = np.random.default_rng(0).integers(4, size=(1009, copies))
libraries = {"maze_gym": maze_gym, "jumanji": jumanji, "jumanji_ended": jumanji_ended}
step, rows, wait_for_ends = libraries[library](table, side)
limit = side * side  # Whole turns of this many steps have their fair share of time-outs.
ends = sum(int(wait_for_ends(step(rows[call % len(rows)])).sum()) for call in range(limit))
calls, began = 0, time.perf_counter()
while time.perf_counter() - began < 1:
    for call in range(calls + limit, calls + 2 * limit):
        result = step(rows[call % len(rows)])
    wait_for_ends(result)
    calls += limit
rate = calls * copies / (time.perf_counter() - began)
print(json.dumps({"steps_per_second": rate, "ends_in_first_turn": ends}))
