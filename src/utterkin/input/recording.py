"""A recording says where its sound is. Nothing is read until someone asks for it."""

import io
import math
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any, BinaryIO

from utterkin.foundations.errors import RecordingError, UsageError

RATE = 16_000


@dataclass(frozen=True, eq=False)
class Samples:
    """Integer or float samples in memory: (n,), (n, channels) or (channels, n), at `rate` Hz."""

    array: Any = field(repr=False)
    rate: float | None


@dataclass(frozen=True, eq=False)
class FrameArray:
    """Ready-made features in memory, as (frames, features)."""

    array: Any = field(repr=False)


Source = Path | bytes | Samples | FrameArray


@dataclass(frozen=True)
class Recording:
    """A source, or the part of it from `start` to `end` seconds. Channels count from 1."""

    name: str
    source: Source = field(repr=False)
    start: float | None = None
    end: float | None = None
    channel: int | None = None

    def __post_init__(self) -> None:
        channel = self.channel
        if channel is not None and not (isinstance(channel, Integral) and channel >= 1):
            raise UsageError(f"Channels are counted from 1, so there is no channel {channel!r}.")
        if not all(time is None or 0 <= time < math.inf for time in (self.start, self.end)):
            raise UsageError(
                f"{self.name}: start and end must be 0 or more, not {self.start} and {self.end}."
            )

    @property
    def file(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    @property
    def holds_frames(self) -> bool:
        if isinstance(self.source, Path):
            return self.source.suffix.lower() == ".npy"
        return isinstance(self.source, FrameArray)

    @property
    def is_whole(self) -> bool:
        """Whether all of the source is meant, in time and in channels."""
        return not self.start and self.end is None and self.channel is None

    @property
    def title(self) -> str:
        """The name, and the times that tell this row from others of its file."""
        if not self.start and self.end is None:
            return self.name
        end = "the end" if self.end is None else f"{self.end:g} s"
        return f"{self.name} ({self.start or 0:g} s to {end})"


@contextmanager
def opened(source: Path | bytes) -> Iterator[BinaryIO]:
    """The bytes of a source, with the system's errors as reasons."""
    if isinstance(source, bytes):
        yield io.BytesIO(source)
        return
    if "\0" in str(source):
        raise RecordingError("there is no such file")
    try:
        # Opening a pipe would wait for ever, and a device has no end.
        if not stat.S_ISREG(source.stat().st_mode):
            raise RecordingError("it is a folder, a pipe or a device, not a file")
        with source.open("rb", buffering=0) as file:
            yield file
    except (FileNotFoundError, UnicodeEncodeError) as error:
        raise RecordingError("there is no such file") from error
    except OSError as error:
        raise RecordingError(f"it cannot be read: {error.strerror or error}") from error
