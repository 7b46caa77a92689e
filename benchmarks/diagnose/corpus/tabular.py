"""Q-learning, Sarsa and Expected Sarsa on a table."""

import random

import gymnasium

from .parts import discount


def train(env_id, gamma, steps, seed=0, bugs=(), rule="q", alpha=0.1, epsilon=0.1, start=0.0):
    env, luck, gamma = gymnasium.make(env_id), random.Random(seed), discount(gamma, bugs)
    q = [[start, start] for _ in range(env.observation_space.n)]
    target_q = [row[:] for row in q] if "frozen target" in bugs else q

    def choose(state):
        left, right = q[state]
        if luck.random() < epsilon or left == right:
            return luck.randrange(2)
        return int((right > left) != ("wrong sign" in bugs))

    def worth(state, action):
        row = target_q[state]
        if rule == "sarsa" or "sarsa target" in bugs:
            return row[action]
        share = 1 if "mean target" in bugs else epsilon if rule == "expected" else 0
        return (1 - share) * max(row) + share * sum(row) / 2

    state = env.reset(seed=seed)[0]
    action, last_reward, last_stop = choose(state), 0.0, False
    for _ in range(steps):
        after, reward, terminated, truncated, _ = env.step(action)
        ended = terminated or truncated
        onward = env.reset()[0] if ended else after
        stop = ended if "timeout" in bugs else terminated and "no mask" not in bugs
        if "reset obs" in bugs:
            after = onward
        if "late reward" in bugs:
            reward, last_reward = last_reward, reward
        if "late done" in bugs:
            stop, last_stop = last_stop, stop
        next_action = choose(after)
        target = reward + gamma * (not stop) * worth(after, next_action)
        if "no update" not in bugs:
            q[state][action] += alpha * (target - q[state][action])
        if "reset step" in bugs and ended:
            q[after][next_action] += alpha * (gamma * max(q[onward]) - q[after][next_action])
        state, action = onward, choose(onward) if ended else next_action
    return q
