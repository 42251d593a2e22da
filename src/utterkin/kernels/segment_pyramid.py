"""The segment-level pyramid match kernels (Gupta, Dileep and Thenkanidiyoor 2016).

Level j cuts a recording into 2^j segments and counts each segment's frames by component. The
paper's sum of new matches collapses to one intersection of those counts, weighted by level.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from utterkin.foundations.arrays import Array, like, namespace
from utterkin.foundations.values import Between
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, Components, Kernel
from utterkin.kernels.comparisons import Intersection
from utterkin.kernels.material import Material
from utterkin.vocabularies.base import Vocabulary
from utterkin.vocabularies.statistics import statistics

# Raw counts, the paper's form, give K(X,X) = T. The other two give K(X,X) = 1.
Scale = Literal["cosine", "length", "counts"]


@dataclass(frozen=True)
class SegmentPyramid(Kernel):
    kind: ClassVar[str] = "segment-pyramid"
    vocabulary: Literal["mixture", "codebook"] = "mixture"
    components: Components = 256
    levels: Annotated[int, Between(1, 8)] = 2
    scale: Scale = "cosine"

    def fit(self, material: Material) -> Coder:
        fit = material.mixture if self.vocabulary == "mixture" else material.codebook
        return SegmentPyramidCoder(fit(self.components), self.levels, self.scale)


@dataclass(frozen=True, eq=False)
class SegmentPyramidCoder(Coder):
    kind: ClassVar[str] = "segment-pyramid"
    vocabulary: Vocabulary
    levels: int
    scale: Scale

    @property
    def comparison(self) -> Intersection:
        return Intersection(cosine=self.scale == "cosine")

    def encode(self, sequences: Sequences) -> Array:
        cuts = sequences.cuts(2 ** (self.levels - 1))
        levels = [statistics(self.vocabulary, sequences.frames, cuts, counts_only=True).counts]
        while levels[0].shape[1] > 1:
            levels.insert(0, levels[0][:, 0::2] + levels[0][:, 1::2])
        return pyramid_code(levels, sequences, self.scale)

    def derive(self, other: Coder, codes: Array) -> Array | None:
        """A deeper pyramid's code begins with ours, halved for each further level."""
        if not (
            isinstance(other, SegmentPyramidCoder)
            and other.vocabulary is self.vocabulary
            and other.scale == self.scale
            and other.levels >= self.levels
        ):
            return None
        length = codes.shape[1] // (2**other.levels - 1) * (2**self.levels - 1)
        return codes[:, :length] * 2.0 ** (other.levels - self.levels)


def pyramid_code(levels: list[Array], sequences: Sequences, scale: Scale) -> Array:
    """Counts from coarse to fine, weighted by u_0 = 2^−(J−1) and u_j = 2^−(J−j)."""
    xp = namespace(levels[0])
    weighted = [
        2.0 ** (max(level, 1) - len(levels)) * xp.reshape(counts, (len(sequences), -1))
        for level, counts in enumerate(levels)
    ]
    code = xp.concat(weighted, axis=1)
    return code / like(code, sequences.lengths[:, None]) if scale == "length" else code
