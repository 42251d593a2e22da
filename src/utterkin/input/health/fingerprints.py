"""256 bits that re-encoding, gain and padding leave nearly alone, and a search among them."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from utterkin.foundations.arrays import Floats, Integers

_WINDOW = 4096  # 256 ms, long enough to resolve how the pitch happened to move
_HOP = 1024
_TAPER = np.hanning(_WINDOW).astype(np.float32)
_BITS = 256
_BINS = slice(64, 64 + 2 * _BITS + 4, 2)  # 250 to 2,270 Hz, which a telephone keeps
_MAX_DIFFERENT_BITS = 64
_SORTINGS = 96
_NEIGHBOURS = 4
_MAX_CANDIDATES = 3


class Fingerprinter:
    """Fed mono blocks at 16 kHz. Each bit says whether the average spectrum peaks at one bin."""

    def __init__(self) -> None:
        self._tail: Floats = np.zeros(_WINDOW - _HOP, np.float32)
        self._spectrum = np.zeros(_BITS + 2)

    def feed(self, block: Floats) -> None:
        samples = np.concatenate([self._tail, block])
        count = max((len(samples) - _WINDOW) // _HOP + 1, 0)
        if count:
            spectra = fft.rfft(sliding_window_view(samples, _WINDOW)[::_HOP] * _TAPER)
            self._spectrum += (np.abs(spectra[:, _BINS]) ** 2).sum(axis=0)
        self._tail = samples[count * _HOP :]

    def finish(self) -> bytes:
        self.feed(np.zeros(_WINDOW, np.float32))
        spectrum = self._spectrum
        return np.packbits(spectrum[1:-1] ** 2 > spectrum[:-2] * spectrum[2:]).tobytes()


def near_pairs(fingerprints: Sequence[bytes]) -> list[tuple[int, int]]:
    """Positions whose fingerprints nearly agree, a few at most for each, in n log n time.

    Sorted by a random choice of their bits, similar fingerprints often fall side by side.
    """
    packed = np.frombuffer(b"".join(fingerprints), np.uint8).reshape(-1, _BITS // 8)
    count, words, bits = len(packed), packed.view(np.uint64), np.unpackbits(packed, axis=1)
    random = np.random.default_rng(0)
    kept: Integers = np.empty(0, np.int64)
    for _ in range(_SORTINGS):
        chosen = bits.take(random.choice(_BITS, 32, replace=False), axis=1)
        order = np.argsort(np.packbits(chosen, axis=1).view(">u4")[:, 0], kind="stable")
        ordered, found = words[order], [kept]
        for gap in range(1, _NEIGHBOURS + 1):
            distance = np.bitwise_count(ordered[:-gap] ^ ordered[gap:]).sum(axis=1, dtype=np.int64)
            near = np.flatnonzero(distance <= _MAX_DIFFERENT_BITS)
            one, other = np.sort([order[near], order[near + gap]], axis=0)
            found.append((other * (_BITS + 1) + distance[near]) * count + one)
        kept = _nearest(np.unique(np.concatenate(found)), (_BITS + 1) * count)
    return [(code % count, code // count // (_BITS + 1)) for code in kept.tolist()]


def _nearest(codes: Integers, span: int) -> Integers:
    """The first few of each recording's pairs, which are coded to sort by it and then distance."""
    owners = codes // max(span, 1)
    rank = np.arange(len(codes)) - np.searchsorted(owners, owners)
    return codes[rank < _MAX_CANDIDATES]
