"""The codes that a model of speakers keeps of its people."""

from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Mask, to_numpy
from utterkin.foundations.compute import current
from utterkin.kernels.packing import is_packed, records
from utterkin.learners.examples import Examples
from utterkin.tasks.scorer import FittedView


@dataclass(frozen=True, eq=False)
class StoredCodes:
    """Codes as `values` times each row's scale: bytes, where the comparison can take them."""

    values: Array
    scales: Floats

    @classmethod
    def of(cls, view: FittedView, codes: Array) -> "StoredCodes":
        codes = view.coder.comparison.compact(to_numpy(codes))
        if is_packed(codes):
            return cls(codes["code"], codes["scale"][:, None])
        return cls(codes, np.ones((len(codes), 1), np.float32))

    @classmethod
    def joined(cls, parts: list["StoredCodes"]) -> "StoredCodes":
        return cls(
            np.concatenate([p.values for p in parts]), np.concatenate([p.scales for p in parts])
        )

    def __getitem__(self, rows: Mask) -> "StoredCodes":
        return StoredCodes(self.values[rows], self.scales[rows])

    def restored(self) -> Array:
        """Where the work runs, and as a comparison takes them."""
        values = current().put(self.values)
        if isinstance(values, np.ndarray) and values.dtype == np.int8:
            return records(values, self.scales[:, 0])
        return values * current().put(self.scales)


@dataclass(frozen=True, eq=False)
class Gallery:
    """Enough to solve the machine again with a person more or fewer."""

    codes: tuple[StoredCodes, ...]  # of each view
    examples: Examples
