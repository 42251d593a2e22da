"""The three ways to compare codes, and the tiling that turns any of them into a Gram matrix."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from utterkin.foundations.arrays import Array, like, namespace, row_by_row
from utterkin.foundations.compute import current
from utterkin.kernels.intersection import intersection
from utterkin.kernels.packing import LEAST_LENGTH, is_packed, packed, packed_products, unpacked

_EXPONENTIALS_AT_ONCE = 2**19
_UNPACKED_AT_ONCE = 128  # rows


@dataclass(frozen=True)
class Comparison(ABC):
    """A kernel between codes shaped (rows, length), or (rows, classes, length) if per class."""

    @abstractmethod
    def tile(self, left: Array, right: Array) -> Array:
        """The kernel between each row of `left` and each of `right`."""

    def compact(self, codes: Array) -> Array:
        """The codes in a smaller form that gives nearly the same kernel, if there is one."""
        return codes

    def condense(self, references: Array, coefficients: Array) -> tuple[Array | None, Array]:
        """The least that `apply` needs to give K(·, references) @ coefficients."""
        used = namespace(coefficients).any(coefficients != 0, axis=1)
        return references[used], coefficients[used]

    def apply(self, codes: Array, references: Array | None, coefficients: Array) -> Array:
        return row_by_row(self.tile(codes, like(codes, references)), coefficients)


@dataclass(frozen=True)
class Dot(Comparison):
    """K = Σ_i φ_i φ'_i. A machine collapses to one vector a class."""

    kind: ClassVar[str] = "dot"

    def tile(self, left: Array, right: Array) -> Array:
        if is_packed(right):
            return packed_products(packed(left), right)
        if left.ndim == 2:
            return left @ right.mT
        xp = namespace(left)
        return xp.permute_dims(left, (1, 0, 2)) @ xp.permute_dims(right, (1, 2, 0))

    def compact(self, codes: Array) -> Array:
        is_long = codes.ndim == 2 and codes.shape[1] >= LEAST_LENGTH
        return packed(codes) if is_long and isinstance(codes, np.ndarray) else codes

    def condense(self, references: Array, coefficients: Array) -> tuple[None, Array]:
        if is_packed(references):
            starts = range(0, len(references), _UNPACKED_AT_ONCE)
            parts = (slice(at, at + _UNPACKED_AT_ONCE) for at in starts)
            return None, sum(unpacked(references[at]).mT @ coefficients[at] for at in parts)
        if references.ndim == 2:
            return None, references.mT @ coefficients
        return None, namespace(references).einsum("ncm,nc->mc", references, coefficients)

    def apply(self, codes: Array, references: Array | None, coefficients: Array) -> Array:
        if codes.ndim == 2:
            return row_by_row(codes, coefficients)
        return namespace(codes).vecdot(codes, like(codes, coefficients).mT)


@dataclass(frozen=True)
class Intersection(Comparison):
    """K = Σ_i min(φ_i, φ'_i), or with `cosine` that over √(K(X,X) K(Y,Y))."""

    kind: ClassVar[str] = "intersection"
    cosine: bool = False

    def tile(self, left: Array, right: Array) -> Array:
        return intersection(left, right, self.cosine)


@dataclass(frozen=True)
class Gaussian(Comparison):
    """K = mean over the code's equal parts q of exp(−δ ‖φ_q − φ'_q‖²), times `parts`."""

    kind: ClassVar[str] = "gaussian"
    delta: float
    parts: int = 1

    def tile(self, left: Array, right: Array) -> Array:
        xp = namespace(left)
        a, b = (xp.reshape(codes, (len(codes), self.parts, -1)) for codes in (left, right))
        total = 0
        step = max(1, _EXPONENTIALS_AT_ONCE // (max(len(a), 128) * len(b)))
        for at in range(0, self.parts, step):
            # In double precision, since the expanded square cancels.
            x, y = (
                xp.astype(xp.permute_dims(codes[:, at : at + step], (1, 0, 2)), xp.float64)
                for codes in (a, b)
            )
            exponent = (2 * self.delta * x) @ y.mT
            exponent -= self.delta * xp.vecdot(x, x)[:, :, None]
            exponent -= self.delta * xp.vecdot(y, y)[:, None, :]
            total += xp.sum(xp.exp(exponent), axis=0)
        return like(left, total)


Weighted = tuple[Comparison, float, Array]  # a comparison, its weight in a sum, and codes


def gram(comparison: Comparison, codes: Array, others: Array | None = None) -> Array:
    """The kernel between `codes` and `others`, or among `codes`, computed in tiles."""
    if others is None:
        return summed_gram([(comparison, 1.0, codes)])
    size = current().rows_per_tile
    tiles = (codes[at : at + size] for at in range(0, len(codes), size))
    return namespace(codes).concat(list(current().map(comparison.tile, tiles, others)), axis=-2)


def summed_gram(views: list[Weighted]) -> Array:
    """Σ weight × Gram over views of the same rows. Only the lower triangle is computed."""
    compute, rows, codes = current(), len(views[0][2]), unpacked(views[0][2][:1])
    size = compute.rows_per_tile * (1 + min(rows // 1024, 3))
    # Longest first, so that no core is left waiting for one at the end.
    spans = [slice(at, min(at + size, rows)) for at in range(0, rows, size)][::-1]
    shape = (*codes.shape[1:-1], rows, rows)
    out = namespace(codes).empty(shape, dtype=codes.dtype, device=codes.device)
    for span, strip in zip(spans, compute.map(_strip, spans, views), strict=True):
        out[..., : span.stop, span] = strip.mT
        out[..., span, : span.stop] = strip
    return out


def _strip(span: slice, views: list[Weighted]) -> Array:
    strip: Array = sum(
        weight * how.tile(codes[span], codes[: span.stop]) for how, weight, codes in views
    )
    corner = strip[..., span]
    strip[..., span] = (corner + corner.mT) / 2
    return strip
