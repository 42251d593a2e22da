"""Histogram intersection between two sets of codes: the one comparison that BLAS cannot do."""

from typing import Any

import numpy as np

from utterkin.foundations.arrays import Array, Floats, namespace, on_gpu
from utterkin.foundations.loops.jit import inlined, jit_finite

_DEPTH = 1024  # columns a pass: four rows of `left` stay in the first cache
_PANEL = 128  # rows of `right` a pass: they stay in the second


def intersection(left: Array, right: Array, cosine: bool = False) -> Array:
    """Σ_i min(left_i, right_i) for every pair of rows; `cosine` divides by √(Σ left Σ right)."""
    if left.shape[1] != right.shape[1]:
        raise ValueError("the codes differ in length")
    xp = namespace(left)
    out: Array
    if isinstance(left, np.ndarray):
        out = np.zeros((len(left), len(right)), left.dtype)
        _intersect(np.ascontiguousarray(left), np.ascontiguousarray(right, left.dtype), out)
    elif on_gpu(left):
        from utterkin.foundations.loops import triton_kernels

        out = triton_kernels.intersection(left, right)
    else:
        out = (left.sum(1)[:, None] + right.sum(1) - xp.cdist(left, right, p=1)) / 2
    if cosine:
        out /= xp.sqrt(xp.sum(left, axis=1)[:, None] * xp.sum(right, axis=1))
    return out


@inlined
def _four_rows(matrix: Floats, row: int, start: int) -> tuple[Floats, Floats, Floats, Floats]:
    # Repeating the last row keeps the edge on the same code path, and so the same rounding.
    last, stop = len(matrix) - 1, start + _DEPTH
    return (
        matrix[row, start:stop],
        matrix[min(row + 1, last), start:stop],
        matrix[min(row + 2, last), start:stop],
        matrix[min(row + 3, last), start:stop],
    )


@inlined
def _add(
    sums: tuple[float, float, float, float], x: float, y0: float, y1: float, y2: float, y3: float
) -> tuple[float, float, float, float]:
    return (
        sums[0] + (x if x < y0 else y0),
        sums[1] + (x if x < y1 else y1),
        sums[2] + (x if x < y2 else y2),
        sums[3] + (x if x < y3 else y3),
    )


@jit_finite
def _intersect(left: Floats, right: Floats, out: Floats) -> None:
    zero: Any = out.dtype.type(0)
    for panel in range(0, len(right), _PANEL):
        for start in range(0, left.shape[1], _DEPTH):
            for i in range(0, len(left), 4):
                a0, a1, a2, a3 = _four_rows(left, i, start)
                for j in range(panel, min(panel + _PANEL, len(right)), 4):
                    b0, b1, b2, b3 = _four_rows(right, j, start)
                    s0 = s1 = s2 = s3 = (zero, zero, zero, zero)
                    for k in range(len(a0)):
                        s0 = _add(s0, a0[k], b0[k], b1[k], b2[k], b3[k])
                        s1 = _add(s1, a1[k], b0[k], b1[k], b2[k], b3[k])
                        s2 = _add(s2, a2[k], b0[k], b1[k], b2[k], b3[k])
                        s3 = _add(s3, a3[k], b0[k], b1[k], b2[k], b3[k])
                    sums = (s0, s1, s2, s3)
                    for row in range(min(4, len(left) - i)):
                        for column in range(min(4, len(right) - j)):
                            out[i + row, j + column] += sums[row][column]
