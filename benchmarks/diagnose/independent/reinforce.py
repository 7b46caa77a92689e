"""REINFORCE with a linear softmax policy, on batches of whole episodes from one env."""

import argparse
import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import gymnasium as gym
import numpy as np

VARIANTS = ("textbook", "normalised", "baseline", "whole-episode")
BUGS = {  # flag: the variant it is planted in
    "returns-over-batch": "normalised",
    "returns-reversed": "normalised",
    "reward-logged-before-step": "baseline",
    "forward-loop": "baseline",
    "plain-cumsum": "normalised",
    "gamma-twice": "textbook",
    "descent": "baseline",
    "broadcast-loss": "normalised",
}
LR, BATCH_STEPS, BATCH_EPISODES = 0.04, 128, 2


def play(env, weights, rng, limit, bug):
    """Play an episode. Return None if the step budget ends before the episode does."""
    features, actions, rewards = [], [], []
    obs, _ = env.reset()
    reward = 0.0
    for _ in range(limit):
        x = np.append(obs, 1.0)
        action = int((x @ weights + rng.gumbel(size=weights.shape[1])).argmax())
        previous = reward
        obs, reward, terminated, truncated, _ = env.step(action)
        features.append(x)
        actions.append(action)
        rewards.append(previous if bug == "reward-logged-before-step" else reward)
        if terminated or truncated:
            return np.array(features), np.array(actions), np.array(rewards, float)
    return None


def rewards_to_go(rewards, gamma, bug):
    if bug == "plain-cumsum":
        return np.cumsum(rewards[::-1])[::-1]
    out = np.zeros(len(rewards) + 1)
    order = range(len(rewards))
    for t in order if bug == "forward-loop" else reversed(order):
        later = gamma * out[t + 1] if bug == "gamma-twice" else out[t + 1]
        out[t] = rewards[t] + gamma * later
    return out[:-1][::-1] if bug == "returns-reversed" else out[:-1]


def batch_returns(episodes, gamma, variant, bug):
    if bug == "returns-over-batch":
        episodes = [np.concatenate(episodes)]
    returns = [rewards_to_go(rewards, gamma, bug) for rewards in episodes]
    if variant == "textbook":
        returns = [g * gamma ** np.arange(len(g)) for g in returns]
    elif variant == "whole-episode":
        returns = [np.full(len(g), g[0]) for g in returns]
    return np.concatenate(returns)


def train(env_id, gamma, steps, seed, variant=None, bug=None):
    """Train, and return a function from an observation to its action logits."""
    variant = variant or BUGS.get(bug, VARIANTS[0])
    if variant not in VARIANTS or (bug and BUGS.get(bug) != variant):
        raise ValueError(f"no such case: variant {variant!r} with bug {bug!r}")
    rng = np.random.default_rng(seed)
    env = gym.make(env_id)
    env.reset(seed=seed)
    weights = np.zeros((env.observation_space.shape[0] + 1, env.action_space.n))
    baseline = np.zeros(len(weights))
    m, v = np.zeros_like(weights), np.zeros_like(weights)
    batch, batch_steps, updates = [], 0, 0
    while episode := play(env, weights, rng, steps, bug):
        batch.append(episode)
        batch_steps += len(episode[0])
        steps -= len(episode[0])
        if batch_steps < BATCH_STEPS or len(batch) < BATCH_EPISODES:
            continue
        features, actions, rewards = zip(*batch, strict=False)
        x, actions = np.concatenate(features), np.concatenate(actions)
        g = batch_returns(rewards, gamma, variant, bug)
        if variant == "normalised":
            g = (g - g.mean()) / (g.std() + 1e-8)
        elif variant == "baseline":
            g = g - x @ baseline
            baseline += 0.5 * x.T @ g / (x * x).sum()

        logits = x @ weights
        probs = np.exp(logits - logits.max(1, keepdims=True))
        probs /= probs.sum(1, keepdims=True)
        score = np.eye(weights.shape[1])[actions] - probs
        if bug == "broadcast-loss":  # what log_probs[:, None] * returns averages to
            g = np.full(len(g), g.mean())
        grad = x.T @ (score * g[:, None]) / len(batch)

        updates += 1
        m = 0.9 * m + 0.1 * grad
        v = 0.999 * v + 0.001 * grad**2
        step = LR * m / (1 - 0.9**updates) / (np.sqrt(v / (1 - 0.999**updates)) + 1e-8)
        weights += -step if bug == "descent" else step
        batch, batch_steps = [], 0
    env.close()
    return lambda obs: np.append(obs, 1.0) @ weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env-id", required=True)
    parser.add_argument("--gamma", type=float, default=0.99)
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--variant", choices=VARIANTS)
    parser.add_argument("--bug", choices=BUGS)
    train(**vars(parser.parse_args()))
