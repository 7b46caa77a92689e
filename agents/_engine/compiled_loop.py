"""The episode loop over the env's transition table, compiled together with an `act` and a `learn`.

The tabular agents' rules run in it, and so do the samplers of the networks.
"""

import time
from collections import namedtuple
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numba
import numpy as np

from maze_gym._jit.compiling import compiled
from maze_gym._jit.dynamics import Dynamics, draw_start, draw_step
from maze_gym._jit.views import as_floats, pick, short_sizes
from maze_gym.arrays import Array, Floats, Ints
from maze_gym.streams import Stream

from ..settings import Settings
from ..step import Step
from .engine import Engine
from .tally import (
    DISCOUNT,
    DISCOUNTED_REWARD,
    SIGNAL_COUNT,
    SIGNAL_SUMS,
    SIGNALS,
    STATE,
    STEPS_TAKEN,
    TOTAL_REWARD,
    Tally,
    count_episode,
    slot_of,
)

NO_QUOTA = 2**62
WRONG_ACTION = "act returned a number that is not one of the env's actions"
WRONG_SIGNALS = "learn must return one number for each name in `signals`"

_PROGRESS = "episode", "steps", "episode_in_play", "stream", "env_stream"
_CALL_SECONDS = 0.02  # A compiled call cannot be interrupted, so it gets about this much work.
_FIRST_CALL_STEPS = 1000
_NEGLIGIBLE = 1e-200  # A discount. Some processors are slow on numbers far smaller.


class CompiledLoop:
    """`fields` become the `learner`'s attributes. Arrays have a seed axis, of length 1 if shared.

    `signals` is how many numbers `learn` returns for the tally. With `check_bounds`, the loop also
    keeps each seed's last step in `last_steps`. `inline` is as for `compiled`.
    """

    def __init__(
        self,
        engine: Engine[Settings],
        rule: tuple[Callable[..., int], Callable[..., object]],
        fields: Mapping[str, object],
        signals: int = 0,
        check_bounds: bool = False,
        inline: bool = False,
    ) -> None:
        self._world, self._settings = engine.world, engine.settings
        self.last_steps = np.zeros((len(engine.episodes) if check_bounds else 1, len(Step._fields)))
        self._progress = *(engine.arrays[name] for name in _PROGRESS), self.last_steps
        self._steps_per_call = _FIRST_CALL_STEPS
        if engine.stepper:
            rule, fields = engine.stepper.logging(rule, fields)
        values = tuple(fields.values())
        loop = _loop(
            *rule, learner_class(tuple(fields)), values, self._world(), signals, check_bounds
        )
        variant = [str(numba.typeof(value)) for value in values]
        translate = engine.stepper.kernel if engine.stepper else compiled
        self._kernel = translate(loop, variant, inline=inline, check_bounds=check_bounds)
        nobody = np.zeros(0, dtype=np.int64)
        self._call(
            values, nobody, nobody, 0, Tally.empty(0, 0), 0
        )  # Compiles before threads start.

    def run(
        self,
        fields: tuple[object, ...],
        seeds: Ints,
        until: int,
        tally: Tally,
        deadline: float,
        quotas: Ints | None = None,
    ) -> int:
        """Take each seed in turn to episode `until`, or until its quota of steps is spent.

        Returns how many seeds got there by the deadline. The next may be in mid-episode.
        """
        quotas = np.full(len(seeds), NO_QUOTA) if quotas is None else quotas
        done, began = 0, time.monotonic()
        while True:
            budget = self._steps_per_call
            done += self._call(fields, seeds[done:], quotas[done:], until, tally, budget)
            if done == len(seeds):
                return done
            now = time.monotonic()  # The whole budget was spent, so it tells the speed.
            fitting = budget * _CALL_SECONDS / max(now - began, 1e-6)
            self._steps_per_call, began = int(min(fitting, 4 * budget)) + 1, now
            if now > deadline:
                return done

    def _call(
        self,
        fields: tuple[object, ...],
        seeds: Ints,
        quotas: Ints,
        until: int,
        tally: Tally,
        budget: int,
    ) -> int:
        numbers = until, tally.window, self._settings.max_steps, self._settings.gamma, budget
        world = self._world()
        return self._kernel(world, fields, self._progress, tally.sums, seeds, quotas, numbers)


