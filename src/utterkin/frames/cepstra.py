"""Mel cepstra and log energy."""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import numpy as np
from scipy.linalg import block_diag

from utterkin.foundations.arrays import Floats
from utterkin.foundations.errors import UsageError
from utterkin.frames.spectra import BINS, FFT_SIZE, Banded, log_filtered
from utterkin.input.recording import RATE


@dataclass(frozen=True)
class Cepstra:
    """A front end: `count` cepstra of `bands` mel triangles between two frequencies.

    Band and frame energies are raised to `floor` before the logarithm.

    >>> Cepstra()(np.zeros(16000, np.float32)).shape
    (99, 13)
    """

    count: int = 12
    bands: int = 26
    low_hz: float = 0.0
    high_hz: float = 8000.0
    floor: float = 1e-10

    def __post_init__(self) -> None:
        if not 0 < self.count < self.bands:
            raise UsageError(f"count must be from 1 to {self.bands - 1}, not {self.count}.")
        if not 0 <= self.low_hz < self.high_hz <= RATE / 2:
            raise UsageError(
                f"low_hz and high_hz must rise within 0 to {RATE // 2}, "
                f"not {self.low_hz} and {self.high_hz}."
            )
        if not self.floor > 0:
            raise UsageError(f"floor must be above 0, not {self.floor}.")

    def __call__(self, signal: Floats) -> Floats:
        """(T, count + 1): c1 to c_count, then log energy."""
        return all_cepstra(signal, (self,))[0]

    def filters(self) -> Floats:
        """Triangles of height 1 on the spectrum, and a last row that passes the energy on."""
        corners = np.geomspace(700 + self.low_hz, 700 + self.high_hz, self.bands + 2) - 700  # mel
        hz = np.arange(BINS) * RATE / FFT_SIZE
        triangles = [np.interp(hz, corners[at : at + 3], [0, 1, 0]) for at in range(self.bands)]
        return np.asarray(block_diag(triangles, 1))

    def cosine_transform(self) -> Floats:
        """The orthonormal DCT-II without c0, and a last row that passes log energy on."""
        angles = np.outer(np.arange(1, self.count + 1), np.arange(self.bands) + 0.5) * np.pi
        return np.asarray(block_diag(np.sqrt(2 / self.bands) * np.cos(angles / self.bands), 1))


def all_cepstra(signal: Floats, kinds: tuple[Cepstra, ...]) -> list[Floats]:
    """The frames of each kind, from one pass over the spectra."""
    together = log_filtered(signal, *_stacked(kinds))
    stops = accumulate(kind.count + 1 for kind in kinds)
    return [
        together[:, stop - kind.count - 1 : stop] for kind, stop in zip(kinds, stops, strict=True)
    ]


@cache
def _stacked(kinds: tuple[Cepstra, ...]) -> tuple[Banded, Floats, Banded]:
    return (
        Banded.of(np.vstack([kind.filters() for kind in kinds])),
        np.concatenate([np.full(kind.bands + 1, kind.floor, np.float32) for kind in kinds]),
        Banded.of(block_diag(*(kind.cosine_transform() for kind in kinds))),
    )
