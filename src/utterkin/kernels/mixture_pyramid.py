"""The GMM pyramid match kernel (Dileep and Sekhar 2012): a pyramid over feature space, not time.

Each level's mixture is twice the size of the last. The levels do not nest, so "new matches" can be
negative; they are not clipped, which would make the kernel indefinite.
"""

from dataclasses import dataclass
from typing import ClassVar

from utterkin.foundations.arrays import Array
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, Components, Kernel, whole_statistics
from utterkin.kernels.comparisons import Intersection
from utterkin.kernels.material import Material
from utterkin.kernels.segment_pyramid import Scale, pyramid_code
from utterkin.vocabularies.mixture import Mixture


@dataclass(frozen=True)
class MixturePyramid(Kernel):
    kind: ClassVar[str] = "mixture-pyramid"
    components: Components = 256  # of the finest level
    scale: Scale = "cosine"

    def fit(self, material: Material) -> Coder:
        # Each level is fitted afresh: EM takes many steps to part the halves of a split Gaussian.
        coarser = (material.affordable(self.components) - 1).bit_length()
        sizes = [2**level for level in range(coarser)] + [self.components]
        return MixturePyramidCoder(tuple(map(material.mixture, sizes)), self.scale)


@dataclass(frozen=True, eq=False)
class MixturePyramidCoder(Coder):
    kind: ClassVar[str] = "mixture-pyramid"
    mixtures: tuple[Mixture, ...]
    scale: Scale

    @property
    def comparison(self) -> Intersection:
        return Intersection(cosine=self.scale == "cosine")

    def encode(self, sequences: Sequences) -> Array:
        levels = [whole_statistics(m, sequences, counts_only=True).counts for m in self.mixtures]
        return pyramid_code(levels, sequences, self.scale)
