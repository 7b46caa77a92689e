"""REINFORCE on CartPole-v1 as tutorials write it, with our network, batch and step size.

Usage: python cartpole_textbook.py EPISODES
"""

import json
import sys
import time

import gymnasium
import torch

torch.manual_seed(0)
torch.set_num_threads(1)
env = gymnasium.make("CartPole-v1")
env.reset(seed=0)
policy = torch.nn.Sequential(torch.nn.Linear(4, 32), torch.nn.Tanh(), torch.nn.Linear(32, 2))
optimizer = torch.optim.Adam(policy.parameters(), lr=0.003)
steps = 0
began = time.perf_counter()
for episode in range(int(sys.argv[1])):
    observation, done, log_probs, rewards = env.reset()[0], False, [], []
    while not done:
        choice = torch.distributions.Categorical(logits=policy(torch.from_numpy(observation)))
        action = choice.sample()
        observation, reward, terminated, truncated, _ = env.step(action.item())
        log_probs.append(choice.log_prob(action))
        rewards.append(reward)
        done = terminated or truncated
    returns = [0.0]
    for reward in reversed(rewards):
        returns.append(reward + 0.99 * returns[-1])
    (-(torch.stack(log_probs) * torch.tensor(returns[:0:-1])).sum() / 4).backward()
    if episode % 4 == 3:
        optimizer.step()
        optimizer.zero_grad()
    steps += len(rewards)
print(json.dumps({"steps_per_second": steps / (time.perf_counter() - began)}))
