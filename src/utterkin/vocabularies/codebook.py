"""A K-means codebook, by Lloyd's steps over the same blocked statistics as EM."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.vocabularies.base import Vocabulary
from utterkin.vocabularies.sample import Sample


@dataclass(frozen=True, eq=False)
class Codebook(Vocabulary):
    kind: ClassVar[str] = "codebook"
    hard: ClassVar[bool] = True
    centres: Floats  # (components, features)

    @cached_property
    def table(self) -> Floats:
        """The nearest centre c is the one with the largest x·c − ‖c‖²/2."""
        return np.vstack([self.centres.T, -0.5 * (self.centres**2).sum(axis=1)])


def fit_codebook(sample: Sample, components: int, steps: int) -> Codebook:
    """Start from the sample's first frames. An unused centre stays where it is."""
    codebook = Codebook(sample.frames[:components].astype(np.float64))
    for _ in range(steps):
        found = sample.statistics(codebook)
        counts = found.counts[:, None]
        means = found.sums / np.maximum(counts, 1)
        codebook = Codebook(np.where(counts > 0, means, codebook.centres))
    return codebook
