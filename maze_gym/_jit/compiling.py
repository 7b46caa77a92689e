"""Compile a plain Python function with numba, and cache it without ever going stale.

numba's own cache notices an edit only in the file of the outermost function. Here the cache is
named after a digest of all the code and constants that the function can reach, so an edited
update rule takes effect at once, in a file or in a notebook. The functions need no decorator
and stay ordinary Python, which can be called, stepped through and tested. With no cache, every
run would first spend a second or more on compiling, which is longer than most runs take.
"""

import contextlib
import hashlib
import logging
import pickletools
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np

if TYPE_CHECKING:
    from numba.core.dispatcher import Dispatcher

Function = TypeVar("Function", bound=Callable[..., object])

_LIBRARIES = {"numba", "numpy", "scipy", *sys.stdlib_module_names}
_OPTIONS = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
_CALLEE_OPTIONS = {**_OPTIONS, "nogil": False, "forceinline": True, "no_cpython_wrapper": True}
_dispatchers: dict[str, object] = {}


def compiled(
    function: Function, variant: object = None, inline: bool = False, check_bounds: bool = False
) -> Function:
    """Return the compiled twin of `function`. It releases the GIL, so threads can share it.

    Callers that pass arguments of other types name another `variant`. With `inline`, callees are
    pasted in before they are optimised, so that their loops know the caller's constant sizes.
    """
    translator = _Translator(getattr(function, "py_func", function), inline, check_bounds)
    target, code_digest = translator.value(function)
    digest = _digest(code_digest, variant, inline, check_bounds)
    if digest not in _dispatchers:
        dispatcher = cast("Dispatcher", target)
        twin = dispatcher.py_func
        if not translator.calls_in_a_circle:  # numba cannot link such code again from its cache.
            # numba names the cache after the function that it sees now, and keeps it beside that
            # one's file. A file to each digest, so that processes cannot mix them up.
            dispatcher.py_func = FunctionType(_stand_in.__code__, {"__name__": __name__})
            dispatcher.py_func.__qualname__ = f"{function.__name__}_{digest}"
            with contextlib.suppress(RuntimeError):  # Raised where no cache folder is writable.
                dispatcher.enable_caching()
            dispatcher.py_func = twin
        if not _is_cached(dispatcher.stats.cache_path, digest):
            logging.getLogger("maze_gym").info("Compiling for first use; this takes a few seconds.")
        _dispatchers[digest] = dispatcher
    return cast(Function, _dispatchers[digest])


def with_replacements(function: Function, replacements: Mapping[object, object]) -> Function:
    """A plain Python twin of `function` in which some calls, however deep, go elsewhere."""
    twins = dict(replacements)

    def twin_of(value: object) -> object:
        if not isinstance(value, FunctionType) or _is_library(value.__module__):
            return value
        if value not in twins:
            scope, code = dict(value.__globals__), value.__code__
            cells = tuple(CellType(cell.cell_contents) for cell in value.__closure__ or ())
            twins[value] = FunctionType(code, scope, None, value.__defaults__, cells)
            for cell in cells:
                cell.cell_contents = twin_of(cell.cell_contents)
            scope |= {name: twin_of(scope[name]) for name in _names_in(code) if name in scope}
        return twins[value]

    return cast(Function, twin_of(function)) if replacements else function


def _stand_in() -> None:
    pass


def _is_cached(folder: str | None, digest: str) -> bool:
    """Removes files that were cut off, on which numba would fail in every later run."""
    files = list(Path(folder).glob(f"*{digest}*.nb[ic]")) if folder else []
    try:
        for path in files:
            with path.open("rb") as file:
                for _ in range(2 if path.suffix == ".nbi" else 1):  # An index is two pickles.
                    list(pickletools.genops(file))
    except (OSError, ValueError):
        for path in files:
            path.unlink(missing_ok=True)
        return False
    return bool(files)


