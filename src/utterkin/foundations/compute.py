"""Where blocks of work run. Heavy steps are pure functions of a block, handed to `current()`."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from utterkin.foundations.arrays import Array
from utterkin.foundations.spill import Store, loaded

Result = TypeVar("Result")

_THREADED_ROWS = 900


class Compute:
    """Runs blocks one after another on the calling thread: what work inside a block gets."""

    jobs = 1
    device = "cpu"
    frames_per_block = 4096
    rows_per_tile = 128
    scores_at_once = 2**26  # frames by components, where no fused loop keeps them in the cache

    @property
    def local(self) -> "Compute":
        return self

    def map(
        self, work: Callable[..., Result], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        """`work(block, *shared)` for each block, in order. A block may come from `keep`."""
        return (work(block, *shared) for block in blocks)

    def keep(
        self, work: Callable[..., tuple[Any, Result]], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[tuple[Any, Result]]:
        """Like `map`, for work that gives a pair. Its first half stays where it was made, and
        what comes back in its place can be a block, or part of a tuple that is, in later calls."""
        return self.map(work, blocks, *shared)

    def hold(self, blocks: Iterable[Any]) -> list[Any]:
        """Send blocks once to where the work runs, for repeated calls."""
        return list(blocks)

    def put(self, array: Array) -> Array:
        """`array` on the device that does the arithmetic."""
        return array

    def coarsely(self) -> AbstractContextManager[None]:
        """Allow quicker, rougher matrix products, where the device has them."""
        return nullcontext()

    def close(self) -> None:
        """Give back threads and storage."""


_INLINE = Compute()
_current: ContextVar[Compute] = ContextVar("compute")


class Threads(Compute):
    """Runs blocks on a thread pool. The work in them releases the interpreter lock."""

    def __init__(self, jobs: int, within: Compute = _INLINE) -> None:
        self.jobs, self._store = jobs, Store()
        self._pool = ThreadPoolExecutor(jobs, "utterkin", _current.set, (within,))

    def map(
        self, work: Callable[..., Result], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        started = (self._pool.submit(work, loaded(block), *shared) for block in blocks)
        return (future.result() for future in in_order(started, 3 * self.jobs))

    def keep(
        self, work: Callable[..., tuple[Any, Result]], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[tuple[Any, Result]]:
        return ((self._store.keep(kept), sent) for kept, sent in self.map(work, blocks, *shared))

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._store.close()


def in_order(started: Iterable[Result], ahead: int) -> Iterator[Result]:
    """Starting only a few ahead keeps memory flat however many blocks there are."""
    running: deque[Result] = deque()
    for each in started:
        running.append(each)
        if len(running) > ahead:
            yield running.popleft()
    while running:
        yield running.popleft()


def current() -> Compute:
    return _current.get(_INLINE)


def arranged() -> bool:
    return current() is not _INLINE


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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


_single_threaded_blas = _SingleThreadedBlas()


@contextmanager
def threaded_blas(rows: int) -> Iterator[None]:
    """Lend our cores to BLAS, for a factorisation that cannot be cut into blocks.

    Not for a small one: BLAS's threads spin while they wait, and on a busy machine that costs more.
    """
    with _blas().limit(limits=current().jobs) if rows >= _THREADED_ROWS else nullcontext():
        yield


@contextmanager
def using(compute: Compute) -> Iterator[Compute]:
    """Run everything inside on `compute`, and close it afterwards."""
    token = _current.set(compute)
    try:
        with _single_threaded_blas:
            yield compute
    finally:
        _current.reset(token)
        compute.close()


def on_this_machine() -> Compute:
    """For light work on data that is already here."""
    return current().local
