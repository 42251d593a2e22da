"""Blocks as tasks on a Dask cluster. Frames stay on the workers that extracted them."""

import math
import operator
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from utterkin.foundations.compute import Compute, Result
from utterkin.foundations.errors import UtterkinError, require
from utterkin.foundations.places.blas import blas_threads
from utterkin.foundations.places.threads import Threads
from utterkin.foundations.version import VERSION

_CONNECT_S = 10
_WAIT_FOR_A_WORKER_S = 600  # as in a batch queue
_RECOUNT_S = 1


@dataclass(frozen=True)
class _Sealed:
    """Keeps Dask from looking inside a value for tasks."""

    value: Any

    def open(self) -> Any:
        return self.value


class Cluster(Compute):
    rows_per_tile = 256
    frames_per_block = 16384

    def __init__(self, scheduler: Any, jobs: int) -> None:
        distributed = require("distributed", "cluster")
        self._owned = not isinstance(scheduler, distributed.Client)
        self._client: Any = scheduler
        if self._owned:
            try:
                self._client = distributed.Client(
                    scheduler, timeout=_CONNECT_S, set_as_default=False
                )
            except (OSError, ValueError, TypeError) as error:
                raise UtterkinError(
                    f"Cannot use the Dask scheduler {scheduler}: {error}"
                ) from error
        self.jobs, self._threads = jobs, Threads(jobs)
        try:
            self._check_versions()
        except BaseException:
            self.close()
            raise

    @property
    def local(self) -> Compute:
        return self._threads

    def map(
        self, work: Callable[..., Result], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        return (_result(future) for future in self._paced(self._started(work, blocks, shared)))

    def keep(
        self, work: Callable[..., tuple[Any, Result]], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[tuple[Any, Result]]:
        halves = (
            [self._submit(operator.getitem, pair, half) for half in (0, 1)]
            for pair in self._started(work, blocks, shared)
        )
        return ((kept, _result(sent)) for kept, sent in self._paced(halves))

    def hold(self, blocks: Iterable[Any]) -> list[Any]:
        # As tasks, and not scattered, so that the scheduler can replace what a dead worker held.
        return [self._submit(_Sealed.open, _Sealed(block)) for block in blocks]

    def close(self) -> None:
        self._threads.close()
        if self._owned:
            self._client.close()

    def _check_versions(self) -> None:
        # The scheduler unpickles every task on its way, so it must be able to import them too.
        needed = f"The Dask scheduler and every worker need utterkin {VERSION}"
        with _reporting_losses():
            try:
                self._client.wait_for_workers(1, timeout=_WAIT_FOR_A_WORKER_S)
            except TimeoutError as error:
                raise UtterkinError(f"The Dask cluster has no worker: {error}") from error
        try:
            versions = {
                self._client.run_on_scheduler(_version),
                *self._client.run(_version).values(),
            }
        except Exception as error:  # Dask passes on a failure to import as a bare Exception.
            raise UtterkinError(f"{needed}; one says: {error}") from error
        if versions != {VERSION}:
            raise UtterkinError(f"{needed}; they have {', '.join(sorted(versions))}.")

    def _started(
        self, work: Callable[..., Any], blocks: Iterable[Any], shared: Any
    ) -> Iterator[Any]:
        (call,) = self.hold([(work, shared)])
        return (self._submit(_run, call, block) for block in blocks)

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with _reporting_losses(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False)

    def _paced(self, started: Iterable[Result]) -> Iterator[Result]:
        """In order, a few ahead for each thread. Workers may join at any time, as from a queue."""
        running: deque[Result] = deque()
        ahead, counted = 0, -math.inf
        for each in started:
            running.append(each)
            if time.monotonic() - counted >= _RECOUNT_S:
                with _reporting_losses():
                    threads = sum(self._client.nthreads().values())
                ahead, counted = 8 * max(threads, 1), time.monotonic()
            while len(running) > ahead:
                yield running.popleft()
        while running:
            yield running.popleft()


def _result(future: Any) -> Any:
    with _reporting_losses():
        return future.result()


@contextmanager
def _reporting_losses() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm.core import CommClosedError

    try:
        yield
    except KilledWorker as error:
        raise UtterkinError(
            "Each Dask worker that took one task died, the last at"
            f" {error.last_worker.address}. See its log; it may need more memory."
        ) from error
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise UtterkinError(f"The Dask cluster was lost, or cancelled the work: {error}") from error


def _run(call: tuple[Callable[..., Result], tuple[Any, ...]], block: Any) -> Result:
    work, shared = call
    with blas_threads(1):  # Dask sees to this only for a worker that has a nanny.
        return work(block, *shared)


def _version() -> str:
    return VERSION
