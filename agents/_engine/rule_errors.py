"""Turn the failure of a compiled rule into a message that names the line."""

import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from numba.core.errors import NumbaError

from maze_gym.errors import InputError

_OUR_FILES = "compiled_loop.py", "compiling.py"
_AS_PYTHON = "--no-compiled (compiled=False) runs the rule as plain Python."
_REPLAYS = 1000  # The index that failed may have been a random one.


@contextmanager
def explaining_compile_errors() -> Iterator[None]:
    """Boil numba's pages down to the place and the cause. The whole stays as the error's cause."""
    try:
        yield
    except NumbaError as error:
        text = re.sub(r"\x1b\[\d+m", "", str(error))
        cause = next(line for line in text.splitlines() if line.strip() and "Failed in" not in line)
        places = [
            f"{file}, line {line}: "
            for file, line in re.findall(r'File "(.+)", line (\d+)', text)
            if Path(file).name not in _OUR_FILES
        ]
        raise InputError(
            f"the rule does not compile: {places[0] if places else ''}"
            f"{cause.partition(' of type Learner')[0][:200]}. "
            f"act must return an action and learn must return a number. {_AS_PYTHON}"
        ) from error


def out_of_bounds(replay: Callable[[], object]) -> InputError:
    """Compiled code does not say where it failed, so `replay` makes the same call in Python."""
    try:
        for _ in range(_REPLAYS):
            replay()
    except IndexError as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        code = f" ({frame.line})" if frame.line else ""
        return InputError(
            f"the rule reads or writes outside an array: {frame.filename}, line {frame.lineno}"
            f"{code}: {error}. Check the order of the indices, and the shapes in `memory`."
        )
    return InputError(f"the rule reads or writes outside an array. To see where: {_AS_PYTHON}")
