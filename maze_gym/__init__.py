"""Mazes as Gymnasium envs, with exact answers. Importing this registers their ids."""

from typing import TYPE_CHECKING

from .errors import InputError
from .formats import load_maze, save_maze
from .generators import generate
from .lazy import lazy_getattr
from .maze import Action, Cell, Maze
from .registration import register_envs

if TYPE_CHECKING:
    from .diagnosis.function import diagnose
    from .env import MazeEnv
    from .exact.evaluation import evaluate
    from .exact.grading import assert_optimal, grade
    from .exact.optimum import solve
    from .exact.regret_wrapper import RecordRegret
    from .exact.scoring import Scorer
    from .mdp import MdpEnv
    from .sets.maze_set import MazeSet

__all__ = [
    "Action",
    "Cell",
    "InputError",
    "Maze",
    "MazeEnv",
    "MazeSet",
    "MdpEnv",
    "RecordRegret",
    "Scorer",
    "assert_optimal",
    "diagnose",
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
    "MazeSet": "sets.maze_set",
    "MdpEnv": "mdp",
    "RecordRegret": "exact.regret_wrapper",
    "Scorer": "exact.scoring",
    "assert_optimal": "exact.grading",
    "diagnose": "diagnosis.function",
    "evaluate": "exact.evaluation",
    "grade": "exact.grading",
    "solve": "exact.optimum",
}
if not TYPE_CHECKING:  # A type checker would take it to mean that every name exists.
    __getattr__ = lazy_getattr(__name__, _LAZY)


def __dir__() -> list[str]:
    return __all__


register_envs()
