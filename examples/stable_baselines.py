"""Train Stable-Baselines3's PPO and DQN on Maze16-v0, and log their exact regret.

    python examples/stable_baselines.py [OUT]

The curves have our tags and our x axis, episodes, so they overlay our agents in TensorBoard.
"""

import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_checker import check_env

import maze_gym
from maze_agents import Board

GAMMA = 0.95


def policy_of(model: PPO | DQN) -> np.ndarray:
    """[state, action]: the policy as it acts in training."""
    states = np.arange(model.observation_space.n)
    if isinstance(model, DQN):
        greedy, epsilon = model.predict(states, deterministic=True)[0], model.exploration_rate
        return epsilon / 4 + (1 - epsilon) * np.eye(4)[greedy]
    with torch.no_grad():
        distribution = model.policy.get_distribution(model.policy.obs_to_tensor(states)[0])
    return distribution.distribution.probs.cpu().numpy()


class LogExactRegret(BaseCallback):
    def __init__(self, board: Board, scorer: maze_gym.Scorer, every: int = 10) -> None:
        super().__init__()
        self.board, self.scorer, self.every, self.episodes = board, scorer, every, 0

    def _on_step(self) -> bool:
        if ended := self.locals["infos"][0].get("episode"):
            self.episodes += 1
            values = {"episode/return": ended["r"], "episode/length": ended["l"]}
            if self.episodes % self.every == 1:
                values |= self.scorer(policy_of(self.model))
            self.board.scalars(self.episodes, values)
            self.board.flush()
        return True


def main(out: Path) -> None:
    torch.set_num_threads(1)
    env = gymnasium.make("Maze16-v0")
    check_env(env)
    common = {"policy": "MlpPolicy", "env": env, "gamma": GAMMA, "seed": 0, "device": "cpu"}
    models = {
        "ppo": lambda: PPO(**common),
        "dqn": lambda: DQN(
            **common, learning_rate=1e-3, target_update_interval=200, exploration_fraction=0.7
        ),
    }
    for name, make in models.items():
        model = make()
        with Board(out / f"{time.strftime('%Y%m%d-%H%M%S')}-sb3-{name}") as board:
            model.learn(24_000, callback=LogExactRegret(board, maze_gym.Scorer(env, GAMMA)))
        print(
            name,
            maze_gym.grade(
                env, lambda state, model=model: model.predict(state, deterministic=True)
            ),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "runs"))
