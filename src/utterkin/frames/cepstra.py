"""Mel cepstra and log energy."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers, beside, like, namespace
from utterkin.foundations.errors import UsageError
from utterkin.frames._grid import HOP, WINDOW, as_samples, frame_count
from utterkin.frames._spectra import FFT_SIZE, PRE_EMPHASIS, TAPER, band_energies
from utterkin.input.recording import RATE


@dataclass(frozen=True)
class Cepstra:
    """A front end: `count` cepstra of `bands` mel triangles between two frequencies.

    Band and frame energies are raised to `floor` before the logarithm. A NumPy signal takes a
    compiled loop; a PyTorch tensor takes the same formulas on its own device.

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

    def __call__(self, signal: Array) -> Array:
        """(T, count + 1): c1 to c_count, then log energy."""
        logs = self._log_energies(signal)
        return logs @ like(logs, _cosine_transform(self.count, self.bands))

    def log_bands(self, signal: Array) -> Array:
        """(T, bands): the log mel energies that the cepstra are made from."""
        logs = self._log_energies(signal)[:, :-1]
        return np.ascontiguousarray(logs) if isinstance(logs, np.ndarray) else logs

    def _log_energies(self, signal: Array) -> Array:
        filters, spans = _mel_filters(self.bands, self.low_hz, self.high_hz)
        xp = namespace(signal)
        if len(signal) < WINDOW:
            signal = xp.concat([signal, like(signal, np.zeros(WINDOW - len(signal)))])
        if xp is np:
            energies = band_energies(as_samples(signal), frame_count(len(signal)), filters, spans)
        else:
            energies = _plain_band_energies(signal, filters)
        return xp.log(xp.maximum(energies, like(energies, self.floor)))


def _plain_band_energies(signal: Array, filters: Floats) -> Array:
    xp = namespace(signal)
    starts = HOP * np.arange(frame_count(len(signal)))
    frames = beside(signal, starts[:, None]) + beside(signal, np.arange(WINDOW))
    emphasised = xp.concat([signal[:1], signal[1:] - PRE_EMPHASIS * signal[:-1]])
    power = xp.abs(xp.fft.rfft(emphasised[frames] * like(signal, TAPER), n=FFT_SIZE)) ** 2
    energy = xp.sum(signal[frames] ** 2, axis=1, keepdims=True)
    return xp.concat([power @ like(signal, filters).T, energy], axis=1)


@cache
def _mel_filters(bands: int, low_hz: float, high_hz: float) -> tuple[Floats, Integers]:
    """Triangles of height 1, as (bands, bins), and the range of bins under each."""
    corners = np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700  # even on the mel scale
    hz = np.arange(FFT_SIZE // 2 + 1) * RATE / FFT_SIZE
    filters = [np.interp(hz, corners[band : band + 3], [0, 1, 0]) for band in range(bands)]
    spans = np.searchsorted(hz, np.column_stack([corners[:-2], corners[2:]]))
    return np.array(filters, np.float32), spans


@cache
def _cosine_transform(count: int, bands: int) -> Floats:
    """The orthonormal DCT-II without c0, with a last row and column that pass log energy on."""
    angles = np.outer(np.arange(bands) + 0.5, np.arange(1, count + 1)) * np.pi / bands
    transform = np.zeros((bands + 1, count + 1), np.float32)
    transform[:-1, :-1] = np.sqrt(2 / bands) * np.cos(angles)
    transform[-1, -1] = 1
    return transform
