"""Blocks on a pool of threads. The work in them releases the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from utterkin.foundations.compute import Compute, Item, Result, using
from utterkin.foundations.places.blas import limit_pool_thread
from utterkin.foundations.places.processes import Readers
from utterkin.foundations.places.spill import Store, loaded

_AHEAD = 3  # blocks a thread: starting no more keeps memory flat however many there are
_WORTH_OVERLAPPING = 4


class Threads(Compute):
    """A block may hand out blocks of its own, which threads that have run out of work share."""

    def __init__(self, jobs: int, within: Compute | None = None) -> None:
        self.jobs, self._store, self._closed = jobs, Store(), False
        self._pool = ThreadPoolExecutor(jobs, "utterkin", limit_pool_thread)
        self._unfinished: set[Future[None]] = set()
        self._within = within or _Sharing(self)
        self._readers = Readers(self)

    @property
    def readers(self) -> Compute:
        return self._readers

    def map(
        self, work: Callable[..., Result], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        if self.jobs == 1:
            return self.sharing(work, blocks, shared)
        return self._handing_out(work, blocks, shared, _AHEAD * self.jobs)

    def keep(
        self, work: Callable[..., tuple[Any, Result]], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[tuple[Any, Result]]:
        return ((self._store.keep(kept), sent) for kept, sent in self.map(work, blocks, *shared))

    def side_by_side(
        self, work: Callable[[Item], Result], items: Iterable[Item], most: int
    ) -> Iterator[Result]:
        # A few on many cores do better in turn, since only then can BLAS borrow them all.
        if self.jobs == 1 or most < min(self.jobs, _WORTH_OVERLAPPING):
            return map(work, items)
        return self._handing_out(work, items, (), min(most, self.jobs))

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._readers.close()
        self._store.close()

    def sharing(
        self, work: Callable[..., Result], blocks: Iterable[Any], shared: tuple[Any, ...]
    ) -> Iterator[Result]:
        """`map` on the calling thread, but for the blocks that idle threads can take at once."""
        waiting: deque[_Task] = deque()
        for block in blocks:
            # A block is passed on only when there is another, since most calls have one.
            if waiting and self.jobs > 1 and len(self._unfinished) <= self.jobs:
                self._submit(waiting[-1])
            elif waiting:
                waiting[-1].run()
            waiting.append(self._task(work, block, shared))
            while waiting[0].outcome.done() or len(waiting) > _AHEAD * self.jobs:
                waiting[0].run()
                yield waiting.popleft().outcome.result()
        for task in reversed(waiting):
            task.run()
        while waiting:
            yield waiting.popleft().outcome.result()

    def _handing_out(
        self, work: Callable[..., Result], blocks: Iterable[Any], shared: Any, ahead: int
    ) -> Iterator[Result]:
        waiting: deque[_Task] = deque()
        for block in blocks:
            waiting.append(self._task(work, block, shared))
            self._submit(waiting[-1])
            if len(waiting) >= ahead:
                yield waiting.popleft().outcome.result()
        while waiting:
            yield waiting.popleft().outcome.result()

    def _task(self, work: Callable[..., Any], block: Any, shared: tuple[Any, ...]) -> "_Task":
        if self._closed:  # so that a long block stops once its caller has failed
            raise CancelledError
        return _Task(partial(work, loaded(block), *shared), self._within)

    def _submit(self, task: "_Task") -> None:
        started = self._pool.submit(task.run)
        self._unfinished.add(started)
        started.add_done_callback(self._unfinished.discard)


class _Sharing(Compute):
    """What a block has as its `current()`."""

    def __init__(self, threads: Threads) -> None:
        self._threads = threads

    def map(
        self, work: Callable[..., Result], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        return self._threads.sharing(work, blocks, shared)


class _Task:
    """Run by the first thread to come to it, so no thread waits for work that has not begun."""

    def __init__(self, call: Callable[[], Any], within: Compute) -> None:
        self.outcome: Future[Any] = Future()
        self._unclaimed, self._within = [call], within

    def run(self) -> None:
        try:
            call = self._unclaimed.pop()
        except IndexError:
            return
        try:
            with using(self._within):
                self.outcome.set_result(call())
        except BaseException as error:
            self.outcome.set_exception(error)
            if isinstance(error, KeyboardInterrupt):
                raise
