"""Synchronous advantage actor-critic in NumPy, with separate tanh networks."""

import argparse
import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv

VARIANTS = {  # name: (autoreset mode, lambda)
    "nstep": (AutoresetMode.SAME_STEP, 1.0),
    "td0": (AutoresetMode.DISABLED, 0.0),
    "lambda": (AutoresetMode.NEXT_STEP, 0.8),
    "obs-norm": (AutoresetMode.DISABLED, 0.9),
}
BUGS = {  # flag: the variant it is planted in
    "done-is-terminal": "nstep",
    "no-terminal-mask": "td0",
    "ignore-final-obs": "nstep",
    "reset-before-store": "td0",
    "keep-reset-step": "lambda",
    "returns-not-cut": "nstep",
    "rewards-rolled": "lambda",
    "frozen-target-critic": "td0",
    "no-gamma": "nstep",
    "gamma-twice": "td0",
    "value-minus-return": "lambda",
    "obs-never-advanced": "nstep",
}
N_ENVS, HORIZON, HIDDEN, ENTROPY = 8, 8, 32, 0.01


class Net:
    """One tanh hidden layer, trained by Adam."""

    def __init__(self, n_in, n_out, lr, rng):
        self.params = [
            rng.normal(0, max(0.3, n_in**-0.5), (n_in, HIDDEN)),
            np.zeros(HIDDEN),
            rng.normal(0, 0.01, (HIDDEN, n_out)),
            np.zeros(n_out),
        ]
        self.moments = [(np.zeros_like(p), np.zeros_like(p)) for p in self.params]
        self.lr, self.t = lr, 0

    def __call__(self, x):
        w1, b1, w2, b2 = self.params
        return np.tanh(x @ w1 + b1) @ w2 + b2

    def descend(self, x, d_out):
        w1, b1, w2, _ = self.params
        h = np.tanh(x @ w1 + b1)
        d_h = d_out @ w2.T * (1 - h * h)
        grads = x.T @ d_h, d_h.sum(0), h.T @ d_out, d_out.sum(0)
        self.t += 1
        lr = self.lr * np.sqrt(1 - 0.99**self.t) / (1 - 0.9**self.t)
        for p, g, (m, v) in zip(self.params, grads, self.moments, strict=False):
            m += 0.1 * (g - m)
            v += 0.01 * (g * g - v)
            p -= lr * m / (np.sqrt(v) + 1e-5)


class Scaler:
    """Standardises observations by their running mean and variance."""

    def __init__(self):
        self.n, self.mean, self.square = 1, 0.0, 1.0

    def __call__(self, x):
        return np.clip((x - self.mean) / np.sqrt(self.square - self.mean**2 + 1e-2), -5, 5)

    def update(self, x):
        x = x.astype(float)
        self.n += len(x)
        self.mean += (x - self.mean).sum(0) / self.n
        self.square += (x * x - self.square).sum(0) / self.n


def lambda_returns(rewards, next_values, terminated, done, gamma, lam, bug):
    if bug == "rewards-rolled":
        rewards = np.roll(rewards, 1, axis=0)
    if bug != "no-terminal-mask":
        next_values = next_values * ~(done if bug == "done-is-terminal" else terminated)
    discount = {"no-gamma": 1.0, "gamma-twice": gamma * gamma}.get(bug, gamma)
    returns = np.zeros_like(rewards)
    g = next_values[-1]
    for t in reversed(range(len(rewards))):
        carry = lam if bug == "returns-not-cut" else lam * ~done[t]
        g = returns[t] = rewards[t] + discount * (carry * g + (1 - carry) * next_values[t])
    return returns


def train(env_id, gamma, steps, seed, variant=None, bug=None):
    """Train, and return a function from an observation to its action logits."""
    variant = variant or BUGS.get(bug, "nstep")
    if variant not in VARIANTS or (bug and BUGS.get(bug) != variant):
        raise ValueError(f"no such case: variant {variant!r} with bug {bug!r}")
    mode, lam = VARIANTS[variant]
    rng = np.random.default_rng(seed)
    envs = SyncVectorEnv([lambda: gym.make(env_id)] * N_ENVS, autoreset_mode=mode)
    n_obs, n_actions = envs.single_observation_space.shape[0], envs.single_action_space.n
    actor, critic = Net(n_obs, n_actions, 3e-3, rng), Net(n_obs, 1, 1e-2, rng)
    target_critic = Net(n_obs, 1, 0.0, rng) if bug == "frozen-target-critic" else critic
    scale = Scaler() if variant == "obs-norm" else np.asarray

    obs, _ = envs.reset(seed=seed)
    real = np.ones(N_ENVS, bool)
    for _ in range(steps // (N_ENVS * HORIZON)):
        rollout = []
        for _ in range(HORIZON):
            actions = (actor(scale(obs)) + rng.gumbel(size=(N_ENVS, n_actions))).argmax(1)
            new_obs, rewards, terminated, truncated, info = envs.step(actions)
            done = terminated | truncated
            reached = new_obs.copy()
            if done.any() and mode == AutoresetMode.SAME_STEP and bug != "ignore-final-obs":
                reached[done] = np.stack(info["final_obs"][done])
            elif done.any() and mode == AutoresetMode.DISABLED:
                new_obs, _ = envs.reset(options={"reset_mask": done})
                if bug == "reset-before-store":
                    reached = new_obs
            rollout.append((obs, actions, rewards, reached, terminated, done, real))
            if mode == AutoresetMode.NEXT_STEP and bug != "keep-reset-step":
                real = ~done
            if bug != "obs-never-advanced":
                obs = new_obs

        seen, actions, rewards, reached, terminated, done, keep = map(
            np.array, zip(*rollout, strict=False)
        )
        next_values = target_critic(scale(reached))[..., 0]
        returns = lambda_returns(rewards, next_values, terminated, done, gamma, lam, bug)[keep]
        x, actions = scale(seen[keep]), actions[keep]
        error = critic(x) - returns[:, None]
        advantage = error if bug == "value-minus-return" else -error

        logits = actor(x)
        log_p = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        p = np.exp(log_p)
        d_entropy = -p * (log_p - (p * log_p).sum(1, keepdims=True))
        d_objective = advantage * (np.eye(n_actions)[actions] - p) + ENTROPY * d_entropy
        actor.descend(x, -d_objective / len(x))
        critic.descend(x, error / len(x))
        if variant == "obs-norm":
            scale.update(seen[keep])
    envs.close()
    return lambda obs: actor(scale(obs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env-id", required=True)
    parser.add_argument("--gamma", type=float, default=0.99)
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--variant", choices=VARIANTS)
    parser.add_argument("--bug", choices=BUGS)
    train(**vars(parser.parse_args()))
