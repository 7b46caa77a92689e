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
_dispatchers: dict[str, Any] = {}
_target: Any = None  # Each copy of `_entry` is given its own.


def compiled(function: Function, variant: object = None) -> Function:
    """Return the compiled twin of `function`. It releases the GIL, so threads can share it.

    Callers that pass arguments of other types name another `variant`.
    """
    import numba

    target, code_digest = _translate(function, ())
    digest = _digest(code_digest, variant)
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


def _translate(value: Any, names: tuple[str, ...]) -> tuple[Any, str]:
    """Return what compiled code should see in place of `value`, and a digest of its meaning.

    `names` are the names that the calling code uses, which say what it wants of a module.
    """
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType) and not _is_library(value.__module__):
        return _translate_function(value)
    if isinstance(value, ModuleType) and not _is_library(value.__name__):
        members, digest = _translate_members(vars(value), names)
        module = ModuleType(f"{value.__name__}_{digest}")
        vars(module).update(members)
        return module, digest
    if isinstance(value, np.ndarray):
        return value, _digest(value.dtype, value.shape, value.tobytes())
    if isinstance(value, tuple):
        return value, _digest(*(_translate(item, names)[1] for item in value))
    if isinstance(value, type):
        layout = [getattr(value, name, None) for name in ("_fields", "_field_defaults")]
        return value, _digest(value.__name__, layout, getattr(value, "__members__", None))
    if hasattr(value, "__wrapped__") and not _is_library(value.__module__):  # An intrinsic.
        return value, _digest(*_meaning(value.__wrapped__.__code__))
    return value, _digest(getattr(value, "__name__", value))


def _translate_function(function: FunctionType) -> tuple[Any, str]:
    import numba

    code = function.__code__
    names = tuple(sorted({name for block in _blocks(code) for name in block.co_names}))
    # A function may call itself, but need not be translated for that.
    others = {name: item for name, item in function.__globals__.items() if item is not function}
    members, members_digest = _translate_members(others, names)
    cells = [_translate(cell.cell_contents, names) for cell in function.__closure__ or ()]
    digest = _digest(*_meaning(code), members_digest, function.__defaults__, [d for _, d in cells])

    scope = {"__name__": __name__, **members}
    closure = tuple(CellType(contents) for contents, _ in cells)
    twin = FunctionType(code, scope, function.__name__, function.__defaults__, closure)
    twin.__qualname__ = f"{function.__name__}_{digest}"
    dispatcher = numba.njit(
        twin, forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
    )
    scope.setdefault(function.__name__, dispatcher)
    return dispatcher, digest


def _translate_members(scope: dict[str, Any], names: tuple[str, ...]) -> tuple[dict[str, Any], str]:
    translated = {
        name: _translate(scope[name], tuple(other for other in names if other != name))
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
