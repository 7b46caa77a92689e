"""The settings that every agent with a network has."""

from dataclasses import dataclass
from typing import Literal

from ..settings import Code, Settings, setting


@dataclass(frozen=True)
class DeepSettings(Settings):
    hidden: tuple[int, ...] = setting((64, 64), "the sizes of the hidden tanh layers", 1, 65_536)
    network: Code | None = setting(
        None,
        "your own torch.nn.Module, as FILE.py:CLASS; it is made as CLASS(inputs, outputs) "
        "(default: the tanh layers of --hidden)",
    )
    optimizer: Literal["adam", "sgd"] = setting("adam", "how a gradient becomes a step")
    learning_rate: float = setting(0.003, "the step size", high=1e30, positive=True)
    anneal: bool = setting(False, "let the step size fall evenly to 0 over the episodes")
    max_gradient_norm: float | None = setting(
        None, "shorten a network's gradient to this length (default: never)", positive=True
    )
