"""From recordings to rows of static frames. A row is one window of one copy of a recording."""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from utterkin.foundations.arrays import Floats
from utterkin.foundations.compute import Compute, current, in_blocks
from utterkin.foundations.errors import RecordingError, SilenceError
from utterkin.foundations.values import Between
from utterkin.foundations.version import VERSION
from utterkin.frames.cache import Cache
from utterkin.frames.conditioning import condition, power
from utterkin.frames.front_ends import FrontEnd, static_frames
from utterkin.frames.sequences import Sequences
from utterkin.frames.windows import windows
from utterkin.input.audio.streams import streams
from utterkin.input.digests import digest
from utterkin.input.frame_files import read_frames
from utterkin.input.recording import RATE, Recording


class Row(NamedTuple):
    owner: int  # the number of the recording
    copy: int
    start_s: float
    seconds: float
    level_db: float
    frames: int
    content: int  # a checksum of the window before any change


ROW = np.dtype(list(zip(Row._fields, ["i8", "i8", "f8", "f8", "f8", "i8", "u8"], strict=True)))
Rows = NDArray[np.void]

_FRAMES_A_SECOND = 100
_SAMPLES_A_BLOCK = 30 * RATE
_CACHED_ROWS = 2048


@dataclass(frozen=True)
class Audio:
    """What happens to a recording before its front ends."""

    condition: bool = False  # remove DC, silent ends and gain
    copies: Annotated[int, Between(0, 8)] = 0  # degraded copies of each training recording
    whole_s: Annotated[float, Between(1, 3600)] = 30.0  # anything longer is cut into windows
    window_s: Annotated[float, Between(0.2, 3600)] = 20.0


@dataclass(frozen=True)
class Pretrained:
    """A pretrained encoder by name or folder, and the digest of the weights that it must have."""

    name: str
    digest: str | None = None

    def load(self) -> Any:
        from utterkin.frames.encoder import load_encoder

        return load_encoder(self.name, device=current().device, digest=self.digest)


@dataclass(frozen=True)
class Extraction:
    """Everything that decides a recording's frames, and so also their key in the cache."""

    front_ends: tuple[FrontEnd, ...]
    audio: Audio
    encoder: Pretrained | None = None
    seed: int = 0
    width: int | None = None  # of given frames, once known

    @property
    def compute(self) -> Compute:
        """Where to extract. An encoder is too large to load again in each reader."""
        return current() if self.encoder else current().readers


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows, and each front end's frames for them."""

    rows: Rows
    streams: dict[str, Sequences]

    @classmethod
    def of(cls, extracted: Sequence["Extracted"]) -> "Batch":
        rows = np.array([row for row, _ in extracted], ROW)
        names = extracted[0][1] if extracted else ()
        return cls(rows, {n: Sequences.stack([f[n] for _, f in extracted]) for n in names})


Extracted = tuple[Row, dict[str, Floats]]  # with its frames by front end


def extract(
    recordings: Sequence[Recording], plan: Extraction, cache: Cache | None = None
) -> Iterator[tuple[int, Iterator[Extracted]]]:
    """Each recording's position and rows, in any order. The rows raise its RecordingError."""
    unread: list[tuple[int, str | None]] = []
    for owner, recording in enumerate(recordings):
        if recording.holds_frames or plan.front_ends == ("given",):
            yield owner, _given_rows(owner, recording, plan)
            continue
        key = _key(recording, plan) if cache else None
        if cache and key and (entry := cache.get(key)):
            yield owner, _cached_rows(owner, entry)
        else:
            unread.append((owner, key))
    for position, blocks in streams([recordings[owner] for owner, _ in unread]):
        owner, key = unread[position]
        rows = audio_rows(owner, blocks, plan)
        yield owner, _stored(rows, cache, key) if cache and key else rows


