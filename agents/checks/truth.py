"""What is known exactly about one policy, against which its sampled episodes are read."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from maze_gym.arrays import Floats
from maze_gym.exact.chain import Chain

from .gradients import exact_parts, exact_weights
from .networks import PolicyNetwork, flat

LONGEST_EPISODE = 100_000
_RARE = 10  # An outcome whose effective number of samples is less than this.
_ROUNDING = 1e-11


class Truth:
    def __init__(self, network: PolicyNetwork, gamma: float) -> None:
        self.network, self.gamma = network, gamma
        self.transitions = transitions = network.transitions
        self._policies = network.probabilities[None]
        self._chain = Chain(transitions, self._policies)
        visits, values, q = (part[0] for part in exact_parts(transitions, self._policies, gamma))
        self._visits, self._values = visits, values
        self.advantages: Floats = q - values
        self.gradient = flat(network.ascent(visits * self.advantages))
        self.length = float(np.linalg.norm(self.gradient))
        # These two are [state, action, outcome].
        self.chances: Floats = network.probabilities[..., None] * transitions.probability
        onward = np.where(transitions.terminated, 0.0, values[transitions.next_state, 0])
        self.td_errors: Floats = transitions.reward + gamma * onward - values[..., None]

    @property
    def is_flat(self) -> bool:
        """Whether the gradient is zero, or lost in the rounding of the values."""
        weights = self._visits * self.network.probabilities
        noise = _ROUNDING * (weights * abs(self._values)).sum()
        return bool(self.length == 0 or (weights * abs(self.advantages)).sum() <= noise)

    @cached_property
    def horizon(self) -> int:
        """Where γ^t is negligible. Cutting episodes at the env's time limit would bias them."""
        fading = math.log(1e-9) / math.log(max(self.gamma, 1e-9)) if self.gamma < 1 else math.inf
        to_goal = self.transitions.steps_to_goal[self.transitions.starts]
        return int(min(fading + to_goal[np.isfinite(to_goal)].max(initial=0), LONGEST_EPISODE))

    @cached_property
    def undiscounted_gradient(self) -> Floats:
        """The mean of Σ_t A(s_t,a_t) ∇log π(a_t|s_t), which leaves out γ^t."""
        if self.gamma == 1:
            return self.gradient
        visits = self._chain.visits(self.transitions.start_probability, 1, self.horizon)[0]
        return flat(self.network.ascent(visits[:, None] * self.advantages))

    def tilts(self) -> tuple[Floats, Floats]:
        """Factors for the chances of starts and outcomes, which favour what moves the gradient.

        An episode becomes likelier in proportion to its last TD error's size, discounted.
        """
        transitions, tiny = self.transitions, 1e-200
        surprises = abs(self.td_errors) * transitions.terminated
        ahead = self._chain.totals(
            self._chain.expected(transitions.expected(surprises)), self.gamma
        )
        ahead = ahead[0].clip(min=tiny)
        onward = self.gamma * ahead[transitions.next_state]
        tilt = np.where(transitions.terminated, surprises, onward).clip(min=tiny)
        means = (self.chances * tilt).sum(axis=(1, 2), keepdims=True)
        return ahead / (transitions.start_probability @ ahead), tilt / means

    def unseen_share(self, episodes: int) -> float:
        """The share of the gradient that is owed to outcomes too rare to have been sampled well.

        No statistic can see what never happened. Paying each outcome its TD error in place of
        its reward leaves the gradient as it is, so paying only the rare ones gives their share.
        """
        rare = episodes * self._effective_visits[:, None, None] * self.chances < _RARE
        only_rare = replace(self.transitions, reward=self.td_errors * rare)
        weights = exact_weights(only_rare, self._policies, self.gamma)[0]
        return float(np.linalg.norm(flat(self.network.ascent(weights)))) / self.length

    @cached_property
    def _effective_visits(self) -> Floats:
        """[state]: (Σ γ^t)² / Σ γ^2t over an episode's visits, as a few early ones weigh most."""
        squares = self._chain.visits(self.transitions.start_probability, self.gamma**2)[0]
        return np.asarray(self._visits[:, 0] ** 2 / squares.clip(min=np.finfo(float).tiny))
