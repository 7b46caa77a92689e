"""Sutton and Barto's example 6.7: Q-learning is drawn to a gamble that loses on average.

From A, going right ends the episode and pays 0. Going left leads to B, where each of ten actions
ends it and pays −0.1 ± 1. Every state has the same actions, so at A five go each way.
"""

import numpy as np

import maze_gym
from maze_agents import DoubleQ, QLearning

A, B, END = range(3)
left, right = [(1, B, 0, False)], [(1, END, 0, True)]
gamble = [(0.5, END, 0.9, True), (0.5, END, -1.1, True)]
env = maze_gym.MdpEnv([[left] * 5 + [right] * 5, [gamble] * 10, [right] * 10])

for kind in (QLearning, DoubleQ):
    agent = kind(env, defaults="sources", epsilon=0.1, gamma=1, episodes=300, seeds=10_000)
    for episode in (10, 30, 100, 300):
        agent.train(episode - agent.episode)
        going_left = np.mean(agent.probabilities()[:, A, :5].sum(axis=1))
        print(f"{kind.name} goes left {going_left:.0%} of the time after {episode} episodes")
