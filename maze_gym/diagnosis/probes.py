"""The probes: choices between two paths, built so that certain bugs prefer the worse one.

Nothing here says which path is better, or which a bug takes. The solver finds both.
The two paths of a probe are equally long and mostly mirror each other about zero, so that a
learner's first guesses, and a shift or scale of the rewards, favour neither.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

DEFAULT_STEPS = 30_000
DEFAULT_GAMMA = 0.7  # Low enough that one step tells γ from 1 and from γ².
ASSUMED_GAMMA = 0.9  # Where it is unknown. The probes then hold for any γ from 0.6 to 1.
LOWEST_GAMMA = 0.5
HIGHEST_CHECKED_GAMMA = 0.95  # Above it, telling γ from 1 takes paths too long to learn.


@dataclass(frozen=True)
class Path:
    """Steps that pay `rewards` whatever the action, and then lead to the shared state `to`."""

    rewards: tuple[float, ...]
    to: str = "zero"
    end: Literal["terminated", "truncated"] | None = "terminated"
    restart: str | None = None  # The shared state where the next episode must start.
    looks: str | None = None  # One observation for all its states, in place of one each.


@dataclass(frozen=True)
class Probe:
    name: str
    paths: tuple[Path, Path]
    question: str
    starts: dict[str, float] = field(default_factory=dict)  # Of shared states, for each choice.
    lead_in: bool = False  # Whether a step comes before the choice.
    follow_up: bool = False  # Left out of the first run.
    basic: bool = False  # Whether it is only about which step of an episode gets the credit.


def shared_paths(gamma: float | None) -> dict[str, Path]:
    """What follows from each of the states that the probes share."""
    wait = (0.0,) * (_delay(gamma) - 1)
    return {
        "zero": Path((0,)),
        "good": Path((1,)),
        "bad": Path((-1,)),
        "great": Path((1, 1)),
        "awful": Path((-1, -1)),
        "fair": Path((0.25,)),
        "poor": Path((-0.25,)),
        "far good": Path(wait, "good", end=None),
        "far bad": Path(wait, "bad", end=None),
        "heads": Path((1,), looks="coin"),
        "tails": Path((-1,), looks="coin"),
        "rich": Path((1, 1, 1), looks="rich"),
        "broke": Path((-1, -1, -1), looks="broke"),
        "cliff": Path((0,)),
    }


FALL = -10.0  # What the second action pays at the cliff, the one shared state with a choice.

_OPPOSITES = {"good": "bad", "great": "awful", "fair": "poor", "far good": "far bad"}
_OPPOSITES |= {"heads": "tails", "zero": "zero"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


def probes_for(gamma: float | None, q_learning: bool) -> list[Probe]:
    """Every probe that applies. `gamma` is the learner's discount, if that is known."""
    discount = gamma or ASSUMED_GAMMA
    lure = discount / 3
    probes = [
        # This one also stops learners that see only the sign or the shape of an episode's rewards.
        Probe(
            "more",
            (Path((0.8, 1, 1)), Path((0.1, 0.01, 0.01))),
            "one action pays more than the other at every step",
            basic=True,
        ),
        Probe(
            "now",
            _mirrored(Path((1, 0))),
            "one action pays 1 at once and the other −1",
            follow_up=True,
            basic=True,
        ),
        Probe(
            "order",
            _mirrored(Path((1, -0.8))),
            "one action gains first and then loses less, and the other does the reverse",
            basic=True,
        ),
        Probe(
            "delay",
            _mirrored(Path((-lure, 1))),
            "a small cost on an episode's first step earns a large reward on its last",
            basic=True,
        ),
        Probe(
            "middle",
            _mirrored(Path((-lure, 1, 0))),
            "in the middle of an episode, a small cost earns a large reward a step later",
            lead_in=True,
            follow_up=True,
            basic=True,
        ),
        Probe(
            "prospects",
            _mirrored(Path((0.2, 1, 1))),
            "one action pays a little at once and also leads to a far better state",
            follow_up=True,
            basic=True,
        ),
        Probe(
            "time-out",
            _mirrored(Path((-lure,), "good", "truncated", restart="good")),
            "a small cost leads to a valuable state, where the episode is truncated",
        ),
        Probe(
            "terminal",
            _mirrored(Path((lure,), "bad", restart="bad")),
            "the action that pays less terminates with the observation of a valuable state",
        ),
        Probe(
            "reset",
            _mirrored(Path((lure,), "zero", "truncated", restart="bad")),
            "both actions are truncated in one state, but the worse is followed by a better start",
        ),
        Probe(
            "reset step",
            _mirrored(Path((0.1,), "fair", "truncated", restart="awful")),
            "the worse action is truncated in a state that a valuable start always follows",
            starts={"fair": 0.25, "poor": 0.25},
        ),
        Probe(
            "leak",
            _mirrored(Path((0.8 * lure,), restart="tails")),
            "both actions terminate, and the episode after the worse one is lucky",
        ),
        Probe(
            "time-out leak",
            _mirrored(Path((0.8 * lure,), end="truncated", restart="tails")),
            "both actions are truncated, and the episode after the worse one is lucky",
        ),
    ]
    if q_learning:
        cliff = Path((0,), "cliff", end=None), Path((-0.1 * discount, 0))
        question = "the better action leads to a state where exploring is costly"
        probes.append(Probe("cliff", cliff, question, {"cliff": 0.25}, follow_up=True))
    else:
        # Both paths pay nothing more, so only a learner that bootstraps is misled by their looks.
        # The small reward is half of what misleads one with λ = 0.95.
        plain = Path((0.17 * discount**2, 0, 0, 0), looks="broke")
        paths = plain, Path((0, 0, 0, 0), looks="rich")
        question = "the action that pays less passes states that only look valuable"
        probes.append(Probe("mirage", paths, question, {"rich": 0.75, "broke": 0.75}, False, True))
    return probes + (_discount_probes(gamma) if gamma and can_check(gamma) else [])


def can_check(gamma: float | None) -> bool:
    return gamma is not None and gamma <= HIGHEST_CHECKED_GAMMA


def _discount_probes(gamma: float) -> list[Probe]:
    delay = _delay(gamma)
    worth, good, bad = gamma**delay, *(("good", "bad") if delay == 1 else ("far good", "far bad"))

    def price(name: str, cost: float, question: str) -> Probe:
        paths = _mirrored(Path((-cost,), good, end=None))
        return Probe(name, paths, question, {good: 0.25, bad: 0.25})

    probes = [
        price("dear", (worth + 1) / 2, "a later reward costs more than its discounted worth"),
        price("cheap", (worth + worth**2) / 2, "a later reward costs just less than it is worth"),
    ]
    if delay > 1:  # Value that has yet to travel so far must not pass for a low discount.
        probes.append(price("reach", worth / 3, f"a reward comes {delay} steps after a small cost"))
    return probes


def _delay(gamma: float | None) -> int:
    """The steps in which the discount comes to about 0.7."""
    if gamma is None or not can_check(gamma):
        return 1
    return min(max(round(math.log(DEFAULT_GAMMA) / math.log(gamma)), 1), 4)


def _mirrored(path: Path) -> tuple[Path, Path]:
    return path, replace(
        path,
        rewards=tuple(-reward for reward in path.rewards),
        to=_OPPOSITES[path.to],
        restart=path.restart and _OPPOSITES[path.restart],
    )
