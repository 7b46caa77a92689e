"""Try copies of a user's module, to see that it is a function of its weights and input alone.

`batches` holds two batches of inputs. A module that cannot take them is refused elsewhere.
"""

import copy
from contextlib import suppress

import torch
from torch import Tensor, nn

from maze_gym.errors import InputError

KEEPS_STATE = (
    "the network keeps state between calls, as a GRU may, or draws random numbers. Our agents need "
    "one output for each observation; `maze_gym.evaluate` can score a policy with memory"
)
MISFITS = AttributeError, IndexError, RuntimeError, TypeError, ValueError


@torch.no_grad()
def keeps_state(module: nn.Module, batches: Tensor) -> bool:
    for first, second in (batches, batches[:, :1]):  # A state may fit only one size of batch.
        with suppress(*MISFITS), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            fresh = copy.deepcopy(module).eval()
            for parameter in fresh.parameters():  # A last layer of zeros would hide all.
                parameter.add_(0.1 * torch.randn_like(parameter))
            used = copy.deepcopy(fresh)
            if isinstance(used(first.clone()), tuple):
                return any(isinstance(p, nn.RNNBase | nn.RNNCellBase) for p in module.modules())
            if not torch.allclose(used(second.clone()), fresh(second.clone()), equal_nan=True):
                return True
    return False


@torch.no_grad()
def refusal_to_train(module: nn.Module, batches: Tensor) -> InputError | None:
    """`module` is in the mode that its user left it in."""
    used = copy.deepcopy(module)
    with suppress(*MISFITS), torch.random.fork_rng(devices=[]):
        used(batches[0].clone())
    before = dict(module.named_buffers())
    for name, buffer in used.named_buffers():
        if name in before and not torch.equal(buffer, before[name]):
            return InputError(
                f"the network gathers statistics in {name!r}, as BatchNorm does, and our agents "
                "never let it: they run it in eval() mode. Use LayerNorm or GroupNorm, or call "
                "eval() yourself to keep the statistics as they are"
            )
    return None
