"""Small learners, right and with planted bugs. These were written alongside the probes."""

from functools import partial
from typing import NamedTuple

from . import actor_critic, dqn, reinforce, tabular

FAULT_OF = {
    "timeout": "timeout-as-terminal",
    "no mask": "bootstraps-past-terminal",
    "reset obs": "bootstraps-from-reset",
    "reset step": "learns-reset-step",
    "leak": "leaks-across-episodes",
    "leak at time-outs": "leaks-across-episodes",
    "early reward": "misaligned-steps",
    "late reward": "misaligned-steps",
    "early done": "misaligned-steps",
    "late done": "misaligned-steps",
    "late baseline": "misaligned-steps",
    "reversed": "misaligned-steps",
    "frozen target": "no-bootstrap",
    "immediate": "no-bootstrap",
    "no gamma": "wrong-discount",
    "gamma twice": "wrong-discount",
    "mean target": "mean-for-max",
    "sarsa target": "mean-for-max",
    "wrong sign": "wrong-sign",
    "no update": "no-learning",
    "broadcast": "no-learning",
}

_ANY = ["no gamma", "gamma twice", "wrong sign", "no update", "late reward"]
_BOOTSTRAPPING = [*_ANY, "timeout", "no mask", "reset obs", "reset step"]
_LAMBDA = [*_BOOTSTRAPPING, "leak", "leak at time-outs", "early reward", "early done", "late done"]
_LAMBDA += ["late baseline", "immediate"]
_PAIRS = ["timeout + no gamma", "no mask + gamma twice", "reset obs + no mask"]


class Family(NamedTuple):
    train: object
    designs: list[dict]  # Settings that are all legitimate. Bugs are planted in the first.
    bugs: list[str]
    options: dict  # For `diagnose`.


FAMILIES = {
    "q": Family(
        tabular.train,
        [{}, {"alpha": 0.5, "epsilon": 0.3}, {"start": 2.0}, {"alpha": 0.02}],
        [*_BOOTSTRAPPING, "late done", "frozen target", "mean target", "sarsa target", *_PAIRS],
        {"discrete": True, "q_learning": True},
    ),
    "sarsa": Family(
        tabular.train, [{"rule": "sarsa"}, {"rule": "expected"}], [], {"discrete": True}
    ),
    "reinforce": Family(
        reinforce.train,
        [{"style": style} for style in ("normalised", "plain", "baseline", "whole")],
        [*_ANY, "leak", "early reward", "reversed", "immediate", "leak + no gamma"],
        {},
    ),
    "actor-critic": Family(
        actor_critic.train, [{}, {"lam": 0.0}, {"mode": "next"}], [*_LAMBDA, *_PAIRS], {}
    ),
    "ppo": Family(
        partial(actor_critic.train, **actor_critic.PPO),
        [{}, {"mode": "next"}, {"mode": "disabled", "normalise": True}],
        [*_LAMBDA, "broadcast", *_PAIRS, "timeout + leak"],
        {},
    ),
    "dqn": Family(
        dqn.train,
        [{}, {"mode": "next", "double": True}, {"mode": "disabled", "sync": 4000}],
        [*_BOOTSTRAPPING, "frozen target", "mean target", "broadcast", *_PAIRS],
        {"q_learning": True},
    ),
}


class Case(NamedTuple):
    name: str
    train: object  # Takes the env's id, and gamma, steps and seed by name.
    faults: list[str]
    options: dict


def cases():
    for name, family in FAMILIES.items():
        for design in family.designs:
            label = " ".join([name, *(f"{key}={value}" for key, value in design.items())])
            yield Case(label, partial(family.train, **design), [], family.options)
        for planted in family.bugs:
            bugs = planted.split(" + ")
            mode = {"mode": "next"} if "reset step" in bugs and name != "q" else {}
            train = partial(family.train, **family.designs[0], **mode, bugs=bugs)
            yield Case(f"{name}: {planted}", train, [FAULT_OF[bug] for bug in bugs], family.options)
