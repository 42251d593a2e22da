"""The one way that hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Threads come from our own pool: Numba's parallel backends can abort a forked or threaded host.
# These flags let sums vectorise and, unlike fastmath=True, keep NaN detectable.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "nsz", "contract"}, "error_model": "numpy"}


def jit(function: Function) -> Function:
    """Compile on first use, and keep the result on disk where there is somewhere to keep it."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        # Nowhere is writable. The cache is pickled, so a shared temporary folder would be unsafe.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A helper of `jit` functions, compiled into their loops."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
