"""Policies that are called as Stable-Baselines3 calls them, on a batch and with their memory."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import InputError


class Predictor(NamedTuple):
    predict: Callable[..., object]

    def __call__(self, observations: Array, memory: object, begins: bool) -> tuple[object, object]:
        """The actions, and what the policy wants to be given back at the next step."""
        starts = np.full(len(observations), begins)
        answer = self.predict(observations, state=memory, episode_start=starts)
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise InputError("a policy that takes episode_start must return (actions, state)")
        return answer[0], answer[1]


def as_predictor(policy: object) -> Predictor | None:
    """Of a model's `predict`, or of any function that takes `state` and `episode_start`.

    A model is asked for its deterministic actions, as Stable-Baselines3's `evaluate_policy` asks.
    """
    predict = getattr(policy, "predict", policy)
    parameters = _parameters(predict)
    if not (callable(predict) and {"state", "episode_start"} <= parameters.keys()):
        return None
    if predict is not policy and "deterministic" in parameters:
        predict = partial(predict, deterministic=True)
    return Predictor(predict)


def _parameters(function: object) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters if callable(function) else {}
    except ValueError:  # Some built-in functions do not say.
        return {}
