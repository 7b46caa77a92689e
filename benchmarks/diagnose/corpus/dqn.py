"""DQN with a replay buffer and a target network, on vector envs."""

import numpy as np

from .parts import Envs, Network, discount


def train(
    env_id,
    gamma,
    steps,
    seed=0,
    bugs=(),
    mode="same",
    double=False,
    sync=500,
    rate=0.002,
    count=8,
    **env_options,
):
    envs = Envs(env_id, count, mode, seed, gamma, **env_options)
    random, gamma = np.random.default_rng(seed), discount(gamma, bugs)
    q = Network(envs.inputs, 2, rate, random)
    memory, stored, frozen, last_rewards = np.zeros((10_000, 2 * envs.inputs + 3)), 0, None, 0.0
    for step in range(0, steps, count):
        if frozen is None or (step % sync < count and "frozen target" not in bugs):
            frozen = [weight.copy() for weight in q.weights]
        explore = random.random(count) < max(1 - 3 * step / steps, 0.05)
        best = (q(envs.obs) * (-1 if "wrong sign" in bugs else 1)).argmax(axis=1)
        obs, actions, rewards, terminated, truncated, after, onward, real = envs.step(
            np.where(explore, random.integers(2, size=count), best)
        )
        stops = terminated | truncated if "timeout" in bugs else terminated
        if "late reward" in bugs:
            rewards, last_rewards = last_rewards + np.zeros(count), rewards
        rows = np.column_stack(
            [actions, rewards, stops, obs, onward if "reset obs" in bugs else after]
        )
        rows = rows[real | ("reset step" in bugs)]
        memory[(stored + np.arange(len(rows))) % len(memory)] = rows
        stored += len(rows)
        if stored > 500 and step % 16 < count:
            batch = memory[random.integers(min(stored, len(memory)), size=64)]
            learn(q, frozen, batch, gamma, double, bugs)
    envs.envs.close()
    return q


def learn(q, frozen, batch, gamma, double, bugs):
    (actions, rewards, stops), (obs, after) = batch[:, :3].T, np.hsplit(batch[:, 3:], 2)
    taken, ahead = np.eye(2)[actions.astype(int)], q(after, frozen)
    best = ahead[np.arange(len(batch)), (q(after) if double else ahead).argmax(axis=1)]
    worth = ahead.mean(axis=1) if "mean target" in bugs else best
    targets = rewards + gamma * (1 - stops * ("no mask" not in bugs)) * worth
    errors = (targets.mean() if "broadcast" in bugs else targets) - (q(obs) * taken).sum(axis=1)
    q.ascend(obs, taken * errors[:, None] * ("no update" not in bugs))
