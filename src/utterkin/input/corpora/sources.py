"""Whatever is given as audio to be labelled, as one recording for each input."""

import os
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from utterkin.foundations.errors import UsageError
from utterkin.input.corpora import manifests
from utterkin.input.corpora.corpus import Corpus
from utterkin.input.corpora.folders import read_folder
from utterkin.input.corpora.listing import Listing
from utterkin.input.recording import FrameArray, Recording, Samples


def recordings(items: Any, *, channel: int | None = None) -> Corpus:
    """An unlabelled corpus of one item, or of several in their order.

    An item is a file, a folder, a manifest, bytes, a binary file object, `(samples, rate)` or a
    `Recording`. One that is missing or unusable keeps its place, and fails when it is read.
    """
    several = [items] if _is_one(items) else items
    parts = [_listing(item, number) for number, item in enumerate(several, 1)]
    names = dict.fromkeys(name for part in parts for name in part.columns)
    return Corpus(
        tuple(recording for part in parts for recording in part.recordings),
        {
            name: tuple(cell for part in parts for cell in part.columns.get(name, [""] * len(part)))
            for name in names
        },
        notes=tuple(note for part in parts for note in part.notes),
    ).with_channel(channel)


def _is_one(items: Any) -> bool:
    if isinstance(items, str | bytes | bytearray | memoryview | Mapping) or hasattr(items, "read"):
        return True
    if hasattr(items, "dtype"):  # An array of samples is one item; an array of paths is several.
        return getattr(items.dtype, "kind", "f") not in "OUT" and str(items.dtype) != "String"
    return _pair(items) is not None or not isinstance(items, Iterable) or hasattr(items, "columns")


def _pair(item: Any) -> Samples | None:
    """`(samples, rate)`, or `(rate, samples)` as SciPy and Gradio give them."""
    if isinstance(item, tuple | list) and len(item) == 2:
        for samples, rate in (item, item[::-1]):
            if isinstance(rate, Real) and not isinstance(samples, str | bytes | os.PathLike):
                return Samples(samples, float(rate))
    return None


def _listing(item: Any, number: int) -> Listing:
    if isinstance(item, Listing):
        return item
    if hasattr(item, "columns"):
        return manifests.read_rows(item)
    if isinstance(item, str | os.PathLike):
        path = Path(item)
        if item and os.path.isdir(path):  # noqa: PTH112  # Path.is_dir raises on overlong names.
            return read_folder(path)
        if path.suffix.lower() in manifests.SUFFIXES and os.path.lexists(path):
            return manifests.read_manifest(path)
    return Listing((_recording(item, number),))


def _recording(item: Any, number: int) -> Recording:
    if isinstance(item, Recording):
        return item
    if isinstance(item, str | os.PathLike):
        return Recording(os.fspath(item), Path(item).absolute())
    if isinstance(item, bytes | bytearray | memoryview):
        return Recording(f"<bytes {number}>", bytes(item))
    if hasattr(item, "read"):
        name = getattr(item, "name", None)
        return Recording(name if isinstance(name, str) else f"<file {number}>", _content(item))
    source = item if isinstance(item, Samples | FrameArray) else _pair(item)
    return Recording(f"<array {number}>", source or Samples(item, None))


def _content(file: Any) -> bytes:
    advice = "Give a file that is open in binary mode, 'rb'."
    try:
        # A buffer that was just written stands at its end.
        if getattr(file, "seekable", bool)():
            file.seek(0)
        content = file.read()
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {file!r}: {error}. {advice}") from error
    if not isinstance(content, bytes):
        raise UsageError(f"{file!r} gives text. {advice}")
    return content
