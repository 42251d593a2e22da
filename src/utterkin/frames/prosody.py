"""Pitch, voicing and loudness.

Pitch is the posterior mean of a hidden Markov chain over normalised cross-correlations. A best
path would jump when two paths tie; the mean moves continuously with the signal.
"""

from functools import cache

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.foundations.loops.jit import inlined, jit
from utterkin.foundations.loops.lanes import LANES, load, root, spread, store, tiles
from utterkin.frames.grid import HOP, WINDOW, as_samples, frame_count, loud_level
from utterkin.input.recording import RATE

_DECIMATION = 4
_CUTOFF_HZ = 1100.0
_TAPS = 48
# In decimated samples: the stretch compared with its shifted self, and the shifts tried.
_STRETCH = 96
_LAGS = 80
_SPAN = _STRETCH + _LAGS
_STEP = HOP // _DECIMATION
# The zeros before the signal that centre the first span on the first frame.
_LEAD = (_SPAN * _DECIMATION + _TAPS - WINDOW) // 2 - _DECIMATION // 2

# From 54 to 680 Hz. With whole steps to the octave, no pitch fits the grid better an octave down.
_STATES = 6 * LANES
_LOG_PITCHES = np.log(54 * 2 ** (np.arange(_STATES) / 26), dtype=np.float32)

_BALLAST = 1e-3  # of the loud level: correlation fades out in frames as quiet as this
_OCTAVE_COST = 0.01  # twice the period correlates as well as the period itself
_CREDIT = 1 - _OCTAVE_COST * (_LOG_PITCHES[-1] - _LOG_PITCHES) / np.float32(np.log(2))
_ROUGHNESS = 0.1  # the share of a steady voice that no period explains
_JUMP_COST = 25.0  # log probability for each unit of log pitch between frames
_RAREST = 1e-8  # keeps products of probabilities clear of slow denormal numbers
_ENERGY_FLOOR = 1e-5
_MOST_GAIN = 1e30  # for denormal samples: more would overflow


def prosody(signal: Floats) -> Floats:
    """(T, 4): log pitch in Hz, the same less its median, voicing from 0 to 1, relative log energy.

    Pitch runs straight across unvoiced stretches. Energy is 0 at the level of the loud frames
    and levels off 50 dB below it. Gain changes nothing.

    >>> tone = np.sin(2 * np.pi * 200 * np.arange(16000) / 16000)
    >>> round(float(np.exp(prosody(tone)[50, 0])), -1)
    200.0
    """
    frames = frame_count(len(signal))
    features, trust = np.empty((frames, 4), np.float32), np.empty(frames)
    # Samples after the last frame are not in the loud level, which must bound all that is used.
    signal = as_samples(signal[: (frames - 1) * HOP + WINDOW])
    pitch = _track(signal, _low_pass(), _lags_to_pitches(), _transitions(), features, trust)
    features[:, 1] = pitch - _weighted_median(pitch, trust)
    return features


@jit
def _track(
    signal: Floats,
    low_pass: Floats,
    lags_to_pitches: Floats,
    transitions: Floats,
    features: Floats,
    trust: Floats,
) -> Floats:
    """Log pitch. Fills `features` but for the relative pitch, and how far to `trust` each frame."""
    frames = len(features)
    energies = _frame_energies(signal, frames)
    loud = loud_level(energies)
    gain = np.float32(min(np.sqrt(WINDOW / loud), _MOST_GAIN))
    narrow = _decimated(signal, frames, low_pass, gain)
    correlations = np.dot(_correlations(narrow, frames).T, lags_to_pitches)
    likelihoods = _likelihoods(correlations, frames)
    before = _priors(likelihoods, transitions, 0, 1)
    after = _priors(likelihoods, transitions, frames - 1, -1)
    means = np.empty(frames)
    for t in range(frames):
        total = pitch = voicing = np.float32(0)
        for state in range(_STATES):
            posterior = before[t, state] * likelihoods[t, state] * after[t, state]
            total += posterior
            pitch += posterior * _LOG_PITCHES[state]
            voicing += posterior * correlations[t, state]
        means[t], trust[t] = pitch / total, np.float64(voicing / total) ** 8 + 1e-9
        features[t, 2] = min(float(voicing / total), 1.0)
        features[t, 3] = np.log(energies[t] / loud + _ENERGY_FLOOR)
    track = _bridged(means, trust)
    for t in range(frames):
        features[t, 0] = track[t]
    return track


@inlined
def _likelihoods(correlations: Floats, frames: int) -> Floats:
    """The variance that each period leaves unexplained, to the power of -8.

    The correlations are held to between 0 and 1 on the way.
    """
    values = tiles(frames, _STATES)
    for t in range(frames):
        for state in range(_STATES):
            r = min(max(correlations[t, state], np.float32(0)), np.float32(1))
            value = np.float32(1 + _ROUGHNESS) - r * r * _CREDIT[state]
            value *= value
            value *= value
            correlations[t, state], values[t, state] = r, np.float32(1) / (value * value)
    return values


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    weights = weights[order]
    below = np.cumsum(weights)
    return float(np.interp(below[-1] / 2, below - weights / 2, values[order]))


@cache
def _low_pass() -> Floats:
    times = np.arange(_TAPS) - (_TAPS - 1) / 2
    taps = np.sinc(2 * _CUTOFF_HZ / RATE * times) * np.hamming(_TAPS)
    return np.asarray(taps / taps.sum(), np.float32)


