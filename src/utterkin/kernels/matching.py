"""The GMM intermediate matching kernel (Dileep and Sekhar 2014).

Each component picks the frame that belongs to it most, and K = Σ_q exp(−δ ‖φ_q − φ'_q‖²).
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from utterkin.foundations.arrays import Array, like, namespace
from utterkin.foundations.values import Between
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, Components, Kernel
from utterkin.kernels.comparisons import Gaussian
from utterkin.kernels.material import Material
from utterkin.vocabularies.mixture import Mixture
from utterkin.vocabularies.statistics import expanded


@dataclass(frozen=True)
class IntermediateMatching(Kernel):
    kind: ClassVar[str] = "intermediate-matching"
    components: Components = 256
    sharpness: Annotated[float, Between(1e-3, 1e3)] = 1.0  # δ times the mean squared distance

    def fit(self, material: Material) -> Coder:
        mixture = material.mixture(self.components)
        codes = material.some_codes(IntermediateMatchingCoder(mixture, 1.0), most=128)
        spread = 2 * float(codes.var(axis=0).sum()) / len(mixture.weights)
        return IntermediateMatchingCoder(mixture, self.sharpness / (spread or 1.0))


@dataclass(frozen=True, eq=False)
class IntermediateMatchingCoder(Coder):
    kind: ClassVar[str] = "intermediate-matching"
    mixture: Mixture
    delta: float

    @property
    def comparison(self) -> Gaussian:
        return Gaussian(self.delta, parts=len(self.mixture.weights))

    def encode(self, sequences: Sequences) -> Array:
        xp = namespace(sequences.frames)
        return xp.stack([xp.reshape(frames[self._picks(frames)], (-1,)) for frames in sequences])

    def _picks(self, frames: Array) -> Array:
        """By log γ with the best component's 1 kept out of the sum: γ itself rounds to 1."""
        xp = namespace(frames)
        expansion = expanded(xp.astype(frames, xp.float64))
        scores = expansion @ like(expansion, self.mixture.table)
        best = xp.arange(len(frames), device=frames.device), xp.argmax(scores, axis=1)
        scores -= scores[best][:, None]
        others = xp.exp(xp.clip(scores, -700.0, None))
        others[best] = 0
        scores -= xp.log1p(xp.sum(others, axis=1, keepdims=True))
        return xp.argmax(scores, axis=0)
