"""The probabilistic sequence kernel (Lee, You, Li and Kinnunen 2007).

K = pᵀ (S + λI)⁻¹ p', where p is a recording's mean responsibilities and S their second moment
over training frames. Per class, the Gaussians are the shared mixture's and the class's own.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from utterkin.foundations.arrays import Array, Floats, like, row_by_row, to_numpy
from utterkin.foundations.compute import current
from utterkin.foundations.values import Between
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, Components, Kernel, Relevance, whole_statistics
from utterkin.kernels.material import Material
from utterkin.kernels.per_class import PerClassCoder
from utterkin.vocabularies.mixture import Mixture
from utterkin.vocabularies.sample import Sample
from utterkin.vocabularies.statistics import expanded, responsibilities


@dataclass(frozen=True)
class ProbabilisticSequence(Kernel):
    kind: ClassVar[str] = "probabilistic-sequence"
    components: Components = 256
    per_class: bool = False
    relevance: Relevance = 16.0
    ridge: Annotated[float, Between(1e-9, 1e3)] = 1e-3  # λ over the mean eigenvalue of S

    @property
    def uses_labels(self) -> bool:
        return self.per_class

    def fit(self, material: Material) -> Coder:
        shared, sample = material.mixture(self.components), material.sample(self.components)
        if not self.per_class:
            return whitened(shared, sample, self.ridge)
        own = (members.adapted(shared, self.relevance) for members in material.classes())
        return PerClassCoder(tuple(whitened(_pool(shared, m), sample, self.ridge) for m in own))


@dataclass(frozen=True, eq=False)
class ProbabilisticSequenceCoder(Coder):
    kind: ClassVar[str] = "probabilistic-sequence"
    mixture: Mixture
    whitening: Floats

    def encode(self, sequences: Sequences) -> Array:
        counts = whole_statistics(self.mixture, sequences, counts_only=True).counts
        return row_by_row(counts / like(counts, sequences.lengths[:, None]), self.whitening)


def whitened(mixture: Mixture, sample: Sample, ridge: float) -> ProbabilisticSequenceCoder:
    nothing = np.zeros((len(mixture.weights),) * 2)
    moment = sum(current().map(_second_moment, sample.blocks, mixture), nothing)
    # Not Cholesky: summed in single precision, S can fall short of definite by more than λ.
    values, vectors = np.linalg.eigh(moment / len(sample.frames))
    whitening = vectors / np.sqrt(np.abs(values) + ridge * values.mean())
    return ProbabilisticSequenceCoder(mixture, np.ascontiguousarray(whitening, np.float32))


def _second_moment(frames: Array, mixture: Mixture) -> Floats:
    shares, _ = responsibilities(mixture, expanded(frames))
    return to_numpy(shares.mT @ shares)


def _pool(first: Mixture, second: Mixture) -> Mixture:
    return Mixture(
        np.concatenate([first.weights, second.weights]) / 2,
        np.concatenate([first.means, second.means]),
        np.concatenate([first.variances, second.variances]),
    )
