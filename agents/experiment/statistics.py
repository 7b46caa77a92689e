"""Summaries of a run's seeds, and of one run against another. Unsolved seeds always count."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import stats

from maze_gym.arrays import Floats

from .._engine.curves import Curves

_RESAMPLES = 2000


class Estimate(NamedTuple):
    """With a 95% confidence interval, which is NaN where one seed cannot give it."""

    value: float
    low: float
    high: float

    def text(self, form: str) -> str:
        if np.isnan(self.value):
            return ""
        interval = "" if np.isnan(self.low) else f" [{self.low:{form}}, {self.high:{form}}]"
        return f"{self.value:{form}}{interval}"


_UNKNOWN = Estimate(np.nan, np.nan, np.nan)
_NO_VERDICT = Estimate(np.nan, 0, 1)


class Standing(NamedTuple):
    seeds: int
    solved: Estimate  # The share, with Wilson's interval.
    steps_until_solved: float  # The median; infinite if half the seeds never solve it.
    regret: Estimate  # The interquartile mean of the final regret, with a bootstrap interval.
    final_return: Estimate  # The same of the return, where not all runs have a regret.

    @classmethod
    def of(cls, seeds: Curves, with_return: bool = False) -> "Standing":
        """From each seed's results. What they lack is NaN."""
        count, share = len(seeds["seed"]), _UNKNOWN
        if np.isnan(seeds.get("solved", 0)).any():
            share = _NO_VERDICT
        elif "solved" in seeds:
            solved = int(seeds["solved"].sum())
            interval = stats.binomtest(solved, count).proportion_ci(method="wilson")
            share = Estimate(solved / count, *interval)
        steps = float(np.median(seeds.get("steps_until_solved", np.nan)))
        regret, final_return = (
            interquartile_mean(seeds[name]) if wanted and name in seeds else _UNKNOWN
            for name, wanted in [("regret", True), ("final_return", with_return)]
        )
        return cls(count, share, steps, regret, final_return)

    def rank_key(self) -> list[float]:
        """Lower is better: the share solved decides, then the regret, then the steps it took."""
        steps = self.steps_until_solved
        if self.solved is _NO_VERDICT:
            return [np.inf, np.inf, np.inf, -self.final_return.value]
        return [-self.solved.value, self.regret.value, steps, -self.final_return.value]

    def texts(self) -> dict[str, str]:
        """A row of a printed table."""
        steps = self.steps_until_solved
        texts = {
            "seeds": f"{self.seeds:,}",
            "solved": "no verdict" if self.solved is _NO_VERDICT else self.solved.text(".1%"),
            "steps until solved": ""
            if np.isnan(steps)
            else "never"
            if np.isinf(steps)
            else f"{steps:,.0f}",
            "final regret": self.regret.text(".3g"),
            "final return": self.final_return.text(".4g"),
        }
        return {name: text for name, text in texts.items() if text}


class SetStanding(NamedTuple):
    """Of a run on a set of mazes. Each estimate is an interquartile mean over the seeds."""

    seeds: int
    test_shortest: Estimate
    untrained_test_shortest: Estimate
    train_shortest: Estimate
    test_regret: Estimate
    train_regret: Estimate

    @classmethod
    def of(cls, seeds: Curves) -> "SetStanding":
        estimates = (interquartile_mean(seeds[name]) for name in cls._fields[1:])
        return cls(len(seeds["seed"]), *estimates)

    def rank_key(self) -> list[float]:
        return [-self.test_shortest.value, self.test_regret.value]

    def texts(self) -> dict[str, str]:
        return {
            "seeds": f"{self.seeds:,}",
            "test shortest": self.test_shortest.text(".1%"),
            "untrained": f"{self.untrained_test_shortest.value:.1%}",
            "train shortest": f"{self.train_shortest.value:.1%}",
            "test regret": self.test_regret.text(".3g"),
            "train regret": f"{self.train_regret.value:.3g}",
        }


AnyStanding = Standing | SetStanding


def numbers_of(standing: AnyStanding) -> dict[str, float]:
    """A row of a CSV file."""
    row: dict[str, float] = {}
    for name, item in standing._asdict().items():
        parts = item if isinstance(item, Estimate) else [item]
        row |= dict(zip([name, f"{name}_low", f"{name}_high"], map(float, parts), strict=False))
    return row


def legend(standings: Iterable[AnyStanding]) -> str:
    return " ".join(dict.fromkeys(_LEGENDS[type(one)] for one in standings))


_LEGENDS = {
    Standing: "Steps are medians and regrets interquartile means; brackets are 95% intervals.",
    SetStanding: "Shortest is the share of mazes that the greedy policy walks by a shortest path. "
    "Scores on sets are interquartile means over seeds, with 95% intervals in brackets.",
}


def interquartile_mean(values: Floats) -> Estimate:
    def middle_half(sample: Floats, axis: int = -1) -> Floats:
        return np.asarray(stats.trim_mean(sample, 0.25, axis=axis))

    value = float(middle_half(values))
    if len(values) < 2 or not np.isfinite(values).all():
        return Estimate(value, np.nan, np.nan)
    if np.ptp(values) == 0:
        return Estimate(value, value, value)
    result = stats.bootstrap(
        (values,),
        middle_half,
        n_resamples=_RESAMPLES,
        method="percentile",
        batch=1 + 10**6 // len(values),
        rng=0,
    )
    return Estimate(value, *map(float, result.confidence_interval))


def chance_of_lower(first: Floats, second: Floats) -> float:
    """The chance that a seed of the first is lower than one of the second; ties count half."""
    pairs = stats.mannwhitneyu(second, first, method="asymptotic").statistic
    return float(pairs) / (len(first) * len(second))
