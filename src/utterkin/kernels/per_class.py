"""Kernels in which each class's machine has codes, and so a Gram matrix, of its own."""

from dataclasses import dataclass
from typing import ClassVar

from utterkin.foundations.arrays import Array, namespace
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder


@dataclass(frozen=True, eq=False)
class PerClassCoder(Coder):
    kind: ClassVar[str] = "per-class"
    coders: tuple[Coder, ...]

    def encode(self, sequences: Sequences) -> Array:
        codes = [coder.encode(sequences) for coder in self.coders]
        # A small class has a smaller mixture. Zeros change no dot product.
        shape = (len(sequences), len(codes), max(code.shape[1] for code in codes))
        out = namespace(codes[0]).zeros(shape, dtype=codes[0].dtype, device=codes[0].device)
        for label, code in enumerate(codes):
            out[:, label, : code.shape[1]] = code
        return out
