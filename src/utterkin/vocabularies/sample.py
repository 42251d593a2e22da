"""Training frames held in blocks where the work runs, for repeated passes."""

import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from utterkin.foundations.arrays import Array, Floats, to_numpy
from utterkin.foundations.compute import current
from utterkin.vocabularies.base import Vocabulary
from utterkin.vocabularies.statistics import Statistics, statistics

_SEGMENT_FRAMES = 4096  # summed in single precision; segments are then added in double


@dataclass(frozen=True, eq=False)
class Sample:
    """Frames in random order, so that any prefix is a sample too."""

    frames: Floats
    blocks: list[Any]
    variance_floor: Floats

    @classmethod
    def of(cls, frames: Floats) -> "Sample":
        compute = current()
        size = compute.frames_per_block
        parts = (compute.put(frames[at : at + size]) for at in range(0, len(frames), size))
        floor = np.maximum(0.01 * frames[:8192].var(axis=0, dtype=np.float64), 1e-8)
        return cls(frames, compute.hold(parts), floor)

    def statistics(self, vocabulary: Vocabulary) -> Statistics:
        """One E-step, shaped (components, 2D + 1)."""
        with current().coarsely():
            total = reduce(operator.add, current().map(_block_statistics, self.blocks, vocabulary))
        return Statistics(to_numpy(total.moments), float(total.log_likelihood))


def _block_statistics(frames: Array, vocabulary: Vocabulary) -> Statistics:
    cuts = np.append(np.arange(0, len(frames), _SEGMENT_FRAMES), len(frames))
    return statistics(vocabulary, frames, cuts[None]).total()
