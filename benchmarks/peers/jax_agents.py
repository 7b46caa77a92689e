"""Q-learning and REINFORCE on the 16-cell maze, jitted whole and vmapped over seeds.

Usage: python jax_agents.py q|reinforce SEEDS

JAX needs fixed shapes, so both run a fixed number of steps and restart finished
episodes in place: no step is padding. REINFORCE runs its network once per update
over all states. The rate is that of a second, warm call. Try it under
`taskset -c 0` too, and compare with the faster run.
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
import optax
from maze16 import EXIT, GAMMA, NEXT

TABLE = jnp.array(NEXT)
Q_STEPS = 20_000
UPDATES, LANES, HORIZON = 300, 8, 40  # 320 steps per update, as 16 episodes average over a run


def q_learning(key):
    def step(carry, drawn):
        q, state = carry
        epsilon, u = drawn
        ties = jnp.cumsum(q[state] == q[state].max())
        greedy = jnp.sum(ties <= u[1] * ties[-1])
        action = jnp.where(u[0] < epsilon, (u[1] * 4).astype(int), greedy)
        after = TABLE[state, action]
        q = q.at[state, action].add(
            0.1 * ((after == EXIT) + GAMMA * q[after].max() - q[state, action])
        )
        return (q, jnp.where(after == EXIT, 0, after)), None

    drawn = jnp.linspace(1, 0, Q_STEPS), jax.random.uniform(key, (Q_STEPS, 2))
    return jax.lax.scan(step, (jnp.zeros((17, 4)), 0), drawn)[0][0]


def log_policy(weights):
    hidden, hidden_bias, out, out_bias = weights
    return jax.nn.log_softmax(jnp.tanh(hidden + hidden_bias) @ out + out_bias)


def reinforce(key):
    optimizer = optax.adam(0.01)

    def update(carry, key):
        weights, moments, lanes = carry
        cumulative = jnp.cumsum(jnp.exp(log_policy(weights)), -1)[:, :3]

        def step(state, u):
            action = jnp.sum(cumulative[state] < u[:, None], -1)
            done = TABLE[state, action] == EXIT
            return jnp.where(done, 0, TABLE[state, action]), (state, action, done)

        lanes, (states, actions, dones) = jax.lax.scan(
            step, lanes, jax.random.uniform(key, (HORIZON, LANES))
        )
        discount = lambda later, done: (jnp.where(done, 1.0, GAMMA * later),) * 2  # noqa: E731
        returns = jax.lax.scan(discount, jnp.zeros(LANES), dones, reverse=True)[1]
        credit = jnp.zeros((17, 4)).at[states, actions].add(returns / LANES)
        gradient = jax.grad(lambda w: -(log_policy(w) * credit).sum())(weights)
        change, moments = optimizer.update(gradient, moments)
        return (optax.apply_updates(weights, change), moments, lanes), None

    first, rest = jax.random.split(key)
    weights = (
        jax.random.uniform(first, (17, 32), minval=-0.25, maxval=0.25),
        jnp.zeros(32),
        jnp.zeros((32, 4)),
        jnp.zeros(4),
    )
    start = weights, optimizer.init(weights), jnp.zeros(LANES, int)
    return log_policy(jax.lax.scan(update, start, jax.random.split(rest, UPDATES))[0][0])


train, steps = {"q": (q_learning, Q_STEPS), "reinforce": (reinforce, UPDATES * LANES * HORIZON)}[
    sys.argv[1]
]
seeds = int(sys.argv[2])
keys = jax.random.split(jax.random.key(0), seeds)
began = time.perf_counter()
compiled = jax.jit(jax.vmap(train)).lower(keys).compile()
ready = time.perf_counter()
greedy = compiled(keys).block_until_ready().argmax(-1)
warm = time.perf_counter()
compiled(keys).block_until_ready()
seconds = time.perf_counter() - warm
state = jnp.zeros(seeds, int)
for _ in range(7):
    state = TABLE[state, greedy[jnp.arange(seeds), state]]
print(json.dumps({
    "steps": seeds * steps,
    "steps_per_second": round(seeds * steps / seconds),
    "compile_seconds": round(ready - began, 2),
    "solved": int((state == EXIT).sum()),
}))  # fmt: skip
