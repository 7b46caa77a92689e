"""DQN in NumPy: a ReLU network, uniform replay and a target network."""

import argparse
import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv

VARIANTS = {
    "vanilla": AutoresetMode.SAME_STEP,
    "double": AutoresetMode.NEXT_STEP,
    "nstep": AutoresetMode.DISABLED,
    "polyak-eval": AutoresetMode.DISABLED,
}
BUGS = {  # flag: the variant it is planted in
    "store-done": "vanilla",
    "no-terminal-mask": "double",
    "ignore-final-obs": "vanilla",
    "keep-reset-step": "double",
    "window-not-flushed": "nstep",
    "previous-reward": "vanilla",
    "target-never-synced": "vanilla",
    "polyak-rebinds": "polyak-eval",
    "no-gamma": "double",
    "gamma-twice": "vanilla",
    "expected-target": "vanilla",
    "argmin-for-argmax": "double",
    "broadcast-loss": "vanilla",
}
N_ENVS, HIDDEN, BATCH, CAPACITY, WARMUP, N_STEP = 8, 48, 64, 20_000, 500, 3
LR, SYNC_EVERY, TAU, EVAL_EVERY, EVAL_LIMIT = 2e-3, 40, 0.03, 250, 300


def forward(params, x):
    w1, b1, w2, b2 = params
    return np.maximum(x @ w1 + b1, 0) @ w2 + b2


class Replay:
    def __init__(self, n_obs):
        self.obs, self.next_obs = np.zeros((2, CAPACITY, n_obs), np.float32)
        self.reward, self.discount = np.zeros((2, CAPACITY), np.float32)
        self.action = np.zeros(CAPACITY, int)
        self.count = 0

    def add(self, obs, action, reward, next_obs, discount):
        i = self.count % CAPACITY
        self.obs[i], self.action[i], self.reward[i] = obs, action, reward
        self.next_obs[i], self.discount[i] = next_obs, discount
        self.count += 1

    def sample(self, rng):
        i = rng.integers(min(self.count, CAPACITY), size=BATCH)
        return self.obs[i], self.action[i], self.reward[i], self.next_obs[i], self.discount[i]


class Agent:
    def __init__(self, n_obs, n_actions, rng, variant, bug):
        w1 = rng.normal(0, n_obs**-0.5, (n_obs, HIDDEN))
        w2 = rng.normal(0, 0.01, (HIDDEN, n_actions))
        self.online = [np.float32(p) for p in (w1, np.zeros(HIDDEN), w2, np.zeros(n_actions))]
        self.target = [p.copy() for p in self.online]
        self.moments = [(np.zeros_like(p), np.zeros_like(p)) for p in self.online]
        self.variant, self.bug, self.updates = variant, bug, 0
        self.sync_every = SYNC_EVERY * (N_STEP if variant == "nstep" else 1)

    def greedy(self, obs):
        q = forward(self.online, obs)
        return q.argmin(-1) if self.bug == "argmin-for-argmax" else q.argmax(-1)

    def learn(self, batch, eps):
        obs, action, reward, next_obs, discount = batch
        rows = np.arange(BATCH)
        next_q = forward(self.target, next_obs)
        chooser = forward(self.online, next_obs) if self.variant == "double" else next_q
        best = chooser.argmin(1) if self.bug == "argmin-for-argmax" else chooser.argmax(1)
        future = next_q[rows, best]
        if self.bug == "expected-target":
            future = (1 - eps) * future + eps * next_q.mean(1)
        target = reward + discount * future

        w1, b1, w2, b2 = self.online
        h = np.maximum(obs @ w1 + b1, 0)
        q = h @ w2 + b2
        error = q[rows, action] - target
        if self.bug == "broadcast-loss":
            error = (q[rows, action][:, None] - target).mean(1)
        d_q = np.zeros_like(q)
        d_q[rows, action] = error / BATCH
        d_h = d_q @ w2.T * (h > 0)
        grads = obs.T @ d_h, d_h.sum(0), h.T @ d_q, d_q.sum(0)

        self.updates += 1
        lr = LR * (1 - 0.999**self.updates) ** 0.5 / (1 - 0.9**self.updates)
        for p, g, (m, v) in zip(self.online, grads, self.moments, strict=False):
            m += 0.1 * (g + 1e-20 - m)  # the offset keeps idle weights out of slow denormals
            v += 0.001 * (g * g - v)
            p -= lr * m / (np.sqrt(v) + 1e-6)
        self.sync()

    def sync(self):
        if self.variant == "polyak-eval":
            for old, new in zip(self.target, self.online, strict=False):
                if self.bug == "polyak-rebinds":
                    old = old + TAU * (new - old)
                else:
                    old += TAU * (new - old)
        elif self.updates % self.sync_every == 0 and self.bug != "target-never-synced":
            self.target = [p.copy() for p in self.online]


