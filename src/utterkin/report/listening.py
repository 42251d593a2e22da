"""The worst mistakes, each with an address that a browser can play."""

import base64
import io
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np
import soundfile

from utterkin.foundations.errors import RecordingError
from utterkin.input.audio.streams import blocks
from utterkin.input.recording import RATE, Recording
from utterkin.report import wording
from utterkin.tasks.evaluation.results import Evaluation

MOST_MISTAKES = 12
EMBEDDED_S = 15

_COMPRESSION = 0.85  # 32 kbit/s, so that all the excerpts together take under 1 MB of the page


@dataclass(frozen=True)
class Mistake:
    recording: Recording
    group: str
    truth: str
    answer: str
    size: str  # the model's confidence, or a regression's error
    address: str | None


def worst_mistakes(result: Evaluation, folder: Path, embed: bool) -> list[Mistake]:
    """The surest wrong answers or the largest errors, for a page that is kept in `folder`."""
    if result.task == "regression":
        sizes, name = np.abs(result.predicted - result.truth), "mae"
    else:
        sizes, name = result.answers.max(axis=1) * (result.predicted != result.truth), "share"
    return [
        Mistake(
            item,
            result.group_names[at],
            *wording.truth_and_answer(result, at),
            wording.figure(sizes[at], name),
            _excerpt(item) if embed else _link(item, folder),
        )
        for at in np.argsort(-sizes, kind="stable")[:MOST_MISTAKES].tolist()
        if sizes[at]
        for item in [result.items[at]]
    ]


def _link(recording: Recording, folder: Path) -> str | None:
    """Relative, so that the page and the corpus can move together."""
    if recording.file is None or recording.holds_frames:
        return None
    file = recording.file.parent.resolve() / recording.file.name
    try:
        address = quote(os.fsencode(Path(os.path.relpath(file, folder)).as_posix()))
    except ValueError:  # on another drive
        address = file.as_uri()
    if not recording.start and recording.end is None:
        return address
    end = "" if recording.end is None else f",{recording.end:.3f}"
    return f"{address}#t={recording.start or 0:.3f}{end}"


def _excerpt(recording: Recording) -> str | None:
    """The opening of the cut and channel that the model heard, as MP3, which any browser plays."""
    heard = np.empty(0, np.float32)
    try:
        for block in blocks(recording):
            heard = np.concatenate([heard, block])[: EMBEDDED_S * RATE]
            if len(heard) == EMBEDDED_S * RATE:
                break
    except RecordingError:
        return None
    file, samples = io.BytesIO(), heard / max(1.0, np.abs(heard).max())
    soundfile.write(
        file, samples, RATE, format="MP3", bitrate_mode="CONSTANT", compression_level=_COMPRESSION
    )
    return f"data:audio/mpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
