"""The front ends that a recipe can name."""

from collections.abc import Callable
from typing import Literal

from utterkin.foundations.arrays import Floats
from utterkin.frames.cepstra import Cepstra
from utterkin.frames.prosody import prosody

# "encoder" is a pretrained model's layers, and "given" is frames that the user brings.
FrontEnd = Literal["mfcc", "cepstra", "rich-cepstra", "prosody", "encoder", "given"]

# One frame every 10 ms, with log energy last. The default's cepstra stop short of 8 kHz, where
# resamplers differ, and have a floor above the noise of 16-bit samples.
FRAME_LEVEL: dict[str, Callable[[Floats], Floats]] = {
    "mfcc": Cepstra(),
    "cepstra": Cepstra(high_hz=7200.0),
    "rich-cepstra": Cepstra(count=20, bands=40, high_hz=7200.0),
    "prosody": prosody,
}
