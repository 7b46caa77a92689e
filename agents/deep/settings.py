"""The settings that every agent with a network has."""

from dataclasses import dataclass
from typing import Literal

from maze_gym.errors import InputError

from .._engine.user_code import import_named
from ..settings import Code, Settings, setting

# Our networks, by the names that `network` takes and that runs store.
NETWORKS = {
    "mlp": None,
    "conv": f"{__package__}.maze_networks:Conv",
    "recurrent": f"{__package__}.maze_networks:Recurrent",
    "planner": f"{__package__}.maze_networks:Planner",
    "picture": f"{__package__}.picture_network:Picture",
}


@dataclass(frozen=True)
class DeepSettings(Settings):
    hidden: tuple[int, ...] = setting((64, 64), "the sizes of the hidden tanh layers", 1, 65_536)
    network: Code | None = setting(
        None,
        "mlp, the tanh layers of --hidden; for --observation grid, conv, recurrent or planner; "
        "for pixels, picture; or your own torch.nn.Module as FILE.py:CLASS, made as CLASS(inputs, "
        "outputs) (default: mlp, but with --mazes, recurrent for grid and picture for pixels)",
    )
    batch_mazes: int = setting(8, "with --mazes, how many are drawn for each update", 1, 100_000)
    optimizer: Literal["adam", "sgd"] = setting("adam", "how a gradient becomes a step")
    learning_rate: float = setting(0.003, "the step size", high=1e30, positive=True)
    anneal: bool = setting(False, "let the step size fall evenly to 0 over the episodes")
    max_gradient_norm: float | None = setting(
        None, "shorten a network's gradient to this length (default: never)", positive=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(name := self.network, str) and ":" not in name and name not in NETWORKS:
            raise InputError(
                f"unknown network {name!r}; choose from {', '.join(NETWORKS)}, "
                "or give FILE.py:CLASS"
            )


def network_source(network: Code | None) -> object:
    """The class or the module that the setting names, or None for the tanh layers."""
    place = NETWORKS.get(network, network) if isinstance(network, str) else network
    return import_named(place, "network") if isinstance(place, str) else place
