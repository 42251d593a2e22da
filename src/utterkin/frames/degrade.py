"""Training copies of a recording, as if through another channel or in another place."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from utterkin.foundations.arrays import Floats
from utterkin.foundations.loops.jit import jit
from utterkin.frames.grid import as_samples
from utterkin.input.recording import RATE

_CHANNEL_FFT, _CHANNEL_RING = 2048, 256
_ROOM_FFT, _ROOM_TAIL = 16384, 6144
_COLOURS = 24
_NOISE_SAMPLES = 2**15
_ENVELOPE_STEP = 16


def degraded(signal: Floats, rng: Generator, copy: int) -> Floats:
    """A copy of the same length. Odd copies change the channel; even ones, the surroundings."""
    signal = np.asarray(signal, np.float32)
    return _through_a_channel(signal, rng) if copy % 2 else _in_a_place(signal, rng)


def _through_a_channel(signal: Floats, rng: Generator) -> Floats:
    decibels = equalisation(_CHANNEL_FFT, rng)
    if rng.random() < 0.8:
        decibels += band_limit(_CHANNEL_FFT, rng)
    noisy = with_noise(signal, rng, snr_db=rng.uniform(25, 50))
    return filtered(noisy, _amplitude(decibels), past=_CHANNEL_RING, future=_CHANNEL_RING)


def _in_a_place(signal: Floats, rng: Generator) -> Floats:
    if rng.random() < 0.5:
        return with_noise(signal, rng, snr_db=rng.uniform(10, 30))
    echoing = filtered(signal, np.fft.rfft(room(rng), _ROOM_FFT), past=_ROOM_TAIL, future=0)
    return with_noise(echoing, rng, snr_db=rng.uniform(18, 60))


def band_limit(size: int, rng: Generator) -> Floats:
    """Gains in dB on the bins of an FFT: usually a telephone's band, at times a wider one."""
    low = rng.uniform(100, 400)
    high = rng.uniform(3200, 3900) if rng.random() < 0.75 else rng.uniform(3900, 7000)
    corners = [0, low / 2, low, high, high + rng.uniform(200, 900)]
    bass, treble = rng.uniform(12, 45), rng.uniform(40, 80)
    return np.interp(_bins_hz(size), corners, [-bass - 10, -bass, 0, 0, -treble])


def equalisation(size: int, rng: Generator, spread_db: float = 3.0) -> Floats:
    """Gains in dB on the bins of an FFT: a tilt, and a random gain at each octave."""
    corners = np.array([0, 125, 250, 500, 1000, 2000, 4000, 8000])
    tilt = rng.normal(0, spread_db) * np.linspace(-1, 1, len(corners))
    return np.interp(_bins_hz(size), corners, tilt + rng.normal(0, spread_db, len(corners)))


