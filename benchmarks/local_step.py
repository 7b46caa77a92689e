"""Steps per second with a 7 x 7 view through `gymnasium.make`, under random moves, with resets.

Usage: python local_step.py maze-gym|minigrid SIDE

Both have SIDE x SIDE cells and episodes of at most 4 steps a cell. We make a new maze for each
episode. MiniGrid has its quickest env, the empty room, where it too sees over walls.
"""

import json
import random
import sys
import time

import gymnasium

library, side = sys.argv[1], int(sys.argv[2])
if library == "minigrid":
    env, moves = gymnasium.make("minigrid:MiniGrid-Empty-8x8-v0", size=side), 3
else:
    mazes = f"wilson:{side}x{side}"
    env, moves = gymnasium.make("maze_gym:Mazes-v0", mazes=mazes, observation="local", radius=3), 4
actions = random.Random(0).choices(range(moves), k=4999)
env.reset(seed=0)
steps, episodes, began = 0, 1, time.perf_counter()
while time.perf_counter() - began < 2:
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
            episodes += 1
    steps += len(actions)
rate = steps / (time.perf_counter() - began)
print(json.dumps({"steps_per_second": rate, "episode_length": steps / episodes}))
