"""Mazes as Gymnasium envs, with exact answers. Importing this registers Maze16-v0 and Maze-v0."""

from typing import TYPE_CHECKING

import gymnasium

from .errors import InputError
from .formats import load_maze, save_maze
from .generators import generate
from .lazy import lazy_getattr
from .maze import Action, Cell, Maze

if TYPE_CHECKING:
    from .env import MazeEnv
    from .exact.evaluation import evaluate
    from .exact.grading import assert_optimal, grade
    from .exact.optimum import solve
    from .exact.regret_wrapper import RecordRegret
    from .exact.scoring import Scorer

__all__ = [
    "Action",
    "Cell",
    "InputError",
    "Maze",
    "MazeEnv",
    "RecordRegret",
    "Scorer",
    "assert_optimal",
    "evaluate",
    "generate",
    "grade",
    "load_maze",
    "save_maze",
    "solve",
]

# These need SciPy, which takes longer to load than `--help` may.
_LAZY = {
    "MazeEnv": "env",
    "RecordRegret": "exact.regret_wrapper",
    "Scorer": "exact.scoring",
    "assert_optimal": "exact.grading",
    "evaluate": "exact.evaluation",
    "grade": "exact.grading",
    "solve": "exact.optimum",
}
__getattr__ = lazy_getattr(__name__, _LAZY)


def __dir__() -> list[str]:
    return __all__


# The env checks its own input and call order, which spares each step two wrappers.
for _id, _step_limit in [("Maze16-v0", 1000), ("Maze-v0", None)]:
    gymnasium.register(
        _id,
        entry_point="maze_gym.env:MazeEnv",
        vector_entry_point="maze_gym.vector_env:MazeVectorEnv",
        max_episode_steps=_step_limit,
        order_enforce=False,
        disable_env_checker=True,
    )
