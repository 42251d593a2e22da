"""The one way from any rate and any channels to mono at 16 kHz: for files, arrays and live use."""

from typing import Any

import numpy as np
import soxr

from utterkin.foundations.arrays import Floats
from utterkin.foundations.errors import RecordingError
from utterkin.input.limits import check_form
from utterkin.input.recording import RATE

_SPAN_VALUES = 2**21  # 22 s of stereo at 48 kHz
_DEAD_POWER = 1e-4  # 40 dB under the loudest channel
_OPPOSED_CORRELATION = -0.5
_LOUDEST = 2.0**32  # Float samples on an integer scale pass; their squares still fit float32.
_NOTHING = np.empty(0, np.float32)


def as_float(samples: Any) -> Floats:
    """Samples as float32, with an integer type's full scale at 1."""
    array = np.asarray(samples)
    if array.dtype == np.float32:
        return array
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return array.astype(np.float32)
    if array.dtype.kind not in "iu":
        raise RecordingError(f"its samples are {array.dtype}, not integers or floats")
    # No converter has 64 bits: such arrays come from lists of 16-bit values.
    scale = 2.0 ** (15 if array.itemsize == 8 else 8 * array.itemsize - 1)
    scaled = array.astype(np.float32)
    scaled /= scale
    return scaled - 1 if array.dtype.kind == "u" else scaled


def pick_channel(block: Floats, channel: int | None) -> Floats:
    """One column of (n, channels), counted from 1, or all of them."""
    if channel is None:
        return block
    if channel > block.shape[1]:
        raise RecordingError(f"it has no channel {channel}, only {block.shape[1]}")
    return block[:, channel - 1 : channel]


class Mixer:
    """Feed it blocks of (n,) or (n, channels) at `rate`, and get float32 mono at 16 kHz.

    The result does not depend on how the input is cut into blocks. Several channels are held back
    for up to `delay_s`, to see which are dead or inverted; a live caller sets a short one.
    """

    def __init__(self, rate: float, channels: int = 1, *, delay_s: float | None = None) -> None:
        check_form(rate, channels)
        self._channels = channels
        span = _SPAN_VALUES // channels if delay_s is None else max(1, int(delay_s * rate))
        self._held, self._filled = np.empty((span * (channels > 1), channels), np.float32), 0
        self._covariance = np.zeros((channels, channels))
        self._resampler = None if rate == RATE else soxr.ResampleStream(rate, RATE, 1)

    def feed(self, samples: Any) -> Floats:
        block = as_float(samples)
        if block.ndim == 1:
            block = block[:, None]
        if block.shape[1:] != (self._channels,):
            raise RecordingError(f"a block has shape {block.shape}, not (n, {self._channels})")
        if block.size and not -_LOUDEST <= block.min() <= block.max() <= _LOUDEST:
            raise RecordingError("it holds samples that are NaN, infinite or absurdly large")
        if self._channels == 1:
            return self._resample(block[:, 0])
        mixed = [_NOTHING]
        while len(block):
            part, block = np.split(block, [len(self._held) - self._filled])
            self._held[self._filled : self._filled + len(part)] = part
            self._filled += len(part)
            if self._filled == len(self._held):
                mixed.append(self._mix())
        return self._resample(np.concatenate(mixed))

    def finish(self) -> Floats:
        """What was still held back. Call it once, after the last block."""
        return self._resample(self._mix() if self._filled else _NOTHING, last=True)

    def _mix(self) -> Floats:
        """The mean of the channels that have been live so far, turned to one polarity."""
        span, self._filled = self._held[: self._filled], 0
        centred = span.T.copy()
        centred -= centred.mean(axis=1, keepdims=True)
        self._covariance += np.vecdot(centred[:, None], centred)
        power = self._covariance.diagonal()
        loudest = power.argmax()
        live = power >= _DEAD_POWER * power[loudest]
        opposed = self._covariance[loudest] < _OPPOSED_CORRELATION * np.sqrt(power * power[loudest])
        # The first live channel keeps its sign, so it holds when another becomes the loudest.
        weights = np.where(opposed == opposed[live.argmax()], 1, -1) * live / live.sum()
        mono: Floats = span @ weights.astype(np.float32)
        return mono

    def _resample(self, mono: Floats, last: bool = False) -> Floats:
        if self._resampler is None:
            return mono.copy()  # never a view of the caller's array, or of a piece that rows share
        resampled: Floats = self._resampler.resample_chunk(np.ascontiguousarray(mono), last=last)
        return resampled
