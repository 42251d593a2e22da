"""Blocks on a pool of threads. The work in them releases the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from utterkin.foundations.compute import Compute, Item, Result, using
from utterkin.foundations.places.spill import Store, loaded

_AHEAD = 3  # blocks a thread: starting no more keeps memory flat however many there are

# Emptied by the first thread to come to it. The pool's queue may hold it long after.
_Claim = list[tuple[Callable[[], Any], Compute, Future[Any]]]


class Threads(Compute):
    """A block may hand out blocks of its own, which threads that have run out of work share."""

    def __init__(self, jobs: int, within: Compute | None = None) -> None:
        self.jobs, self._store = jobs, Store()
        self._pool = ThreadPoolExecutor(jobs, "utterkin")
        self._within = within or _Sharing(self)

    def map(
        self, work: Callable[..., Result], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        return self.in_order(work, blocks, shared, _AHEAD * self.jobs, helping=self.jobs == 1)

    def keep(
        self, work: Callable[..., tuple[Any, Result]], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[tuple[Any, Result]]:
        return ((self._store.keep(kept), sent) for kept, sent in self.map(work, blocks, *shared))

    def side_by_side(
        self, work: Callable[[Item], Result], items: Iterable[Item], most: int
    ) -> Iterator[Result]:
        if min(most, self.jobs) < 2 or not isinstance(self._within, _Sharing):
            return map(work, items)
        return self.in_order(work, items, (), min(most, self.jobs), helping=False)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._store.close()

    def in_order(
        self,
        work: Callable[..., Result],
        blocks: Iterable[Any],
        shared: tuple[Any, ...],
        ahead: int,
        *,
        helping: bool,
    ) -> Iterator[Result]:
        """If `helping`, this thread runs whatever no other has begun, so it never waits in vain."""
        waiting: deque[tuple[_Claim, Future[Result]]] = deque()

        def next_result() -> Result:
            for claim, _ in waiting if helping else ():
                if not waiting[0][1].done():
                    _run(claim)
            return waiting.popleft()[1].result()

        try:
            for block in blocks:
                outcome: Future[Result] = Future()
                claim: _Claim = [(partial(work, loaded(block), *shared), self._within, outcome)]
                # A helping thread keeps its first block, which is often the only one.
                if not helping or (waiting and self.jobs > 1):
                    self._pool.submit(_run, claim)
                waiting.append((claim, outcome))
                if len(waiting) >= ahead:
                    yield next_result()
            while waiting:
                yield next_result()
        finally:
            for claim, _ in waiting:
                claim.clear()


class _Sharing(Compute):
    """What a block has as its `current()`."""

    def __init__(self, threads: Threads) -> None:
        self._threads = threads

    def map(
        self, work: Callable[..., Result], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        ahead = _AHEAD * self._threads.jobs
        return self._threads.in_order(work, blocks, shared, ahead, helping=True)


def _run(claim: _Claim) -> None:
    try:
        call, within, outcome = claim.pop()
    except IndexError:
        return
    try:
        with using(within):
            outcome.set_result(call())
    except BaseException as error:
        outcome.set_exception(error)
        if isinstance(error, KeyboardInterrupt):
            raise
