"""Prioritized sweeping (Sutton and Barto, section 8.4). With p and r from Dyna-Q's model,

    δ(s,a) = Σ p(s'|s,a) (r + γ max Q(s',·)) − Q(s,a)

Each real step goes into the model, and its pair is queued by |δ|. Then the most urgent pairs are
updated, Q(s,a) += α δ(s,a), and each update queues the pairs that lead to its state. So news of a
reward travels backwards, and no update is spent where nothing would change.
"""

from dataclasses import dataclass

import numpy as np

from maze_gym.arrays import Array, Floats, Ints
from maze_gym.streams import Stream

from ..epsilon_greedy import epsilon_greedy, highest
from ..settings import setting
from ..step import Step
from . import fitting
from .dyna_q import DynaLearner, DynaQSettings, empty_model, remember
from .predecessors import NONE, Predecessors, link, no_predecessors
from .priority_queue import Queue, empty_queue, pop, push
from .temporal_difference import TDAgent, step_size


@dataclass(frozen=True)
class SweepingSettings(DynaQSettings):
    alpha: float = setting(1.0, "the step size α", 0, 1, positive=True)
    planning_steps: int = setting(5, "the most updates after each real step", 1, 10_000)
    threshold: float = setting(0.0, "θ: a pair is queued only if its |δ| is above this", 0)


class SweepingLearner(SweepingSettings, DynaLearner, Queue, Predecessors):
    updates_made: Ints  # An array of one.


def expected_error(learner: SweepingLearner, state: int, action: int) -> float:
    target = 0.0
    for outcome in range(learner.times_seen.shape[2]):
        at = state, action, outcome
        if learner.times_seen[at]:
            future = 0.0 if learner.terminated[at] else highest(learner.q[learner.next_state[at]])
            chance = learner.times_seen[at] / learner.times_tried[state, action]
            target += chance * (learner.reward[at] + learner.gamma * future)
    return float(target - learner.q[state, action])


def consider(learner: SweepingLearner, state: int, action: int) -> float:
    urgency = abs(expected_error(learner, state, action))
    if urgency > learner.threshold:
        push(learner, state * learner.q.shape[1] + action, urgency)
    return urgency


def learn(learner: SweepingLearner, step: Step, stream: Stream) -> float:
    _, actions, outcomes = learner.times_seen.shape
    pair = step.state * actions + step.action
    link(learner, pair * outcomes + remember(learner, step), step.next_state)
    urgency = consider(learner, step.state, step.action)

    budget = learner.planning_steps
    while budget > 0 and learner.queue_length[0] > 0:
        budget -= 1
        state, action = divmod(pop(learner), actions)
        error = expected_error(learner, state, action)
        learner.q[state, action] += step_size(learner, state, action) * error
        learner.updates_made[0] += 1
        leading_here = learner.first_into[state]
        while leading_here != NONE:
            pair = leading_here // outcomes
            consider(learner, pair // actions, pair % actions)
            leading_here = learner.next_in_list[leading_here]
    return urgency


class PrioritizedSweeping(TDAgent[SweepingSettings, SweepingLearner]):
    name = "prioritized-sweeping"
    Settings = SweepingSettings
    rule = epsilon_greedy, learn
    fits = fitting.room_for_outcomes, fitting.prioritized_sweeping

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        outcomes = self.settings.model_outcomes
        return {
            **super().memory(states, actions),
            **empty_model(states, actions, outcomes),
            **no_predecessors(states, states * actions * outcomes),
            **empty_queue(states * actions),
            "updates_made": np.array([0]),
        }

    def inspect(self) -> dict[str, Floats]:
        return {"updates": self.learners().updates_made[:, 0].astype(float)}
