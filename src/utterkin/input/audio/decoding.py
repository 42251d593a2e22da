"""A source's samples at their own rate, from whichever reader suits its content."""

import io
from collections.abc import Generator, Iterator
from dataclasses import replace
from numbers import Real
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from utterkin.foundations.errors import RecordingError
from utterkin.input.audio import ogg
from utterkin.input.audio.mixing import as_float
from utterkin.input.audio.pieces import PIECE_VALUES, Piece, truncated
from utterkin.input.limits import check_duration, check_form
from utterkin.input.recording import FrameArray, Samples, Source, opened

_IMPOSTORS = {
    b"version https://git-lfs": "it is a Git LFS pointer, not the audio; run git lfs pull",
    b"\0\5\x16\7": "it is a macOS sidecar file, not the audio",
    b"#EXTM3U": "it is a playlist; give the files that it names",
    b"ffconcat": "it is a playlist; give the files that it names",
    b"\x93NUMPY": "it holds a NumPy array, not audio",
}


def decode(source: Source, from_s: float = 0.0) -> Generator[Piece, None, None]:
    """Pieces in order, beginning no later than `from_s`."""
    if isinstance(source, FrameArray):
        raise RecordingError("it holds frames of features, not audio")
    if isinstance(source, Samples):
        array, rate = checked_samples(source)
        step = PIECE_VALUES // array.shape[1]
        for first in range(0, len(array), step):
            yield Piece(as_float(array[first : first + step]), rate, first)
        return
    with opened(source) as file:
        yield from _decode_file(file, from_s)


def checked_samples(source: Samples) -> tuple[NDArray[Any], float]:
    """The array as (n, channels), and its rate."""
    if not isinstance(source.rate, Real):
        raise RecordingError("it is not a path, bytes, a binary file or a (samples, rate) pair")
    try:
        array = np.asarray(source.array)
    except (ValueError, TypeError, RuntimeError) as error:
        raise RecordingError(f"its samples do not form an array ({error})") from error
    if not array.size:
        raise RecordingError("it holds no samples")
    array = np.atleast_2d(array.squeeze())
    if array.ndim > 2:
        raise RecordingError(f"its samples have shape {array.shape}; give one recording at a time")
    if array.shape[0] < array.shape[1]:
        array = array.T
    as_float(array[:1])
    rate = float(source.rate)
    check_form(rate, array.shape[1])
    check_duration(len(array) / rate)
    return array, rate


def _decode_file(file: BinaryIO, from_s: float) -> Iterator[Piece]:
    # Each decoder is imported on first use, as loading one takes longer than a small job.
    from utterkin.input.audio import libsndfile

    head = file.read(1024)
    if not head:
        raise RecordingError("the file is empty")
    for signature, reason in _IMPOSTORS.items():
        if head.startswith(signature):
            raise RecordingError(reason)
    complete = True
    try:
        if head.startswith(libsndfile.SIGNATURES):
            yield from libsndfile.decode(file, head, from_s)
            return
        if head.startswith(ogg.PAGE):
            complete, links = ogg.is_complete(file), ogg.links(file)
            if links and links[1:]:
                yield from _end_to_end(links)
                return
            if links and complete:
                yield libsndfile.decode_short_ogg(file)
                return
    except libsndfile.Unsuited:
        pass
    from utterkin.input.audio import ffmpeg

    reached_s = 0.0
    for piece in ffmpeg.decode(file):
        reached_s = piece.end_s
        yield piece
    if not complete:
        raise truncated(reached_s)


def _end_to_end(links: list[bytes]) -> Iterator[Piece]:
    """libsndfile stops after the first without a word, and FFmpeg at a change of channels."""
    reached_s = 0.0
    for link in links:
        for piece in _decode_file(io.BytesIO(link), 0.0):
            piece = replace(piece, first=round(reached_s * piece.rate))
            reached_s = piece.end_s
            check_duration(reached_s)
            yield piece
