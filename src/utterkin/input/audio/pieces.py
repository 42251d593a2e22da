"""What every decoder yields: a stretch of a source as it was recorded."""

from dataclasses import dataclass

from utterkin.foundations.arrays import Floats
from utterkin.foundations.errors import RecordingError

PIECE_VALUES = 2**19


@dataclass(frozen=True)
class Piece:
    """Float32 `samples` of (n, channels), the `first` of which is that many into the source."""

    samples: Floats
    rate: float
    first: int

    @property
    def end_s(self) -> float:
        return (self.first + len(self.samples)) / self.rate

    def within(self, start_s: float, end_s: float | None) -> "Piece":
        begin = max(round(min(start_s, self.end_s) * self.rate) - self.first, 0)
        end_s = self.end_s if end_s is None else min(end_s, self.end_s)
        end = max(round(end_s * self.rate) - self.first, 0)
        return Piece(self.samples[begin:end], self.rate, self.first + begin)


def truncated(found_s: float) -> RecordingError:
    return RecordingError(f"the file is truncated: it breaks off after {found_s:.2f} s")
