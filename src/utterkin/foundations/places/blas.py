"""Sharing the cores with BLAS and LAPACK."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from typing import NamedTuple

import numpy as np
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

from utterkin.foundations.arrays import Floats
from utterkin.foundations.compute import current

_THREADED_ROWS = 1600


class _Libraries(NamedTuple):
    """The loaded BLAS libraries, by whom a limit on their threads holds for."""

    per_thread: list[LibController]
    process_wide: list[LibController]


@cache
def _libraries() -> _Libraries:
    import scipy.linalg  # noqa: F401  # Its own BLAS must be loaded to be found.

    found = _Libraries([], [])
    for library in ThreadpoolController().select(user_api="blas").lib_controllers:
        build = library.internal_api, getattr(library, "threading_layer", None)
        is_per_thread = build[0] == "mkl" or build == ("openblas", "openmp")
        (found.per_thread if is_per_thread else found.process_wide).append(library)
    return found


class _ProcessWideLimit:
    """The most that any caller now asks for; the user's own setting once the last has left."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._asked: list[int] = []
        self._before: list[int] = []

    def ask(self, threads: int) -> None:
        with self._lock:
            if not self._asked:
                self._before = [library.num_threads for library in _libraries().process_wide]
            self._asked.append(threads)
            self._apply()

    def withdraw(self, threads: int) -> None:
        with self._lock:
            self._asked.remove(threads)
            self._apply()

    def _apply(self) -> None:
        # threadpoolctl obeys only the first thread to set a limit, until that one is cleared.
        OpenBLASController.clear_controlling_thread(force=True)
        for library, before in zip(_libraries().process_wide, self._before, strict=True):
            library.set_num_threads(max(self._asked, default=before))
        OpenBLASController.clear_controlling_thread()


_PROCESS_WIDE = _ProcessWideLimit()


@contextmanager
def blas_threads(threads: int) -> Iterator[None]:
    """Limit BLAS for the calling thread. The number also decides how its products round."""
    with ExitStack() as undo:
        for library in _libraries().per_thread:
            undo.callback(library.set_num_threads, library.num_threads)
            library.set_num_threads(threads)
        _PROCESS_WIDE.ask(threads)
        undo.callback(_PROCESS_WIDE.withdraw, threads)
        yield


def limit_pool_thread() -> None:
    """For a new thread of ours, which does not inherit a per-thread limit from its caller."""
    for library in _libraries().per_thread:
        library.set_num_threads(1)


def threaded_blas(rows: int) -> AbstractContextManager[None]:
    """Lend our cores to BLAS, for a factorisation that cannot be cut into blocks.

    Not for a small one: BLAS's threads spin while they wait, and on a busy machine that costs more.
    """
    jobs = current().jobs
    return blas_threads(jobs) if jobs > 1 and rows >= _THREADED_ROWS else nullcontext()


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
