"""Read a user's policy network: its parameters, its inputs, and π(a|s) in every state."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Floats
from maze_gym.errors import InputError
from maze_gym.exact.questions import Questions
from maze_gym.exact.tables import Env, table_of


class PolicyNetwork:
    """A module that has been run once on every state's observation."""

    def __init__(self, env: Env, module: nn.Module, observations: Tensor | None) -> None:
        if not isinstance(module, nn.Module):
            raise InputError(f"the policy must be a torch.nn.Module, not {type(module).__name__}")
        self.parameters: list[Tensor] = [p for p in module.parameters() if p.requires_grad]
        if not self.parameters:
            raise InputError("the policy has no trainable parameters")
        if any(getattr(part, "sparse", False) is True for part in module.modules()):
            raise InputError(
                "sparse gradients cannot be checked; make the embedding with sparse=False"
            )
        self.transitions = table_of(env)
        if observations is None:
            states = np.arange(self.transitions.states)
            observations = Questions(env, self.transitions).inputs(module, states)
        self.observations = torch.as_tensor(observations)
        try:
            output = module(self.observations.clone())  # It may edit its input.
        except (RuntimeError, IndexError) as error:
            shape = tuple(self.observations.shape)
            raise InputError(
                f"the policy cannot take observations of shape {shape}: {error}"
            ) from error
        self.log_probs = self._log_probs(output)  # [state, action]
        self.probabilities: Floats = self.log_probs.detach().double().softmax(dim=1).cpu().numpy()

    def differentiate(self, objective: Tensor) -> list[Tensor]:
        return list(
            torch.autograd.grad(
                objective, self.parameters, retain_graph=True, materialize_grads=True
            )
        )

    def ascent(self, weights: Floats) -> list[Tensor]:
        """Σ_s Σ_a weights[s,a] ∇π(a|s)."""
        probabilities = self.log_probs.exp()
        return self.differentiate((probabilities * torch.tensor(weights).to(probabilities)).sum())

    def _log_probs(self, output: object) -> Tensor:
        """Rows that are already probabilities are not put through a softmax."""
        states, actions = self.transitions.states, self.transitions.actions
        if isinstance(output, torch.distributions.Categorical):
            output = output.probs
        if not isinstance(output, Tensor) or output.shape != (states, actions):
            raise InputError(
                f"given every state, the policy must return {states} x {actions} logits or "
                f"probabilities, not {getattr(output, 'shape', type(output).__name__)}"
            )
        if output.isnan().any():
            raise InputError("the policy's output is NaN in some states")
        if (output >= 0).all() and ((output.sum(dim=1) - 1).abs() < 1e-5).all():
            return output.clamp_min(torch.finfo(output.dtype).tiny).log()
        return output.log_softmax(dim=1)


def flat(tensors: Sequence[Tensor]) -> Floats:
    return torch.cat([tensor.detach().flatten() for tensor in tensors]).cpu().double().numpy()
