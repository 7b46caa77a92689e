"""Play batches of whole episodes, and merge the steps that have the same state and action."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from maze_gym._jit.compiling import compiled
from maze_gym.arrays import Array, Floats, Ints
from maze_gym.streams import Stream

from ...deep.steps import EpisodeSteps
from ...settings import Settings
from ...step import Step
from ..engine import Engine
from ..memory import check_memory
from . import cohort
from .network import EVERY
from .sampler import TURN, Behaviour, Paused, Sampler, Turn

FillReturns = Callable[[Floats, float, Floats], None]  # (an episode's rewards, γ, its returns)

_TRAIL = {"states": np.uint32, "actions": np.uint32, "rewards": np.float64, "returns": np.float64}


def merge(
    states: Array, actions: Array, returns: Floats, step_discount: float, sums: Floats
) -> None:
    """`sums` is [state, action, (weight, weighted return, and its square if there is room)]."""
    weight = 1.0
    for t in range(len(returns)):
        sums[states[t], actions[t], 0] += weight
        sums[states[t], actions[t], 1] += weight * returns[t]
        if sums.shape[2] > 2:
            sums[states[t], actions[t], 2] += weight * returns[t] * returns[t]
        weight *= step_discount


def take_means(sums: Floats, seeds: Ints, weights: Array, means: Array) -> None:
    """Empty the seeds' sums into [seed, action, state] arrays: `means` has one for each power."""
    for turn in range(len(seeds)):
        for state in range(sums.shape[1]):
            for action in range(sums.shape[2]):
                at = seeds[turn], state, action
                weight, total = sums[(*at, 0)], sums[(*at, 1)]
                weights[turn, action, state] = weight
                means[0, turn, action, state] = total / max(weight, 1e-300)
                sums[(*at, 0)] = sums[(*at, 1)] = 0.0
                if len(means) > 1:
                    means[1, turn, action, state] = sums[(*at, 2)] / max(weight, 1e-300)
                    sums[(*at, 2)] = 0.0


