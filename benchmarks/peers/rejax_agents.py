"""rejax's PPO and DQN on the 16-cell maze, jitted whole and vmapped over seeds.

Usage: python rejax_agents.py ppo|dqn SEEDS STEPS_A_SEED

The rate is that of a second, warm call, with rejax's evaluation switched off.
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
import rejax
from flax import struct
from gymnax.environments import environment, spaces
from maze16 import EXIT, GAMMA, NEXT, STEP_LIMIT

TABLE = jnp.array(NEXT)


@struct.dataclass
class State(environment.EnvState):
    cell: int


class Maze16(environment.Environment):
    @property
    def default_params(self):
        return environment.EnvParams(max_steps_in_episode=STEP_LIMIT)

    def reset_env(self, key, params):
        return jax.nn.one_hot(0, 17), State(time=0, cell=0)

    def step_env(self, key, state, action, params):
        state = State(time=state.time + 1, cell=TABLE[state.cell, action])
        done = (state.cell == EXIT) | (state.time >= STEP_LIMIT)
        return jax.nn.one_hot(state.cell, 17), state, 1.0 * (state.cell == EXIT), done, {}

    def action_space(self, params=None):
        return spaces.Discrete(4)

    def observation_space(self, params):
        return spaces.Box(0, 1, (17,))


name, seeds, steps = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
kind, settings = {
    "ppo": (rejax.PPO, {"num_envs": 8, "num_steps": 64, "num_epochs": 4, "num_minibatches": 4}),
    "dqn": (
        rejax.DQN,
        {
            "num_envs": 4,
            "batch_size": 64,
            "buffer_size": 5000,
            "fill_buffer": 0,
            "ddqn": False,
            "target_update_freq": 80,
            "polyak": 0.0,
        },
    ),
}[name]
agent = kind.create(
    env=Maze16(),
    gamma=GAMMA,
    learning_rate=0.003,
    total_timesteps=steps,
    eval_freq=steps,
    agent_kwargs={"activation": "tanh"},
    **settings,
).replace(eval_callback=lambda *_: jnp.zeros(()))

keys = jax.random.split(jax.random.PRNGKey(0), seeds)
train = jax.jit(jax.vmap(lambda key: jax.tree.leaves(agent.train(key)[0]))).lower(keys).compile()
jax.block_until_ready(train(keys))
began = time.perf_counter()
jax.block_until_ready(train(keys))
print(json.dumps({"steps_per_second": seeds * steps / (time.perf_counter() - began)}))
