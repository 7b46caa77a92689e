"""Measure an agent as it trains. Nothing here touches a file."""

from typing import NamedTuple

import numpy as np

from maze_gym.arrays import Array, Floats
from maze_gym.exact.policies import best_actions
from maze_gym.exact.scoring import Scorer, Scores
from maze_gym.exact.tables import fitting_limit_replaced

from ..agent import Agent
from .curves import Curves, over_seeds
from .parallel import blocks, in_parallel
from .seed_curves import SeedCurves
from .tally import DISCOUNTED_RETURN, LENGTH, RETURN, SIGNAL_COUNT, SIGNALS, SLOTS, SUCCESS, Tally

MAX_POINTS = 1000
MAX_EXACT_POINTS = 100

_STATES_SCORED_AT_ONCE = 10_000
_DISCOUNTED = "episode/discounted_return"


class Points(NamedTuple):
    episodes: Array
    values: Curves  # By tag, with a value for each of the episodes.


class Recorder:
    """Row 0 of the curves is the untrained agent, and row i follows the i-th window of episodes.

    At some rows, the exact points, all seeds pause to be scored exactly.
    """

    score_names: tuple[str, ...] = Scores._fields

    def __init__(self, agent: Agent, exact_points: int | None = None) -> None:
        self.agent, task = agent, agent.task
        episodes, seeds = agent.settings.episodes, agent.settings.seeds
        batch = agent.engine.episodes_per_update
        window = -(-episodes // (MAX_POINTS * batch)) * batch
        self.episodes = np.append(np.arange(0, episodes, window), episodes)
        self.exact_points = exact_points or exact_budget(agent)
        self.exact_rows = self._exact_rows(first=0)
        self.scorer: Scorer | None = None
        if task.transitions:
            with fitting_limit_replaced(task.env, task.step_limit):
                self.scorer = Scorer(task.env, agent.settings.gamma, max_steps=task.step_limit)

        self.curves: Curves = {
            "episode": self.episodes.astype(float),
            "steps": np.zeros(len(self.episodes)),
            _DISCOUNTED: np.full(len(self.episodes), np.nan),
        }
        self._tally = Tally.empty(seeds, len(agent.signals), window)
        self.arrays: dict[str, Array] = {
            "tally": self._tally.sums,
            "row": np.array(0),  # The last one whose episodes are counted.
            "exact_points_done": np.array(0),
            "successes": np.zeros(seeds),
            "final_return": np.zeros(seeds),
            "scores": np.full((len(self.score_names), seeds), np.nan),
            "steps_until_solved": np.full(seeds, np.inf),
        }
        self._has_goal = bool(task.transitions or task.maze or task.maze_set)
        scored_rows, numbers = self.exact_rows if self.is_exact else [], agent.engine.seed_numbers
        # A run that began in format 1 has none.
        self.seed_curves: SeedCurves | None
        self.seed_curves = SeedCurves(
            self.episodes, scored_rows, numbers, self._has_goal, self.score_names
        )
        agent.engine.prepare()

    @property
    def is_exact(self) -> bool:
        return self.scorer is not None

    @property
    def row(self) -> int:
        return int(self.arrays["row"])

    @property
    def exact_points_done(self) -> int:
        return int(self.arrays["exact_points_done"])

    @property
    def finished(self) -> bool:
        return self.exact_points_done == len(self.exact_rows)

    @property
    def score_is_due(self) -> bool:
        return self.row == self.exact_rows[self.exact_points_done]

    def begin_at(self, episode: int) -> None:
        """For an agent that has trained already. The curves are NaN before this episode's row."""
        row = int(np.searchsorted(self.episodes, episode, side="right")) - 1
        self.arrays["row"][...] = row
        self.exact_rows, self.seed_curves = self._exact_rows(row), None

    def train(self) -> Points:
        """Train for a moment."""
        # Where seeds wait for one another must not depend on the clock, as it changes rounding.
        before, after = self.exact_rows[self.exact_points_done - 1 : self.exact_points_done + 1]
        goal = min(self.row - (self.row - before) % SLOTS + SLOTS, after)
        self.agent.engine.advance(int(self.episodes[goal]), self._tally)
        reached = int(np.searchsorted(self.episodes, self.agent.episode, side="right")) - 1
        rows = np.arange(self.row + 1, reached + 1)
        return self._store(rows, self._count(rows) if len(rows) else {})

    def score(self) -> Points:
        by_seed = {f"agent/{name}": values for name, values in self.agent.inspect().items()}
        if self.is_exact:
            scores = self.arrays["scores"]
            scores[...] = self._exact_scores()
            by_seed |= {
                f"exact/{name}": row for name, row in zip(self.score_names, scores, strict=True)
            }
            if self.seed_curves:
                self.seed_curves.score(self.row, self.agent.engine.steps, scores)
        if self.scorer:
            # A seed counts as solved from the point after which it never slips back.
            since = self.arrays["steps_until_solved"]
            earliest = np.minimum(since, self.agent.engine.steps)
            solved = by_seed["exact/solved"]
            since[...] = np.select([solved == 1, solved == 0], [earliest, np.inf], np.nan)
        self.arrays["exact_points_done"] += 1
        added: Curves = {}
        for tag, values in by_seed.items():
            added |= over_seeds(tag, values[:, None])
        return self._store(np.array([self.row]), added)

    def by_seed(self) -> Curves:
        """Each seed's results so far."""
        columns: Curves = {"steps": self.agent.engine.steps}
        columns |= {name: self.arrays[name] for name in ("successes", "final_return")}
        if self.is_exact:
            columns |= dict(zip(self.score_names, self.arrays["scores"], strict=True))
        if self.scorer:
            columns["steps_until_solved"] = self.arrays["steps_until_solved"]
        return columns

    def _exact_scores(self) -> Floats:
        """[score, seed]"""
        agent, scorer = self.agent, self.scorer

        def score(seeds: slice) -> Floats:
            assert scorer
            policies = agent.probabilities(seeds)
            ranks = policies if agent.table_holds == "probability" else agent.tables(seeds)
            return np.array(scorer.score(policies, best_actions(ranks)))

        parts = blocks(agent.settings.seeds, _STATES_SCORED_AT_ONCE // agent.task.states)
        return np.hstack(in_parallel(score, parts, agent.engine.threads))

    def _exact_rows(self, first: int) -> list[int]:
        """They are closer early on, where learning is fastest."""
        rows = len(self.episodes) - 1 - first
        points = min(self.exact_points, rows)
        later = [at + (rows - points) * at**2 // points**2 for at in range(1, points + 1)]
        return [first + row for row in (0, *later)]

    def _count(self, rows: Array) -> Curves:
        agent, tally, slots = self.agent, self._tally.sums, (rows - 1) % SLOTS
        by_row = tally[:, slots]
        tally[:, slots] = 0
        if self.seed_curves:
            self.seed_curves.count(rows, by_row, self.episodes[rows[-1]])
        sums = np.moveaxis(by_row, 2, 0)
        sizes = self.episodes[rows] - self.episodes[rows - 1]
        for row, length in zip(rows, sums[LENGTH].mean(axis=0), strict=True):
            self.curves["steps"][row] = self.curves["steps"][row - 1] + length
        self.arrays["row"][...] = rows[-1]
        self.arrays["successes"] += sums[SUCCESS].sum(axis=1)
        last_tenth = (len(self.episodes) - 1) * 9 // 10
        for returns in sums[RETURN].T[rows > last_tenth]:
            self.arrays["final_return"] += returns / (self.episodes[-1] - self.episodes[last_tenth])

        added = over_seeds("episode/return", sums[RETURN] / sizes)
        added |= over_seeds("episode/length", sums[LENGTH] / sizes)
        if _DISCOUNTED in self.curves:  # A run that began in format 1 has not been summing it.
            added |= over_seeds(_DISCOUNTED, sums[DISCOUNTED_RETURN] / sizes)
        if self._has_goal:
            added |= over_seeds("episode/success", sums[SUCCESS] / sizes)
        counts = sums[SIGNAL_COUNT]
        with np.errstate(invalid="ignore"):  # A window in which no seed made an update is a gap.
            for column, name in enumerate(agent.signals, start=SIGNALS):
                means = sums[column] / np.maximum(counts, 1)
                added[f"agent/{name}"] = means.sum(axis=0) / np.count_nonzero(counts, axis=0)
        middles = (self.episodes[rows] + self.episodes[rows - 1] - 1) / 2
        for name, value in agent.scheduled(middles).items():
            added[f"agent/{name}"] = np.broadcast_to(value, rows.shape)
        return added

    def _store(self, rows: Array, added: Curves) -> Points:
        for tag, values in added.items():
            self.curves.setdefault(tag, np.full(len(self.episodes), np.nan))[rows] = values
        return Points(self.episodes[rows], added)


def exact_budget(agent: Agent) -> int:
    """How many exact points keep their cost small. A clock would make runs unrepeatable."""
    settings, states = agent.settings, agent.task.states
    if agent.task.transitions is None:
        return 10  # For the histograms.
    point_seconds = settings.seeds * states * (0.3e-6 if states <= 64 else 2e-6)
    run_seconds = settings.seeds * settings.episodes * (agent.task.shortest or 1) * 20e-9
    fewest = 10 if point_seconds < 0.2 else 1
    return int(
        np.clip(max(0.255, 0.1 * run_seconds) / point_seconds + 0.5, fewest, MAX_EXACT_POINTS)
    )
