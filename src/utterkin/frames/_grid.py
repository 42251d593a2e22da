"""The frames that every front end shares: 20 ms every 10 ms."""

import numpy as np

from utterkin.foundations.arrays import Floats

WINDOW = 320
HOP = 160


def as_samples(signal: Floats) -> Floats:
    """`signal` in the one form that the loops are compiled for, copied only if it is not."""
    return np.require(signal, np.float32, ["C", "W"])


def frame_count(samples: int) -> int:
    return 1 + max(samples - WINDOW, 0) // HOP


def loud_level(energies: Floats) -> float:
    """The energy of the loud frames: a mean weighted by energy, which silence does not move."""
    energies = energies.astype(np.float64, copy=False)
    total = float(energies.sum())
    return float(energies @ energies) / total if total > 0 else 1.0
