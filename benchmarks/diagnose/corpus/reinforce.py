"""REINFORCE with a small network, on batches of whole episodes."""

import gymnasium
import numpy as np

from .parts import Network, discount, softmax


def train(env_id, gamma, steps, seed=0, bugs=(), style="plain", rate=0.003, episodes=16):
    env, random, gamma = gymnasium.make(env_id), np.random.default_rng(seed), discount(gamma, bugs)
    states = np.eye(env.observation_space.shape[0])
    policy, critic = Network(len(states), 2, rate, random), Network(len(states), 1, rate, random)
    env.reset(seed=seed)
    while steps > 0:
        chances = softmax(policy(states))
        seen, actions, rewards = [], [], []
        for _ in range(episodes):
            obs, ended = env.reset()[0], False
            rewards.append([])
            while not ended:
                seen.append(obs.argmax())
                actions.append(int(random.random() < chances[seen[-1], 1]))
                obs, reward, terminated, truncated, _ = env.step(actions[-1])
                rewards[-1].append(reward)
                ended = terminated or truncated
        if "leak" in bugs:
            rewards = [[reward for episode in rewards for reward in episode]]
        weights = np.concatenate([returns(episode, gamma, bugs, style) for episode in rewards])
        if style == "baseline":
            weights -= critic(states[seen])[:, 0]
            critic.ascend(states[seen], weights[:, None])
        if style == "normalised":
            weights = (weights - weights.mean()) / (weights.std() + 1e-8)
        weights *= -1 if "wrong sign" in bugs else "no update" not in bugs
        policy.ascend(states[seen], weights[:, None] * (np.eye(2)[actions] - chances[seen]))
        steps -= len(seen)


def returns(rewards, gamma, bugs, style):
    if "early reward" in bugs:
        rewards = [*rewards[1:], 0.0]
    if "late reward" in bugs:
        rewards = [0.0, *rewards[:-1]]
    backwards, total = [], 0.0
    for reward in reversed(rewards):
        total = reward + gamma * total * ("immediate" not in bugs)
        backwards.append(total)
    to_go = np.array(backwards if "reversed" in bugs else backwards[::-1])
    if style == "per episode":
        return (to_go - to_go.mean()) / (to_go.std() + 1e-8)
    return np.full(len(to_go), total) if style == "whole" else to_go