def audio_rows(owner: int, blocks: Iterable[Floats], plan: Extraction) -> Iterator[Extracted]:
    """Idle threads share a long recording's windows, while this one decodes more."""
    audio, heard = plan.audio, False
    cut = windows(blocks, audio.whole_s, audio.window_s, trim=audio.condition)
    stretches = in_blocks(cut, lambda window: len(window[1]), _SAMPLES_A_BLOCK)
    for rows in current().map(_stretch_rows, stretches, owner, plan):
        heard = heard or bool(rows)
        yield from rows
    if not heard:
        raise SilenceError("it holds no sound")


def _stretch_rows(cut: list[tuple[int, Floats]], owner: int, plan: Extraction) -> list[Extracted]:
    return [
        row
        for start, signal in cut
        if power(signal)
        for row in window_rows(owner, start, signal, plan)
    ]


def window_rows(owner: int, start: int, signal: Floats, plan: Extraction) -> Iterator[Extracted]:
    """The rows of one window: itself, then its degraded copies."""
    content, level_db = _checksum(signal), 10 * math.log10(power(signal) + 1e-30)
    versions = [condition(signal) if plan.audio.condition else signal]
    for copy in range(1, plan.audio.copies + 1):
        from utterkin.frames.degrade import degraded

        # Seeded by content, so that a copy does not depend on where its recording is listed.
        altered = degraded(versions[0], np.random.default_rng([plan.seed, content, copy]), copy)
        versions.append(condition(altered) if plan.audio.condition else altered)
    layers = plan.encoder.load().summaries(versions) if plan.encoder else None
    for copy, version in enumerate(versions):
        frames = static_frames(version, plan.front_ends)
        if layers:
            frames["encoder"] = layers[copy]
        count = max(1, len(version) * _FRAMES_A_SECOND // RATE - 1)
        yield Row(owner, copy, start / RATE, len(signal) / RATE, level_db, count, content), frames


def _given_rows(owner: int, recording: Recording, plan: Extraction) -> Iterator[Extracted]:
    if plan.front_ends != ("given",):
        raise RecordingError("it holds frames, where audio is expected")
    if not recording.holds_frames:
        raise RecordingError("it is not a .npy file of frames, which is what is expected")
    frames = read_frames(recording)
    if plan.width not in (None, frames.shape[1]):
        raise RecordingError(f"its frames have {frames.shape[1]} features, not {plan.width}")
    seconds = len(frames) / _FRAMES_A_SECOND
    yield Row(owner, 0, 0.0, seconds, 0.0, len(frames), _checksum(frames)), {"given": frames}


def _checksum(values: Floats) -> int:
    """64 bits, from the two halves: this runs on every sample, and CRC-32 is quick."""
    flat = np.ascontiguousarray(values).reshape(-1)
    return zlib.crc32(flat[: len(flat) // 2].data) << 32 | zlib.crc32(flat[len(flat) // 2 :].data)


def _key(recording: Recording, plan: Extraction) -> str | None:
    try:
        return f"{VERSION} {digest(recording)} {plan!r}"
    except RecordingError:
        return None  # reading it will give the reason


def _stored(rows: Iterator[Extracted], cache: Cache, key: str) -> Iterator[Extracted]:
    seen: list[Extracted] = []
    for row in rows:
        if len(seen) <= _CACHED_ROWS:
            seen.append(row)
        yield row
    if len(seen) <= _CACHED_ROWS:
        batch = Batch.of(seen)
        entry: dict[str, Any] = {"rows": batch.rows.view(np.uint8)}
        for name, stream in batch.streams.items():
            entry |= {name: stream.frames, f"{name} offsets": stream.offsets}
        cache.put(key, entry)


def _cached_rows(owner: int, entry: dict[str, Any]) -> Iterator[Extracted]:
    names = [name for name in entry if f"{name} offsets" in entry]
    sequences = (Sequences(entry[name], entry[f"{name} offsets"]) for name in names)
    for row, *frames in zip(entry["rows"].view(ROW).tolist(), *sequences, strict=True):
        yield Row(owner, *row[1:]), dict(zip(names, frames, strict=True))
