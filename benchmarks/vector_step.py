"""Steps per second of a vector env that is called once per step, under random actions.

Usage: python vector_step.py maze-gym|gymnax|envpool COPIES
"""

import json
import sys
import time

import numpy as np


def maze_gym(actions):
    import gymnasium

    env = gymnasium.make_vec("maze_gym:Maze16-v0", num_envs=actions.shape[1])
    env.reset(seed=0)
    return env.step, list(actions), lambda: None


def envpool(actions):
    import envpool

    env = envpool.make("FrozenLake-v1", env_type="gymnasium", num_envs=actions.shape[1])
    env.reset()
    return env.step, list(actions.astype(np.int32)), lambda: None


def gymnax(actions):
    """At its best: no slip, as in our maze, and so no keys to split; actions on the device."""
    import gymnax
    import jax

    env, parameters = gymnax.make("FrozenLake-misc", is_slippery=False)
    keys = jax.random.split(jax.random.key(0), actions.shape[1])
    advance = jax.jit(lambda *moves: jax.vmap(env.step, (0, 0, 0, None))(keys, *moves, parameters))
    result = list(jax.vmap(env.reset, (0, None))(keys, parameters))

    def step(action):
        result[:] = advance(result[1], action)

    return step, [jax.numpy.asarray(row) for row in actions], lambda: jax.block_until_ready(result)


library, copies = sys.argv[1].replace("-", "_"), int(sys.argv[2])
table = np.random.default_rng(0).integers(4, size=(97, copies))
step, rows, finish = {"maze_gym": maze_gym, "gymnax": gymnax, "envpool": envpool}[library](table)
for row in rows[:3]:
    step(row)
finish()
calls, began = 0, time.perf_counter()
while time.perf_counter() - began < 1:
    for row in rows:
        step(row)
    finish()
    calls += len(rows)
print(json.dumps({"steps_per_second": calls * copies / (time.perf_counter() - began)}))
