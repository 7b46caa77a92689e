"""Train Stable-Baselines3's PPO and DQN on Maze16-v0, and log their exact regret.

    python examples/stable_baselines.py [OUT]

The curves have our tags and our x axis, episodes, so they overlay our agents in TensorBoard.
"""

import sys
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_checker import check_env

import maze_gym
from maze_agents import Board

GAMMA = 0.95


def policy_of(model: BaseAlgorithm) -> np.ndarray:
    """[state, action]: the policy as it acts in training."""
    states = np.arange(gymnasium.spaces.flatdim(model.observation_space))
    if isinstance(model, DQN):
        greedy, epsilon = model.predict(states, deterministic=True)[0], model.exploration_rate
        return np.asarray(epsilon / 4 + (1 - epsilon) * np.eye(4)[greedy])
    assert isinstance(model, PPO)
    with torch.no_grad():
        chances = model.policy.get_distribution(model.policy.obs_to_tensor(states)[0]).distribution
    assert isinstance(chances, torch.distributions.Categorical)
    return np.asarray(chances.probs)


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
        return True


def train(name: str, model: BaseAlgorithm, env: gymnasium.Env[int, int], out: Path) -> None:
    with Board(out / f"sb3-{name}") as board:
        model.learn(24_000, callback=LogExactRegret(board, maze_gym.Scorer(env, GAMMA)))
    print(name, maze_gym.grade(env, lambda state: model.predict(state, deterministic=True)))


def main(out: Path) -> None:
    torch.set_num_threads(1)
    env = gymnasium.make("Maze16-v0")
    check_env(env)
    common: dict[str, Any] = {"gamma": GAMMA, "seed": 0, "device": "cpu"}
    train("ppo", PPO("MlpPolicy", env, **common), env, out)
    dqn = DQN(
        "MlpPolicy",
        env,
        learning_rate=1e-3,
        target_update_interval=200,
        exploration_fraction=0.7,
        **common,
    )
    train("dqn", dqn, env, out)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "runs"))
