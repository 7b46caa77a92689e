"""Steps per second of one env through `gymnasium.make`, under random actions.

Usage: python env_step.py ENV_ID
"""

import json
import random
import sys
import time

import gymnasium

name = sys.argv[1]
grid = "SimpleGrid" in name
options = {"start_loc": 0, "goal_loc": 15} if grid else None
env = gymnasium.make(name, **({"obstacle_map": ["0000", "0101", "0001", "1000"]} if grid else {}))
actions = random.Random(0).choices(range(4), k=300_000)
env.reset(seed=0, options=options)
began = time.perf_counter()
for action in actions:
    _, _, terminated, truncated, _ = env.step(action)
    if terminated or truncated:
        env.reset(options=options)
print(json.dumps({"steps_per_second": len(actions) / (time.perf_counter() - began)}))
