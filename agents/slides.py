"""Replay the C program in Otsuki's slides, with each way in which it departs from the equations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from maze_gym import streams
from maze_gym.arrays import Bools, Floats
from maze_gym.errors import InputError
from maze_gym.streams import Stream

from . import epsilon_greedy
from .quirks import QUIRKS, Quirk
from .settings import MAX_STEPS
from .step import Step
from .tabular import q_learning, softmax_pg
from .tabular.softmax_pg import SoftmaxLearner
from .tabular.temporal_difference import TDLearner

PRINTED_EPISODES = 1, 50, 100

_C_PROGRAM = {"episodes": 100, "newlib_rand": True, "max_steps": MAX_STEPS}

SLIDES: dict[str, dict[str, object]] = {
    "q": {**_C_PROGRAM, "last_tie_wins": True, "exit_adds_reward": True},
    "softmax-pg": {**_C_PROGRAM, "update_in_place": True},
}

_RAND_MAX = 0x7FFFFFFF


def rand(stream: Stream) -> int:
    """The C library newlib's. Unseeded, its state starts at 1."""
    stream.word[0] = (stream.word[0] * 6364136223846793005 + 1) & 0xFFFFFFFFFFFFFFFF
    return int(np.int64((stream.word[0] >> 32) & _RAND_MAX))


def rand_uniform(stream: Stream) -> float:
    return rand(stream) / _RAND_MAX


def rand_below(count: int, stream: Stream) -> int:
    return rand(stream) % count


def last_greedy_action(values: Floats, stream: Stream) -> int:
    return len(values) - 1 - int(values[::-1].argmax())


def last_greedy_actions(q: Floats) -> Bools:
    last = q.shape[-1] - 1 - q[..., ::-1].argmax(axis=-1)
    return np.asarray(np.arange(q.shape[-1]) == last[..., None])


def learn_with_exit_added(learner: TDLearner, step: Step, stream: Stream) -> float:
    """The listing adds the last reward to Q, which is why its table ends at 100 and not at 1."""
    if not step.terminated:
        return q_learning.learn(learner, step, stream)
    learner.q[step.state, step.action] += step.reward
    return abs(step.reward)


def update_in_place(learner: SoftmaxLearner, state: int, weight: float) -> None:
    """The listing redoes the softmax after each action's update, so later ones see another p."""
    theta, p, counts = learner.theta[state], learner.p[state], learner.counts[state]
    for action in range(len(theta)):
        surprise = counts[action] - p[action] * learner.visits[state]
        theta[action] += learner.alpha * weight * surprise
        softmax_pg.softmax(theta, learner.beta, p)


QUIRKS["newlib_rand"] = Quirk(
    {streams.uniform: rand_uniform, streams.below: rand_below}, lambda seeds: seeds + 1
)
QUIRKS["last_tie_wins"] = Quirk(
    {
        epsilon_greedy.greedy_action: last_greedy_action,
        epsilon_greedy.greedy_actions: last_greedy_actions,
    }
)
QUIRKS["exit_adds_reward"] = Quirk({q_learning.learn: learn_with_exit_added})
QUIRKS["update_in_place"] = Quirk({softmax_pg.update: update_in_place})


def with_preset(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a run, with those that its `preset` stands for in its place."""
    options = dict(options)
    preset, agent = options.pop("preset", None), options.pop("agent", "q")
    if preset is None:
        return {"agent": agent, **options}
    if preset != "slides" or agent not in SLIDES:
        raise InputError(f"the one preset is slides, for the agents {' and '.join(SLIDES)}")
    if options:
        raise InputError(
            f"the preset slides replays one program, so {min(options)} cannot be set with it"
        )
    # An exact point after each episode makes training pause where the slides print.
    return {"agent": agent, "exact_points": 100, **SLIDES[str(agent)]}
