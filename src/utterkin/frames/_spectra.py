"""Band energies of every frame, in one fused loop over tiles of frames."""

import numpy as np

from utterkin.foundations.arrays import Floats, Integers
from utterkin.foundations.jit import jit
from utterkin.foundations.lanes import LANES, load, spread, store, tiles
from utterkin.frames._grid import HOP, WINDOW

FFT_SIZE = 512
PRE_EMPHASIS = 0.97
TAPER = np.hamming(WINDOW).astype(np.float32)

# A real transform is a complex one of half the size, with even samples real and odd imaginary.
_POINTS = FFT_SIZE // 2
_REAL, _IMAGINARY = 0, LANES
_ANGLES = 2 * np.pi * np.arange(FFT_SIZE) / FFT_SIZE
_COSINES, _SINES = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)
# Radix-4 butterflies leave each bin at its index with the base-4 digits reversed.
_ROW_OF_BIN = np.arange(_POINTS).reshape(4, 4, 4, 4).T.flatten()


@jit
def _transform(points: Floats) -> None:
    """The complex FFT down the rows of `points`, in place, by decimation in frequency."""
    gap = _POINTS // 4
    while gap:
        for offset in range(gap):
            turn = offset * (FFT_SIZE // (4 * gap))
            cos1, sin1 = _COSINES[turn], _SINES[turn]
            cos2, sin2 = _COSINES[2 * turn], _SINES[2 * turn]
            cos3, sin3 = _COSINES[3 * turn], _SINES[3 * turn]
            for a in range(offset, _POINTS, 4 * gap):
                b, c, d = a + gap, a + 2 * gap, a + 3 * gap
                ar, ai = load(points, a, _REAL), load(points, a, _IMAGINARY)
                br, bi = load(points, b, _REAL), load(points, b, _IMAGINARY)
                cr, ci = load(points, c, _REAL), load(points, c, _IMAGINARY)
                dr, di = load(points, d, _REAL), load(points, d, _IMAGINARY)
                ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
                br, bi, dr, di = br + dr, bi + di, bi - di, dr - br
                ar, ai, br, bi = ar + br, ai + bi, ar - br, ai - bi
                cr, ci, dr, di = cr + dr, ci + di, cr - dr, ci - di
                store(points, a, _REAL, ar)
                store(points, a, _IMAGINARY, ai)
                store(points, b, _REAL, cr * cos1 + ci * sin1)
                store(points, b, _IMAGINARY, ci * cos1 - cr * sin1)
                store(points, c, _REAL, br * cos2 + bi * sin2)
                store(points, c, _IMAGINARY, bi * cos2 - br * sin2)
                store(points, d, _REAL, dr * cos3 + di * sin3)
                store(points, d, _IMAGINARY, di * cos3 - dr * sin3)
        gap //= 4


@jit
def _power(points: Floats, power: Floats) -> None:
    """The power spectrum of the real frames whose packed transform is `points`."""
    for k in range(_POINTS // 2 + 1):
        row, mirror = _ROW_OF_BIN[k], _ROW_OF_BIN[(_POINTS - k) % _POINTS]
        ar, ai = load(points, row, _REAL), load(points, row, _IMAGINARY)
        br, bi = load(points, mirror, _REAL), load(points, mirror, _IMAGINARY)
        even_r, even_i, odd_r, odd_i = ar + br, ai - bi, ai + bi, br - ar
        cos, sin = _COSINES[k], _SINES[k]
        odd_r, odd_i = odd_r * cos + odd_i * sin, odd_i * cos - odd_r * sin
        ar, ai, br, bi = even_r + odd_r, even_i + odd_i, even_r - odd_r, even_i - odd_i
        store(power, k, 0, 0.25 * (ar * ar + ai * ai))
        store(power, _POINTS - k, 0, 0.25 * (br * br + bi * bi))


@jit
def _fill(
    signal: Floats,
    filters: Floats,
    spans: Integers,
    hops: Floats,
    points: Floats,
    power: Floats,
    energies: Floats,
) -> None:
    for first in range(0, energies.shape[1], LANES):
        # A column of `hops` is one hop of the signal, after the sample that precedes it.
        for column in range(LANES + 1):
            start = (first + column) * HOP - 1
            if start >= 0 and start + HOP < len(signal):
                for i in range(HOP + 1):
                    hops[i, column] = signal[np.uint64(start + i)]
            else:
                for i in range(HOP + 1):
                    hops[i, column] = signal[start + i] if 0 <= start + i < len(signal) else 0
        energy = spread(0)
        for half in range(WINDOW // HOP):
            for i in range(HOP):
                n = half * HOP + i
                sample = load(hops, i + 1, half)
                energy += sample * sample
                emphasised = sample - PRE_EMPHASIS * load(hops, i, half)
                store(points, n // 2, n % 2 * _IMAGINARY, emphasised * TAPER[n])
        for n in range(WINDOW, FFT_SIZE):
            store(points, n // 2, n % 2 * _IMAGINARY, 0)
        store(energies, len(filters), first, energy)
        _transform(points)
        _power(points, power)
        for band in range(len(filters)):
            energy = spread(0)
            for k in range(spans[band, 0], spans[band, 1]):
                energy += filters[band, np.uint64(k)] * load(power, k, 0)
            store(energies, band, first, energy)


def band_energies(signal: Floats, frames: int, filters: Floats, spans: Integers) -> Floats:
    """(frames, bands + 1): the power under each filter, then the energy of the raw frame.

    `spans` holds the first bin of each filter and the one after its last.
    """
    energies = tiles(len(filters) + 1, frames)
    scratch = tiles(HOP + 1, LANES + 1), tiles(_POINTS, 2 * LANES), tiles(_POINTS + 1, LANES)
    _fill(signal, filters, spans, *scratch, energies)
    return energies[:, :frames].T
