"""The exact gradient of the start's value, by the policy gradient theorem:

∇J = Σ_s d(s) Σ_a ∇π(a|s) Q(s,a),    d(s) = Σ_t γ^t P(s_t = s)
"""

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Floats
from maze_gym.errors import InputError, checked_number
from maze_gym.exact.chain import Chain
from maze_gym.exact.scale import Scale
from maze_gym.exact.tables import Env
from maze_gym.table import TransitionTable

from .networks import PolicyNetwork


@torch.enable_grad()
def exact_gradient(
    env: Env, policy: nn.Module, gamma: float = 0.95, observations: Tensor | None = None
) -> list[Tensor]:
    """The direction of steepest ascent: a tensor for each of the policy's trainable parameters.

    `policy` maps a batch of observations to logits, to probabilities or to a `Categorical`.
    `observations` has a row for each state. By default they are the env's own if those are
    arrays. Otherwise they are one-hot vectors, or the states' numbers if the policy's first
    layer is an embedding.
    """
    gamma = checked_number("gamma", gamma, 0, 1)
    network = PolicyNetwork(env, policy, observations)
    return network.ascent(exact_weights(network.transitions, network.probabilities[None], gamma)[0])


def exact_weights(transitions: TransitionTable, policies: Floats, gamma: float) -> Floats:
    """[policy, state, action]: d(s) (Q(s,a) − V(s)). Taking V off changes only the rounding."""
    visits, values, q = exact_parts(transitions, policies, gamma)
    return visits * (q - values)


def exact_parts(
    transitions: TransitionTable, policies: Floats, gamma: float
) -> tuple[Floats, Floats, Floats]:
    """d(s), V(s) and Q(s,a), shaped to broadcast as [policy, state, action]."""
    plain, chain = Scale.plain(transitions, gamma), Chain(transitions, policies)
    values = plain.values_in(chain)
    values[~np.isfinite(values) & ~transitions.reachable] = 0  # A walled-off cell plays no part.
    if not np.isfinite(values).all():
        raise InputError("the policy's value is infinite, so it has no gradient; use gamma below 1")
    visits = chain.visits(transitions.start_probability, gamma)
    return visits[:, :, None], values[:, :, None], plain.backup(values)
