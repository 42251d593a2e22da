"""Processes that take blocks off the threads, when there is much audio to read.

Reading calls into libraries hundreds of times a file, and threads then spend their time passing the
interpreter lock to and fro. These are plain child processes on a pipe, since `multiprocessing`
would run the user's script again. Each ends when its pipe closes, even if its parent is killed.
"""

import gc
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from statistics import median
from typing import Any

from utterkin.foundations.compute import Compute, Result
from utterkin.foundations.places.blas import blas_threads

_WORTH_STARTING_S = 3.0  # of work ahead; a process takes about half a second to start
_MOST_PROCESSES = 7  # each holds about 200 MB
_TIMED_BLOCKS = 8

_Call = tuple[Callable[..., Any], tuple[Any, ...]]


class Readers(Compute):
    """Runs blocks on `threads`, each of which passes its block to a process if one is free."""

    def __init__(self, threads: Compute) -> None:
        self._threads, self._spent_s = threads, 0.0
        self._children = [_Child() for _ in range(min(threads.jobs - 1, _MOST_PROCESSES))]
        self._free: list[_Child] = []
        self._offered = False

    def map(
        self, work: Callable[..., Result], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        return self._timed(self._threads.map, list(blocks), (work, shared))

    def keep(
        self, work: Callable[..., tuple[Any, Result]], blocks: Iterable[Any], *shared: Any
    ) -> Iterator[tuple[Any, Result]]:
        yield from self._timed(self._threads.keep, list(blocks), (work, shared))
        self.close()  # what is kept is about to be worked on, which needs the memory

    def close(self) -> None:
        self._free, self._offered, self._spent_s = [], False, 0.0
        for child in self._children:
            child.stop()

    def _timed(self, run: Callable[..., Any], blocks: list[Any], call: _Call) -> Iterator[Any]:
        began = time.perf_counter()
        seconds: list[float] = []
        for done, result in enumerate(run(self._run, blocks, call, seconds), 1):
            # The median, since the first blocks also load the compiled loops. Earlier calls count
            # too, for a caller that reads a little at a time.
            if not self._offered and done >= _TIMED_BLOCKS:
                ahead_s = (
                    median(seconds[-_TIMED_BLOCKS:]) * (len(blocks) - done) / self._threads.jobs
                )
                if ahead_s + self._spent_s >= _WORTH_STARTING_S:
                    self._free, self._offered = list(self._children), True
            yield result
        self._spent_s += time.perf_counter() - began

    def _run(self, block: Any, call: _Call, seconds: list[float]) -> Any:
        # If no process is free, or one fails for any reason, the block runs here. Its own errors
        # are then raised as usual.
        with suppress(Exception):
            child = self._free.pop()
            result = child.run(call, block)
            self._free.append(child)
            return result
        began = time.perf_counter()
        result = call[0](block, *call[1])
        seconds.append(time.perf_counter() - began)
        return result


class _Child:
    def __init__(self) -> None:
        self._process: Any = None
        self._call: _Call | None = None

    def run(self, call: _Call, block: Any) -> Any:
        process: Any = self._process or _started()
        self._process = process
        pickle.dump((None if call is self._call else call, block), process.stdin, protocol=5)
        process.stdin.flush()
        self._call = call
        return pickle.load(process.stdout)

    def stop(self) -> None:
        process, self._process, self._call = self._process, None, None
        if process:
            process.kill()
            with suppress(OSError), process:  # closes its pipes and waits
                pass


def _started() -> "subprocess.Popen[bytes]":
    if getattr(sys, "frozen", False):
        raise OSError("the executable of a frozen program is not Python")
    # With our own search path, so that it imports just what we did.
    code = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _serve() -> None:
    gc.set_threshold(200_000)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints is taken for a reply
    with blas_threads(1):
        while True:
            call, block = pickle.load(sys.stdin.buffer)
            if call:
                work, shared = call
            pickle.dump(work(block, *shared), replies, protocol=5)
            replies.flush()
