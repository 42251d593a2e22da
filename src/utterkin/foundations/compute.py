"""Where blocks of work run. Heavy steps are pure functions of a block, handed to `current()`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

from utterkin.foundations.arrays import Array

Item = TypeVar("Item")
Result = TypeVar("Result")


class Compute:
    """Runs blocks one after another on the calling thread."""

    jobs = 1
    device = "cpu"
    frames_per_block = 4096
    rows_per_tile = 128
    scores_at_once = 2**26  # frames by components, where no fused loop keeps them in the cache

    @property
    def local(self) -> "Compute":
        return self

    @property
    def readers(self) -> "Compute":
        """For blocks that read audio. They, and their work, must be fit to pickle."""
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

    def side_by_side(
        self, work: Callable[[Item], Result], items: Iterable[Item], most: int
    ) -> Iterator[Result]:
        """Like `map`, on this machine, for long jobs that hand out blocks of their own.

        Up to `most` may be under way, so that one's serial steps leave no core idle.
        """
        return map(work, items)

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


def current() -> Compute:
    return _current.get(_INLINE)


def on_this_machine() -> Compute:
    """For light work on data that is already here."""
    return current().local


def arranged() -> bool:
    return current() is not _INLINE


@contextmanager
def using(compute: Compute) -> Iterator[Compute]:
    """Make `compute` the current one, on this thread."""
    token = _current.set(compute)
    try:
        yield compute
    finally:
        _current.reset(token)


def in_blocks(
    items: Iterable[Item], size_of: Callable[[Item], float], enough: float
) -> Iterator[list[Item]]:
    """Items gathered in order until they are worth handing out. The last block may be smaller."""
    block: list[Item] = []
    size = 0.0
    for item in items:
        block.append(item)
        size += size_of(item)
        if size >= enough:
            yield block
            block, size = [], 0.0
    if block:
        yield block
