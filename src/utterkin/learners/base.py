"""The settings of each learner, as a recipe holds them, and what any of them returns."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from utterkin.foundations.arrays import Array, Floats
from utterkin.foundations.errors import UsageError
from utterkin.foundations.values import Between


@dataclass(frozen=True)
class Learner:
    pass


@dataclass(frozen=True)
class Svm(Learner):
    """One LIBSVM machine for each class against the rest, with C chosen on held-out scores."""

    kind: ClassVar[str] = "svm"
    costs: tuple[Annotated[float, Between(1e-9, 1e6)], ...] = (1.0, 10.0, 100.0)
    scaled: bool = True  # C applies to the kernel scaled to unit variance
    balanced: bool = True  # each class weighs the same

    def __post_init__(self) -> None:
        if not 1 <= len(self.costs) <= 32:
            raise UsageError("costs must list from 1 to 32 values of C.")


@dataclass(frozen=True)
class Ridge(Learner):
    """Kernel ridge on a sum of views, with weights and λ learned from held-out scores."""

    kind: ClassVar[str] = "ridge"
    ridge: Annotated[float, Between(1e-3, 1e3)] = 0.1  # where λ starts
    shrinkage: Annotated[float, Between(0, 1e6)] = 1.0  # of weights and λ, towards their start
    least_share: Annotated[float, Between(0, 1)] = 0.02  # a view with less is dropped
    copy_weight: Annotated[float, Between(1e-3, 10)] = 0.1
    exact_rows: Annotated[int, Between(0, 100_000)] = 8000  # past this, Nyström features
    rank: Annotated[int, Between(2, 20_000)] = 4000  # of those features


@dataclass(frozen=True)
class Direct(Learner):
    """The code is already a score for each class."""

    kind: ClassVar[str] = "direct"


@dataclass(frozen=True, eq=False)
class Solution:
    """scores = K(·, references) @ coefficients + bias."""

    coefficients: Array
    bias: Floats
    held_out: Floats  # each row's scores from a machine that never saw its group, or NaN
