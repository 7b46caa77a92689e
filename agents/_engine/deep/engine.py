"""Run a deep agent's `update` for blocks of seeds, and give it what it asks for."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TypeVar, cast

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from maze_gym._jit.compiling import compiled
from maze_gym._jit.memory import keep_freed_memory
from maze_gym.arrays import Array, Floats
from maze_gym.errors import InputError
from maze_gym.sets.stack import MazeStack
from maze_gym.views import Grid, View

from ...deep.settings import NETWORKS, DeepSettings, network_source
from ..engine import Engine
from ..memory import check_memory
from ..parallel import blocks, in_parallel
from ..rule_errors import explaining_compile_errors
from ..tally import SIGNAL_COUNT, SLOTS, Tally
from ..task import Task
from . import cohort
from .by_seed import for_each_seed, shuffle
from .cell_module import CellModule, gives_every_cell
from .centred import Centred
from .mlp import Mlp
from .module_trials import GATHERS_STATISTICS
from .network import EVERY, Body, Network
from .optimizer import MOMENTS, Optimizer
from .own_module import OwnModule
from .sampler import Behaviour, Paused, Sampler, Turn, taking
from .scene import Scene, SceneNetwork, looking_at

SettingsType = TypeVar("SettingsType", bound=DeepSettings)
SamplerType = TypeVar("SamplerType", bound=Sampler)

_BLOCK_NUMBERS = 1_000_000  # Parameters, activations and steps: enough to outweigh overheads.
_MANY_SEEDS = 16  # From here on, an update's temporary tensors are large.
_STEPS_TO_A_NUMBER = 8  # Steps that are only sampled take no room, but they do take time.
_QUADRATIC = (
    '. The network sees the whole maze from every state; the observation "local" is smaller'
)


class DeepEngine(Engine[SettingsType]):
    def __init__(
        self,
        task: Task,
        settings: SettingsType,
        signals: tuple[str, ...],
        update: Callable[[], Mapping[str, Tensor]],
    ) -> None:
        super().__init__(task, settings, signals)
        self._update = update
        self.networks: dict[str, Network] = {}  # Those that learn.
        self._samplers: list[Sampler] = []
        self._optimizer: Optimizer | None = None
        self._loops: dict[object, Callable[..., None]] = {}
        for name in ("updates", "batch_began"):  # Calls of `descend`; the batch's first episode.
            self.arrays[name] = np.zeros(settings.seeds, dtype=np.int64)

    # Building.

    def add_network(self, name: str, outputs: int) -> Network:
        task, seeds, body = self.task, self.settings.seeds, self._body(outputs)
        in_use = sum(array[0].nbytes for array in self.arrays.values())
        working = 32 * (body.size + body.width * task.states)
        hint = _QUADRATIC if task.spaces.shows_maze and task.has_own_inputs else ""
        check_memory(seeds, in_use + 12 * body.size, in_use, working, hint)
        features = home = None
        if task.observer and task.maze and isinstance(body, CellModule):
            home = Scene(MazeStack.of([task.maze], [""]), Grid(task.maze.shape))
        elif task.observer and not task.one_hot:
            features = torch.from_numpy(task.observer(np.arange(task.states))).flatten(1).float()
        initial = body.initial(self.seed_numbers, purpose=len(self.networks))
        kind = SceneNetwork if len(task.spaces.shape) > 1 or task.set_env else Network
        network = kind(name, body, self.arrays, initial, task.states, features)
        if isinstance(network, SceneNetwork):
            network.home = home
        if not self.networks:
            self.takes_any_size = isinstance(body, CellModule)
        for part in network.trainable:
            self.arrays |= {part + moment: np.zeros_like(self.arrays[part]) for moment in MOMENTS}
        self.constants += tuple(f"_{part}" for part in body.fixed)
        self.networks[name] = network
        return network

    def add_sampler(self, sampler: SamplerType) -> SamplerType:
        self._samplers.append(sampler)
        self.episodes_per_update = sampler.episodes_per_update
        return sampler

    def check_built(self, agent_name: str) -> None:
        if len(self._samplers) != 1 or not self.networks:
            raise InputError(f"{agent_name}.build must make one sampler, and a network or more")

    def _body(self, outputs: int) -> Body:
        task, made = self.task, network_source(self.settings.network)
        # A module that is already made has the first network's outputs, so it serves only there.
        if made is None or (isinstance(made, nn.Module) and self.networks):
            together = self.settings.seeds if self.uses_compiled_loop else 1
            sizes = [task.spaces.inputs, *self.settings.hidden, outputs]
            if task.spaces.shows_maze:
                return Centred(Mlp(sizes, True, together), sizes[0], task.maze_in_view)
            return Mlp(sizes, task.one_hot, together)
        if not callable(made):
            raise InputError(f"the network must be a torch.nn.Module or its class, not {made!r}")
        if gives_every_cell(made):
            return CellModule(made, task.spaces, outputs)
        return OwnModule(made, task.spaces, task.one_hot, outputs)

    # For an update.

    def descend(self, loss: Tensor) -> Tensor:
        assert self._optimizer is not None
        rates = np.full(len(cohort.current().seeds), self.settings.learning_rate)
        if not isinstance(loss, Tensor) or loss.shape != rates.shape:
            raise InputError("descend takes a loss for each seed, so sum over steps with dim=1")
        if not loss.requires_grad:
            raise InputError("the loss has no gradient; is all of it detached, or under no_grad?")
        if self.settings.anneal:
            rates *= 1 - self.progress().numpy()
        return torch.from_numpy(self._optimizer.step(loss, rates))

    def progress(self) -> Tensor:
        began = self.arrays["batch_began"][cohort.current().index]
        return torch.from_numpy(np.divide(began, self.settings.episodes, dtype=np.float32))

    def descents(self) -> Tensor:
        return torch.from_numpy(cohort.current().take("updates").copy())

    def each_seed(self, function: Callable[..., Array], given: Sequence[Tensor | float]) -> Tensor:
        arguments = tuple(
            each.contiguous().numpy(force=True) if isinstance(each, Tensor) else each
            for each in given
        )
        arrays = [each for each in arguments if isinstance(each, np.ndarray)]
        results = np.empty(arrays[0].shape[:2], np.float32)
        if not self.settings.compiled:
            for seed, result in enumerate(results):
                result[:] = function(
                    *(a[seed] if isinstance(a, np.ndarray) else a for a in arguments)
                )
        elif function in self._loops:
            self._loops[function](arguments, results)
        else:
            self._loops[function] = for_each_seed(function, arguments)
            with explaining_compile_errors():
                self._loops[function](arguments, results)
        return torch.from_numpy(results)

    def minibatches(self, steps: int, count: int) -> Iterator[tuple[Tensor, Tensor]]:
        seeds = cohort.current().seeds
        orders = np.zeros((len(seeds), steps), np.int64)
        if shuffle not in self._loops:
            self._loops[shuffle] = compiled(shuffle)
        self._loops[shuffle](self.arrays["stream"], seeds, orders)
        rows = torch.arange(len(seeds))[:, None]
        return ((rows, part) for part in torch.from_numpy(orders).tensor_split(count, dim=1))

    # For users.

    @property
    def updates(self) -> Array:
        """[seed]: the calls of `descend` so far."""
        return self.arrays["updates"]

    def in_every_state(self, function: Behaviour, seeds: slice, are_chances: bool) -> Floats:
        if not (self.task.states and self.states_last):
            raise InputError("Box observations have no table; use act() or module()")
        return self._read(function, EVERY, seeds, are_chances)

    def in_stack(self, behaviour: Behaviour, stack: MazeStack, view: View, index: int) -> Floats:
        wanted, shape = self.task.spaces.shape, view.space.shape
        fits = isinstance(view, Grid) if self.takes_any_size else shape == wanted
        if not isinstance(next(iter(self.networks.values())), SceneNetwork):
            raise InputError(
                "this agent does not see the maze, so it cannot act in others; train it with the "
                'observation "grid", "local" or "pixels"'
            )
        if not fits:
            raise InputError(f"this agent takes observations of shape {wanted}, not {shape}")
        seed = range(self.settings.seeds)[index]
        with looking_at(Scene(stack, view)):
            return np.asarray(self._read(behaviour, EVERY, slice(seed, seed + 1), True)[0])

    def encode(self, observation: ArrayLike) -> int:
        if self.takes_any_size:
            grid = np.array(observation, dtype=np.float32)
            if grid.ndim == 3 and grid.size and len(grid) == self.task.spaces.shape[0]:
                return cast(int, grid)
        return super().encode(observation)

    def in_state(self, function: Behaviour, state: int, are_chances: bool) -> Floats:
        observations = torch.from_numpy(np.array([[state]]))
        return np.asarray(self._read(function, observations, slice(0, 1), are_chances)[0, 0])

    def module(self, index: int, name: str | None) -> nn.Module:
        if name not in (None, *self.networks):
            raise InputError(f"the networks are {', '.join(self.networks)}, not {name!r}")
        network = self.networks[name or next(iter(self.networks))]
        with cohort.working_on(self.arrays, np.arange(self.settings.seeds)[[index]], learns=False):
            return network.body.module(network.parameters())

    def own_networks_outputs(self) -> dict[str, list[float]]:
        if self.settings.network in (None, *NETWORKS):
            return {}
        with one_torch_thread(), cohort.working_on(self.arrays, np.array([0]), learns=False):
            return {
                name: network.body.trial_outputs(network.parameters())
                for name, network in self.networks.items()
                if isinstance(network.body, OwnModule)
            }

    def first_seeds_weights(self) -> dict[str, Array]:
        parts = (part for network in self.networks.values() for part in network.trainable)
        return {part: self.arrays[part][0] for part in parts}

    def _read(
        self, function: Behaviour, observations: Tensor, seeds: slice, are_chances: bool
    ) -> Floats:
        chosen = np.arange(*seeds.indices(self.settings.seeds))
        # With more threads, torch would round differently.
        with one_torch_thread(), cohort.working_on(self.arrays, chosen, learns=False):
            values = function(observations).double()
        # In double precision, so that each row adds up to 1.
        values = values / values.sum(dim=2, keepdim=True) if are_chances else values
        return values.contiguous().numpy()

    # Training.

    def prepare(self) -> None:
        self.task.env  # noqa: B018  (It raises if there is none.)
        for network in self.networks.values():
            if isinstance(network.body, OwnModule) and network.body.gathers_statistics:
                raise InputError(GATHERS_STATISTICS)
        settings, self._loops = self.settings, {}
        if settings.seeds >= _MANY_SEEDS:
            keep_freed_memory()
        self._samplers[0].prepare()
        self._optimizer = Optimizer(
            list(self.networks.values()), settings.optimizer, settings.max_gradient_norm
        )

    def own_threads_only(self) -> AbstractContextManager[None]:
        return one_torch_thread()

    def blocks(self) -> list[slice]:
        """They depend on the settings alone, so the number of cores cannot change any rounding."""
        bodies = [network.body for network in self.networks.values()]
        numbers = sum(body.size + body.width * self.task.states for body in bodies)
        numbers += self._samplers[0].steps_per_update // _STEPS_TO_A_NUMBER
        seeds, largest = self.settings.seeds, _BLOCK_NUMBERS // numbers
        count = -(-seeds // max(largest, 1)) if self.uses_compiled_loop else seeds
        if seeds * numbers > _BLOCK_NUMBERS // 5:
            count += count % 2  # An even number shares out evenly on most machines.
        return blocks(seeds, -(-seeds // count))

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_optimizer": None, "_loops": {}}

    def _advance(self, until: int, tally: Tally, deadline: float) -> None:
        if self._optimizer is None:
            self.prepare()
        behind = [block for block in self.blocks() if self.episodes[block].min() < until]

        def work(block: slice) -> None:
            if block is behind[0] or time.monotonic() < deadline:
                self._take_turn(block, Turn(until, tally, deadline))

        with one_torch_thread():
            in_parallel(work, behind, self.threads if self.uses_compiled_loop else 1)

    def _take_turn(self, block: slice, turn: Turn) -> None:
        members = np.arange(block.start, block.stop)
        with (
            cohort.working_on(self.arrays, members, learns=True) as seeds,
            taking(turn),
            torch.enable_grad(),
            np.errstate(over="ignore", invalid="ignore"),  # Reported as divergence.
            suppress(Paused),
        ):
            while True:
                turn.last_episodes = None
                self._count(self._update(), turn)
                self.arrays["batch_began"][seeds.index] = self.episodes[seeds.index]
                if not turn.episode and time.monotonic() > turn.deadline:
                    return

    def _count(self, signals: Mapping[str, Tensor], turn: Turn) -> None:
        if turn.last_episodes is None:
            raise InputError("update must begin by calling its sampler's play()")
        if not isinstance(signals, Mapping) or signals.keys() != set(self.signals):
            raise InputError(f"update must return a dict with the names in signals, {self.signals}")
        seeds = cohort.current().seeds
        terms = np.ones((1 + len(signals), len(seeds)))  # The count comes first.
        for column, name in enumerate(self.signals, start=1):
            signal = signals[name]
            if not isinstance(signal, Tensor) or signal.shape not in ((), seeds.shape):
                raise InputError(f"the signal {name!r} must be a tensor of a number for each seed")
            terms[column] = signal.numpy(force=True)
        slots = turn.last_episodes // turn.tally.window % SLOTS
        turn.tally.sums[seeds, slots, SIGNAL_COUNT : SIGNAL_COUNT + len(terms)] += terms.T


@contextmanager
def one_torch_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    if before == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
