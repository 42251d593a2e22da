"""From the options `jobs`, `device` and `scheduler` to the place where work runs."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from utterkin.foundations.compute import Compute, arranged, current, using
from utterkin.foundations.errors import UsageError
from utterkin.foundations.places.blas import blas_threads
from utterkin.foundations.places.threads import Threads


@contextmanager
def running_on(
    jobs: int | None = None, device: str | None = None, scheduler: Any = None
) -> Iterator[Compute]:
    """By default on all of this machine's cores, or as an enclosing call has arranged."""
    if (jobs, device, scheduler) == (None, None, None) and arranged():
        yield current()
        return
    with closing(_place(jobs, device, scheduler)) as compute, blas_threads(1), using(compute):
        yield compute


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _place(jobs: int | None, device: str | None, scheduler: Any) -> Compute:
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be 1 or more, not {jobs}.")
    jobs = min(jobs or available_cores(), available_cores())
    if device not in (None, "cpu"):
        if scheduler is not None:
            raise UsageError("Choose a device or a scheduler, not both.")
        from utterkin.foundations.places.device import Device

        return Device(str(device), jobs)
    if scheduler is not None:
        from utterkin.foundations.places.cluster import Cluster

        return Cluster(scheduler, jobs)
    return Threads(jobs)
