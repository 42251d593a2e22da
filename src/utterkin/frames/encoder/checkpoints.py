"""Finding a pretrained model's files, and telling one set of weights from another."""

import hashlib
import json
import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from utterkin.foundations.errors import UsageError, require

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_WEIGHTS, _SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"
# A feature extractor saves its settings in the first, and a whole processor in the second.
PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json")
_FILES = ["config.json", *PROCESSOR_FILES, _WEIGHTS, _SHARD_INDEX, "model-*.safetensors"]


def find_checkpoint(name: str) -> Path:
    """The folder `name`, or that of the hub's model, fetched only if it is not on this machine."""
    folder = Path(os.path.expanduser(name))  # noqa: PTH111  # Path's raises on an unknown user.
    if not folder.is_dir():
        if not _HUB_NAME.fullmatch(name):
            raise UsageError(
                f"The encoder {name} is neither a folder nor a name on the Hugging Face hub, "
                "such as openai/whisper-base."
            )
        folder = _from_the_hub(name)
    if not _is_complete(folder):
        raise UsageError(
            f"The encoder {name} lacks config.json or {_WEIGHTS}. Other weight formats can run "
            "code, so they are not read: load the model with transformers and save_pretrained it."
        )
    return folder.absolute()


def weight_files(folder: Path) -> list[Path]:
    if (folder / _WEIGHTS).is_file():
        return [folder / _WEIGHTS]
    shards = json.loads((folder / _SHARD_INDEX).read_bytes())["weight_map"].values()
    return [folder / Path(shard).name for shard in sorted(set(shards))]


def digest_of(folder: Path) -> str:
    """The SHA-256 of the weight files, end to end."""
    try:
        return _digest(tuple((path, path.stat().st_mtime_ns) for path in weight_files(folder)))
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from error


@cache
def _digest(dated_files: tuple[tuple[Path, int], ...]) -> str:
    digest = hashlib.sha256()
    for path, _ in dated_files:
        with path.open("rb") as file:
            while block := file.read(2**20):
                digest.update(block)
    return digest.hexdigest()


def _is_complete(folder: Path) -> bool:
    with suppress(OSError, ValueError, KeyError):
        return all(path.is_file() for path in [folder / "config.json", *weight_files(folder)])
    return False


@cache
def _from_the_hub(name: str) -> Path:
    hub = require("huggingface_hub", "encoder")
    with suppress(OSError, ValueError):
        folder = Path(hub.snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
        if _is_complete(folder):
            return folder
    bars = require("huggingface_hub.utils", "encoder")
    hide = not (sys.stderr and sys.stderr.isatty()) and not bars.are_progress_bars_disabled()
    try:
        if hide:
            bars.disable_progress_bars()
        return Path(hub.snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # The hub's client passes on those of its network library.
        raise UsageError(
            f"The encoder {name} is not a folder, and cannot be fetched from the Hugging Face hub "
            f"({type(error).__name__}). Check the name, then run with a network: "
            f"hf download {name} --include '*.json' --include '*.safetensors'"
        ) from error
    finally:
        if hide:
            bars.enable_progress_bars()
