"""From samples to cepstra, in one fused loop over tiles of frames."""

from typing import NamedTuple

import numpy as np

from utterkin.foundations.arrays import Floats, Integers
from utterkin.foundations.loops.jit import inlined, jit
from utterkin.foundations.loops.lanes import LANES, larger, load, spread, store, tiles
from utterkin.frames.grid import HOP, WINDOW, as_samples, frame_count

FFT_SIZE = 512
BINS = FFT_SIZE // 2 + 1
_PRE_EMPHASIS = 0.97
_TAPER = np.hamming(WINDOW).astype(np.float32)

# A real transform is a complex one of half the size, with even samples real and odd imaginary.
_POINTS = FFT_SIZE // 2
_REAL, _IMAGINARY = 0, LANES
_ANGLES = 2 * np.pi * np.arange(FFT_SIZE) / FFT_SIZE
_COSINES, _SINES = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)
# Radix-4 butterflies leave each bin at its index with the base-4 digits reversed.
_ROW_OF_BIN = np.arange(_POINTS).reshape(4, 4, 4, 4).T.flatten()


class Banded(NamedTuple):
    """A matrix, with the first column that each row uses and the one after its last."""

    weights: Floats
    spans: Integers

    @classmethod
    def of(cls, weights: Floats) -> "Banded":
        used = weights != 0
        stops = used.shape[1] - used[:, ::-1].argmax(axis=1)
        spans = np.column_stack([used.argmax(axis=1), stops * used.any(axis=1)])
        return cls(np.ascontiguousarray(weights, np.float32), spans)


def log_filtered(signal: Floats, filters: Banded, floors: Floats, mixing: Banded) -> Floats:
    """For each frame, `mixing @ log max(filters @ p, floors)`.

    p is the frame's power spectrum, followed by its energy before pre-emphasis.
    """
    out = np.empty((frame_count(len(signal)), len(mixing.weights)), np.float32)
    _fill(as_samples(signal), *filters, floors, *mixing, out)
    return out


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


@inlined
def _log(x: np.float32) -> np.float32:
    """To 1e-7, in operations that vectorise: x = 2^e m, and log m = 2 artanh((m − 1) / (m + 1))."""
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> 23  # leaves m within a factor of √2 of 1
    m = np.int32(bits - (exponent << 23)).view(np.float32)
    s = (m - np.float32(1)) / (m + np.float32(1))
    series = np.float32(2 / 5) + s * s * (np.float32(2 / 7) + s * s * np.float32(2 / 9))
    series = np.float32(2) + s * s * (np.float32(2 / 3) + s * s * series)
    log: np.float32 = np.float32(np.int32(exponent)) * np.float32(np.log(2)) + s * series
    return log


@inlined
def _multiply(weights: Floats, spans: Integers, given: Floats, out: Floats) -> None:
    for row in range(len(weights)):
        total = spread(0)
        for k in range(spans[row, 0], spans[row, 1]):
            total += weights[row, np.uint64(k)] * load(given, k, 0)
        store(out, row, 0, total)


@jit
def _fill(
    signal: Floats,
    filters: Floats,
    filter_spans: Integers,
    floors: Floats,
    mixing: Floats,
    mixing_spans: Integers,
    out: Floats,
) -> None:
    hops, points = tiles(HOP + 1, LANES + 1), tiles(_POINTS, 2 * LANES)
    power, bands, mixed = (
        tiles(BINS + 1, LANES),
        tiles(len(filters), LANES),
        tiles(len(mixing), LANES),
    )
    flat = bands.reshape(-1)
    for first in range(0, len(out), LANES):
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
                emphasised = sample - _PRE_EMPHASIS * load(hops, i, half)
                store(points, n // 2, n % 2 * _IMAGINARY, emphasised * _TAPER[n])
        for n in range(WINDOW, FFT_SIZE):
            store(points, n // 2, n % 2 * _IMAGINARY, 0)
        _transform(points)
        _power(points, power)
        store(power, BINS, 0, energy)
        _multiply(filters, filter_spans, power, bands)
        for band in range(len(bands)):
            store(bands, band, 0, larger(load(bands, band, 0), spread(floors[band])))
        for i in range(len(flat)):
            flat[i] = _log(flat[i])
        _multiply(mixing, mixing_spans, bands, mixed)
        for lane in range(min(LANES, len(out) - first)):
            for column in range(len(mixed)):
                out[np.uint64(first + lane), column] = mixed[column, lane]
