"""REINFORCE as tutorials write it: one forward pass per step, one update per episode.

Usage: python reinforce_textbook.py EPISODES LOGDIR
"""

import json
import sys
import time

import torch
from maze16 import EXIT, GAMMA, NEXT, STEP_LIMIT
from torch.utils.tensorboard import SummaryWriter

torch.manual_seed(0)
torch.set_num_threads(1)
policy = torch.nn.Sequential(torch.nn.Linear(17, 32), torch.nn.Tanh(), torch.nn.Linear(32, 4))
optimizer = torch.optim.Adam(policy.parameters(), lr=0.01)
one_hot = torch.eye(17)
steps = 0
began = time.perf_counter()
with SummaryWriter(sys.argv[2]) as writer:
    for episode in range(int(sys.argv[1])):
        state, log_probs = 0, []
        while state != EXIT and len(log_probs) < STEP_LIMIT:
            choice = torch.distributions.Categorical(logits=policy(one_hot[state]))
            action = choice.sample()
            log_probs.append(choice.log_prob(action))
            state = NEXT[state][action]
        length = len(log_probs)
        returns = (state == EXIT) * GAMMA ** torch.arange(length - 1, -1, -1)
        optimizer.zero_grad()
        (-(torch.stack(log_probs) * returns).sum()).backward()
        optimizer.step()
        writer.add_scalar("episode/length", length, episode)
        steps += length
print(
    json.dumps({"steps": steps, "steps_per_second": round(steps / (time.perf_counter() - began))})
)
