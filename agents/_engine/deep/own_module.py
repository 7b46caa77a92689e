"""A user's own `nn.Module`, run for every seed at once by `vmap`."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Array, Ints
from maze_gym.errors import InputError

from ..spaces import Spaces
from .module_trials import KEEPS_STATE, MISFITS, copied, is_changed_by_calls

_OUTPUTS_KEPT = 32
_LOCK = threading.Lock()  # `functional_call` swaps the module's tensors while it runs.


class OwnModule:
    """`source` is a module, whose weights every seed starts from, or makes one for each seed."""

    def __init__(
        self, source: Callable[..., object], spaces: Spaces, one_hot: bool, outputs: int
    ) -> None:
        self._source, self._spaces, self._outputs = source, spaces, outputs
        self._one_hot = one_hot
        self._template = self._make(0)
        tensors = _tensors(self._template)
        self._names = list(tensors)
        self.fixed = frozenset(name for name, tensor in tensors.items() if not tensor.requires_grad)
        if self.fixed == tensors.keys():
            raise InputError("the network has no trainable parameters")
        self.size = sum(tensor.numel() for tensor in tensors.values())
        self.width = spaces.inputs + sum(len(tensor) for tensor in tensors.values() if tensor.ndim)
        first = next(self._template.parameters())
        self._takes_numbers = any(
            isinstance(part, nn.Embedding) and part.weight is first
            for part in self._template.modules()
        )
        # Not refused yet, since an agent that an earlier release trained so must still load.
        self.gathers_statistics = is_changed_by_calls(self._template, self._trial_batches())
        self._template.eval()  # Dropout would make the policy other than it is scored.
        if self.gathers_statistics and is_changed_by_calls(self._template, self._trial_batches()):
            raise InputError(KEEPS_STATE)
        self._unused = copied(self._template)  # What `vmap` leaves on a module cannot be copied.
        self._try_out([torch.stack([tensor.detach()] * 2) for tensor in tensors.values()])

    def initial(self, seeds: Ints, purpose: int) -> dict[str, Array]:
        entropy = [np.random.SeedSequence([purpose, seed]) for seed in seeds.tolist()]
        made = [_tensors(self._make(int(each.generate_state(1)[0]))) for each in entropy]
        return {name: np.stack([one[name].numpy(force=True) for one in made]) for name in made[0]}

    def forward(self, parameters: Sequence[Tensor], inputs: Tensor | None) -> Tensor:
        # One copy of every state serves all the seeds.
        inputs = self._shown(torch.arange(self._spaces.inputs)[None] if inputs is None else inputs)

        def one_seed(tensors: Sequence[Tensor], observations: Tensor) -> Tensor:
            named = dict(zip(self._names, tensors, strict=True))
            # A copy, since the module may edit its input, as in `x /= 255`.
            outputs: Tensor = torch.func.functional_call(
                self._template, named, observations.clone()
            )
            return outputs[:, None] if outputs.ndim == 1 else outputs

        with _LOCK:
            if len(parameters[0]) == 1:
                return one_seed([tensor[0] for tensor in parameters], inputs[0]).T[None]
            shared = len(inputs) == 1
            every_seed = torch.vmap(one_seed, in_dims=(0, None if shared else 0))
            outputs: Tensor = every_seed(list(parameters), inputs[0] if shared else inputs)
        return outputs.mT.contiguous()

    def module(self, parameters: Sequence[Tensor]) -> nn.Module:
        module = copied(self._unused)
        for tensor, values in zip(_tensors(module).values(), parameters, strict=True):
            tensor.detach().copy_(values[0])
        return module

    @torch.no_grad()
    def trial_outputs(self, parameters: Sequence[Tensor]) -> list[float]:
        """A few of the first seed's, by which to know the network again."""
        outputs = self.module(parameters)(self._trial_batches()[0]).flatten()
        return list(outputs[:: len(outputs) // _OUTPUTS_KEPT + 1].tolist())

    def _shown(self, inputs: Tensor) -> Tensor:
        spaces = self._spaces
        if inputs.is_floating_point():
            return inputs.reshape(*inputs.shape[:2], *(spaces.shape or [-1]))
        if self._takes_numbers:
            return inputs
        return nn.functional.one_hot(inputs, spaces.inputs).float()

    def _trial_inputs(self) -> Tensor:
        """The same with an env and without, and on scales up to that of pixels."""
        spaces = self._spaces
        if spaces.discrete or (self._one_hot and self._takes_numbers):
            return torch.arange(6).reshape(2, 3) % spaces.inputs
        rows = torch.linspace(-1, 1, 6 * spaces.inputs).reshape(2, 3, -1)
        return rows * torch.tensor([[1], [10], [100]])

    def _trial_batches(self) -> Tensor:
        return self._shown(self._trial_inputs())

    def _make(self, seed: int) -> nn.Module:
        if isinstance(self._source, nn.Module):
            module: object = copied(self._source)
        else:
            with torch.random.fork_rng(devices=[]):  # Leave the user's random stream alone.
                torch.default_generator.manual_seed(seed)
                try:
                    module = self._source(self._spaces.inputs, self._outputs)
                except TypeError as error:
                    raise InputError(
                        f"the network is made as CLASS(inputs, outputs), which failed: {error}"
                    ) from error
        if not isinstance(module, nn.Module):
            raise InputError(f"the network must be a torch.nn.Module, not {type(module).__name__}")
        if any(map(nn.parameter.is_lazy, module.parameters())):
            raise InputError("the network has lazy layers; give each its number of inputs")
        return module.cpu().float()

    def _try_out(self, parameters: list[Tensor]) -> None:
        spaces, inputs = self._spaces, self._trial_inputs()
        try:
            outputs, alone = (self.forward(parameters, some) for some in (inputs, inputs[:, :1]))
        except MISFITS as error:
            raise InputError(
                f"the network must map a batch of observations of {spaces.inputs} numbers to a "
                f"tensor, under torch.vmap; it failed with: {str(error).splitlines()[0]}"
            ) from error
        if outputs.shape != (2, self._outputs, 3):
            raise InputError(
                f"the network must give {self._outputs} numbers for each observation, "
                f"not {outputs[0, ..., 0].numel()}"
            )
        self._check_outputs(outputs, alone, outputs[:, :, :1])

    def _check_outputs(self, outputs: Tensor, alone: Tensor, together: Tensor) -> None:
        """The last two are those of a batch's first row, without the other rows and with them."""
        if not torch.allclose(alone, together, rtol=1e-3, atol=1e-5, equal_nan=True):
            raise InputError("the network mixes the rows of a batch; check each dim=")
        if self._outputs > 1 and outputs.min() >= 0 and (outputs.sum(1) - 1).abs().max() < 1e-5:
            raise InputError("the network gives probabilities; leave out its last softmax")


def _tensors(module: nn.Module) -> dict[str, Tensor]:
    return {**dict(module.named_parameters()), **dict(module.named_buffers())}
