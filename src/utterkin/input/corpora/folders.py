"""The recordings under a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from utterkin.foundations.errors import DataError, RecordingError
from utterkin.foundations.wording import counted, some
from utterkin.input.corpora.listing import Listing
from utterkin.input.recording import Recording, opened

SUBFOLDER = "folder"

_AUDIO_SUFFIX = re.compile(
    r"\.(wave?|w64|rf64|bwf|flac|aif[fc]?|caf|sph|nist|au|snd|mp[234]|m4[abv]|aac|og[gav]|opus|spx"
    r"|web[ma]|mk[av]|wm[av]|amr|awb|3g[p2a]|mov|avi|ac3|wv|ape|mpe?g|flv)",
    re.I,
)
_HEADERLESS = re.compile(r"\.(raw|pcm|g72[2369]|gsm|[au]law|[au]l|sln\d*|vox)$", re.I)
_AUDIO_CONTENT = re.compile(
    rb"R(IF[FX]|F64)....WAVE|fLaC|OggS|FORM....AIF|caff|NIST_1A|\.snd|ID3[\2-\4]|#!AMR"
    rb"|\xff[\xf1\xf2\xf3\xf9\xfa\xfb\xe2\xe3]|\x1aE\xdf\xa3|0&\xb2u|....ftyp(M4|mp4|iso|3gp|qt)",
    re.S,
)


def read_folder(folder: Path) -> Listing:
    """Every recording at any depth, in order of name, with the top subfolder that it is in."""
    notes: list[str] = []
    base = folder.absolute()
    files = list(_walk(base, (), frozenset(), notes))
    found = [parts for parts in files if _is_audio(base, parts)]
    arrays = [parts for parts in files if parts[-1].lower().endswith(".npy")]
    if found and arrays:
        notes.append(f"Left out {counted(len(arrays), '.npy file')} beside the audio in {folder}.")
    rest = sorted(set(files) - set(found))
    if bare := ["/".join(parts) for parts in rest if _HEADERLESS.search(parts[-1])]:
        notes.append(
            f"Left out {counted(len(bare), 'file')} of audio with no header, such as {bare[0]}."
            " Convert such files to WAV with ffmpeg or sox."
        )
    if not (found := found or arrays):
        others = f" It holds: {some('/'.join(parts) for parts in files)}." if files else ""
        raise DataError(" ".join([f"There are no recordings in {folder}.{others}", *notes]))
    return Listing(
        tuple(Recording(str(folder.joinpath(*parts)), base.joinpath(*parts)) for parts in found),
        {SUBFOLDER: tuple(parts[0] if parts[1:] else "" for parts in found)},
        notes=tuple(notes),
    )


def _walk(
    base: Path, parts: tuple[str, ...], above: frozenset[Path], notes: list[str]
) -> Iterator[tuple[str, ...]]:
    folder = base.joinpath(*parts)
    if (real := folder.resolve()) in above:  # a link back to a folder that holds this one
        return
    try:
        with os.scandir(folder) as scan:
            entries = sorted((entry.name, os.path.isdir(entry)) for entry in scan)  # noqa: PTH112
    except OSError as error:
        notes.append(f"Left out the folder {folder}, which cannot be read: {error.strerror}.")
        return
    for name, is_folder in entries:
        if name.startswith(".") or name == "__MACOSX":
            continue
        if is_folder:
            yield from _walk(base, (*parts, name), above | {real}, notes)
        else:
            yield (*parts, name)


def has_audio_suffix(name: str) -> bool:
    return _AUDIO_SUFFIX.fullmatch(name, max(name.rfind("."), 0)) is not None


def _is_audio(base: Path, parts: tuple[str, ...]) -> bool:
    """By extension, so that a broken file is reported; failing that, by content."""
    if has_audio_suffix(parts[-1]):
        return True
    try:
        with opened(base.joinpath(*parts)) as file:
            return _AUDIO_CONTENT.match(file.read(16)) is not None
    except RecordingError:
        return False
