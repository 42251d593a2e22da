"""What every kernel is: settings that, fitted to training frames, give a coder."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated

from utterkin.foundations.arrays import Array
from utterkin.foundations.values import Between
from utterkin.frames.sequences import Sequences
from utterkin.kernels.comparisons import Comparison, Dot
from utterkin.vocabularies.base import Vocabulary
from utterkin.vocabularies.statistics import Statistics, statistics

if TYPE_CHECKING:
    from utterkin.kernels.material import Material

Components = Annotated[int, Between(1, 8192)]
Relevance = Annotated[float, Between(1e-6, 1e9)]


@dataclass(frozen=True, eq=False)
class Coder(ABC):
    """A fitted encoding. A sequence's code depends on that sequence alone."""

    @abstractmethod
    def encode(self, sequences: Sequences) -> Array:
        """Codes shaped (sequences, length), or (sequences, classes, length) if per class."""

    @property
    def comparison(self) -> Comparison:
        return Dot()

    def derive(self, other: "Coder", codes: Array) -> Array | None:
        """Our codes from those of another coder, where that saves encoding again."""
        return None


@dataclass(frozen=True)
class Kernel(ABC):
    @abstractmethod
    def fit(self, material: "Material") -> Coder: ...

    @property
    def uses_labels(self) -> bool:
        """If so, scores count as held out only when the coder too was fitted without them."""
        return False


def components_of(fitted: object) -> int:
    """The size of the largest vocabulary in a coder, or 0 if it has none."""
    if isinstance(fitted, Vocabulary):
        return int(fitted.table.shape[1])
    if isinstance(fitted, Coder):
        fitted = tuple(getattr(fitted, field.name) for field in fields(fitted))
    return max(map(components_of, fitted), default=0) if isinstance(fitted, tuple) else 0


def whole_statistics(
    vocabulary: Vocabulary, sequences: Sequences, *, counts_only: bool = False
) -> Statistics:
    """Statistics of each whole sequence, shaped (sequences, components, ...)."""
    found = statistics(vocabulary, sequences.frames, sequences.cuts(), counts_only=counts_only)
    return Statistics(found.moments[:, 0], found.log_likelihood)