class _Translator:
    """Each method returns what compiled code should see, and a digest of its meaning."""

    def __init__(self, outermost: object, inline: bool, check_bounds: bool) -> None:
        self._outermost, self._inline, self._check_bounds = outermost, inline, check_bounds
        self._unfinished: dict[FunctionType, object] = {}  # The callers of the present function.
        self._finished: dict[FunctionType, tuple[object, str]] = {}
        self._recursive: set[FunctionType] = set()
        self.calls_in_a_circle = False  # Whether two or more functions call one another.

    def value(self, value: object, names: tuple[str, ...] = ()) -> tuple[object, str]:
        """`names` are those that the calling code uses, which say what it wants of a module."""
        value = getattr(value, "py_func", value)
        if isinstance(value, FunctionType) and not _is_library(value.__module__):
            # One twin for all its callers, so that it is compiled once.
            return self._finished.get(value) or self._function(value)
        if isinstance(value, ModuleType) and not _is_library(value.__name__):
            members, digest = self._members(vars(value), names)
            module = ModuleType(f"{value.__name__}_{digest}")
            vars(module).update(members)
            return module, digest
        if isinstance(value, np.ndarray):
            return value, _digest(value.dtype, value.shape, value.tobytes())
        if isinstance(value, tuple):
            return value, _digest([self.value(item)[1] for item in (type(value), *value)])
        if isinstance(value, type):
            parts = "_fields", "_field_defaults", "__members__"
            return value, _digest(value.__name__, [getattr(value, name, None) for name in parts])
        if hasattr(value, "__wrapped__"):  # An intrinsic or a ufunc, made of a function.
            return value, self.value(value.__wrapped__)[1]
        return value, _digest(getattr(value, "__name__", value))

    def _function(self, function: FunctionType) -> tuple[object, str]:
        import numba

        code, name, defaults = function.__code__, function.__name__, function.__defaults__
        if function in self._unfinished:
            callers = list(self._unfinished)
            self._recursive.update(callers[callers.index(function) :])
            self.calls_in_a_circle |= callers[-1] is not function
            return self._unfinished[function], name

        names, originals = _names_in(code), function.__closure__ or ()
        scope: dict[str, object] = {"__name__": __name__}
        cells = tuple(CellType() for _ in originals)
        twin = FunctionType(code, scope, name, defaults, cells)
        options = _OPTIONS if function is self._outermost else _CALLEE_OPTIONS
        options = {**options, "boundscheck": self._check_bounds}
        called = self._unfinished[function] = numba.njit(twin, **options)
        members, members_digest = self._members(function.__globals__, names)
        contents = [self.value(cell.cell_contents, names) for cell in originals]
        del self._unfinished[function]

        scope |= members
        for cell, (content, _) in zip(cells, contents, strict=True):
            cell.cell_contents = content
        digest = _digest(*_meaning(code), members_digest, defaults, [part for _, part in contents])
        twin.__qualname__ = f"{name}_{digest}"
        if self._inline and not (cells or function in {self._outermost, *self._recursive}):
            called = numba.njit(twin, inline="always", **options)
        self._finished[function] = called, digest
        return called, digest

    def _members(
        self, scope: Mapping[str, object], names: tuple[str, ...]
    ) -> tuple[dict[str, object], str]:
        translated = {
            name: self.value(scope[name], tuple(other for other in names if other != name))
            for name in names
            if name in scope
        }
        digest = _digest([(name, digest) for name, (_, digest) in translated.items()])
        return {name: member for name, (member, _) in translated.items()}, digest


def _names_in(code: CodeType) -> tuple[str, ...]:
    return tuple(sorted({name for block in _blocks(code) for name in block.co_names}))


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)


def _meaning(code: CodeType) -> Iterator[object]:
    for block in _blocks(code):
        constants = [item for item in block.co_consts if not isinstance(item, CodeType)]
        yield block.co_code, block.co_names, block.co_varnames, constants


def _is_library(module: str | None) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
