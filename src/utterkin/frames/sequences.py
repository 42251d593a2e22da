"""Sequences of different lengths, stacked without padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence i is `frames[offsets[i]:offsets[i + 1]]`, of shape (frames, features)."""

    frames: Array
    offsets: Integers

    @classmethod
    def stack(cls, arrays: Sequence[Floats]) -> "Sequences":
        offsets = np.cumsum([0, *map(len, arrays)])
        return cls(np.concatenate(arrays, dtype=np.float32), offsets)

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    def cuts(self, segments: int = 1) -> Integers:
        """Bounds of even segments, (sequences, segments + 1). Rounding down makes halves nest."""
        within = self.lengths[:, None] * np.arange(segments + 1) // segments
        return self.offsets[:-1, None] + within

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Array]:
        return (self.frames[start:stop] for start, stop in self.cuts().tolist())
