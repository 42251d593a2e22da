"""Corpora of any size, length and format, cut from a folder with a subfolder of speech a voice."""

import csv
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.grid.shapes import Shape
from utterkin.foundations.compute import current
from utterkin.input.audio.streams import blocks
from utterkin.input.corpora.corpus import read_corpus
from utterkin.input.recording import RATE

# As recorders and editors save them: the rate, and soundfile's format and subtype.
FORMS = {
    "wav": (44100, "WAV", "PCM_16"),
    "flac": (44100, "FLAC", "PCM_16"),
    "mp3": (44100, "MP3", "MPEG_LAYER_III"),
    "opus": (48000, "OGG", "OPUS"),
}
_STEREO_FROM_S = 60
_SESSIONS = 10


class Source:
    """Each voice's recordings end to end. Files that are already in `folder` are used again."""

    def __init__(self, speech: Path, folder: Path) -> None:
        corpus, self._folder = read_corpus(speech), folder
        self._voices = {name: [] for name in sorted(set(corpus.labels))}
        for recording, name in zip(corpus.recordings, corpus.labels, strict=True):
            self._voices[name] += blocks(recording)
        self._voices = {name: np.concatenate(parts) for name, parts in self._voices.items()}

    def manifest(self, shape: Shape) -> Path:
        """With the columns path, label and session. A smaller corpus begins a larger one."""
        folder, names = self._folder / f"{shape.seconds:g}-{shape.form}", list(self._voices)
        folder.mkdir(parents=True, exist_ok=True)
        rows = [
            (f"{at}.{shape.form}", names[at % len(names)], at // len(names) % _SESSIONS)
            for at in range(shape.count)
        ]
        missing = (at for at, row in enumerate(rows) if not (folder / row[0]).exists())
        list(current().map(lambda at: self._write(folder / rows[at][0], at, shape), missing))
        path = folder / f"{shape.count}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("path", "label", "session"), *rows])
        return path

    def _write(self, path: Path, number: int, shape: Shape) -> None:
        voice = list(self._voices.values())[number % len(self._voices)]
        (rate, container, subtype), rng = FORMS[shape.form], np.random.default_rng(number)
        gains = [0.7, 0.5] if shape.seconds >= _STEREO_FROM_S else [0.7]
        draft = path.with_suffix(".part")
        with soundfile.SoundFile(draft, "w", rate, len(gains), subtype, format=container) as file:
            # A minute at a time, from another place and at another speed, so that none repeats.
            for begin in np.arange(0, shape.seconds, 60):
                speed = rng.uniform(0.9, 1.1)
                size = round(min(60, shape.seconds - begin) * RATE * speed)
                part = voice.take(rng.integers(len(voice)) + np.arange(size), mode="wrap")
                part = soxr.resample(part, RATE * speed, rate, "LQ")
                part += 3e-4 * rng.standard_normal(len(part), np.float32)
                file.write(part[:, None] * np.float32(gains))
        draft.rename(path)
