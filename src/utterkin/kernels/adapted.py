"""Two kernels on how far MAP adaptation to one recording moves a shared mixture."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from utterkin.foundations.arrays import Array, like, namespace
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, Components, Kernel, Relevance, whole_statistics
from utterkin.kernels.material import Material
from utterkin.vocabularies.mixture import Mixture, adapted_means, adapted_variances


@dataclass(frozen=True)
class Supervector(Kernel):
    """Campbell, Sturim and Reynolds 2006: φ_q = √w_q (μ̂_q − μ_q) / √v_q."""

    kind: ClassVar[str] = "supervector"
    components: Components = 256
    relevance: Relevance = 16.0

    def fit(self, material: Material) -> Coder:
        return SupervectorCoder(material.mixture(self.components), self.relevance)


@dataclass(frozen=True)
class MeanInterval(Kernel):
    """You, Lee and Li 2009: φ_q = (μ̂_q − μ_q) / √((v̂_q + v_q) / 2)."""

    kind: ClassVar[str] = "mean-interval"
    components: Components = 256
    relevance: Relevance = 16.0

    def fit(self, material: Material) -> Coder:
        return MeanIntervalCoder(material.mixture(self.components), self.relevance)


@dataclass(frozen=True, eq=False)
class SupervectorCoder(Coder):
    kind: ClassVar[str] = "supervector"
    mixture: Mixture
    relevance: float

    def encode(self, sequences: Sequences) -> Array:
        prior = self.mixture
        means = adapted_means(prior, whole_statistics(prior, sequences), self.relevance)
        scale = np.sqrt(prior.weights[:, None] / prior.variances)
        code = (means - like(means, prior.means)) * like(means, scale)
        return namespace(code).reshape(code, (len(sequences), -1))


@dataclass(frozen=True, eq=False)
class MeanIntervalCoder(Coder):
    kind: ClassVar[str] = "mean-interval"
    mixture: Mixture
    relevance: float

    def encode(self, sequences: Sequences) -> Array:
        prior = self.mixture
        found = whole_statistics(prior, sequences)
        xp, means = namespace(found.moments), adapted_means(prior, found, self.relevance)
        variances = xp.clip(adapted_variances(prior, found, self.relevance), 0.0, None)
        spread = xp.sqrt((variances + like(means, prior.variances)) / 2)
        return xp.reshape((means - like(means, prior.means)) / spread, (len(sequences), -1))
