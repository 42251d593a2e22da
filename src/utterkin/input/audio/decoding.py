"""A source's samples at their own rate, from whichever reader suits its content."""

import io
from collections.abc import Generator, Iterator
from numbers import Real
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from utterkin.foundations.errors import RecordingError
from utterkin.input.audio.mixing import as_float
from utterkin.input.audio.pieces import PIECE_VALUES, Piece, truncated
from utterkin.input.limits import check_duration, check_form
from utterkin.input.recording import FrameArray, Samples, Source, opened

_OGG_PAGE = b"OggS\0"
_OGG_PAGE_BYTES = 2**16
_OGG_HEADER_BYTES = 27
_OGG_FIRST_PAGE = _OGG_PAGE + b"\2"
_SHORT_OGG_BYTES = 2**22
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
        if head.startswith(_OGG_PAGE):
            complete = _is_complete(_last_ogg_page(file))
            if complete and _is_one_short_stream(file):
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


def _last_ogg_page(file: BinaryIO) -> bytes:
    file.seek(max(file.seek(0, io.SEEK_END) - _OGG_PAGE_BYTES, 0))
    tail = file.read()
    return tail[tail.rfind(_OGG_PAGE) :]


def _is_one_short_stream(file: BinaryIO) -> bool:
    """libsndfile stops after the first of several joined streams, without a word."""
    if file.seek(0, io.SEEK_END) > _SHORT_OGG_BYTES:
        return False
    file.seek(0)
    return file.read().count(_OGG_FIRST_PAGE) == 1


def _is_complete(page: bytes) -> bool:
    """Ogg states no length, but each page lists the sizes of its segments."""
    if len(page) < _OGG_HEADER_BYTES:
        return False
    body = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
    return len(page) >= body + sum(page[_OGG_HEADER_BYTES:body])
