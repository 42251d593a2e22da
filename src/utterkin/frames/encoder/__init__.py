"""Frames from every layer of a pretrained speech model."""

import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from utterkin.foundations.arrays import Floats
from utterkin.foundations.errors import UsageError, require
from utterkin.frames.encoder.checkpoints import digest_of, find_checkpoint
from utterkin.input.recording import RATE

if TYPE_CHECKING:
    from utterkin.frames.encoder.networks import Network

_LONGEST_CHUNK = 30 * RATE
_loading = threading.Lock()


@dataclass(frozen=True)
class Encoder:
    """A loaded model. Threads may share it; each call uses one core."""

    digest: str
    layers: int
    width: int
    device: str
    _network: "Network" = field(repr=False)

    def frames(self, signal: Floats) -> list[Floats]:
        """The (T', width) hidden states of each layer, 50 a second, the input embedding first."""
        return list(_states(self._network, self.device, signal))

    def summaries(self, signals: Iterable[Floats]) -> list[Floats]:
        """For each signal, (layers, 2 * width): each layer's mean over time, then its deviation."""
        every = (_states(self._network, self.device, signal) for signal in signals)
        return [np.hstack([states.mean(axis=1), states.std(axis=1)]) for states in every]


def load_encoder(
    name_or_folder: str | os.PathLike[str], *, device: str = "cpu", digest: str | None = None
) -> Encoder:
    """A Whisper, wav2vec 2.0, HuBERT or WavLM model, from the Hugging Face hub or a folder.

    It is loaded once in a process. With `digest`, any other weights are refused.
    """
    name = os.fspath(name_or_folder)
    with _loading:
        require("torch", "encoder")
        require("transformers", "encoder")
        folder = find_checkpoint(name)
        found = digest_of(folder)
        if digest not in (None, found):
            raise UsageError(
                f"The encoder {name} has other weights than the model was trained with "
                f"(SHA-256 {found[:12]}, not {str(digest)[:12]}). "
                "Use the original weights, or train the model again."
            )
        return _loaded(name, folder, found, device)


@cache
def _loaded(name: str, folder: Path, digest: str, device: str) -> Encoder:
    import torch

    from utterkin.frames.encoder.networks import load_network, single_threaded_torch

    try:
        with single_threaded_torch:
            network = load_network(folder, torch.device(device))
        layers, _, width = _states(network, device, np.zeros(RATE // 20, np.float32)).shape
    except Exception as error:  # Damaged files and absent devices raise errors of many types.
        reason = " ".join(str(error).split())[:200].rstrip(".")
        raise UsageError(f"The encoder {name} cannot be loaded on {device}: {reason}.") from error
    return Encoder(digest, layers, width, device, network)


def _states(network: "Network", device: str, signal: Floats) -> Floats:
    """(layers, T', width). Each clip runs alone, so none can affect another."""
    import torch

    from utterkin.frames.encoder.networks import single_threaded_torch

    # Equal chunks, so that none is a sliver without context.
    chunks = np.array_split(signal, max(-(-len(signal) // _LONGEST_CHUNK), 1))
    with single_threaded_torch, torch.inference_mode():
        states = [
            torch.stack(network(torch.tensor(np.ascontiguousarray(chunk, np.float32)).to(device)))
            for chunk in chunks
        ]
        return torch.cat(states, dim=1).cpu().numpy()
