"""A row's codes as 2 KiB of signs, whose agreement estimates the rows' centred cosine kernel.

The signs are those of a fixed pseudo-random rotation (Charikar 2002), so nothing is fitted but
each view's mean, and a sketch stays valid whatever is added later.
"""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from utterkin.foundations.arrays import Array, Floats, Integers, to_numpy, unit_rows
from utterkin.foundations.loops.jit import jit
from utterkin.kernels.base import Coder
from utterkin.kernels.comparisons import Comparison, Intersection
from utterkin.kernels.likelihood import LikelihoodCoder
from utterkin.kernels.packing import unpacked

Sketches = NDArray[np.uint64]  # (rows, WORDS)

WORDS = 256
_BITS = 64 * WORDS


def comparable(coder: Coder, codes: Array) -> Floats:
    """Codes as one vector a row. The kernel of per-class codes is then the sum over classes."""
    flat: Floats = to_numpy(unpacked(codes)).reshape(len(codes), -1).astype(np.float32, copy=False)
    # What the likelihoods have in common says how ordinary a recording is, not what it is like.
    return flat - flat.mean(axis=1, keepdims=True) if isinstance(coder, LikelihoodCoder) else flat


def linearised(comparison: Comparison, codes: Floats) -> Floats:
    """Vectors whose dot product ranks rows much as `comparison` does."""
    if isinstance(comparison, Intersection):
        return np.asarray(unit_rows(np.sqrt(np.maximum(codes, 0))))
    return codes


def centre_of(vectors: Floats) -> Floats:
    """The mean, shrunk a little so that a lone row does not vanish when it is taken away."""
    centre: Floats = vectors.sum(axis=0) / (len(vectors) + 1)
    return centre


def sketch(centred: Sequence[Floats], shares: Sequence[float]) -> Sketches:
    """From each view's linearised, centred vectors, and its share of the kernel."""
    parts = [share**0.5 * unit_rows(own) for own, share in zip(centred, shares, strict=True)]
    rows, length = len(parts[0]), sum(part.shape[1] for part in parts)
    padding = np.zeros((rows, -length % _BITS), np.float32)
    joined = np.concatenate([*parts, padding], axis=1, dtype=np.float32)
    mixed = (joined * _signs(b"fold", joined.shape[1])).reshape(rows, -1, _BITS).sum(axis=1)
    # Two turns, since one leaves a short code as a few smooth waves.
    for turn in (b"first", b"second"):
        pairs: NDArray[Any] = (mixed * _signs(turn, _BITS)).view(np.complex64)
        mixed = np.fft.fft(pairs).view(np.float32)
    return np.packbits(mixed > 0, axis=1).view(np.uint64)


def cosines(query: Sketches, others: Sketches) -> Floats:
    """The estimated kernel between one sketch and each of the others."""
    return np.asarray(np.cos(np.pi / _BITS * disagreements(query, others)))


def disagreements(query: Sketches, others: Sketches) -> Integers:
    """The number of signs in which each of the others differs from one sketch."""
    counts = np.empty(len(others), np.int64)
    _count(np.array(query), np.require(others, np.uint64, ["C", "W", "A"]), counts)
    return counts


@jit
def _count(query: Sketches, others: Sketches, counts: Integers) -> None:
    one, two, four = np.uint64(1), np.uint64(2), np.uint64(4)
    for row in range(len(others)):
        total = np.uint64(0)
        for word in range(len(query)):
            # The compiler knows this idiom, and uses the processor's own count of set bits.
            x = query[word] ^ others[row, word]
            x -= (x >> one) & np.uint64(0x5555555555555555)
            x = (x & np.uint64(0x3333333333333333)) + ((x >> two) & np.uint64(0x3333333333333333))
            x = (x + (x >> four)) & np.uint64(0x0F0F0F0F0F0F0F0F)
            total += (x * np.uint64(0x0101010101010101)) >> np.uint64(56)
        counts[row] = total


@cache
def _signs(purpose: bytes, count: int) -> Floats:
    """From a hash, since saved sketches must outlive NumPy's random streams."""
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(purpose).digest(count // 8), np.uint8))
    return 2 * bits.astype(np.float32) - 1
