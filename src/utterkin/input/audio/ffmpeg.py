"""Every other format, through the FFmpeg libraries that PyAV ships."""

from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO

import av
import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.foundations.errors import RecordingError
from utterkin.input.audio.mixing import as_float
from utterkin.input.audio.pieces import PIECE_VALUES, Piece, truncated
from utterkin.input.limits import check_duration, check_form

# With no protocol allowed, a playlist cannot make FFmpeg open another file or an address.
_OPENING: dict[str, Any] = {"options": {"protocol_whitelist": "none"}}
if int(av.__version__.split(".")[0]) < 19:
    _OPENING["metadata_errors"] = "ignore"

_STATES_DURATION = {"mov", "matroska", "flac"}
_STATES_TIMES = {"mov", "matroska"}
_DURATION_SLACK_S = 0.25
_BAD_PACKET_SHARE = 0.02


class _Nameless:
    """A file without its name, so that FFmpeg goes by content and never by extension."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.read, self.tell = file.read, file.tell

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1  # A damaged index points anywhere, and PyAV prints what is raised here.


def decode(file: BinaryIO) -> Iterator[Piece]:
    """The first audio track from its start, since seeking in these formats is not exact."""
    file.seek(0)
    try:
        container = av.open(_Nameless(file), "r", **_OPENING)
    except av.FFmpegError as error:
        raise RecordingError(
            "it is not audio in a known format with a header, or it is truncated"
        ) from error
    with container:
        try:
            yield from _joined(_frames(container))
        except av.FFmpegError as error:
            raise RecordingError(f"the file is truncated or damaged ({error.strerror})") from error


def _frames(container: Any) -> Iterator[tuple[Floats, int]]:
    if not container.streams.audio:
        raise RecordingError("it has no audio track")
    track = container.streams.audio[0]
    if track.codec_context is None:
        raise RecordingError("its audio is in a codec that cannot be decoded")
    stated_s = _stated_duration(container, track)
    check_duration(stated_s)
    reached_s, packets, bad = 0.0, 0, 0
    latest: tuple[Floats, int] | None = None
    is_timed = container.format.name.split(",")[0] in _STATES_TIMES
    clock_s = (container.start_time or 0) / av.time_base
    tick_s = cache(lambda stream: float(stream.time_base or 0))  # fractions are slow
    for packet in container.demux():
        length_s = (packet.duration or 0) * tick_s(packet.stream)
        if packet.pts is not None:
            # Any track counts: the stated duration is that of the longest.
            reached_s = max(reached_s, packet.pts * tick_s(packet.stream) + length_s)
        if packet.stream is not track:
            continue
        packets += 1
        try:
            frames = packet.decode()
        except av.FFmpegError:
            # PyAV 18 cannot decode the packets that AMR sends in a pause.
            bad += not track.codec_context.name.startswith("amr")
            if latest:
                # Silence keeps later times in place.
                yield from _silence(min(length_s, 1), latest[0].shape[1], latest[1])
                clock_s += min(length_s, 1)
            continue
        for frame in frames:
            latest = _samples(frame), frame.sample_rate
            if is_timed and frame.time is not None:
                # A call sends nothing in a pause, and a video's sound may start late.
                if (gap_s := frame.time - clock_s) > _DURATION_SLACK_S:
                    yield from _silence(gap_s, latest[0].shape[1], latest[1])
                clock_s = frame.time + frame.samples / frame.sample_rate
            yield latest
    if reached_s < stated_s - _DURATION_SLACK_S:
        raise truncated(reached_s)
    if bad > 1 + _BAD_PACKET_SHARE * packets:
        raise RecordingError(f"the file is damaged: {bad} of {packets} packets cannot be decoded")


def _silence(seconds: float, channels: int, rate: int) -> Iterator[tuple[Floats, int]]:
    check_duration(seconds)
    second = np.zeros((rate, channels), np.float32)
    for left in range(round(seconds * rate), 0, -rate):
        yield second[:left], rate


def _stated_duration(container: Any, track: Any) -> float:
    """Seconds that the header promises, or 0 where FFmpeg only estimates them."""
    kind = container.format.name.split(",")[0]
    if kind == "caf":  # Its duration is worked out from the file's size, but its frames are stated.
        return float(track.frames * track.time_base)
    if kind == "matroska" and track.duration:  # Only a guess from the bit rate gives a track one.
        return 0.0
    # An MP3 starts late exactly when it has the header that also counts its frames.
    exact = kind in _STATES_DURATION or (kind == "mp3" and track.start_time)
    return float((container.duration or 0) / av.time_base) if exact else 0.0


def _samples(frame: Any) -> Floats:
    channels = frame.layout.nb_channels
    check_form(frame.sample_rate, channels)
    try:
        array = frame.to_ndarray()
    except ValueError as error:
        raise RecordingError(f"its sample format, {frame.format.name}, is not supported") from error
    return as_float(array.T if frame.format.is_planar else array.reshape(-1, channels))


def _joined(frames: Iterator[tuple[Floats, int]]) -> Iterator[Piece]:
    """Frames gathered into pieces. What was decoded before an error is still given."""
    held: list[Floats] = []
    rate, values, begin_s = 0, 0, 0.0

    def release() -> Iterator[Piece]:
        nonlocal values, begin_s
        if held:
            piece = Piece(np.concatenate(held), rate, round(begin_s * rate))
            held.clear()
            values, begin_s = 0, piece.end_s
            check_duration(begin_s)
            yield piece

    try:
        for samples, frame_rate in frames:
            changed = held and (frame_rate, samples.shape[1]) != (rate, held[0].shape[1])
            if changed or values >= PIECE_VALUES:
                yield from release()
            held.append(samples)
            rate, values = frame_rate, values + samples.size
    except (RecordingError, av.FFmpegError):
        yield from release()
        raise
    yield from release()