@cache
def _lags_to_pitches() -> Floats:
    """(lags, states): Lanczos interpolation, since high pitches fall between whole lags."""
    reach = 5
    distances = np.arange(_LAGS)[:, None] - RATE / _DECIMATION / np.exp(_LOG_PITCHES)
    weights = np.sinc(distances) * np.sinc(distances / reach) * (np.abs(distances) < reach)
    return np.asarray(weights / weights.sum(axis=0), np.float32)


@cache
def _transitions() -> Floats:
    jumps = np.abs(_LOG_PITCHES[:, None] - _LOG_PITCHES)
    transitions = tiles(_STATES, _STATES)
    transitions[:] = np.exp(-_JUMP_COST * jumps) + _RAREST
    return transitions


@inlined
def _frame_energies(signal: Floats, frames: int) -> Floats:
    energies = np.empty(frames)
    for t in range(frames):
        frame = signal[t * HOP : t * HOP + WINDOW]
        energy = 0.0
        for i in range(len(frame)):
            energy += np.float64(frame[i]) * frame[i]
        energies[t] = energy
    return energies


@inlined
def _decimated(signal: Floats, frames: int, taps: Floats, gain: np.float32) -> Floats:
    """Filtered for every fourth sample only, with room for the last tile of frames to be whole."""
    narrow = tiles(1, (frames + LANES) * _STEP + _SPAN)
    phases = tiles(_DECIMATION, narrow.size + _TAPS // _DECIMATION)
    for n in range(phases.shape[1]):
        for phase in range(_DECIMATION):
            i = n * _DECIMATION + phase - _LEAD
            phases[phase, n] = (
                gain * signal[np.uint64(i)] if 0 <= i < len(signal) else np.float32(0)
            )
    for n in range(0, narrow.shape[1], LANES):
        total = spread(0)
        for i in range(_TAPS):
            total += taps[i] * load(phases, i % _DECIMATION, n + i // _DECIMATION)
        store(narrow, 0, n, total)
    return narrow.reshape(-1)


@inlined
def _correlations(narrow: Floats, frames: int) -> Floats:
    """(lags, frames and some to spare): the correlation of two stretches a lag apart."""
    correlations, ballast = tiles(_LAGS, frames), _BALLAST * _STRETCH
    spans, sums = tiles(_SPAN, LANES), tiles(_SPAN + 1, 2 * LANES)
    for first in range(0, frames, LANES):
        for lane in range(LANES):
            for i in range(_SPAN):
                spans[i, lane] = narrow[np.uint64((first + lane) * _STEP + i)]
        total, squares = spread(0), spread(0)
        for i in range(_SPAN):
            store(sums, i, 0, total)
            store(sums, i, LANES, squares)
            sample = load(spans, i, 0)
            total += sample
            squares += sample * sample
        for lag in range(_LAGS):
            # The pair stays centred on the frame at every lag.
            early = (_LAGS - lag) // 2
            late = early + lag
            product = odd = spread(0)  # two sums, so that neither waits for the other
            for i in range(0, _STRETCH, 2):
                product += load(spans, early + i, 0) * load(spans, late + i, 0)
                odd += load(spans, early + i + 1, 0) * load(spans, late + i + 1, 0)
            early_sum = load(sums, early + _STRETCH, 0) - load(sums, early, 0)
            late_sum = load(sums, late + _STRETCH, 0) - load(sums, late, 0)
            early_energy = load(sums, early + _STRETCH, LANES) - load(sums, early, LANES)
            late_energy = load(sums, late + _STRETCH, LANES) - load(sums, late, LANES)
            early_mean, late_mean = early_sum * (1 / _STRETCH), late_sum * (1 / _STRETCH)
            early_energy += ballast - early_sum * early_mean
            late_energy += ballast - late_sum * late_mean
            covariance = product + odd - early_sum * late_mean
            store(correlations, lag, first, covariance / root(early_energy * late_energy))
    return correlations


@inlined
def _priors(likelihoods: Floats, transitions: Floats, t: int, step: int) -> Floats:
    """What the frames on one side say of each frame's pitch, walking from frame `t`."""
    priors, belief = tiles(len(likelihoods), _STATES), np.empty(_STATES, np.float32)
    for state in range(_STATES):
        priors[t, state] = 1
    for _ in range(len(likelihoods) - 1):
        total = np.float32(0)
        for state in range(_STATES):
            belief[state] = priors[t, state] * likelihoods[t, state]
            total += belief[state]
        t += step
        for first in range(0, _STATES, 3 * LANES):
            low = middle = high = spread(0)
            for state in range(_STATES):
                low += belief[state] * load(transitions, state, first)
                middle += belief[state] * load(transitions, state, first + LANES)
                high += belief[state] * load(transitions, state, first + 2 * LANES)
            store(priors, t, first, low / total)
            store(priors, t, first + LANES, middle / total)
            store(priors, t, first + 2 * LANES, high / total)
    return priors


@inlined
def _bridged(values: Floats, trust: Floats) -> Floats:
    """The track that follows trusted values and runs straight between them.

    It minimises Σ trust (track − value)² + stiffness Σ (change of track)², a tridiagonal system.
    """
    stiffness = 0.02
    track, pull = np.empty(len(values)), np.empty(len(values))
    weight, mean = 0.0, 0.0
    for t in range(len(values)):
        mean = (weight * mean + trust[t] * values[t]) / (weight + trust[t])
        weight += trust[t]
        track[t], pull[t] = mean, stiffness / (stiffness + weight)
        weight *= pull[t]
    for t in range(len(values) - 2, -1, -1):
        track[t] += pull[t] * (track[t + 1] - track[t])
    return track
