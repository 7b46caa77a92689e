"""The compiled loop for tabular agents: their `act` and `learn`, run over a maze's table."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core.errors import NumbaError

from maze_gym._jit.compiling import compiled
from maze_gym._jit.dynamics import Dynamics, draw_start, draw_step, packed
from maze_gym._jit.views import pick, short_sizes
from maze_gym.arrays import Floats
from maze_gym.errors import InputError
from maze_gym.streams import Stream
from maze_gym.table import TransitionTable

from .step import Step
from .tabular import Act, Learn, Learner
from .tally import SIGNAL_COUNT, SIGNALS, count_episode, slot_of

PROGRESS = "episode", "steps", "episode_in_play", "stream", "env_stream"

_OUR_FILES = "table_loop.py", "compiling.py"
_PROGRESS_SIZES = (0,), (0,), (0, 0)


def compile_loop(
    act: Act, learn: Learn, learners: Learner, table: TransitionTable
) -> Callable[..., int]:
    """`learners` has a seed axis on each of its arrays."""
    make_learner, newlib = type(learners), learners.newlib_rand
    learner_sizes, world_sizes = short_sizes(learners), short_sizes(packed(table))

    def train(
        arrays: Any,
        fields: Any,
        progress: Any,
        tally: Floats,
        window: int,
        until: int,
        first: int,
        last: int,
        budget: int,
    ) -> int:
        """Train seeds `first` to `last` to episode `until`, for at most `budget` steps.

        Returns the seed to go on from. It may have stopped in the middle of an episode.
        """
        world = Dynamics(*pick(arrays, 0, world_sizes))
        episodes, steps, in_play, words, env_words = progress
        for seed in range(first, last):
            learner = make_learner(*pick(fields, seed, learner_sizes))
            word, env_word, slots = pick((words, env_words, tally), seed, _PROGRESS_SIZES)
            stream, luck = Stream(word, newlib), Stream(env_word, False)
            state, length = int(in_play[seed, 0]), int(in_play[seed, 1])
            total, signal = in_play[seed, 2], in_play[seed, 3]

            for episode in range(episodes[seed], until):
                if length == 0:
                    state = draw_start(world, luck)
                state = max(state, 0)  # Tells the compiler that no index counts from the end.
                while True:
                    action = act(learner, state, episode, stream)
                    if not 0 <= action < 4:
                        raise ValueError("act() must return 0, 1, 2 or 3 in a maze")
                    after, reward, terminated, success = draw_step(world, state, action, luck)
                    length, total, budget = length + 1, total + reward, budget - 1
                    truncated = length >= learner.max_steps
                    ends = terminated, truncated, success
                    step = Step(state, action, reward, after, *ends, episode, length, total)
                    signal += learn(learner, step, stream)
                    state = after
                    if terminated or truncated or budget <= 0:
                        break
                if terminated or truncated:
                    sums = slots[slot_of(episode, window)]
                    count_episode(sums, total, length, success)
                    sums[SIGNAL_COUNT] += length
                    sums[SIGNALS] += signal
                    episodes[seed] += 1
                    steps[seed] += length
                    state, length, total, signal = 0, 0, 0.0, 0.0
                if budget <= 0:
                    break

            in_play[seed, 0], in_play[seed, 1] = state, length
            in_play[seed, 2], in_play[seed, 3] = total, signal
            if budget <= 0:
                return seed
        return last

    variant = [str(numba.typeof(field)) for field in learners]
    return partial(compiled(train, variant, inline=True), packed(table))


@contextmanager
def explaining_failure() -> Iterator[None]:
    """Boil numba's pages down to the place and the cause. The whole stays as the error's cause."""
    try:
        yield
    except NumbaError as error:
        text = re.sub(r"\x1b\[\d+m", "", str(error))
        cause = next(line for line in text.splitlines() if line.strip() and "Failed in" not in line)
        places = re.findall(r'File "(.+)", line (\d+)', text)
        place = next(
            (
                f"{file}, line {line}: "
                for file, line in places
                if Path(file).name not in _OUR_FILES
            ),
            "",
        )
        raise InputError(
            f"the rule does not compile: {place}{cause.partition(' of type Learner')[0][:200]}. "
            "act must return an action and learn must return a number. "
            "--no-compiled (compiled=False) runs them as plain Python."
        ) from error
