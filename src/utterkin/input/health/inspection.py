"""What one pass over a recording tells: its form, its level and what it sounds like."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from utterkin.foundations.compute import current
from utterkin.foundations.errors import RecordingError
from utterkin.input.audio.pieces import Piece
from utterkin.input.audio.streams import cuts, in_batches, mixed
from utterkin.input.frame_files import read_frames
from utterkin.input.health.fingerprints import Fingerprinter
from utterkin.input.recording import Recording

# Lossy codecs blur a flat top around full scale. Far above it, the scale is not 1 at all.
_FULL_SCALE = 0.99
_OTHER_SCALE = 4.0


@dataclass(frozen=True, slots=True)
class Sound:
    """`content` is equal for equal samples; `clipped` is the share of them at full scale."""

    content: bytes
    fingerprint: bytes
    seconds: float
    rate: int
    channels: int
    peak: float
    clipped: float


@dataclass(frozen=True, slots=True)
class Frames:
    content: bytes
    features: int


Inspection = Sound | Frames | RecordingError


def inspect(recordings: Sequence[Recording]) -> list[Inspection]:
    """For each recording, what it is or why it cannot be used."""
    return in_batches(current().readers, _inspect_batch, recordings, "Reading")


def _inspect_batch(recordings: Sequence[Recording]) -> list[Inspection]:
    found: dict[int, Inspection] = {}
    for row, pieces in cuts(recordings):
        try:
            found[row] = (
                _frames(recordings[row]) if recordings[row].holds_frames else _sound(pieces)
            )
        except RecordingError as error:
            found[row] = type(error)(str(error))  # Its traceback would keep the samples alive.
    return [found[row] for row in range(len(recordings))]


def _frames(recording: Recording) -> Frames:
    frames = read_frames(recording)
    return Frames(hashlib.sha256(frames.data).digest(), frames.shape[1])


def _sound(pieces: Iterator[Piece]) -> Sound:
    seconds, rate, channels, peak, clipped, values = 0.0, 0, 0, 0.0, 0, 0

    def measured() -> Iterator[Piece]:
        nonlocal seconds, rate, channels, peak, clipped, values
        for piece in pieces:
            size = np.abs(piece.samples)
            rate, channels = round(piece.rate), size.shape[1]
            seconds += len(size) / piece.rate
            peak = max(peak, float(size.max()))
            clipped += int(np.count_nonzero(size >= _FULL_SCALE))
            values += size.size
            yield piece

    content, fingerprinter = hashlib.sha256(), Fingerprinter()
    for block in mixed(measured()):
        content.update(block.data)
        fingerprinter.feed(block)
    share = clipped / values if peak < _OTHER_SCALE else 0.0
    return Sound(content.digest(), fingerprinter.finish(), seconds, rate, channels, peak, share)
