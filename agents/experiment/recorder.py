"""Train an agent a slice at a time, and measure it. Nothing here touches a file."""

import numpy as np

from maze_gym.arrays import Array, Floats
from maze_gym.errors import InputError
from maze_gym.exact.policies import best_actions
from maze_gym.exact.scoring import Scorer, Scores

from ..agent import Agent
from ..parallel import blocks, in_parallel
from ..tally import LENGTH, RETURN, SIGNAL_COUNT, SIGNALS, SLOTS, SUCCESS, new_tally
from .curves import Curves, over_seeds

MAX_POINTS = 1000
MAX_EXACT_POINTS = 100

_STATES_SCORED_AT_ONCE = 10_000
_EXACT_TAGS = [f"exact/{name}" for name in Scores._fields]


class Recorder:
    """Row 0 of the curves is the untrained agent, and row i follows the i-th window of episodes.

    At some rows, the marks, all seeds pause to be scored exactly.
    """

    def __init__(self, agent: Agent, exact_points: int | None = None) -> None:
        self.agent = agent
        episodes, seeds, batch = (
            agent.settings.episodes,
            agent.settings.seeds,
            agent.episodes_per_update,
        )
        self.window = -(-episodes // (MAX_POINTS * batch)) * batch
        self.episodes = np.append(np.arange(0, episodes, self.window), episodes)
        self.exact_points = exact_points or exact_budget(agent)
        # Marks are closer early on, where learning is fastest.
        rows, points = len(self.episodes) - 1, min(self.exact_points, len(self.episodes) - 1)
        self.marks = [mark + (rows - points) * mark**2 // points**2 for mark in range(points + 1)]
        self.scorer = (
            Scorer(agent.task.env, agent.settings.gamma, max_steps=agent.settings.max_steps)
            if agent.task.transitions
            else None
        )

        self.curves: Curves = {"episode": self.episodes.astype(float)}
        self.curves["steps"] = np.zeros(len(self.episodes))
        self.arrays: dict[str, Array] = {
            "tally": new_tally(seeds, len(agent.signals)),
            "row": np.array(0),  # The last one whose episodes are counted.
            "marks_done": np.array(0),
            "successes": np.zeros(seeds),
            "final_return": np.zeros(seeds),
            "scores": np.full((len(Scores._fields), seeds), np.nan),
            "steps_until_solved": np.full(seeds, np.inf),
        }
        self._span = 1  # Windows to ask for at once. Long ones are asked for singly, to show soon.

    @property
    def row(self) -> int:
        return int(self.arrays["row"])

    @property
    def finished(self) -> bool:
        return int(self.arrays["marks_done"]) == len(self.marks)

    @property
    def at_mark(self) -> bool:
        """Whether `mark` is due, and not `train`."""
        return self.row == self.marks[self.arrays["marks_done"]]

    def train(self) -> tuple[Array, Curves]:
        """Train for a moment. Returns the episodes and the values of the points that it added."""
        goal = min(self.row + self._span, self.marks[self.arrays["marks_done"]])
        self.agent.advance(int(self.episodes[goal]), self.arrays["tally"], self.window)
        reached = int(np.searchsorted(self.episodes, self.agent.episode, side="right")) - 1
        self._span = min(2 * self._span, SLOTS) if reached >= goal else max(self._span // 2, 1)
        rows = np.arange(self.row + 1, reached + 1)
        return self._store(rows, self._count(rows) if len(rows) else {})

    def measure(self) -> Curves:
        """Each seed's exact scores, by tag. It changes nothing."""
        agent = self.agent
        by_seed = {f"agent/{name}": values for name, values in agent.inspect().items()}
        if scorer := self.scorer:

            def score(seeds: slice) -> Floats:
                policies = agent.probabilities(seeds)
                ranks = policies if agent.table_holds == "probability" else agent.tables(seeds)
                return np.array(scorer.score(policies, best_actions(ranks)))

            parts = blocks(agent.settings.seeds, _STATES_SCORED_AT_ONCE // agent.task.spaces.inputs)
            with agent.own_threads_only():
                scores = np.hstack(in_parallel(score, parts, agent.threads))
            by_seed |= dict(zip(_EXACT_TAGS, scores, strict=True))
        return by_seed

    def mark(self, by_seed: Curves) -> tuple[Array, Curves]:
        """Record what `measure` gave. Returns as `train` does."""
        if self.scorer:
            self.arrays["scores"][...] = [by_seed[tag] for tag in _EXACT_TAGS]
            # A seed counts as solved from the point after which it never slips back.
            since = np.minimum(self.arrays["steps_until_solved"], self.agent.arrays["steps"])
            self.arrays["steps_until_solved"][...] = np.where(
                by_seed["exact/solved"], since, np.inf
            )
        self.arrays["marks_done"] += 1
        added: Curves = {}
        for tag, values in by_seed.items():
            added |= over_seeds(tag, values[:, None])
        return self._store(np.array([self.row]), added)

    def by_seed(self) -> Curves:
        """Each seed's results so far."""
        columns = {"steps": self.agent.arrays["steps"]}
        columns |= {name: self.arrays[name] for name in ("successes", "final_return")}
        if self.scorer:
            columns |= dict(zip(Scores._fields, self.arrays["scores"], strict=True))
            columns["steps_until_solved"] = self.arrays["steps_until_solved"]
        return columns

    def _count(self, rows: Array) -> Curves:
        tally, slots = self.arrays["tally"], (rows - 1) % SLOTS
        sums = np.moveaxis(tally[:, slots], 2, 0)
        tally[:, slots] = 0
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
        if self.agent.task.transitions or self.agent.task.maze:
            added |= over_seeds("episode/success", sums[SUCCESS] / sizes)
        for column, name in enumerate(self.agent.signals, start=SIGNALS):
            added |= over_seeds(f"agent/{name}", sums[column] / sums[SIGNAL_COUNT])
        middles = (self.episodes[rows] + self.episodes[rows - 1] - 1) / 2
        for name, value in self.agent.scheduled(middles).items():
            added[f"agent/{name}"] = np.broadcast_to(value, rows.shape)
        return added

    def _store(self, rows: Array, added: Curves) -> tuple[Array, Curves]:
        for tag, values in added.items():
            self.curves.setdefault(tag, np.full(len(self.episodes), np.nan))[rows] = values
        return self.episodes[rows], added


def exact_budget(agent: Agent) -> int:
    """How many exact points keep their cost small. A clock would make runs unrepeatable."""
    settings, table = agent.settings, agent.task.transitions
    if table is None:
        return 10  # For the histograms.
    point_seconds = settings.seeds * table.states * (0.3e-6 if table.states <= 64 else 2e-6)
    run_seconds = settings.seeds * settings.episodes * (agent.task.shortest or 1) * 20e-9
    fewest = 10 if point_seconds < 0.2 else 1
    return int(
        np.clip(max(0.255, 0.1 * run_seconds) / point_seconds + 0.5, fewest, MAX_EXACT_POINTS)
    )


def learning_curves(agent: Agent, exact_points: int | None = None) -> Curves:
    """Train a new agent with no files, and return the columns that `curves.csv` would hold."""
    if agent.steps:
        raise InputError("learning_curves needs an agent that has not trained yet")
    recorder = Recorder(agent, exact_points)
    while not recorder.finished:
        if recorder.at_mark:
            recorder.mark(recorder.measure())
        else:
            recorder.train()
    return recorder.curves
