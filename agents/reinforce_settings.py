"""REINFORCE's settings, apart from the agent so that `--help` need not load torch."""

from dataclasses import dataclass
from typing import Literal

from .settings import Settings, setting


@dataclass(frozen=True)
class ReinforceSettings(Settings):
    hidden: tuple[int, ...] = setting((32,), "the sizes of the hidden tanh layers", 1, 65_536)
    optimizer: Literal["adam", "sgd"] = setting("adam", "the blog post uses plain sgd")
    learning_rate: float | None = setting(
        None,
        "the step size (default: for adam, 0.05 on Maze16, 0.01 on other mazes and 0.003 on other "
        "envs; for sgd, 0.2, or 0.0003 for Box observations; less for batches under 4)",
        high=1e30,
        positive=True,
    )
    batch_episodes: int = setting(4, "episodes for each update", 1, 100_000)
    baseline: bool = setting(False, "subtract a learned state value from each return")
    entropy_bonus: float = setting(0.0, "the weight of the policy's entropy in the objective", 0)
    discount_updates: bool = setting(
        False,
        "weight step t by γ^t, as the policy gradient theorem does and the blog post does not",
    )
    check_gradient: bool = setting(
        False, "log the sampled gradient's cosine with the exact one, and its variance"
    )