def evaluate(env, agent, seed):
    """Play one greedy episode without learning, and return its length."""
    obs, _ = env.reset(seed=seed)
    length, done = 0, False
    while not done and length < EVAL_LIMIT:
        obs, _, terminated, truncated, _ = env.step(int(agent.greedy(obs)))
        length, done = length + 1, terminated or truncated
    return length


def train(env_id, gamma, steps, seed, variant=None, bug=None):
    """Train, and return a function from an observation to its action values."""
    variant = variant or BUGS.get(bug, "vanilla")
    if variant not in VARIANTS or (bug and BUGS.get(bug) != variant):
        raise ValueError(f"no such case: variant {variant!r} with bug {bug!r}")
    mode, n_step = VARIANTS[variant], N_STEP if variant == "nstep" else 1
    gamma = {"no-gamma": 1.0, "gamma-twice": gamma * gamma}.get(bug, gamma)
    rng = np.random.default_rng(seed)
    envs = SyncVectorEnv([lambda: gym.make(env_id)] * N_ENVS, autoreset_mode=mode)
    eval_env = gym.make(env_id) if variant == "polyak-eval" else None
    n_obs, n_actions = envs.single_observation_space.shape[0], envs.single_action_space.n
    agent, replay = Agent(n_obs, n_actions, rng, variant, bug), Replay(n_obs)

    obs, _ = envs.reset(seed=seed)
    windows = [[] for _ in range(N_ENVS)]
    real, last_rewards, t = np.ones(N_ENVS, bool), np.zeros(N_ENVS), 0
    while t < steps:
        eps = max(0.1, 1.0 - 2.25 * t / steps)
        explore = rng.random(N_ENVS) < eps
        actions = np.where(explore, rng.integers(n_actions, size=N_ENVS), agent.greedy(obs))
        new_obs, rewards, terminated, truncated, info = envs.step(actions)
        t += N_ENVS
        done = terminated | truncated
        reached = new_obs.copy()
        if done.any() and mode == AutoresetMode.SAME_STEP and bug != "ignore-final-obs":
            reached[done] = np.stack(info["final_obs"][done])
        elif done.any() and mode == AutoresetMode.DISABLED:
            new_obs, _ = envs.reset(options={"reset_mask": done})
        if bug == "previous-reward":
            rewards, last_rewards = last_rewards, rewards
        stop = done if bug == "store-done" else terminated

        for i in np.flatnonzero(real):
            window = windows[i]
            window.append((obs[i], actions[i], rewards[i]))
            flush = done[i] and bug != "window-not-flushed"
            while len(window) >= (1 if flush else n_step):
                total = sum(gamma**k * r for k, (_, _, r) in enumerate(window))
                discount = 0.0 if stop[i] and bug != "no-terminal-mask" else gamma ** len(window)
                first_obs, first_action, _ = window.pop(0)
                replay.add(first_obs, first_action, total, reached[i], discount)
        if mode == AutoresetMode.NEXT_STEP and bug != "keep-reset-step":
            real = ~done
        obs = new_obs

        if replay.count >= WARMUP:
            agent.learn(replay.sample(rng), eps)
            if eval_env is not None and agent.updates % EVAL_EVERY == 0:
                t += evaluate(eval_env, agent, seed + t)
    envs.close()
    if eval_env is not None:
        eval_env.close()
    return lambda obs: forward(agent.online, obs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env-id", required=True)
    parser.add_argument("--gamma", type=float, default=0.99)
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--variant", choices=VARIANTS)
    parser.add_argument("--bug", choices=BUGS)
    train(**vars(parser.parse_args()))