@cache
def learner_class(names: tuple[str, ...]) -> Callable[..., Any]:
    return namedtuple("Learner", names)


def _loop(
    act: Callable[..., int],
    learn: Callable[..., object],
    make_learner: Callable[..., object],
    example_fields: tuple[object, ...],
    example_world: tuple[Array, ...],
    signals: int,
    keeps_last_step: bool,
) -> Callable[..., int]:
    field_sizes, world_sizes = short_sizes(example_fields), short_sizes(example_world)
    own_sizes = (0,), (0,), (0,), (0,), (0, 0)
    actions = example_world[0].shape[2]

    def loop(
        world_arrays: tuple[Array, ...],
        fields: tuple[object, ...],
        progress: tuple[Array, ...],
        tally: Floats,
        seeds: Ints,
        quotas: Ints,
        numbers: tuple[int, int, int, float, int],
    ) -> int:
        world = Dynamics(*pick(world_arrays, 0, world_sizes))
        until, window, limit, gamma, budget = numbers
        episodes, steps = progress[0], progress[1]
        for turn in range(len(seeds)):
            seed = seeds[turn]
            learner = make_learner(*pick(fields, seed, field_sizes))
            by_seed = progress[2], progress[3], progress[4], progress[5], tally
            in_play, word, env_word, last_step, slots = pick(by_seed, seed, own_sizes)
            stream, env_stream = Stream(word), Stream(env_word)
            state, length = int(in_play[STATE]), int(in_play[STEPS_TAKEN])
            total, discounted = in_play[TOTAL_REWARD], in_play[DISCOUNTED_REWARD]
            discount, episode = in_play[DISCOUNT], episodes[seed]
            allowed = left = min(quotas[turn], budget)

            while episode < until and left > 0:
                if length == 0:
                    state, discount = draw_start(world, env_stream), 1.0
                state = max(state, 0)  # Tells the compiler that no index counts from the end.
                while True:
                    if keeps_last_step:
                        last_step[0], last_step[1] = state, -1
                    action = act(learner, state, episode, stream)
                    if not 0 <= action < actions:
                        raise ValueError(WRONG_ACTION)
                    after, reward, terminated, success = draw_step(world, state, action, env_stream)
                    length, total, left = length + 1, total + reward, left - 1
                    if reward != 0:
                        discounted += discount * reward
                    discount = max(discount * gamma, _NEGLIGIBLE)
                    truncated = length >= limit
                    ends = terminated, truncated, success
                    step = Step(state, action, reward, after, *ends, episode, length, total)
                    if keeps_last_step:
                        for column, value in enumerate(as_floats(step)):
                            last_step[column] = value
                    values = as_floats(learn(learner, step, stream))
                    if len(values) != max(signals, 1):
                        raise ValueError(WRONG_SIGNALS)
                    for signal in range(signals):
                        in_play[SIGNAL_SUMS + signal] += values[signal]
                    state = after
                    if terminated or truncated or left == 0:
                        break
                if terminated or truncated:
                    sums = slots[slot_of(episode, window)]
                    count_episode(sums, total, discounted, length, success)
                    sums[SIGNAL_COUNT] += length if signals else 0
                    for signal in range(signals):
                        sums[SIGNALS + signal] += in_play[SIGNAL_SUMS + signal]
                        in_play[SIGNAL_SUMS + signal] = 0
                    episode += 1
                    steps[seed] += length
                    state, length, total, discounted, discount = 0, 0, 0.0, 0.0, 0.0

            in_play[STATE], in_play[STEPS_TAKEN] = state, length
            in_play[TOTAL_REWARD], in_play[DISCOUNTED_REWARD] = total, discounted
            in_play[DISCOUNT], episodes[seed] = discount, episode
            quotas[turn] -= allowed - left
            budget -= allowed - left
            if episode < until and quotas[turn] > 0:
                return turn
        return len(seeds)

    return loop
