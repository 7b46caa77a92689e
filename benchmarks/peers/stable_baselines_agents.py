"""Stable-Baselines3's PPO and DQN on Maze16-v0, with one torch thread, which is its faster way.

Usage: python stable_baselines_agents.py ppo|dqn STEPS
"""

import json
import sys
import time

import gymnasium
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv

torch.set_num_threads(1)
kind, copies, settings = {
    "ppo": (PPO, 8, {"n_steps": 64, "n_epochs": 4, "batch_size": 128, "ent_coef": 0.01}),
    "dqn": (
        DQN,
        4,
        {
            "train_freq": 1,
            "batch_size": 64,
            "buffer_size": 5000,
            "learning_starts": 0,
            "target_update_interval": 80,
            "exploration_fraction": 1.0,
        },
    ),
}[sys.argv[1]]
model = kind(
    "MlpPolicy",
    DummyVecEnv([lambda: gymnasium.make("maze_gym:Maze16-v0")] * copies),
    gamma=0.95,
    learning_rate=0.003,
    policy_kwargs={"net_arch": [64, 64], "activation_fn": torch.nn.Tanh},
    seed=0,
    device="cpu",
    **settings,
)
model.learn(512)
began = time.perf_counter()
model.learn(int(sys.argv[2]))
print(json.dumps({"steps_per_second": model.num_timesteps / (time.perf_counter() - began)}))
