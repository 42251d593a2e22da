"""The Fisher kernel: the gradient of a recording's mean log likelihood under a mixture.

Shared, it is the improved Fisher vector (Perronnin, Sánchez and Mensink 2010). Per class, it is
the paper's form: each class's own mixture, whitened by the diagonal of the Fisher information.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from utterkin.foundations.arrays import Array, Floats, like, namespace, unit_rows
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, Components, Kernel, whole_statistics
from utterkin.kernels.material import Material
from utterkin.kernels.per_class import PerClassCoder
from utterkin.vocabularies.mixture import Mixture


@dataclass(frozen=True)
class Fisher(Kernel):
    kind: ClassVar[str] = "fisher"
    components: Components = 64
    per_class: bool = False

    @property
    def uses_labels(self) -> bool:
        return self.per_class

    def fit(self, material: Material) -> Coder:
        if not self.per_class:
            return FisherCoder(material.mixture(self.components))
        mixtures = [members.mixture(self.components) for members in material.classes()]
        return PerClassCoder(tuple(_whitened(mixture, material) for mixture in mixtures))


@dataclass(frozen=True, eq=False)
class FisherCoder(Coder):
    kind: ClassVar[str] = "fisher"
    mixture: Mixture
    whitening: Floats | None = None  # without it, signed square roots scaled to unit length

    def encode(self, sequences: Sequences) -> Array:
        found = gradient(self.mixture, sequences)
        xp = namespace(found)
        if self.whitening is not None:
            return found * like(found, self.whitening)
        return unit_rows(xp.copysign(xp.sqrt(xp.abs(found)), found))


def gradient(mixture: Mixture, sequences: Sequences) -> Array:
    """By weights, means and deviations, each over its closed-form Fisher information."""
    found = whole_statistics(mixture, sequences)
    xp, n, f = namespace(found.moments), found.counts[..., None], found.sums
    w, mu, v = (like(f, a) for a in (mixture.weights[:, None], mixture.means, mixture.variances))
    frames = like(f, sequences.lengths[:, None])
    shift = f - n * mu
    parts = (
        (n - frames[..., None] * w) / xp.sqrt(w),
        shift / xp.sqrt(w * v),
        (found.squares - mu * (f + shift) - n * v) / (xp.sqrt(2 * w) * v),
    )
    return xp.concat([xp.reshape(part, (len(sequences), -1)) for part in parts], axis=1) / frames


def _whitened(mixture: Mixture, material: Material) -> FisherCoder:
    information = np.mean(material.some_codes(FisherCoder(mixture, np.ones(1))) ** 2, axis=0)
    information = np.maximum(information, 1e-6 * information.mean() + 1e-30)
    return FisherCoder(mixture, 1 / np.sqrt(information * len(information)))
