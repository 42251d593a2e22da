"""A large corpus of altered copies of four small ones. A copy keeps its original's group."""

import csv
from pathlib import Path

import numpy as np
import soundfile
import soxr

from utterkin.foundations.compute import current
from utterkin.frames.degrade import with_noise
from utterkin.input.audio.streams import blocks
from utterkin.input.corpora.corpus import read_corpus
from utterkin.input.recording import RATE

SOURCES = {
    "digits": ("digit", "speaker"),
    "emodb": ("emotion", "speaker"),
    "esc10": ("label", "source"),
    "ravdess": ("emotion", "speaker"),
}


def write_corpus(corpora: Path, folder: Path, sizes: list[int]) -> list[Path]:
    """A manifest for each size. Each lists the first recordings of the largest."""
    originals = []
    for name, (label, group) in SOURCES.items():
        corpus = read_corpus(corpora / name / "all.csv", label=label, group=group)
        for recording, *cells in zip(corpus.recordings, corpus.labels, corpus.groups, strict=True):
            originals.append((recording, *(f"{name} {cell}" for cell in cells)))
    originals = [originals[at] for at in np.random.default_rng(0).permutation(len(originals))]
    jobs = ((each[0], range(at, max(sizes), len(originals))) for at, each in enumerate(originals))
    list(current().map(_write_copies, jobs, folder))
    for size in sizes:
        with (folder / f"{size}.csv").open("w", newline="", encoding="utf-8") as file:
            rows = ((f"{at}.wav", *originals[at % len(originals)][1:]) for at in range(size))
            csv.writer(file).writerows([("path", "label", "speaker"), *rows])
    return [folder / f"{size}.csv" for size in sizes]


def _write_copies(job, folder: Path) -> None:
    recording, numbers = job
    missing = [number for number in numbers if not (folder / f"{number}.wav").exists()]
    signal = np.concatenate(list(blocks(recording))) if missing else None
    for number in missing:
        rng = np.random.default_rng(number)
        faster = soxr.resample(signal, RATE * rng.uniform(0.92, 1.08), RATE, "QQ")
        copy = with_noise(faster, rng, snr_db=rng.uniform(20, 50))
        soundfile.write(folder / f"{number}.wav", 0.7 * copy / np.abs(copy).max(), RATE)
