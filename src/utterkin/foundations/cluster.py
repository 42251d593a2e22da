"""Blocks as tasks on a Dask cluster. Frames stay on the workers that extracted them."""

import operator
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from utterkin.foundations.compute import Compute, Result, Threads, in_order
from utterkin.foundations.errors import UtterkinError, require
from utterkin.foundations.version import VERSION

_CONNECT_S = 10
_WAIT_FOR_A_WORKER_S = 600  # as in a batch queue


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
        try:
            if self._owned:
                self._client = distributed.Client(
                    scheduler, timeout=_CONNECT_S, set_as_default=False
                )
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_A_WORKER_S)
            versions = set(self._client.run(_version).values())
        except (OSError, ValueError, TypeError, ImportError) as error:
            raise UtterkinError(f"Cannot use the Dask scheduler {scheduler}: {error}") from error
        self.jobs, self._threads = jobs, Threads(jobs)
        if versions != {VERSION}:
            self.close()
            raise UtterkinError(
                f"Every worker needs utterkin {VERSION}; they have {', '.join(versions)}."
            )

    @property
    def local(self) -> Compute:
        return self._threads

    def map(
        self, work: Callable[..., Result], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        return (
            future.result()
            for future in in_order(self._started(work, blocks, shared), self._ahead())
        )

    def keep(
        self, work: Callable[..., tuple[Any, Result]], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[tuple[Any, Result]]:
        halves = (
            [self._submit(operator.getitem, pair, half) for half in (0, 1)]
            for pair in self._started(work, blocks, shared)
        )
        return ((kept, sent.result()) for kept, sent in in_order(halves, self._ahead()))

    def hold(self, blocks: Iterable[Any]) -> list[Any]:
        # As tasks, and not scattered, so that the scheduler can replace what a dead worker held.
        return [self._submit(_Sealed.open, _Sealed(block)) for block in blocks]

    def close(self) -> None:
        self._threads.close()
        if self._owned:
            self._client.close()

    def _started(
        self, work: Callable[..., Any], blocks: Iterable[Any], shared: Any
    ) -> Iterator[Any]:
        (call,) = self.hold([(work, shared)])
        return (self._submit(_run, call, block) for block in blocks)

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False)

    def _ahead(self) -> int:
        return 8 * max(sum(self._client.nthreads().values()), 1)


def _run(call: tuple[Callable[..., Result], tuple[Any, ...]], block: Any) -> Result:
    work, shared = call
    return work(block, *shared)


def _version() -> str:
    return VERSION
