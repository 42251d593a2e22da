"""One spelling for NumPy arrays and PyTorch tensors, so that each formula is written once."""

from functools import cache
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = Any  # a NumPy array or a PyTorch tensor


# Once glibc has freed a block this large, it keeps smaller ones for use again. Until then each
# temporary array is mapped afresh, and the page faults can take a third of the time.
np.empty(2**24, np.uint8)


def namespace(array: Array) -> Any:
    """The array API functions that suit `array`."""
    if isinstance(array, np.ndarray):
        return np
    from array_api_compat import array_namespace

    return array_namespace(array)


def beside(array: Array, values: Array) -> Array:
    """`values` on the device of `array`, in their own type."""
    return namespace(array).asarray(values, device=array.device)


def like(array: Array, values: Array) -> Array:
    """`values` on the device, and in the type, of `array`."""
    return namespace(array).asarray(values, dtype=array.dtype, device=array.device)


def on_gpu(array: Array) -> bool:
    """Whether Triton kernels can take it."""
    return getattr(array, "is_cuda", False) and array.itemsize == 4 and _has_triton()


@cache
def _has_triton() -> bool:
    return find_spec("triton") is not None  # PyTorch brings it on Linux alone


def to_numpy(array: Array) -> NDArray[Any]:
    return array if isinstance(array, np.ndarray) else np.asarray(array.cpu())


def row_by_row(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, rounded alike whatever other rows are in the batch."""
    return (rows[:, None, :] @ like(rows, matrix))[:, 0]


def unit_rows(rows: Array) -> Array:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    xp = namespace(rows)
    return rows / xp.clip(xp.sqrt(xp.vecdot(rows, rows)), 1e-20, None)[..., None]


def indices_by(keys: Integers) -> list[Integers]:
    """The positions of each distinct key, in order of key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []
