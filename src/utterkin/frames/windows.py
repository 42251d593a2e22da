"""Cutting a recording that is too long to be one example, without holding all of it."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.frames.conditioning import sounding
from utterkin.input.recording import RATE

_SILENT_ENDS_S = 60  # of room for silence around a recording that is still taken whole


def windows(
    blocks: Iterable[Floats], whole_s: float, window_s: float, *, trim: bool
) -> Iterator[tuple[int, Floats]]:
    """(first sample, signal): the whole recording if at most `whole_s` long, else its windows.

    With `trim`, silent ends do not count towards the length.
    """
    blocks, held, size = iter(blocks), [], 0
    for block in blocks:
        held.append(block)
        size += len(block)
        if size > (whole_s + _SILENT_ENDS_S) * RATE:
            yield from _streamed(chain(held, blocks), round(window_s * RATE))
            return
    signal = held[0] if len(held) == 1 else np.concatenate(held)
    first, last = sounding(signal) if trim and size > whole_s * RATE else (0, size)
    if last - first <= whole_s * RATE:
        yield 0, signal
        return
    count = max(2, round((last - first) / (window_s * RATE)))
    for start, stop in pairwise(first + (last - first) * np.arange(count + 1) // count):
        yield int(start), signal[start:stop]


def _streamed(blocks: Iterable[Floats], size: int) -> Iterator[tuple[int, Floats]]:
    """The last window takes the remainder, so that none is under half the size."""
    pending, start = np.empty(0, np.float32), 0
    for block in blocks:
        pending = np.concatenate([pending, block])
        while len(pending) >= size + size // 2:
            yield start, pending[:size]
            pending, start = pending[size:], start + size
    yield start, pending
