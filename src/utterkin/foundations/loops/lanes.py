"""Sixteen float32 values as one Numba value, for loops that do not vectorise by themselves.

The compiler does not vectorise an FFT, say, as it cannot prove that the rows of a butterfly
are distinct. LLVM maps these vectors to whatever registers the processor has. They support
`+ - * /` with each other and with plain numbers, and exist only inside `jit` functions.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from utterkin.foundations.arrays import Floats
from utterkin.foundations.loops.jit import also_compiled, inlined

LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


@also_compiled
def tiles(rows: int, columns: int) -> Floats:
    """An unfilled matrix, its columns rounded up to whole vectors that each fill a cache line."""
    columns += -columns % LANES
    memory = np.empty(rows * columns + LANES, np.float32)
    start = -(np.int64(memory.ctypes.data) // memory.itemsize) % LANES
    return memory[start : start + rows * columns].reshape(rows, columns)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = cgutils.get_item_pointer(context, builder, signature.args[0], matrix, arguments[1:3])
    return builder.bitcast(row, _VECTOR.as_pointer())


def _is_matrix(kind: Any) -> bool:
    return bool(kind.dtype == types.float32 and kind.ndim == 2 and kind.layout == "C")


def _load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_lanes(matrix, types.intp, types.intp), generate) if _is_matrix(matrix) else None


def _store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """`matrix[row, column : column + LANES] = value`, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = _as_vector(context, builder, arguments[3], value)
        builder.store(vector, _address(context, builder, signature, arguments), align=4)

    signature = types.void(matrix, types.intp, types.intp, value)
    return (signature, generate) if _is_matrix(matrix) else None


def _spread(_: Any, number: Any) -> Any:
    """`number` in every lane."""
    return _lanes(number), lambda context, builder, _, arguments: _as_vector(
        context, builder, arguments[0], number
    )


def _reaching(_: Any, values: Any, least: Any) -> Any:
    """A bit for each lane, set where its value is `least` or more."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bound = _as_vector(context, builder, arguments[1], least)
        bits = builder.bitcast(builder.fcmp_ordered(">=", arguments[0], bound), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(values, least), generate


def _select_larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _larger(_: Any, left: Any, right: Any) -> Any:
    """Lane by lane."""
    return _lanes(left, right), lambda _, builder, __, given: _select_larger(builder, *given)


def _root(_: Any, values: Any) -> Any:
    """The square root of each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.sqrt.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return _lanes(values), generate


def _highest(_: Any, values: Any) -> Any:
    """The largest value of any lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (best,), index = arguments, ir.IntType(32)
        for step in (8, 4, 2, 1):
            swap = ir.VectorType(index, LANES)([index(lane ^ step) for lane in range(LANES)])
            best = _select_larger(builder, best, builder.shuffle_vector(best, best, swap))
        return builder.extract_element(best, index(0))

    return types.float32(values), generate


def _lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(bits), lambda _, builder, __, given: builder.cttz(given[0], cgutils.true_bit)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return _lanes if _lanes in (left, right) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (
            _as_vector(context, builder, value, kind)
            for value, kind in zip(arguments, signature.args, strict=True)
        )
        return getattr(builder, instruction)(left, right, flags=["contract", "reassoc"])

    type_callable(operation)(lambda _: result_type)
    for kinds in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        lower_builtin(operation, *kinds)(generate)


load, store, spread = intrinsic(_load), intrinsic(_store), intrinsic(_spread)
reaching, lowest_bit = intrinsic(_reaching), intrinsic(_lowest_bit)
larger, highest, root = intrinsic(_larger), intrinsic(_highest), intrinsic(_root)
_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@inlined
def largest(matrix: Floats, row: int) -> np.float32:
    """Of a whole row. The compiler does not vectorise a running maximum."""
    whole, lanes = matrix.shape[1] - matrix.shape[1] % LANES, spread(matrix[row, 0])
    for first in range(0, whole, LANES):
        lanes = larger(lanes, load(matrix, row, first))
    best: np.float32 = highest(lanes)
    for column in range(whole, matrix.shape[1]):
        best = matrix[row, column] if matrix[row, column] > best else best
    return best
