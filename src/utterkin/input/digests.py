"""A name for a recording's content, whatever its file is called."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

import numpy as np

from utterkin.input.audio.decoding import checked_samples
from utterkin.input.frame_files import read_frames
from utterkin.input.recording import FrameArray, Recording, Samples, opened


def digest(recording: Recording) -> str:
    """A hash of the source's bytes, the cut and the channel. Unreadable sources raise."""
    end = None if recording.end is None else float(recording.end)
    cut = f"{float(recording.start or 0)} {end} {recording.channel}"
    return hashlib.sha256(_content(recording) + cut.encode()).hexdigest()[:32]


def _content(recording: Recording) -> bytes:
    source = recording.source
    if isinstance(source, bytes):
        return hashlib.sha256(source).digest()
    if isinstance(source, Samples | FrameArray):
        array, rate = (
            checked_samples(source) if isinstance(source, Samples) else (read_frames(recording), 0)
        )
        content = hashlib.sha256(f"{array.dtype.str} {array.shape} {rate}".encode())
        content.update(np.ascontiguousarray(array).data)
        return content.digest()
    if recording.is_whole:
        return _hash_file(source)
    with opened(source) as file:
        status = os.fstat(file.fileno())
    return _hash_shared_file(source, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _hash_file(path: Path) -> bytes:
    content = hashlib.sha256()
    with opened(path) as file:
        while chunk := file.read(2**18):
            content.update(chunk)
    return content.digest()


@lru_cache(maxsize=2**16)
def _hash_shared_file(path: Path, version: tuple[int, ...]) -> bytes:
    return _hash_file(path)
