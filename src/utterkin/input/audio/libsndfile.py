"""WAV, FLAC, AIFF, CAF, SPHERE and short Ogg files, which libsndfile reads fastest."""

import io
import os
import re
from collections.abc import Iterator
from typing import BinaryIO

import soundfile

from utterkin.foundations.errors import RecordingError
from utterkin.input.audio.pieces import PIECE_VALUES, Piece, truncated
from utterkin.input.limits import check_duration, check_form

# Not MP3: its decoder in libsndfile prints to stderr.
SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"FORM", b"caff", b"NIST", b".snd")

_EXACT_SEEK = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
_UNKNOWN_FRAMES = 2**62
_SHORT_OGG_VALUES = 2**22
# libsndfile shortens a cut file to what is there, and says so only in its log.
_SHORTFALL = re.compile(r"^ *(?:data|SSND|riff|Data Size) *: (\d+) \(should be (\d+)\)", re.M)
_STATED_FRAMES = re.compile(r"(?:does not match value from 'ds64' chunk of|sample_count -i) (\d+)")


class Unsuited(Exception):
    """libsndfile cannot read this file, though FFmpeg may."""


class _Forward(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which decodes FLAC and Opus blocks again.
        return False


def decode(file: BinaryIO, head: bytes, from_s: float) -> Iterator[Piece]:
    """Pieces from `from_s` or earlier. `Unsuited` comes before the first piece or not at all."""
    with _open(file) as sound:
        rate, stated = sound.samplerate, sound.frames
        check_duration(stated / rate)
        position = 0
        try:
            if from_s and sound.subtype.startswith(_EXACT_SEEK):
                position = sound.seek(min(int(min(from_s, stated / rate) * rate), stated - 1))
            while position < stated:
                wanted = min(PIECE_VALUES // sound.channels, stated - position)
                samples = sound.read(wanted, dtype="float32", always_2d=True)
                if not len(samples):
                    break
                yield Piece(samples, rate, position)
                position += len(samples)
        except soundfile.LibsndfileError as error:
            reason = error.error_string.removeprefix("Error : ").rstrip(".")
            raise RecordingError(f"the file is truncated or damaged ({reason})") from error
        if position < stated or _promises_more(sound, head):
            raise truncated(position / rate)


def decode_short_ogg(file: BinaryIO) -> Piece:
    """A whole Ogg file at once: libsndfile rejects some sound ones only part of the way through."""
    with _open(file) as sound:
        if sound.frames * sound.channels > _SHORT_OGG_VALUES or sound.channels > 2:
            raise Unsuited
        try:
            samples = sound.read(sound.frames, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise Unsuited from error
        if len(samples) < sound.frames:
            raise Unsuited
        return Piece(samples, sound.samplerate, 0)


def _open(file: BinaryIO) -> _Forward:
    file.seek(0)
    # Given a descriptor it reads without the interpreter lock; it closes it even on failure. On
    # Windows it closes only the handle beneath, so descriptors would run out.
    by_descriptor = os.name != "nt" and not isinstance(file, io.BytesIO)
    try:
        sound = _Forward(os.dup(file.fileno()) if by_descriptor else file)
    except soundfile.LibsndfileError as error:
        raise Unsuited from error
    try:
        if not 0 < sound.frames < _UNKNOWN_FRAMES or sound.subtype.startswith("MPEG"):
            raise Unsuited
        check_form(sound.samplerate, sound.channels)
    except Exception:
        sound.close()
        raise
    return sound


def _promises_more(sound: _Forward, head: bytes) -> bool:
    log = sound.extra_info
    if sound.format == "NIST":
        log = head.decode("latin-1")
    if frames := _STATED_FRAMES.search(log):
        return bool(int(frames[1]) > sound.frames)
    if not (sizes := _SHORTFALL.search(log)):
        return False
    stated, found = int(sizes[1]), int(sizes[2])
    # Writers that cannot go back to the header leave a size near 2 or 4 GiB, or larger, in it.
    unknown = 0x7F000000 <= stated <= 0x80000000 or 0xFFFFF000 <= stated < 2**32 or stated > 2**60
    return stated > found + 8 and not unknown
