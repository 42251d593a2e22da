"""Features that the user made elsewhere: `.npy` files or arrays of (frames, features)."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from utterkin.foundations.arrays import Floats
from utterkin.foundations.errors import RecordingError
from utterkin.input.limits import MAX_FRAME_BYTES
from utterkin.input.recording import FrameArray, Recording, opened


def read_frames(recording: Recording) -> Floats:
    """Finite float32 features, as (frames, features)."""
    if not recording.is_whole:
        raise RecordingError("frames of features have no times or channels to select")
    array = _array(recording)
    if array.dtype.kind not in "fiub":
        raise RecordingError(f"its frames are {array.dtype}, not real numbers")
    if array.ndim != 2:
        raise RecordingError(f"it has shape {array.shape}, not (frames, features)")
    if not array.size:
        raise RecordingError(f"it holds no frames: its shape is {array.shape}")
    if 4 * array.size > MAX_FRAME_BYTES:
        raise RecordingError(f"its frames exceed the limit of {MAX_FRAME_BYTES >> 30} GiB")
    with np.errstate(over="ignore"):
        frames = np.array(array, np.float32, order="C")
    if not np.isfinite(frames).all():
        raise RecordingError("its frames hold NaN or infinite values")
    if max(frames.max(), -frames.min()) > 1e12:  # scores are sums of squares, in single precision
        raise RecordingError("its frames hold values beyond ±1e12; rescale them")
    return frames


def _array(recording: Recording) -> NDArray[Any]:
    source = recording.source
    if isinstance(source, FrameArray):
        try:
            return np.asarray(source.array)
        except (ValueError, TypeError, RuntimeError) as error:
            raise RecordingError(f"its frames do not form an array ({error})") from error
    if not isinstance(source, Path):
        raise RecordingError("it holds audio, not frames of features")
    with opened(source):
        try:
            # Mapping never unpickles, and checks the header against the size before allocating.
            return np.lib.format.open_memmap(source, mode="r")
        except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
            raise RecordingError(f"it is not a whole .npy file of numbers ({error})") from error
