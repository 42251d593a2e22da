"""Taking offset, silent ends and gain out of a signal, so that none of them changes an answer."""

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.foundations.jit import jit
from utterkin.frames._grid import HOP, WINDOW, as_samples, loud_level

LOUD_RMS = 0.1  # of a conditioned signal's loud parts

_SILENT = 1e-4  # 40 dB under the loud level
_FAINT_STEP = 0.01  # of the range
_LANDMARK = 0.7  # of the peak
_NEGLIGIBLE = 0.02  # of all the energy


def condition(signal: Floats) -> Floats:
    """The sounding part of `signal`, with no offset, at a fixed level and at least a frame long."""
    first, last = sounding(signal)
    sound = as_samples(signal[first:last])
    offset = _mean(sound)
    gain = LOUD_RMS * np.sqrt(HOP / loud_level(_hop_energies(sound, offset, 0)))
    conditioned = np.zeros(max(len(sound), WINDOW), np.float32)
    _rescale(sound, offset, gain, conditioned)
    return conditioned


def sounding(signal: Floats) -> tuple[int, int]:
    """The bounds for which `signal[first:last]` is the signal without its silent ends."""
    signal = as_samples(signal)
    faint = _FAINT_STEP * float(np.ptp(signal))
    begin = _padding(signal, 0, 1, faint)
    end = len(signal) - _padding(signal, len(signal) - 1, -1, faint)
    if end - begin <= WINDOW:
        return (begin, end) if begin < end else (0, len(signal))
    sound = signal[begin:end]
    offset = _mean(sound)
    # Where a fade crosses a threshold is easily moved, and one sample's move changes every frame.
    # So cuts fall a whole number of hops from a landmark in the loud part.
    origin = -(-_landmark(sound, offset) % HOP)
    energies = _hop_energies(sound, offset, origin)
    heard = np.flatnonzero(energies >= _SILENT * loud_level(energies))
    if len(heard) == 0:
        return begin, end
    first, last = origin + HOP * (int(heard[0]) - 1), origin + HOP * (int(heard[-1]) + 2)
    # The part of a hop at either edge is kept only if it matters, as a click there does.
    negligible = _NEGLIGIBLE * energies.sum()
    if first < 0:
        first = origin % HOP if energies[0] < negligible else 0
    if last > len(sound):
        last = len(sound) - ((len(sound) - origin) % HOP if energies[-1] < negligible else 0)
    return begin + first, begin + last


@jit
def _padding(signal: Floats, edge: int, step: int, faint: float) -> int:
    """How many samples from `edge` inwards are digital silence, at whatever offset."""
    padding, outermost = 0, True
    while padding < len(signal):
        run, start = 0, edge + step * padding
        while padding + run < len(signal) and signal[start + step * run] == signal[start]:
            run += 1
        # Padding may hide older silence at another offset, or repeated samples of a quiet end.
        # Those must go as they would without it, but the flat tops of a square wave must stay.
        if signal[start] != 0 and padding + run < len(signal):
            quiet = abs(signal[start + step * run] - signal[start]) <= faint
            if run < (2 if outermost or quiet else WINDOW):
                break
            outermost = False
        padding += run
    return padding


@jit
def _mean(sound: Floats) -> float:
    total = 0.0
    for i in range(len(sound)):
        total += sound[i]
    return total / max(len(sound), 1)


@jit
def _landmark(sound: Floats, offset: float) -> int:
    """Where the signal first nears its peak, smoothed since resampling alters the top band."""
    heights, peak = np.empty(len(sound) - 2, np.float32), np.float32(0)
    for i in range(len(heights)):
        height = np.float32(abs(sound[i] + 2.0 * sound[i + 1] + sound[i + 2] - 4 * offset))
        heights[i], peak = height, max(peak, height)
    for i in range(len(heights)):
        if heights[i] >= _LANDMARK * peak:
            return i
    return 0


@jit
def _hop_energies(sound: Floats, offset: float, origin: int) -> Floats:
    """The energy in each hop, counting from `origin`, which is 0 or less."""
    energies = np.empty((len(sound) - origin + HOP - 1) // HOP)
    for hop in range(len(energies)):
        start = origin + hop * HOP
        part = sound[max(start, 0) : start + HOP]
        energy = 0.0
        for i in range(len(part)):
            energy += (part[i] - offset) * (part[i] - offset)
        energies[hop] = energy
    return energies


@jit
def _rescale(sound: Floats, offset: float, gain: float, out: Floats) -> None:
    for i in range(len(sound)):
        out[i] = (sound[i] - offset) * gain
