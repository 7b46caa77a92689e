"""Try copies of a user's module, to see that it is a function of its weights and input alone."""

import copy
from contextlib import suppress

import torch
from torch import Tensor, nn

KEEPS_STATE = (
    "the network keeps state between calls, as a GRU may, or draws random numbers. Our agents need "
    "one output for each observation; `maze_gym.evaluate` can score a policy with memory"
)
GATHERS_STATISTICS = (
    "the network gathers statistics in training mode, as BatchNorm and spectral_norm do, but our "
    "agents run it in eval() mode, where it never would. Use a layer without any, such as "
    "LayerNorm, or call eval() yourself to keep them as they are"
)
MISFITS = AttributeError, IndexError, RuntimeError, TypeError, ValueError

_CALLS = 16  # A history may count only once it is full.


def copied(module: nn.Module) -> nn.Module:
    """A plain `deepcopy` refuses the tensors that a call has left on a module."""
    held = [value for part in module.modules() for value in vars(part).values()]
    held += [item for value in held if isinstance(value, list | tuple) for item in value]
    left = [value for value in held if isinstance(value, Tensor) and not value.is_leaf]
    return copy.deepcopy(module, {id(tensor): tensor.detach().clone() for tensor in left})


@torch.no_grad()
def is_changed_by_calls(module: nn.Module, batches: Tensor) -> bool:
    """Whether calls in its present mode change what it then gives in eval() mode.

    `batches` holds two batches of inputs. A module that cannot take them is refused elsewhere.
    """
    for first, second in (batches, batches[:, :1]):  # A state may fit only one size of batch.
        with suppress(*MISFITS), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            fresh = copied(module)
            for parameter in fresh.parameters():  # A last layer of zeros would hide all.
                parameter.add_(0.1 * torch.randn_like(parameter))
            used = copied(fresh)
            for _ in range(_CALLS):
                if isinstance(used(first.clone()), tuple):  # Its outputs, and its state?
                    return any(isinstance(p, nn.RNNBase | nn.RNNCellBase) for p in used.modules())
            after, before = (one.eval()(second.clone()) for one in (used, fresh))
            return not torch.allclose(after, before, equal_nan=True)
    return False
