"""From the options `jobs`, `device` and `scheduler` to the place where work runs."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from utterkin.foundations.compute import Compute, Threads, arranged, available_cores, current, using
from utterkin.foundations.errors import UsageError


def running_on(
    jobs: int | None = None, device: str | None = None, scheduler: Any = None
) -> AbstractContextManager[Compute]:
    """By default on all of this machine's cores, or as an enclosing call has arranged."""
    if (jobs, device, scheduler) == (None, None, None) and arranged():
        return nullcontext(current())
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be 1 or more, not {jobs}.")
    jobs = min(jobs or available_cores(), available_cores())
    if device not in (None, "cpu"):
        if scheduler is not None:
            raise UsageError("Choose a device or a scheduler, not both.")
        from utterkin.foundations.device import Device

        return using(Device(str(device), jobs))
    if scheduler is not None:
        from utterkin.foundations.cluster import Cluster

        return using(Cluster(scheduler, jobs))
    return using(Threads(jobs))
