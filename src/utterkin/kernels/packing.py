"""Long codes for a dot product at a byte a number, since rounding errors cancel in the sum.

Packed codes are a vector of records with a `code` and its `scale`, so they slice and join as any
array does. They take a quarter of the memory, and on many processors a third of the time.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from utterkin.foundations.arrays import Array, Floats
from utterkin.foundations.loops.byte_products import Bytes, byte_products
from utterkin.foundations.loops.jit import jit_finite

Packed = NDArray[np.void]

LEAST_LENGTH = 1024  # a kernel of unit codes this long moves by a few thousandths at most


def is_packed(codes: Array) -> bool:
    return isinstance(codes, np.ndarray) and codes.dtype.names is not None


def records(values: Bytes, scales: Floats) -> Packed:
    out = _blank(*values.shape)
    out["code"], out["scale"] = values, scales
    return out


def packed(codes: Array) -> Packed:
    if is_packed(codes):
        return np.asarray(codes)
    out = _blank(*codes.shape)
    _round(np.ascontiguousarray(codes, np.float32), out["code"], out["scale"])
    return out


def unpacked(codes: Array) -> Array:
    """As floats. Any that are not packed stay as they are."""
    if not is_packed(codes):
        return codes
    return np.multiply(codes["code"], codes["scale"][:, None], dtype=np.float32)


def packed_products(left: Packed, right: Packed) -> Floats:
    products = byte_products(left["code"], right["code"])
    products *= left["scale"][:, None] * right["scale"]
    return products


def _blank(rows: int, length: int) -> Packed:
    layout: Any = [("code", np.int8, (length,)), ("scale", np.float32)]
    return np.empty(rows, np.dtype(layout, align=True))


@jit_finite
def _round(codes: Floats, values: Bytes, scales: Floats) -> None:
    for row in range(len(codes)):
        code, out, peak = codes[row], values[row], np.float32(1e-20)
        for k in range(len(code)):
            peak = abs(code[k]) if abs(code[k]) > peak else peak
        scales[row], gain = peak / 127, np.float32(127) / peak
        for k in range(len(code)):
            out[k] = np.int8(np.int32(np.rint(code[k] * gain)))