class EpisodeSampler(Sampler):
    def __init__(
        self,
        engine: Engine[Settings],
        behaviour: Behaviour,
        episodes: int,
        fill_returns: FillReturns,
        step_discount: float,
        squares: bool,
    ) -> None:
        super().__init__(engine, behaviour)
        self._fill_returns, self._step_discount = fill_returns, step_discount
        self._checked = not fill_returns.__module__.startswith("maze_agents.")
        self.episodes_per_update = episodes
        self._unmerged: dict[int, list[list[Step]]] = {}  # By seed: a batch's episodes so far.
        task, settings = engine.task, engine.settings
        if not task.has_env:
            return
        self.steps_per_update = int(episodes * task.first_length)
        if task.states:
            trails = 24 * settings.max_steps * min(engine.threads, settings.seeds)
            check_memory(0, 0, working_bytes=trails if engine.uses_compiled_loop else 0)
            # In double precision: a stuck policy can repeat one move millions of times.
            sums = np.zeros((task.states, task.spaces.actions, 3 if squares else 2))
            engine.allocate({"batch_sums": sums})

    def play(self) -> EpisodeSteps:
        """The last batch of a run may have fewer episodes."""
        engine, turn, seeds = self._engine, TURN.get(), cohort.current()
        began = engine.arrays["batch_began"][seeds.block]
        first = int(began.min())  # They differ only if the plain loop was stopped part-way.
        seeds.select(seeds.block[began == first])
        last = first + self.episodes_per_update
        if first < engine.settings.episodes:
            last = min(last, engine.settings.episodes)
        if first >= turn.until:
            raise Paused
        self._adopt_behaviour(turn, seeds.seeds)
        play = self._play_compiled if self._loop else self._play_plain
        play(turn, seeds.seeds, min(last, turn.until))
        if engine.episodes[seeds.index].min() < last:
            raise Paused
        turn.last_episodes = engine.episodes[seeds.index] - 1
        take = self._merged if engine.task.states else self._each_step
        return take(seeds.seeds, last - first)

    def prepare(self) -> None:
        super().prepare()
        self._kernel = compiled(take_means) if self._engine.task.states else take_means

    def _fields(self) -> dict[str, object]:
        engine = self._engine
        # The seeds take turns, and each finishes its episode, so they can share one trail.
        trail = {
            name: np.empty((1, engine.settings.max_steps), kind) for name, kind in _TRAIL.items()
        }
        trail = engine.stepper.keep(trail) if engine.stepper else trail
        numbers = {"gamma": engine.settings.gamma, "step_discount": self._step_discount}
        return {**trail, **numbers, "sums": engine.arrays["batch_sums"]}

    def _recorder(self) -> Callable[[Any, Step, Stream], float]:
        fill_returns = self._fill_returns

        def record(learner: Any, step: Step, stream: Stream) -> float:
            t = np.uint64(step.length - 1)  # Unsigned, so that numba does not test its sign.
            learner.states[t], learner.actions[t] = step.state, step.action
            learner.rewards[t] = step.reward
            if step.terminated or step.truncated:
                returns = learner.returns[: step.length]
                fill_returns(learner.rewards[: step.length], learner.gamma, returns)
                merge(learner.states, learner.actions, returns, learner.step_discount, learner.sums)
            return 0.0

        return record

    def _play_compiled(self, turn: Turn, seeds: Ints, until: int) -> None:
        # The trail is new, so an episode that Ctrl-C cut short is lost.
        if not (turn.fields or self._engine.stepper):
            self._engine.arrays["episode_in_play"][cohort.current().block] = 0
        done = self._run_compiled(turn, seeds, until, turn.deadline)
        if done < len(seeds):
            finishing = int(self._engine.episodes[seeds[done]]) + 1
            self._run_compiled(turn, seeds[done : done + 1], finishing, math.inf)

    @np.errstate(over="ignore", invalid="ignore")  # Reported as divergence.
    def _play_plain(self, turn: Turn, seeds: Ints, until: int) -> None:
        engine, seed = self._engine, int(seeds[0])
        while engine.episodes[seed] < until:
            steps = [self._next_step(turn, seed)]
            while turn.episode:
                steps.append(self._next_step(turn, seed))
            if not engine.task.states:  # No checkpoint holds these, so the clock may not pause.
                self._unmerged.setdefault(seed, []).append(steps)
                continue
            states, actions, *_ = map(np.array, zip(*steps, strict=True))
            sums = engine.arrays["batch_sums"][seed]
            merge(states, actions, self._returns(steps), self._step_discount, sums)
            if time.monotonic() > turn.deadline:
                return

    def _returns(self, steps: list[Step]) -> Floats:
        rewards, returns = np.array([step.reward for step in steps]), np.empty(len(steps))
        self._fill_returns(rewards, self._engine.settings.gamma, returns)
        return returns

    def _merged(self, seeds: Ints, episodes: int) -> EpisodeSteps:
        sums = self._engine.arrays["batch_sums"]
        _, states, actions, columns = sums.shape
        weights = np.empty((len(seeds), actions, states), np.float32)
        # Squares need doubles: in single precision, that of γ^900 is 0.
        means = np.empty((columns - 1, *weights.shape), np.float64 if columns > 2 else np.float32)
        self._kernel(sums, seeds, weights, means)
        returns, squares = means[0], torch.from_numpy(means[1]) if columns > 2 else None
        return EpisodeSteps(
            EVERY, EVERY, torch.from_numpy(returns), torch.from_numpy(weights), episodes, squares
        )

    def _each_step(self, seeds: Ints, _: int) -> EpisodeSteps:
        episodes = self._unmerged.pop(int(seeds[0]))
        steps = [step for episode in episodes for step in episode]
        return EpisodeSteps(
            torch.from_numpy(np.array([[step.state for step in steps]])),
            torch.tensor([[step.action for step in steps]]),
            torch.from_numpy(np.concatenate(list(map(self._returns, episodes)))[None]).float(),
            torch.tensor([[self._step_discount ** (step.length - 1) for step in steps]]),
            len(episodes),
        )
