"""The two GMM classifiers. A recording's code is its mean log likelihood under each class."""

from dataclasses import dataclass
from typing import ClassVar

from utterkin.foundations.arrays import Array, like, namespace
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, Components, Kernel, Relevance, whole_statistics
from utterkin.kernels.material import Material
from utterkin.vocabularies.mixture import Mixture


@dataclass(frozen=True)
class Likelihood(Kernel):
    """A mixture a class: by EM (Reynolds 1995), or `adapted` from a shared one by MAP
    (Reynolds, Quatieri and Dunn 2000)."""

    kind: ClassVar[str] = "likelihood"
    components: Components = 32
    adapted: bool = False
    relevance: Relevance = 16.0

    @property
    def uses_labels(self) -> bool:
        return True

    def fit(self, material: Material) -> Coder:
        classes = material.classes()
        if not self.adapted:
            return LikelihoodCoder(tuple(members.mixture(self.components) for members in classes))
        shared = material.mixture(self.components)
        own = tuple(members.adapted(shared, self.relevance) for members in classes)
        return LikelihoodCoder(own, shared)


@dataclass(frozen=True, eq=False)
class LikelihoodCoder(Coder):
    kind: ClassVar[str] = "likelihood"
    mixtures: tuple[Mixture, ...]
    shared: Mixture | None = None

    def encode(self, sequences: Sequences) -> Array:
        def total(mixture: Mixture) -> Array:
            return whole_statistics(mixture, sequences, counts_only=True).log_likelihood

        scores = namespace(sequences.frames).stack([total(m) for m in self.mixtures], axis=1)
        if self.shared is not None:
            scores -= total(self.shared)[:, None]
        return like(sequences.frames, scores / like(scores, sequences.lengths[:, None]))
