"""What the E-step needs of a codebook or a mixture."""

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

    @cached_property
    def table_in_bits(self) -> Floats:
        return np.multiply(self.table, np.log2(np.e), dtype=np.float32, order="C")