def room(rng: Generator) -> Floats:
    """An impulse response of unit energy: the direct sound, then a decaying diffuse tail."""
    decay_s, direct_db = rng.uniform(0.2, 0.8), rng.uniform(-8, 6)
    seconds = np.arange(_ROOM_TAIL, dtype=np.float32) / RATE
    response = rng.standard_normal(_ROOM_TAIL, np.float32) * _amplitude(-60 / decay_s * seconds)
    response[: rng.integers(RATE // 1000, RATE // 130)] = 0  # until the first reflection arrives
    response[0] = _norm(response) * 10 ** (direct_db / 20)
    return response / _norm(response)


def with_noise(signal: Floats, rng: Generator, snr_db: float) -> Floats:
    """`signal` plus coloured noise that may swell or crackle, and may hum."""
    loop = _noise_bank()[rng.integers(_COLOURS)]
    start, kind = -int(rng.integers(len(loop))) % len(loop), rng.random()
    levels, rate = np.ones(2), 0.0
    if kind < 0.4:
        changes_hz = rng.uniform(1, 8) if kind < 0.25 else rng.uniform(50, 400)
        rate = _ENVELOPE_STEP * changes_hz / RATE
        count = int(len(signal) // _ENVELOPE_STEP * rate) + 2
        levels = rng.lognormal(0, rng.uniform(0.3, 1), count)
    hum = rng.uniform(0.3, 2) * _hum(rng) if rng.random() < 0.2 else np.empty(0, np.float32)
    noisy = np.empty(len(signal), np.float32)
    _add_noise(as_samples(signal), loop, start, levels, rate, hum, 10 ** (-snr_db / 20), noisy)
    return noisy


@jit
def _add_noise(
    signal: Floats,
    loop: Floats,
    start: int,
    levels: Floats,
    rate: float,
    hum: Floats,
    ratio: float,
    out: Floats,
) -> None:
    """The loop from `start`, under an envelope that passes `rate` of its `levels` in each step."""
    for step in range((len(out) + _ENVELOPE_STEP - 1) // _ENVELOPE_STEP):
        at = int(step * rate)
        level = np.float32(levels[at] + (step * rate - at) * (levels[at + 1] - levels[at]))
        for i in range(step * _ENVELOPE_STEP, min((step + 1) * _ENVELOPE_STEP, len(out))):
            out[np.uint64(i)] = level * loop[np.uint64((start + i) % _NOISE_SAMPLES)]
    for first in range(0, len(out) if len(hum) else 0, max(len(hum), 1)):
        cycle = out[first : first + len(hum)]
        for i in range(len(cycle)):
            cycle[i] += hum[i]
    wanted = found = 0.0
    for i in range(len(out)):
        wanted += np.float64(signal[i]) * signal[i]
        found += np.float64(out[i]) * out[i]
    gain = np.float32(ratio * np.sqrt(wanted / found))
    for i in range(len(out)):
        out[i] = signal[i] + gain * out[i]


def filtered(signal: Floats, response: np.ndarray, *, past: int, future: int) -> Floats:
    """Overlap-save, for a frequency response whose impulse response reaches no further."""
    size = 2 * (len(response) - 1)
    step = size - past - future
    padded = np.zeros(len(signal) + -len(signal) % step + past + future, np.float32)
    padded[past : past + len(signal)] = signal
    # Scaled both ways, NumPy's transforms stay in single precision.
    spectra = np.fft.rfft(sliding_window_view(padded, size)[::step], norm="ortho")
    spectra *= response
    return np.fft.irfft(spectra, norm="ortho")[:, past : past + step].reshape(-1)[: len(signal)]


def _hum(rng: Generator) -> Floats:
    """One cycle of mains hum with its harmonics, at unit power."""
    period = round(RATE / rng.choice([50, 60]))
    harmonics = np.arange(1, 16)
    phases = np.exp(2j * np.pi * rng.random(len(harmonics)))
    cycle = np.fft.irfft(np.append(0, phases / harmonics ** rng.uniform(0.5, 2)), period)
    return np.asarray(cycle / cycle.std(), np.float32)


@cache
def _noise_bank() -> Floats:
    """Seamless loops of unit power, from brown noise to blue, half of them unevenly coloured."""
    rng = np.random.default_rng(0)
    octaves = np.log2(np.maximum(_bins_hz(_NOISE_SAMPLES), 60) / 1000)
    bank = np.empty((_COLOURS, _NOISE_SAMPLES), np.float32)
    for colour, db_per_octave in enumerate(np.linspace(-6, 2, _COLOURS)):
        decibels = db_per_octave * octaves + equalisation(_NOISE_SAMPLES, rng, 5.0 * (colour % 2))
        white = rng.standard_normal(2 * len(octaves), np.float32).view(np.complex64)
        bank[colour] = np.fft.irfft(white * _amplitude(decibels))
    return np.asarray(bank / bank.std(axis=1, keepdims=True))


@cache
def _bins_hz(size: int) -> Floats:
    return np.fft.rfftfreq(size, 1 / RATE)


def _amplitude(decibels: Floats) -> Floats:
    return np.asarray(np.exp(decibels * (np.log(10) / 20), dtype=np.float32))


def _norm(values: Floats) -> float:
    return float(np.sqrt(values @ values))
