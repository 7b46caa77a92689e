"""Agents that learn mazes, and the experiments around them."""

from typing import TYPE_CHECKING

from maze_gym.lazy import lazy_getattr

from . import slides  # noqa: F401  (It defines the tabular agents' quirks.)
from .deep.actor_critic import ActorCritic
from .deep.dqn import DQN
from .deep.ppo import PPO
from .deep.reinforce import Reinforce
from .tabular.double_q import DoubleQ
from .tabular.dyna_q import DynaQ
from .tabular.monte_carlo import MonteCarlo
from .tabular.n_step_sarsa import NStepSarsa
from .tabular.prioritized_sweeping import PrioritizedSweeping
from .tabular.q_learning import QLearning
from .tabular.sarsa import Sarsa
from .tabular.sarsa_lambda import SarsaLambda
from .tabular.softmax_pg import SoftmaxPolicyGradient

if TYPE_CHECKING:
    from ._engine.training import learning_curves, snapshots
    from .checks.gradient_check import check_gradient
    from .checks.gradients import exact_gradient
    from .experiment.board import Board
    from .experiment.checkpoint import load, save
    from .experiment.folder import Run
    from .experiment.run import resume, train
    from .experiment.seed_table import seed_curves
else:  # Loaded on first use, so that `--help` waits for neither SciPy nor torch.
    __getattr__ = lazy_getattr(
        __name__,
        {
            "Board": "experiment.board",
            "Run": "experiment.folder",
            "check_gradient": "checks.gradient_check",
            "exact_gradient": "checks.gradients",
            "learning_curves": "_engine.training",
            "load": "experiment.checkpoint",
            "resume": "experiment.run",
            "save": "experiment.checkpoint",
            "seed_curves": "experiment.seed_table",
            "snapshots": "_engine.training",
            "train": "experiment.run",
        },
    )

__all__ = [
    "DQN",
    "PPO",
    "ActorCritic",
    "Board",
    "DoubleQ",
    "DynaQ",
    "MonteCarlo",
    "NStepSarsa",
    "PrioritizedSweeping",
    "QLearning",
    "Reinforce",
    "Run",
    "Sarsa",
    "SarsaLambda",
    "SoftmaxPolicyGradient",
    "check_gradient",
    "exact_gradient",
    "learning_curves",
    "load",
    "resume",
    "save",
    "seed_curves",
    "snapshots",
    "train",
]
