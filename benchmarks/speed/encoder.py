"""Every layer of Whisper's encoder for some of Emo-DB's clips, in single precision."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.speed.measuring import Row, Setup, difference, quickest
from utterkin.foundations.arrays import Floats
from utterkin.foundations.places.placement import running_on
from utterkin.frames.encoder import load_encoder

_RATE, _PADDED_S = 16000, 30


def measure(setup: Setup) -> Iterator[Row]:
    name = "openai/whisper-tiny" if setup.trial else "openai/whisper-base"
    signals, encoder = setup.signals()[::22], load_encoder(name)
    with running_on() as compute:
        ours, _ = quickest(lambda: list(compute.map(encoder.frames, signals)), setup.repeats(3))

    library: Any = transformers
    extractor = library.WhisperFeatureExtractor.from_pretrained(name)
    model = library.WhisperModel.from_pretrained(name, dtype=torch.float32).encoder

    def stock(signal: Floats) -> Floats:
        bands = extractor(signal, sampling_rate=_RATE, return_tensors="pt").input_features
        with torch.inference_mode():
            return torch.cat(model(bands, output_hidden_states=True).hidden_states).numpy()

    theirs, _ = quickest(lambda: [stock(signal).shape for signal in signals], repeats=1)
    # The two compute the same thing only where there is no padding to attend to.
    full = np.resize(np.concatenate(signals), _PADDED_S * _RATE)
    check = difference(np.stack(encoder.frames(full)), stock(full), 1e-3, "states of a 30 s clip")
    work = f"{name} on {len(signals)} clips"
    yield Row(work, f"transformers, padded to {_PADDED_S} s", ours, theirs, check)
