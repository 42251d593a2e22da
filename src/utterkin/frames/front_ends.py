"""The front ends that a recipe can name."""

from collections.abc import Sequence
from typing import Literal

from utterkin.foundations.arrays import Floats
from utterkin.frames.cepstra import Cepstra, all_cepstra
from utterkin.frames.prosody import prosody

# "encoder" is a pretrained model's layers, and "given" is frames that the user brings.
FrontEnd = Literal[
    "mfcc", "coarse-cepstra", "cepstra", "rich-cepstra", "prosody", "encoder", "given"
]

# The default's cepstra stop short of 8 kHz, where resamplers differ.
CEPSTRA = {
    "mfcc": Cepstra(),
    "coarse-cepstra": Cepstra(count=7, bands=20, high_hz=7200.0),
    "cepstra": Cepstra(high_hz=7200.0),
    "rich-cepstra": Cepstra(count=24, bands=48, high_hz=7200.0),
}

# The front ends that give one frame every 10 ms, with log energy last, and its width.
FRAME_LEVEL = {name: each.count + 1 for name, each in CEPSTRA.items()} | {"prosody": 4}


def static_frames(signal: Floats, front_ends: Sequence[str]) -> dict[str, Floats]:
    """For those of the front ends that are `FRAME_LEVEL`."""
    frames = {"prosody": prosody(signal)} if "prosody" in front_ends else {}
    if names := [name for name in front_ends if name in CEPSTRA]:
        found = all_cepstra(signal, tuple(CEPSTRA[name] for name in names))
        frames.update(zip(names, found, strict=True))
    return frames
