"""Sharing the cores with BLAS and LAPACK."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.foundations.compute import current

_THREADED_ROWS = 1600


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  # Its own BLAS must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SingleThreadedBlas:
    """One BLAS thread for each of ours. The setting is process-wide, so its users are counted."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limit = _blas().limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


single_threaded_blas = _SingleThreadedBlas()


@contextmanager
def threaded_blas(rows: int) -> Iterator[None]:
    """Lend our cores to BLAS, for a factorisation that cannot be cut into blocks.

    Not for a small one: BLAS's threads spin while they wait, and on a busy machine that costs more.
    """
    jobs = current().jobs
    with _blas().limit(limits=jobs) if jobs > 1 and rows >= _THREADED_ROWS else nullcontext():
        yield


def invert_lower_triangle(matrix: Floats) -> None:
    """Of a positive definite, C-ordered matrix, in place. The other triangle is left as it was."""
    from numba.extending import get_cython_function_address

    assert matrix.flags.c_contiguous and matrix.shape == matrix.shape[::-1]
    size, failed = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    prefix = {"f": "s", "d": "d"}[matrix.dtype.char]
    for name in ("potrf", "potri"):
        # By address, since SciPy's own wrappers of these keep the interpreter lock.
        address = get_cython_function_address("scipy.linalg.cython_lapack", prefix + name)
        routine = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(address)
        routine(b"U", size, matrix.ctypes.data, size, ctypes.byref(failed))
        if failed.value:
            raise np.linalg.LinAlgError("the kernel is not positive definite")
