"""`left @ right.T` for matrices of bytes, which BLAS lacks.

Recent x86 processors multiply and add four bytes in the time of one float (VNNI). On any other,
the bytes go through BLAS as floats, a panel at a time.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

from utterkin.foundations.arrays import Floats
from utterkin.foundations.loops.jit import inlined, jit
from utterkin.foundations.loops.lanes import tiles

Bytes = NDArray[np.int8]

_DEPTH = 4096  # columns a pass: a block of `left` stays in the first cache
_PANEL = 120  # rows of `right` a pass: they stay in the second
_FLOAT_PANEL = 512
_LINE = 64  # bytes
# Bytes in a vector, and the rows of `left` and of `right` whose sums fill the registers.
_SHAPES = {"+avx512vnni": (64, 6, 4), "+avxvnni": (32, 4, 3)}


def byte_products(left: Bytes, right: Bytes) -> Floats:
    if left.shape[1] != right.shape[1]:
        raise ValueError("the codes differ in length")
    if not _shape():
        return through_blas(left, right)
    out = np.zeros((len(left), len(right)), np.float32)
    _, rows, columns = _shape()
    _products(left, right, rows, columns, out)
    return out


def through_blas(left: Bytes, right: Bytes) -> Floats:
    out, floats = np.empty((len(left), len(right)), np.float32), left.astype(np.float32)
    for at in range(0, len(right), _FLOAT_PANEL):
        out[:, at : at + _FLOAT_PANEL] = floats @ right[at : at + _FLOAT_PANEL].astype(np.float32).T
    return out


@cache
def _shape() -> tuple[int, ...]:
    """For the processor that Numba compiles for, which is also the key of its cache."""
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    return next((shape for feature, shape in _SHAPES.items() if feature in features), ())


def _block(_: Any, left: Any, i: Any, right: Any, j: Any, depth: Any, sums: Any) -> Any:
    """`sums[a, b]` = row i + a of `left`, as unsigned, times row j + b of `right`."""
    width, rows, columns = _shape()
    whole, index = ir.IntType(32), ir.IntType(64)
    vector = ir.VectorType(whole, width // 4)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(argument: int, row: Any, column: Any) -> Any:
            kind = signature.args[argument]
            matrix = context.make_array(kind)(context, builder, arguments[argument])
            return cgutils.get_item_pointer(context, builder, kind, matrix, [row, column])

        def loaded(argument: int, offset: int, column: Any) -> Any:
            at = address(argument, builder.add(arguments[argument + 1], index(offset)), column)
            return builder.load(builder.bitcast(at, vector.as_pointer()), align=width)

        def call(name: str, result: Any, *given: Any) -> Any:
            kind = ir.FunctionType(result, [vector] * len(given))
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given)

        pairs = [(a, b) for a in range(rows) for b in range(columns)]
        totals = {pair: cgutils.alloca_once_value(builder, vector(None)) for pair in pairs}
        with cgutils.for_range_slice(builder, index(0), arguments[4], index(width)) as (column, _):
            rights = [loaded(2, b, column) for b in range(columns)]
            for a, b in pairs:
                given = builder.load(totals[a, b]), loaded(0, a, column), rights[b]
                added = call(f"llvm.x86.avx512.vpdpbusd.{8 * width}", vector, *given)
                builder.store(added, totals[a, b])
        for a, b in pairs:
            total = call(
                f"llvm.vector.reduce.add.v{width // 4}i32", whole, builder.load(totals[a, b])
            )
            builder.store(total, address(5, index(a), index(b)))

    return types.void(left, types.intp, right, types.intp, types.intp, sums), generate


_multiply_block = intrinsic(_block)


@inlined
def _lay_out(given: Bytes, start: int, depth: int, flip: int, out: Bytes, sums: Any) -> None:
    """Columns from `start` on whole cache lines, padded with zeros, and each row's sum."""
    for row in range(len(given)):
        source, target, total = given[row, start : start + depth], out[row], np.int32(0)
        for k in range(len(source)):
            target[k] = source[k] ^ np.int8(flip)
            total = np.int32(total + source[k])
        for k in range(len(source), depth):
            target[k] = 0
        sums[row] = total


@jit
def _products(left: Bytes, right: Bytes, rows: int, columns: int, out: Floats) -> None:
    passes = (left.shape[1] + _DEPTH - 1) // _DEPTH
    depth = (left.shape[1] + _LINE * passes - 1) // (_LINE * passes) * _LINE
    # The instruction takes one side unsigned, so 128 is added to it and its effect taken off.
    unsigned = tiles(len(left) + rows, depth // 4).view(np.int8)
    panel = tiles(_PANEL, depth // 4).view(np.int8)
    sums, block = np.empty(max(len(left), _PANEL), np.int32), np.empty((rows, columns), np.int32)
    for start in range(0, left.shape[1], depth):
        _lay_out(left, start, depth, -128, unsigned, sums)
        for first in range(0, len(right), _PANEL):
            count = min(_PANEL, len(right) - first)
            _lay_out(right[first : first + count], start, depth, 0, panel, sums)
            for i in range(0, len(left), rows):
                for j in range(0, count, columns):
                    _multiply_block(unsigned, i, panel, j, depth, block)
                    for a in range(min(rows, len(left) - i)):
                        for b in range(min(columns, count - j)):
                            out[i + a, first + j + b] += block[a, b] - 128 * sums[j + b]
