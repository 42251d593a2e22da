"""Notes for the user, and progress bars: on a terminal only, once work has proved long."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_PATIENCE_S = 0.4

log = logging.getLogger("utterkin")


class _Bars:
    """The bars of one loop and of those inside it."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import Progress

        self.progress = Progress(
            console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        # On a timer, since the very first item may be the slow one.
        self._opening = threading.Timer(_PATIENCE_S, self.progress.start)
        self._opening.daemon = True
        self._opening.start()

    def close(self) -> None:
        self._opening.cancel()
        self._opening.join()
        if self.progress.live.is_started:
            self.progress.stop()


_shown: list[_Bars] = []  # at most one


def track(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items` under a bar. Bars nest, and other threads' show only under the main one's."""
    if not _shown and threading.current_thread() is threading.main_thread() and _on_a_terminal():
        _shown.append(_Bars())
    if (bars := next(iter(_shown), None)) is None:
        yield from items
        return
    task = bars.progress.add_task(what, total=total)
    try:
        for item in items:
            yield item
            bars.progress.advance(task)
    finally:
        bars.progress.remove_task(task)
        if not bars.progress.tasks and bars in _shown:
            clear_bars()


def _on_a_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def clear_bars() -> None:
    """Give the terminal back, even if an error has left a loop unfinished."""
    while _shown:
        _shown.pop().close()
