"""The families of pretrained network. Importing this loads PyTorch and transformers."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias, cast

import torch
import transformers
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from utterkin.frames.encoder.checkpoints import PROCESSOR_FILES, weight_files
from utterkin.input.recording import RATE

# From at most 30 s of samples to the (frames, width) hidden states of every layer.
Network: TypeAlias = Callable[[Tensor], list[Tensor]]

_SHORTEST = 400  # samples in the first frame of either family


def load_network(folder: Path, device: torch.device) -> Network:
    """The network in `folder`. A ValueError says why it is not one that can be used."""
    with _quietly():
        settings, _ = transformers.PretrainedConfig.get_config_dict(str(folder))
        family = settings.get("model_type")
        if family not in _FAMILIES:
            raise ValueError(f"its type is {family}, and not one of {', '.join(_FAMILIES)}")
        config = transformers.AutoConfig.for_model(**settings)
        network = _FAMILIES[family](folder, config, device)
    return lambda samples: network(functional.pad(samples, (0, max(_SHORTEST - len(samples), 0))))


def _whisper(folder: Path, config: Any, device: torch.device) -> Network:
    from transformers.models.whisper.modeling_whisper import WhisperEncoder

    config._attn_implementation = "sdpa"
    with torch.device("meta"):
        model: Any = WhisperEncoder(config)
    weights = {}
    for path in weight_files(folder):
        with safe_open(path, "pt") as file:
            for key in file.keys():  # noqa: SIM118  # It is not a dictionary.
                if key.removeprefix("model.").startswith("encoder."):
                    weights[key.partition("encoder.")[2]] = file.get_tensor(key).float()
    model.load_state_dict(weights, assign=True)
    _prepare(model, device)
    mel = cast(Any, transformers.WhisperFeatureExtractor)(feature_size=config.num_mel_bins)
    filters = torch.tensor(mel.mel_filters.T, dtype=torch.float32, device=device)
    taper = torch.hann_window(mel.n_fft, device=device)

    # The model's own forward pass insists on 30 s of input, and would attend to the padding.
    def network(samples: Tensor) -> list[Tensor]:
        spectra = torch.stft(samples, mel.n_fft, mel.hop_length, window=taper, return_complex=True)
        bands = (filters @ spectra[:, :-1].abs().square()).clamp(min=1e-10).log10()
        bands = (torch.maximum(bands, bands.max() - 8) + 4) / 4
        state = functional.gelu(model.conv2(functional.gelu(model.conv1(bands[None])))).mT
        states = [state.contiguous() + model.embed_positions.weight[: state.shape[1]]]
        for layer in model.layers:
            states.append(layer(states[-1], None))
        states[-1] = model.layer_norm(states[-1])
        return [state[0] for state in states]

    return network


def _wav2vec(folder: Path, config: Any, device: torch.device) -> Network:
    config.add_adapter = False  # It follows the last layer, and would change the rate of frames.
    model, report = transformers.AutoModel.from_pretrained(
        folder,
        config=config,
        dtype=torch.float32,
        use_safetensors=True,
        trust_remote_code=False,
        local_files_only=True,
        output_loading_info=True,
    )
    # A missing weight would be left at random. This one serves only in training.
    if missing := set(report["missing_keys"]) - {"masked_spec_embed"}:
        raise ValueError(f"it has no weights for {min(missing)}")
    # WavLM's attention reads the weights of its projections directly.
    _prepare(model, device, keep="attention" if config.model_type == "wavlm" else None)
    extractor = cast(Any, transformers.Wav2Vec2FeatureExtractor)()
    if any((folder / name).is_file() for name in PROCESSOR_FILES):
        extractor = extractor.from_pretrained(folder)
    if extractor.sampling_rate != RATE:
        raise ValueError(f"it takes audio at {extractor.sampling_rate} Hz, and not {RATE}")

    def network(samples: Tensor) -> list[Tensor]:
        if extractor.do_normalize:
            samples = functional.layer_norm(samples, samples.shape, eps=1e-7)
        output = model(samples[None], output_hidden_states=True)
        # Releases differ on whether the last of the hidden states has had the final layer norm.
        return [state[0] for state in (*output.hidden_states[:-1], output.last_hidden_state)]

    return network


_FAMILIES = {"whisper": _whisper, "wav2vec2": _wav2vec, "hubert": _wav2vec, "wavlm": _wav2vec}


class _PackedLinear(nn.Module):
    """A linear layer laid out once for oneDNN, so that one short clip runs as fast as a batch."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 256)
        self.bias = linear.bias

    def forward(self, rows: Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(rows, self.packed, self.bias, "none", [], "")


def _prepare(model: nn.Module, device: torch.device, keep: str | None = None) -> None:
    """Ready `model` for inference, packing its linear layers except those directly in `keep`."""
    model.eval().requires_grad_(False).to(device)
    # These operators are the ones that torch.compile emits, and not every build has them.
    can_pack = (
        device.type == "cpu"
        and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )
    for path, parent in list(model.named_modules()):
        for name, child in list(parent.named_children()):
            if can_pack and isinstance(child, nn.Linear) and path.rpartition(".")[2] != keep:
                setattr(parent, name, _PackedLinear(child))


@contextmanager
def _quietly() -> Iterator[None]:
    logging: Any = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


class _SingleThreadedTorch:
    """One PyTorch thread for each of ours.

    The setting belongs to the calling thread, but new threads inherit the latest one. So only the
    first of several overlapping users can tell what the host had chosen.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            threads = torch.get_num_threads()  # A thread inherits at its first use, so use it now.
            if self._users == 0:
                self._threads = threads
            self._users += 1
            torch.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            torch.set_num_threads(self._threads)


single_threaded_torch = _SingleThreadedTorch()
