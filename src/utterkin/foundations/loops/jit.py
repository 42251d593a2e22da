"""The one way that hot loops are compiled."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Threads come from our own pool: Numba's parallel backends can abort a forked or threaded host.
# These flags let sums vectorise and, unlike fastmath=True, keep NaN detectable.
_FLAGS = {"reassoc", "nsz", "contract"}
_OPTIONS = {"nogil": True, "error_model": "numpy"}


@cache
def _last_edit(folder: Path) -> int:
    return max((int(file.stat().st_mtime) for file in folder.glob("*.py")), default=0)


def _compile(function: Function, flags: set[str]) -> Function:
    # Numba's cache watches a function's own file, but not those of the helpers and constants
    # compiled into it. Those are here or beside it, and the cache's file is named by this.
    folders = Path(__file__).parent, Path(function.__code__.co_filename).parent
    function.__qualname__ += f"_{max(map(_last_edit, folders)):x}"
    try:
        return cast(Function, numba.njit(cache=True, fastmath=flags, **_OPTIONS)(function))
    except RuntimeError:
        # Nowhere is writable. The cache is pickled, so a shared temporary folder would be unsafe.
        return cast(Function, numba.njit(fastmath=flags, **_OPTIONS)(function))


def jit(function: Function) -> Function:
    """Compile on first use, and keep the result on disk where there is somewhere to keep it."""
    return _compile(function, _FLAGS)


def jit_finite(function: Function) -> Function:
    """`jit` for input known to be finite, which lets a running maximum vectorise too."""
    return _compile(function, _FLAGS | {"nnan", "ninf"})


def also_compiled(function: Function) -> Function:
    """A plain function that `jit` functions can call too."""
    return cast(Function, register_jitable(function))


def inlined(function: Function) -> Function:
    """A helper of `jit` functions, compiled into their loops."""
    return cast(Function, numba.njit(inline="always", fastmath=_FLAGS, **_OPTIONS)(function))
