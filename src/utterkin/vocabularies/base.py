"""What the E-step needs of a codebook or a mixture."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from utterkin.foundations.arrays import Floats


@dataclass(frozen=True, eq=False)
class Vocabulary(ABC):
    hard: ClassVar[bool]  # whether a frame counts for its best component alone

    @cached_property
    @abstractmethod
    def table(self) -> Floats:
        """A column for each component: a frame's log score is [x², x, 1] or [x, 1] times this."""

    @property
    def width(self) -> int:
        """The number of features in a frame."""
        return (len(self.table) - 1) // (1 if self.hard else 2)

    @property
    def unit(self) -> float:
        """Of the compiled loop's scores: bits for 2^x. Rescaling would break a codebook's ties."""
        return 1.0 if self.hard else math.log(2)

    @cached_property
    def table_in_units(self) -> Floats:
        return np.divide(self.table, self.unit, dtype=np.float32, order="C")
