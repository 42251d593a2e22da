"""Progress bars on stderr, drawn only on a terminal and only once work has proved long."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")

_PATIENCE_S = 0.4


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)


def track(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items` under a bar. Bars nest."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not on_terminal or threading.current_thread() is not threading.main_thread():
        yield from items
        return
    bars = _bars()
    task = bars.add_task(what, total=total)
    began = time.monotonic()
    try:
        for item in items:
            if time.monotonic() - began > _PATIENCE_S:
                bars.start()
            yield item
            bars.advance(task)
    finally:
        bars.remove_task(task)
        if not bars.tasks and bars.live.is_started:
            bars.stop()
