"""The frames that every front end shares: 20 ms every 10 ms."""

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.foundations.loops.jit import inlined

WINDOW = 320
HOP = 160


def as_samples(signal: Floats) -> Floats:
    """`signal` in the one form that the loops are compiled for, copied only if it is not."""
    return np.require(signal, np.float32, ["C", "W"])


def frame_count(samples: int) -> int:
    return 1 + max(samples - WINDOW, 0) // HOP


@inlined
def loud_level(energies: Floats) -> float:
    """The energy of the loud frames: a mean weighted by energy, which silence does not move."""
    total = squares = 0.0
    for i in range(len(energies)):
        total += energies[i]
        squares += energies[i] * energies[i]
    return squares / total if total > 0 else 1.0
