"""The front ends that a recipe can name."""

from collections.abc import Callable
from typing import Literal

from utterkin.foundations.arrays import Floats
from utterkin.frames.cepstra import Cepstra
from utterkin.frames.prosody import prosody

# "encoder" is a pretrained model's layers, and "given" is frames that the user brings.
FrontEnd = Literal[
    "mfcc", "coarse-cepstra", "cepstra", "rich-cepstra", "prosody", "encoder", "given"
]

# The default's cepstra stop short of 8 kHz, where resamplers differ.
_CEPSTRA = {
    "mfcc": Cepstra(),
    "coarse-cepstra": Cepstra(count=7, bands=20, high_hz=7200.0),
    "cepstra": Cepstra(high_hz=7200.0),
    "rich-cepstra": Cepstra(count=24, bands=48, high_hz=7200.0),
}

# One frame every 10 ms, with log energy last.
FRAME_LEVEL: dict[str, Callable[[Floats], Floats]] = {**_CEPSTRA, "prosody": prosody}
STATIC_WIDTHS = {name: each.count + 1 for name, each in _CEPSTRA.items()} | {"prosody": 4}
