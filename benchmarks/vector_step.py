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
    """At its best: keys split inside the jitted call, actions already on the device, no waits."""
    import gymnax
    import jax

    name = next(name for name in gymnax.registered_envs if name.startswith("FrozenLake"))
    env, parameters = gymnax.make(name)
    copies, key = actions.shape[1], jax.random.key(0)

    @jax.jit
    def advance(key, state, action):
        keys = jax.random.split(key, copies + 1)
        result = jax.vmap(env.step, (0, 0, 0, None))(keys[1:], state, action, parameters)
        return keys[0], result[1], (result[0], *result[2:])

    carry = [
        key,
        jax.vmap(env.reset, (0, None))(jax.random.split(key, copies), parameters)[1],
        None,
    ]

    def step(action):
        carry[:] = advance(carry[0], carry[1], action)

    return step, [jax.numpy.asarray(row) for row in actions], lambda: jax.block_until_ready(carry)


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
