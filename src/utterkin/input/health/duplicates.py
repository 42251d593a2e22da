"""Recordings that hold the same sound, even after re-encoding."""

from collections.abc import Iterator, Sequence

import numpy as np
import soxr
from scipy import fft, ndimage
from scipy.sparse import coo_array, csgraph

from utterkin.foundations import compute, progress
from utterkin.foundations.arrays import Floats
from utterkin.input.audio.streams import streams
from utterkin.input.health.fingerprints import near_pairs
from utterkin.input.recording import RATE, Recording

_EXCERPT_S = 20
_EXCERPT_RATE = 4_000
_LOWEST_HZ = 200
_SMOOTHING_HZ = 60
_SAME_FROM = 0.8
_PAIRS_AT_ONCE = 64

Pair = tuple[int, int]


def duplicate_sets(
    recordings: Sequence[Recording], fingerprints: Sequence[bytes | None], contents: Sequence[bytes]
) -> list[list[int]]:
    """Sets of positions with one sound. `contents` are equal where the samples are equal."""
    firsts: dict[bytes, int] = {}
    same = [(firsts.setdefault(content, row), row) for row, content in enumerate(contents)]
    known = {row: bits for row in firsts.values() if (bits := fingerprints[row])}
    distinct = list(known)
    # A fingerprint only proposes; the waveforms decide.
    proposed = [(distinct[one], distinct[other]) for one, other in near_pairs(list(known.values()))]
    batches = [proposed[at : at + _PAIRS_AT_ONCE] for at in range(0, len(proposed), _PAIRS_AT_ONCE)]
    confirmed = compute.current().map(_confirm, batches, recordings)
    for pairs in progress.track(confirmed, "Comparing", len(batches)):
        same += pairs
    if not same:
        return []
    links = coo_array((np.ones(len(same)), np.transpose(same)), shape=(len(recordings),) * 2)
    sets: dict[int, list[int]] = {}
    for row, component in enumerate(csgraph.connected_components(links, directed=False)[1]):
        sets.setdefault(component, []).append(row)
    return [rows for rows in sets.values() if len(rows) > 1]


def _confirm(pairs: Sequence[Pair], recordings: Sequence[Recording]) -> list[Pair]:
    rows = sorted({row for pair in pairs for row in pair})
    excerpts = {
        rows[position]: _excerpt(blocks)
        for position, blocks in streams([recordings[row] for row in rows])
    }
    return [(a, b) for a, b in pairs if likeness(excerpts[a], excerpts[b]) >= _SAME_FROM]


def _excerpt(blocks: Iterator[Floats]) -> Floats:
    """The opening, after any digital silence, in the low band where codecs keep the waveform."""
    opening: Floats = np.empty(0, np.float32)
    for block in blocks:
        opening = np.concatenate([opening, block if len(opening) else np.trim_zeros(block, "f")])
        if len(opening) >= _EXCERPT_S * RATE:
            break
    excerpt: Floats = soxr.resample(opening[: _EXCERPT_S * RATE], RATE, _EXCERPT_RATE)
    return excerpt


def likeness(one: Floats, other: Floats) -> float:
    """The correlation of two excerpts at their best alignment, from 0 to 1, whatever the phase."""
    size = fft.next_fast_len(len(one) + len(other) + _EXCERPT_RATE, real=True)
    spectra = np.array([fft.rfft(excerpt.astype(np.float64), size) for excerpt in (one, other)])
    spectra[:, : size * _LOWEST_HZ // _EXCERPT_RATE] = 0
    # Partly whitened, or one strong harmonic would make two takes of a word agree.
    power = ndimage.uniform_filter1d(np.abs(spectra) ** 2, size * _SMOOTHING_HZ // _EXCERPT_RATE)
    spectra /= np.maximum(power, 1e-4 * power.max(axis=1, keepdims=True) + 1e-30) ** 0.35
    peak = np.abs(fft.ifft(spectra[0] * spectra[1].conj(), size)).max() * size
    return float(peak / (np.linalg.norm(spectra, axis=1).prod() + 1e-30))
