"""Taking offset, silent ends and gain out of a signal, so that none of them changes an answer."""

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.foundations.loops.jit import inlined, jit_finite
from utterkin.foundations.loops.lanes import largest
from utterkin.frames.grid import HOP, WINDOW, as_samples, loud_level

LOUD_RMS = 0.1  # of a conditioned signal's loud parts

_SILENT = 1e-4  # 40 dB under the loud level
_FAINT_STEP = 0.01  # of the range
_LANDMARK = 0.7  # of the peak
_NEGLIGIBLE = 0.02  # of all the energy


def condition(signal: Floats) -> Floats:
    """The sounding part of `signal`, with no offset, at a fixed level and at least a frame long."""
    first, last = sounding(signal)
    conditioned = np.empty(max(last - first, WINDOW), np.float32)
    _level(as_samples(signal[first:last]), conditioned)
    return conditioned


def sounding(signal: Floats) -> tuple[int, int]:
    """The bounds for which `signal[first:last]` is the signal without its silent ends."""
    return _sounding(as_samples(signal))


def power(signal: Floats) -> float:
    """The mean square about the mean: exactly 0 for a constant."""
    return _power(as_samples(signal))


@jit_finite
def _power(signal: Floats) -> float:
    return _energy(signal, _mean(signal)) / len(signal)


@jit_finite
def _level(sound: Floats, out: Floats) -> None:
    offset = _mean(sound)
    gain = LOUD_RMS * np.sqrt(HOP / loud_level(_hop_energies(sound, offset, 0)))
    for i in range(len(sound)):
        out[i] = (sound[i] - offset) * gain
    for i in range(len(sound), len(out)):
        out[i] = 0


@jit_finite
def _sounding(signal: Floats) -> tuple[int, int]:
    begin = _padding(signal, 0, 1)
    end = len(signal) - _padding(signal, len(signal) - 1, -1)
    if end - begin <= WINDOW:
        return (begin, end) if begin < end else (0, len(signal))
    sound = signal[begin:end]
    offset = _mean(sound)
    # Where a fade crosses a threshold is easily moved, and one sample's move changes every frame.
    # So cuts fall a whole number of hops from a landmark in the loud part.
    origin = -(-_landmark(sound, offset) % HOP)
    energies = _hop_energies(sound, offset, origin)
    least, negligible, first_heard, last_heard = _SILENT * loud_level(energies), 0.0, -1, -1
    for hop in range(len(energies)):
        negligible += _NEGLIGIBLE * energies[hop]
        if energies[hop] >= least:
            first_heard, last_heard = hop if first_heard < 0 else first_heard, hop
    if first_heard < 0:
        return begin, end
    first, last = origin + HOP * (first_heard - 1), origin + HOP * (last_heard + 2)
    # The part of a hop at either edge is kept only if it matters, as a click there does.
    if first < 0:
        first = origin % HOP if energies[0] < negligible else 0
    if last > len(sound):
        last = len(sound) - ((len(sound) - origin) % HOP if energies[-1] < negligible else 0)
    return begin + first, begin + last


@inlined
def _padding(signal: Floats, edge: int, step: int) -> int:
    """How many samples from `edge` inwards are digital silence, at whatever offset."""
    padding, outermost, faint = 0, True, 0.0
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
            if outermost:
                outermost, faint = False, _FAINT_STEP * _range(signal)
        padding += run
    return padding


@inlined
def _range(signal: Floats) -> float:
    lowest = highest = signal[0]
    for sample in signal:
        lowest, highest = min(lowest, sample), max(highest, sample)
    return float(highest - lowest)


@inlined
def _mean(sound: Floats) -> float:
    total = 0.0
    for i in range(len(sound)):
        total += sound[i]
    return total / max(len(sound), 1)


@inlined
def _landmark(sound: Floats, offset: float) -> int:
    """Where the signal first nears its peak, smoothed since resampling alters the top band."""
    heights, centre = np.empty((1, len(sound) - 2), np.float32), np.float32(4 * offset)
    for i in range(heights.size):
        heights[0, i] = abs(sound[i] + np.float32(2) * sound[i + 1] + sound[i + 2] - centre)
    least = _LANDMARK * largest(heights, 0)
    for i in range(heights.size):
        if heights[0, i] >= least:
            return i
    return 0


@inlined
def _hop_energies(sound: Floats, offset: float, origin: int) -> Floats:
    """The energy in each hop, counting from `origin`, which is 0 or less."""
    energies = np.empty((len(sound) - origin + HOP - 1) // HOP)
    for hop in range(len(energies)):
        start = origin + hop * HOP
        energies[hop] = _energy(sound[max(start, 0) : start + HOP], offset)
    return energies


@inlined
def _energy(sound: Floats, offset: float) -> float:
    energy = 0.0
    for i in range(len(sound)):
        energy += (sound[i] - offset) * (sound[i] - offset)
    return energy
