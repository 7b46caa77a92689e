"""Play batches of episodes under a fixed policy, and sum their returns by state and action."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from maze_gym._jit.compiling import compiled
from maze_gym._jit.dynamics import Dynamics, draw_start, draw_step, packed
from maze_gym._jit.views import pick, short_sizes
from maze_gym.arrays import Array, Floats
from maze_gym.streams import (
    Stream,
    choose,
    draw_by_thresholds,
    fill_thresholds,
    python_stream,
    seed_words,
    uniform,
)
from maze_gym.table import TransitionTable

from .tally import count_episode
from .task import Task

_NO_SIZES = (0,), (0,), (0,)
_SCRATCH_SIZES = *_NO_SIZES, (4, 0)
_ACTIONS_BY_STATES = (4, 0), (4, 0), (4, 0)


class Batch(NamedTuple):
    """Arrays are [seed, action, column]. A column is a state or, for Box observations, a step.

    Sums are in double precision: a stuck policy can repeat one move millions of times.
    """

    returns: Floats  # The sum of G_t over the steps that took the action there.
    counts: Floats  # The number of those steps.
    observations: Array | None = None  # [seed, feature, column], if columns are steps.


class Counters(NamedTuple):
    """What playing changes, by seed."""

    stream: Array
    env_stream: Array
    sums: Floats  # A slot of the tally, or scratch. It must be C-contiguous.


CreditEpisode = Callable[[Any, Any, Any, int, float, bool, Array, Array], None]


def prepare(policy: Array, thresholds: Array) -> None:
    """Turn a policy into what `walk` draws from. Both are [action, state]."""
    for state in range(policy.shape[1]):
        fill_thresholds(policy[:, state], thresholds[:, state])


def walk(
    world: Dynamics, thresholds: Array, trail: Any, stream: Stream, luck: Stream
) -> tuple[int, float, bool]:
    """One episode, written into a trail as long as the time limit."""
    states, actions, rewards = trail
    state, length, total = draw_start(world, luck), 0, 0.0
    terminated = success = False
    while length < len(states) and not terminated:
        action = draw_by_thresholds(thresholds[:, np.uint64(state)], stream)
        states[length], actions[length] = state, action
        state, reward, terminated, success = draw_step(world, state, action, luck)
        rewards[length] = reward
        length, total = length + 1, total + reward
    return length, total, success


def single_episodes(task: Task, policy: Floats, limit: int, seed: int) -> Iterator[list[Array]]:
    """The states, actions and rewards of one episode after another. `policy` is [state, action]."""
    words = [seed_words([seed], purpose)[0] for purpose in (0, 1)]
    if task.transitions and task.is_bare_maze:

        def play(arrays: Any, thresholds: Array, trail: Any, word: Array, env_word: Array) -> int:
            stream, luck = Stream(word, False), Stream(env_word, False)
            return walk(Dynamics(*arrays), thresholds, trail, stream, luck)[0]

        thresholds = np.empty(policy.T.shape, np.uint64)
        compiled(prepare)(policy.T.copy(), thresholds)
        trail = np.empty(limit, np.int64), np.empty(limit, np.int64), np.empty(limit)
        world = tuple(array[0] for array in packed(task.transitions))
        run = partial(compiled(play), world, thresholds, trail, *words)
        while length := run():
            yield [column[:length].copy() for column in trail]
    stream, luck = map(python_stream, words)
    while steps := list(
        task.play(lambda state: choose(policy[state], uniform(stream)), 0, limit, luck)
    ):
        yield [np.array(column) for column in list(zip(*steps, strict=True))[:3]]


def table_sampler(
    table: TransitionTable, credit: CreditEpisode, settings: Any
) -> Callable[..., Batch]:
    """The compiled loop: `sample(probabilities[seed, action, state], episodes, counters)`."""
    sizes = short_sizes(packed(table))

    def play(
        arrays: Any, batch: Any, counters: Any, scratch: Any, episodes: int, options: Any
    ) -> None:
        world = Dynamics(*pick(arrays, 0, sizes))
        gamma, discount_updates = options
        states, actions, rewards, thresholds = pick(scratch, 0, _SCRATCH_SIZES)
        trail = states, actions, rewards
        for seed in range(len(batch[0])):
            policy, returns, counts = pick(batch, seed, _ACTIONS_BY_STATES)
            word, env_word, sums = pick(counters, seed, _NO_SIZES)
            stream, luck = Stream(word, False), Stream(env_word, False)
            prepare(policy, thresholds)
            for _ in range(episodes):
                length, total, success = walk(world, thresholds, trail, stream, luck)
                credit(states, actions, rewards, length, gamma, discount_updates, returns, counts)
                count_episode(sums, total, length, success)

    kernel = partial(compiled(play), packed(table))
    options = settings.gamma, settings.discount_updates

    def sample(probabilities: Array, episodes: int, counters: Counters) -> Batch:
        batch = Batch(*np.zeros((2, *probabilities.shape)))
        trail = [np.empty((1, settings.max_steps), kind) for kind in ("u4", "u1", "f8")]
        scratch = *trail, np.empty((1, *probabilities.shape[1:]), np.uint64)
        kernel((probabilities, *batch[:2]), tuple(counters), scratch, episodes, options)
        return batch

    return sample


def sample_env(
    task: Task,
    credit: CreditEpisode,
    settings: Any,
    policy: Callable[[Any], Any],
    episodes: int,
    counters: Counters,
) -> Batch:
    """The plain Gymnasium loop, for one seed. `policy` gives an observation's probabilities."""
    stream, luck = python_stream(counters.stream[0]), python_stream(counters.env_stream[0])

    def act(observation: Any) -> int:
        return choose(policy(observation), uniform(stream))

    played = [list(task.play(act, 0, settings.max_steps, luck)) for _ in range(episodes)]
    discrete = task.spaces.discrete
    width = task.spaces.inputs if discrete else sum(map(len, played))
    returns, counts = np.zeros((2, 1, task.spaces.actions, width))
    first = 0
    for steps in played:
        states, actions, rewards, *_ = zip(*steps, strict=True)
        columns = states if discrete else range(first, first + len(steps))
        options = settings.gamma, settings.discount_updates
        with np.errstate(over="ignore", invalid="ignore"):  # Reported as divergence.
            credit(columns, actions, rewards, len(steps), *options, returns[0], counts[0])
        count_episode(counters.sums[0], steps[-1].total_reward, len(steps), steps[-1].success)
        first += len(steps)
    if discrete:
        return Batch(returns, counts)
    observations = np.array([step.state for steps in played for step in steps])
    return Batch(returns, counts, observations.T[None])
