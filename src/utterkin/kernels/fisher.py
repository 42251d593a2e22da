"""The Fisher kernel: the gradient of a recording's mean log likelihood under a mixture.

Shared, it is the improved Fisher vector (Perronnin, Sánchez and Mensink 2010). Per class, it is
the paper's form: each class's own mixture, whitened by the diagonal of the Fisher information.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers, like, namespace, unit_rows
from utterkin.foundations.loops.jit import jit_finite
from utterkin.foundations.values import Between
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, Components, Kernel, whole_statistics
from utterkin.kernels.material import Material
from utterkin.kernels.per_class import PerClassCoder
from utterkin.vocabularies.base import Vocabulary
from utterkin.vocabularies.mixture import Mixture


@dataclass(frozen=True)
class Fisher(Kernel):
    kind: ClassVar[str] = "fisher"
    components: Components = 64
    per_class: bool = False
    softness: Annotated[float, Between(1, 100)] = 1.0  # a temperature on the responsibilities

    @property
    def uses_labels(self) -> bool:
        return self.per_class

    def fit(self, material: Material) -> Coder:
        if not self.per_class:
            return FisherCoder(material.mixture(self.components), softness=self.softness)
        mixtures = [members.mixture(self.components) for members in material.classes()]
        return PerClassCoder(tuple(_whitened(m, self.softness, material) for m in mixtures))


@dataclass(frozen=True, eq=False)
class FisherCoder(Coder):
    kind: ClassVar[str] = "fisher"
    mixture: Mixture
    whitening: Floats | None = None  # without it, signed square roots scaled to unit length
    softness: float = 1.0

    @cached_property
    def _assigner(self) -> Vocabulary:
        return _Softened(self.mixture, self.softness)

    @cached_property
    def _constants(self) -> tuple[Floats, ...]:
        w, mu, v = self.mixture.weights, self.mixture.means, self.mixture.variances
        scales = 1 / np.sqrt(w[:, None] * v), 1 / (np.sqrt(2 * w[:, None]) * v)
        return tuple(np.ascontiguousarray(each, np.float32) for each in (w, mu, v, *scales))

    def encode(self, sequences: Sequences) -> Array:
        frames = sequences.frames
        if self.whitening is None and isinstance(frames, np.ndarray) and frames.dtype == np.float32:
            moments = whole_statistics(self._assigner, sequences).moments
            out = np.empty((len(sequences), moments[0].size), np.float32)
            _improved(moments, sequences.lengths, self._constants, out)
            return out
        found = gradient(self.mixture, sequences, self._assigner)
        xp = namespace(found)
        if self.whitening is not None:
            return found * like(found, self.whitening)
        return unit_rows(xp.copysign(xp.sqrt(xp.abs(found)), found))


@dataclass(frozen=True, eq=False)
class _Softened(Vocabulary):
    """Shares each frame among more components, so that a code moves less when a frame does."""

    hard: ClassVar[bool] = False
    mixture: Mixture
    softness: float

    @cached_property
    def table(self) -> Floats:
        return self.mixture.table / self.softness


def gradient(mixture: Mixture, sequences: Sequences, assigner: Vocabulary | None = None) -> Array:
    """By weights, means and deviations, each over its closed-form Fisher information."""
    found = whole_statistics(assigner or mixture, sequences)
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


@jit_finite
def _improved(
    moments: Floats, lengths: Integers, constants: tuple[Floats, ...], out: Floats
) -> None:
    """`gradient` as signed square roots of unit length, in one pass. Its 1/T cancels."""
    w, mu, v, by_mean, by_deviation = constants
    components, width = mu.shape
    for row in range(len(out)):
        code = out[row]
        for q in range(components):
            n, squares, sums = moments[row, q, -1], moments[row, q], moments[row, q, width:]
            code[q] = (n - np.float32(lengths[row]) * w[q]) / np.sqrt(w[q])
            first = code[components + q * width :]
            second = code[components + (components + q) * width :]
            for d in range(width):
                shift = sums[d] - n * mu[q, d]
                first[d] = shift * by_mean[q, d]
                spread = squares[d] - mu[q, d] * (sums[d] + shift) - n * v[q, d]
                second[d] = spread * by_deviation[q, d]
        total = np.float32(1e-30)
        for k in range(len(code)):
            total += abs(code[k])
        share = np.float32(1) / total
        for k in range(len(code)):
            code[k] = np.copysign(np.sqrt(abs(code[k]) * share), code[k])


def _whitened(mixture: Mixture, softness: float, material: Material) -> FisherCoder:
    raw = material.some_codes(FisherCoder(mixture, np.ones(1), softness))
    information = np.mean(raw**2, axis=0)
    information = np.maximum(information, 1e-6 * information.mean() + 1e-30)
    return FisherCoder(mixture, 1 / np.sqrt(information * len(information)), softness)
