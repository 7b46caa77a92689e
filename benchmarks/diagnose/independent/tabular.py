"""Tabular TD control for Discrete observations: Q-learning, Sarsa and their multi-step kin."""

import argparse
import random

import gymnasium as gym
import numpy as np

VARIANTS = ("q", "q-eval", "q-vector", "sarsa", "nstep-sarsa", "sarsa-lambda")
BUGS = {  # flag: the variant it is planted in
    "done-is-terminal": "q",
    "no-terminal-mask": "q",
    "reset-before-update": "sarsa",
    "keep-reset-step": "q-vector",
    "window-not-flushed": "nstep-sarsa",
    "traces-not-cleared": "sarsa-lambda",
    "previous-reward": "q",
    "window-reversed": "nstep-sarsa",
    "reward-only-target": "q",
    "no-gamma": "q",
    "gamma-twice": "sarsa",
    "next-action-target": "q",
    "reward-as-cost": "q-vector",
    "update-a-copy": "q",
}
ALPHA, LAMBDA, N_STEP, N_ENVS, EVAL_LIMIT = 0.1, 0.8, 4, 4, 200


def epsilon(progress):
    return max(0.1, 1.0 - 1.8 * progress)


def choose(row, eps, rng):
    if rng.random() < eps:
        return rng.randrange(len(row))
    row = row.tolist()
    best = max(row)
    return rng.choice([a for a, value in enumerate(row) if value == best])


def q_learning(env, q, gamma, steps, rng, evaluate, bug):
    t = episode = 0
    while t < steps:
        episode += 1
        testing = evaluate and episode % 10 == 0
        s, _ = env.reset()
        planned, last_r, done = None, 0.0, False
        limit = min(steps, t + EVAL_LIMIT) if testing else steps
        while not done and t < limit:
            eps = 0.0 if testing else epsilon(t / steps)
            a = choose(q[s], eps, rng) if planned is None else planned
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            t += 1
            future = q[s2].max()
            if bug == "next-action-target":
                planned = choose(q[s2], eps, rng)
                future = q[s2, planned]
            stop = done if bug == "done-is-terminal" else terminated
            if stop and bug != "no-terminal-mask":
                future = 0.0
            if bug == "previous-reward":
                r, last_r = last_r, r
            target = r + gamma * future
            if bug == "no-gamma":
                target = r + future
            elif bug == "reward-only-target":
                target = r
            if not testing:
                row = q[s].astype(float) if bug == "update-a-copy" else q[s]
                row[a] += ALPHA * (target - row[a])
            s = s2


def vector_q_learning(envs, q, gamma, steps, rng, bug):
    states, _ = envs.reset()
    resetting = np.zeros(N_ENVS, bool)
    for t in range(0, steps, N_ENVS):
        actions = np.array([choose(q[s], epsilon(t / steps), rng) for s in states])
        next_states, rewards, terminated, truncated, _ = envs.step(actions)
        if bug == "reward-as-cost":
            rewards = -rewards
        for i, (s, a) in enumerate(zip(states, actions, strict=False)):
            if resetting[i] and bug != "keep-reset-step":
                continue
            future = 0.0 if terminated[i] else q[next_states[i]].max()
            q[s, a] += ALPHA * (rewards[i] + gamma * future - q[s, a])
        states, resetting = next_states, terminated | truncated


def nstep_sarsa(env, q, gamma, steps, rng, n, bug):
    s, _ = env.reset()
    a = choose(q[s], 1.0, rng)
    window = []
    for t in range(steps):
        eps = epsilon(t / steps)
        s2, r, terminated, truncated, _ = env.step(a)
        done = terminated or truncated
        window.append((s, a, r))
        if done and bug == "reset-before-update":
            s2, _ = env.reset()
        a2 = choose(q[s2], eps, rng)
        future = 0.0 if terminated else q[s2, a2]
        if bug == "gamma-twice":
            future *= gamma
        flush = done and bug != "window-not-flushed"
        while len(window) >= (1 if flush else n):
            g = future
            for _, _, reward in window if bug == "window-reversed" else reversed(window):
                g = reward + gamma * g
            s0, a0, _ = window.pop(0)
            q[s0, a0] += ALPHA * (g - q[s0, a0])
        if done and bug != "reset-before-update":
            s2, _ = env.reset()
            a2 = choose(q[s2], eps, rng)
        s, a = s2, a2


def sarsa_lambda(env, q, gamma, steps, rng, bug):
    traces = np.zeros_like(q)
    s, _ = env.reset()
    a = choose(q[s], 1.0, rng)
    for t in range(steps):
        eps = epsilon(t / steps)
        s2, r, terminated, truncated, _ = env.step(a)
        a2 = choose(q[s2], eps, rng)
        delta = r + (0.0 if terminated else gamma * q[s2, a2]) - q[s, a]
        traces[s, a] = 1.0
        q += ALPHA * delta * traces
        traces *= gamma * LAMBDA
        if terminated or truncated:
            if bug != "traces-not-cleared":
                traces[:] = 0.0
            s2, _ = env.reset()
            a2 = choose(q[s2], eps, rng)
        s, a = s2, a2


def train(env_id, gamma, steps, seed, variant=None, bug=None):
    """Train, and return a function from an observation to its action values."""
    variant = variant or BUGS.get(bug, VARIANTS[0])
    if variant not in VARIANTS or (bug and BUGS.get(bug) != variant):
        raise ValueError(f"no such case: variant {variant!r} with bug {bug!r}")
    rng = random.Random(seed)
    if variant == "q-vector":
        env = gym.vector.SyncVectorEnv([lambda: gym.make(env_id)] * N_ENVS)  # next-step autoreset
        q = np.zeros((env.single_observation_space.n, env.single_action_space.n))
    else:
        env = gym.make(env_id)
        q = np.zeros((env.observation_space.n, env.action_space.n))
    env.reset(seed=seed)
    if variant == "q-vector":
        vector_q_learning(env, q, gamma, steps, rng, bug)
    elif variant == "sarsa-lambda":
        sarsa_lambda(env, q, gamma, steps, rng, bug)
    elif variant in ("sarsa", "nstep-sarsa"):
        nstep_sarsa(env, q, gamma, steps, rng, 1 if variant == "sarsa" else N_STEP, bug)
    else:
        q_learning(env, q, gamma, steps, rng, variant == "q-eval", bug)
    env.close()
    return lambda obs: q[obs]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env-id", required=True)
    parser.add_argument("--gamma", type=float, default=0.99)
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--variant", choices=VARIANTS)
    parser.add_argument("--bug", choices=BUGS)
    train(**vars(parser.parse_args()))
