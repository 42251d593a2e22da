"""Notes for the user, and progress bars: on a terminal only, once work has proved long."""

import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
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


@contextmanager
def counting(what: str, total: int | None) -> Iterator[Callable[[], None]]:
    """A bar, and the call that advances it from any thread. Bars nest, on the main thread."""
    on_terminal = _shown or (sys.stderr is not None and sys.stderr.isatty())
    if not on_terminal or threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return
    if not _shown:
        _shown.append(_Bars())
    bars = _shown[0]
    task = bars.progress.add_task(what, total=total)

    def advance() -> None:
        with suppress(KeyError):  # a thread may finish a step after another's has failed
            bars.progress.advance(task)

    try:
        yield advance
    finally:
        bars.progress.remove_task(task)
        if not bars.progress.tasks and bars in _shown:
            clear_bars()


def track(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items` under a bar."""
    with counting(what, total) as advance:
        for item in items:
            yield item
            advance()


def clear_bars() -> None:
    """Give the terminal back, even if an error has left a loop unfinished."""
    while _shown:
        _shown.pop().close()
