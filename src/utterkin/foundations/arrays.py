"""One spelling for NumPy arrays and PyTorch tensors, so that each formula is written once."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = Any  # a NumPy array or a PyTorch tensor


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


def to_numpy(array: Array) -> NDArray[Any]:
    return array if isinstance(array, np.ndarray) else np.asarray(array.cpu())
