"""Stable-Baselines3's PPO with a CNN on Mazes-v0, until it reaches a share of unseen mazes.

Usage: python stable_baselines_mazes.py SEED SHARE SECONDS [SETTINGS_AS_JSON]

It stops at that share or after those seconds. Imports and scoring are not on its clock. The
settings are the best of nine that were each given a minute, varying the depth, the width, the
batches, the epochs, the step size and the entropy bonus.
"""

import json
import sys
import time

import gymnasium
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn

import maze_gym

SCORES = 10  # How often it is scored.


class AtTheAgent(BaseFeaturesExtractor):
    """Residual convolutions with no pooling, read at the agent's cell."""

    def __init__(self, space, channels, layers):
        super().__init__(space, channels)
        self.first = nn.Conv2d(space.shape[0] - 1, channels, 3, padding=1)
        self.rest = nn.ModuleList(
            nn.Conv2d(channels, channels, 3, padding=1) for _ in range(layers - 1)
        )

    def forward(self, grids):
        hidden = self.first(grids[:, :-1]).relu()
        for layer in self.rest:
            hidden = hidden + layer(hidden).relu()
        return (hidden * grids[:, -1:]).sum(dim=(2, 3))


def make(split):
    return gymnasium.make("Mazes-v0", mazes="wilson:8x8", split=split, observation="grid")


seed, share, allowed = int(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3])
settings = {"channels": 16, "layers": 6, "threads": 2, "copies": 256, "n_steps": 16}
settings |= {"batch_size": 256, "n_epochs": 1, "learning_rate": 0.004, "ent_coef": 0.05}
settings |= {"gamma": 0.9, "gae_lambda": 0.8} | json.loads("".join(sys.argv[4:]) or "{}")
torch.set_num_threads(settings.pop("threads"))
model = PPO(
    "CnnPolicy",
    DummyVecEnv([lambda: make("train")] * settings.pop("copies")),
    policy_kwargs={
        "features_extractor_class": AtTheAgent,
        "features_extractor_kwargs": {name: settings.pop(name) for name in ("channels", "layers")},
        "net_arch": [],
        "normalize_images": False,
        "ortho_init": False,
    },
    seed=seed,
    device="cpu",
    **settings,
)
seconds, shortest, scored = 0.0, 0.0, 0
while shortest < share and seconds < allowed:
    began = time.perf_counter()
    model.learn(1, reset_num_timesteps=False)  # One batch.
    seconds += time.perf_counter() - began
    if seconds * SCORES // allowed > scored:
        scored = seconds * SCORES // allowed
        shortest = maze_gym.evaluate(make("test"), model, mazes=1000).shortest
print(json.dumps({"seconds": seconds, "shortest": shortest, "steps": model.num_timesteps}))
