"""Agents that learn mazes, and the experiments around them."""

from typing import TYPE_CHECKING

from maze_gym.lazy import lazy_getattr

from .dyna_q import DynaQ
from .q_learning import QLearning
from .sarsa import Sarsa
from .softmax_pg import SoftmaxPolicyGradient

if TYPE_CHECKING:
    from .checks.gradient_check import check_gradient
    from .checks.gradients import exact_gradient
    from .experiment.board import Board
    from .experiment.checkpoint import load, save
    from .experiment.recorder import learning_curves
    from .experiment.run import resume, train
    from .reinforce import Reinforce

__all__ = [
    "Board",
    "DynaQ",
    "QLearning",
    "Reinforce",
    "Sarsa",
    "SoftmaxPolicyGradient",
    "check_gradient",
    "exact_gradient",
    "learning_curves",
    "load",
    "resume",
    "save",
    "train",
]

# Loaded on first use, so that tabular agents and `--help` never wait for torch.
_LAZY = {
    "Board": "experiment.board",
    "Reinforce": "reinforce",
    "check_gradient": "checks.gradient_check",
    "exact_gradient": "checks.gradients",
    "learning_curves": "experiment.recorder",
    "load": "experiment.checkpoint",
    "resume": "experiment.run",
    "save": "experiment.checkpoint",
    "train": "experiment.run",
}
if not TYPE_CHECKING:  # A type checker would take it to mean that every name exists.
    __getattr__ = lazy_getattr(__name__, _LAZY)
