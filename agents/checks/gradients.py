"""The exact gradient of the start's value, by the policy gradient theorem:

∇J = Σ_s d(s) Σ_a ∇π(a|s) Q(s,a),    d(s) = Σ_t γ^t P(s_t = s)
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Floats
from maze_gym.errors import InputError, checked_number
from maze_gym.exact.chain import Chain
from maze_gym.exact.scale import Scale
from maze_gym.exact.tables import Env, table_of
from maze_gym.table import TransitionTable

_MAX_ONE_HOT_STATES = 20_000


def exact_gradient(
    env: Env, policy: nn.Module, gamma: float = 0.95, observations: Tensor | None = None
) -> list[Tensor]:
    """The direction of steepest ascent: a tensor for each of the policy's trainable parameters.

    `policy` maps a batch of observations to logits, to probabilities or to a `Categorical`.
    `observations` has a row for each state. By default they are one-hot vectors, or the states'
    numbers if the policy's first layer is an embedding.
    """
    table = table_of(env)
    observations = all_observations(table, policy) if observations is None else observations
    return gradient_of(table, policy, log_policy_of(table, policy, observations), gamma)


def gradient_of(
    table: TransitionTable, policy: nn.Module, log_policy: Tensor, gamma: float
) -> list[Tensor]:
    probabilities = probabilities_of(log_policy)
    weights = exact_weights(table, probabilities[None], checked_number("gamma", gamma, 0, 1))[0]
    objective = (log_policy.exp() * torch.from_numpy(weights).to(log_policy)).sum()
    return differentiate(objective, policy)


def probabilities_of(log_policy: Tensor) -> Floats:
    return log_policy.detach().double().softmax(dim=1).cpu().numpy()


def exact_weights(table: TransitionTable, policies: Floats, gamma: float) -> Floats:
    """[policy, state, action]: d(s) (Q(s,a) − V(s)). Taking V off changes only the rounding."""
    visits, values, q = exact_parts(table, policies, gamma)
    return visits * (q - values)


def exact_parts(
    table: TransitionTable, policies: Floats, gamma: float
) -> tuple[Floats, Floats, Floats]:
    """d(s), V(s) and Q(s,a), shaped to broadcast as [policy, state, action]."""
    plain, chain = Scale.plain(table, gamma), Chain(table, policies)
    values = chain.totals(chain.expected(plain.rewards), gamma)
    if not np.isfinite(values).all():
        raise InputError("the policy's value is infinite, so it has no gradient; use gamma below 1")
    visits = chain.visits(table.start_probability, gamma)
    return visits[:, :, None], values[:, :, None], plain.backup(values)


def differentiate(objective: Tensor, policy: nn.Module) -> list[Tensor]:
    return list(
        torch.autograd.grad(objective, trainable(policy), retain_graph=True, materialize_grads=True)
    )


def trainable(policy: nn.Module) -> list[Tensor]:
    if not isinstance(policy, nn.Module):
        raise InputError(f"the policy must be a torch.nn.Module, not {type(policy).__name__}")
    parameters: list[Tensor] = [p for p in policy.parameters() if p.requires_grad]
    if not parameters:
        raise InputError("the policy has no trainable parameters")
    return parameters


def all_observations(table: TransitionTable, policy: nn.Module) -> Tensor:
    first = trainable(policy)[0]
    if any(isinstance(part, nn.Embedding) and part.weight is first for part in policy.modules()):
        return torch.arange(table.states, device=first.device)
    if table.states > _MAX_ONE_HOT_STATES:
        raise InputError(
            f"{table.states:,} states are too many for one-hot vectors; "
            "give observations=, or begin the policy with an nn.Embedding"
        )
    return torch.eye(table.states, dtype=first.dtype, device=first.device)


def log_policy_of(table: TransitionTable, policy: nn.Module, observations: Tensor) -> Tensor:
    """[state, action]. Rows that are already probabilities are not put through a softmax."""
    output: Any = policy(observations)
    if isinstance(output, torch.distributions.Categorical):
        output = output.probs
    if not isinstance(output, Tensor) or output.shape != (table.states, table.actions):
        raise InputError(
            f"given every state, the policy must return {table.states} x {table.actions} logits or "
            f"probabilities, not {getattr(output, 'shape', type(output).__name__)}"
        )
    if (output >= 0).all() and ((output.sum(dim=1) - 1).abs() < 1e-5).all():
        return output.clamp_min(torch.finfo(output.dtype).tiny).log()
    return output.log_softmax(dim=1)
