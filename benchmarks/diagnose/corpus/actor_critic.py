"""Actor-critic with λ-returns on vector envs. With several clipped epochs it is PPO."""

import numpy as np

from .parts import Envs, Network, discount, entropy_slope, softmax

PPO = {"horizon": 64, "lam": 0.95, "epochs": 4, "batch": 128, "rate": 0.001, "standardise": True}


def train(
    env_id,
    gamma,
    steps,
    seed=0,
    bugs=(),
    mode="same",
    horizon=5,
    lam=1.0,
    epochs=1,
    batch=40,
    rate=0.002,
    standardise=False,
    count=8,
    **env_options,
):
    envs = Envs(env_id, count, mode, seed, gamma, **env_options)
    random, gamma = np.random.default_rng(seed), discount(gamma, bugs)
    actor, critic = Network(envs.inputs, 2, rate, random), Network(envs.inputs, 1, rate, random)
    for _ in range(steps // (horizon * count)):
        rollout = [
            envs.step((random.random(count) < softmax(actor(envs.obs))[:, 1]).astype(int))
            for _ in range(horizon)
        ]
        obs, actions, rewards, terminated, truncated, after, onward, real = map(
            np.array, zip(*rollout, strict=True)
        )
        values = critic(obs)[..., 0]
        next_values = critic(onward if "reset obs" in bugs else after)[..., 0]
        advantages = advantages_of(
            rewards, values, next_values, terminated, truncated, gamma, lam, bugs
        )
        keep = real | ("reset step" in bugs)
        obs, taken, advantages = obs[keep], np.eye(2)[actions[keep]], advantages[keep]
        targets, old = advantages + values[keep], (softmax(actor(obs)) * taken).sum(axis=1)
        for _ in range(epochs):
            for i in np.array_split(random.permutation(len(obs)), max(len(obs) // batch, 1)):
                gain, p = advantages[i], softmax(actor(obs[i]))
                if standardise:
                    gain = (gain - gain.mean()) / (gain.std() + 1e-8)
                if "broadcast" in bugs:
                    gain = np.full_like(gain, gain.mean())
                gain = gain * (-1 if "wrong sign" in bugs else "no update" not in bugs)
                ratio = (p * taken[i]).sum(axis=1) / old[i]
                weight = gain * ratio * ((ratio - 1) * np.sign(gain) < 0.2)
                actor.ascend(obs[i], weight[:, None] * (taken[i] - p) + 0.01 * entropy_slope(p))
                critic.ascend(obs[i], targets[i, None] - critic(obs[i]))
    envs.envs.close()
    return critic


def advantages_of(rewards, values, next_values, terminated, truncated, gamma, lam, bugs):
    if "early reward" in bugs:
        rewards = np.roll(rewards, -1, axis=0)
    if "late reward" in bugs:
        rewards = np.roll(rewards, 1, axis=0)
    if "late done" in bugs or "early done" in bugs:
        shift = 1 if "late done" in bugs else -1
        terminated, truncated = np.roll([terminated, truncated], shift, axis=1)
    ended = terminated | truncated
    stops = ended if "timeout" in bugs else terminated & ("no mask" not in bugs)
    cuts = terminated if "leak at time-outs" in bugs else ended & ("leak" not in bugs)
    advantages = rewards + gamma * ~stops * next_values - values
    if "immediate" in bugs:
        return rewards - values
    for t in reversed(range(len(rewards) - 1)):
        advantages[t] += gamma * lam * ~cuts[t] * advantages[t + 1]
    if "late baseline" in bugs:
        return advantages + values - ~ended * next_values
    return advantages
