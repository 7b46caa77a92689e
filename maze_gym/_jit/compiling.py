"""Compile a plain Python function with numba, and cache it without ever going stale.

numba's own cache notices an edit only in the file of the outermost function. Here the cache is
named after a digest of all the code and constants that the function can reach, so an edited
update rule takes effect at once, in a file or in a notebook. The functions need no decorator
and stay ordinary Python, which can be called, stepped through and tested.
"""

import contextlib
import hashlib
import logging
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

_LIBRARIES = {"numba", "numpy", "scipy", *sys.stdlib_module_names}
_CALLEE_OPTIONS = {
    "forceinline": True,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_dispatchers: dict[str, Any] = {}
_target: Any = None  # Each copy of `_entry` is given its own.


def compiled(function: Function, variant: object = None, inline: bool = False) -> Function:
    """Return the compiled twin of `function`. It releases the GIL, so threads can share it.

    Callers that pass arguments of other types name another `variant`. With `inline`, callees are
    pasted in before they are optimised, so that their loops know the caller's constant sizes.
    """
    import numba

    target, code_digest = _Translator(function, inline).value(function)
    digest = _digest(code_digest, variant, inline)
    if digest not in _dispatchers:
        # A cache file to each digest, so that processes that compile at once cannot mix them up.
        entry = FunctionType(_entry.__code__, {"__name__": __name__, "_target": target})
        entry.__qualname__ = f"{function.__name__}_{digest}"
        dispatcher = numba.njit(entry, nogil=True, no_cfunc_wrapper=True)
        with contextlib.suppress(RuntimeError):  # Raised where no cache folder is writable.
            dispatcher.enable_caching()
        folder = dispatcher.stats.cache_path
        if folder is None or not any(Path(folder).glob(f"*{digest}*.nbi")):
            logging.getLogger("maze_gym").info("Compiling for first use; this takes a few seconds.")
        _dispatchers[digest] = dispatcher
    return cast(Function, _dispatchers[digest])


def _entry(*arguments: Any) -> Any:
    return _target(*arguments)


class _Translator:
    """Each method returns what compiled code should see, and a digest of its meaning."""

    def __init__(self, outermost: object, inline: bool) -> None:
        self._outermost, self._inline = outermost, inline

    def value(self, value: Any, names: tuple[str, ...] = ()) -> tuple[Any, str]:
        """`names` are those that the calling code uses, which say what it wants of a module."""
        value = getattr(value, "py_func", value)
        if isinstance(value, FunctionType) and not _is_library(value.__module__):
            return self._function(value)
        if isinstance(value, ModuleType) and not _is_library(value.__name__):
            members, digest = self._members(vars(value), names)
            module = ModuleType(f"{value.__name__}_{digest}")
            vars(module).update(members)
            return module, digest
        if isinstance(value, np.ndarray):
            return value, _digest(value.dtype, value.shape, value.tobytes())
        if isinstance(value, tuple):
            return value, _digest(
                self.value(type(value))[1], [self.value(item)[1] for item in value]
            )
        if isinstance(value, type):
            layout = [
                getattr(value, name, None) for name in ("_fields", "_field_defaults", "__members__")
            ]
            return value, _digest(value.__name__, layout)
        if hasattr(
            value, "__wrapped__"
        ):  # An intrinsic or a ufunc, which numba made of a function.
            return value, self.value(value.__wrapped__)[1]
        return value, _digest(getattr(value, "__name__", value))

    def _function(self, function: FunctionType) -> tuple[Any, str]:
        import numba

        code, name, defaults = function.__code__, function.__name__, function.__defaults__
        names = tuple(sorted({used for block in _blocks(code) for used in block.co_names}))
        others = {key: item for key, item in function.__globals__.items() if item is not function}
        members, members_digest = self._members(others, names)
        cells = [self.value(cell.cell_contents, names) for cell in function.__closure__ or ()]
        digest = _digest(*_meaning(code), members_digest, defaults, [part for _, part in cells])

        scope = {"__name__": __name__, **members}
        twin = FunctionType(code, scope, name, defaults, tuple(CellType(item) for item, _ in cells))
        twin.__qualname__ = f"{name}_{digest}"
        calls_itself = name in names and name not in members
        inline = self._inline and function is not self._outermost and not (cells or calls_itself)
        dispatcher = numba.njit(twin, inline="always" if inline else "never", **_CALLEE_OPTIONS)
        scope.setdefault(name, dispatcher)
        return dispatcher, digest

    def _members(self, scope: dict[str, Any], names: tuple[str, ...]) -> tuple[dict[str, Any], str]:
        translated = {
            name: self.value(scope[name], tuple(other for other in names if other != name))
            for name in names
            if name in scope
        }
        digest = _digest([(name, digest) for name, (_, digest) in translated.items()])
        return {name: member for name, (member, _) in translated.items()}, digest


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
