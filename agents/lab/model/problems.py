"""Say what went wrong, and where in the user's own code."""

import sysconfig
import traceback
from pathlib import Path

import maze_gym
from maze_gym import InputError

_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
_OURS = [Path(maze_gym.__file__).parent, Path(__file__).parents[2]]
_NOT_THE_USERS = [folder.resolve() for folder in _LIBRARIES + _OURS]


def problem_of(error: BaseException) -> str:
    """As a sentence."""
    text = str(error) if isinstance(error, InputError) else _placed(error)
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def _placed(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}".removesuffix(": ").removesuffix(".")
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if _is_the_users(Path(frame.filename))]
    return f"{text} ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else text


def _is_the_users(file: Path) -> bool:
    return file.is_file() and not any(map(file.resolve().is_relative_to, _NOT_THE_USERS))
