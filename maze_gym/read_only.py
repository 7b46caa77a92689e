"""An env never changes once it is made. An edit that it would ignore is refused instead."""

from collections.abc import Iterator, Mapping
from typing import Generic, NoReturn, Self, TypeVar, overload

import numpy as np

from .arrays import Floats
from .errors import InputError
from .maze import Maze
from .observations import Observer
from .rules import Rules
from .table import TransitionTable

Value = TypeVar("Value")
Transition = tuple[float, int, float, bool]  # Probability, next state, reward, terminated.


def _refusal(name: str) -> InputError:
    return InputError(
        f"an env's {name} cannot be changed once it is made; "
        "make another env, and give it the maze and the options that you want"
    )


def _refuse_edit(*_: object, **__: object) -> NoReturn:
    raise _refusal("P")


class _FixedList(list[Transition]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse_edit
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse_edit

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return list, (list(self),)


class _FixedDict(dict[int, list[Transition]]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = _refuse_edit
    clear = pop = popitem = setdefault = update = _refuse_edit

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return dict, (dict(self),)


class TransitionLists(Mapping[int, dict[int, list[Transition]]]):
    """toy_text's `P[state][action]`, built a state at a time as it is read."""

    def __init__(self, table: TransitionTable) -> None:
        self._table = table
        self._rows: dict[int, dict[int, list[Transition]]] = {}

    def __getitem__(self, state: int) -> dict[int, list[Transition]]:
        if state not in self._rows:
            table = self._table
            if not isinstance(state, int | np.integer) or not 0 <= state < table.states:
                raise KeyError(state)
            arrays = table.probability, table.next_state, table.reward, table.terminated
            by_action = zip(*(array[state].tolist() for array in arrays), strict=True)
            self._rows[state] = _FixedDict(
                enumerate(_FixedList(zip(*columns, strict=True)) for columns in by_action)
            )
        return self._rows[state]

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return self._table.states

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return dict, (dict(self),)  # A copy is the user's own, to edit freely.

    __setitem__ = __delitem__ = _refuse_edit


class Fixed(Generic[Value]):
    """An attribute whose value is in its owner's `_fixed`, and which cannot be assigned to."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, env: None, owner: type) -> Self: ...
    @overload
    def __get__(self, env: "FixedOptions", owner: type) -> Value: ...
    def __get__(self, env: "FixedOptions | None", owner: type) -> object:
        return self if env is None else env._fixed[self._name]

    def __set__(self, env: "FixedOptions", value: NoReturn) -> None:
        raise _refusal(self._name)


class FixedOptions:
    """What every single env and vector env says of itself."""

    _fixed: dict[str, object]

    rules = Fixed[Rules]()
    start = Fixed[object]()
    goal = Fixed[object]()
    observation = Fixed[str]()
    radius = Fixed[int | None]()
    picture_size = Fixed[int | None]()
    slip = Fixed[float]()
    step_reward = Fixed[float]()
    goal_reward = Fixed[float]()
    trap_reward = Fixed[float]()
    action_mask = Fixed[bool]()


class FixedTask(FixedOptions):
    """What they add where one table is true of every episode."""

    maze = Fixed[Maze]()
    table = Fixed[TransitionTable]()
    observer = Fixed[Observer]()
    P = Fixed[TransitionLists]()
    initial_state_distrib = Fixed[Floats]()
