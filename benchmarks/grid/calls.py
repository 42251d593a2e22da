"""The Python side of the grid, which runs in one long-lived process of its own."""

import logging
import time
from functools import cache
from pathlib import Path

import soundfile
import soxr

import utterkin
from benchmarks.grid.corpus import Source
from benchmarks.grid.shapes import Shape
from benchmarks.speed.measuring import quickest, read_manifest
from utterkin.foundations.compute import current
from utterkin.foundations.places.placement import running_on
from utterkin.input.recording import RATE

logging.getLogger("utterkin").setLevel(logging.ERROR)

_source = cache(Source)


def manifest(speech: Path, folder: Path, shape: Shape) -> Path:
    with running_on():
        return _source(speech, folder).manifest(shape)


def timed(call: str, data: Path) -> float:
    began = time.perf_counter()
    eval(call, {"utterkin": utterkin, "data": data})
    return time.perf_counter() - began


@cache
def floor(data: Path) -> float:
    """Decoding and resampling alone, by libsndfile and soxr, with a file to each core."""
    paths = [row["path"] for row in read_manifest(data)]
    with running_on():
        parts = [paths[at::64] for at in range(64)]
        return quickest(lambda: list(current().map(_decode, parts)), 1)[0]


def _decode(paths: list[str]) -> None:
    for path in paths:
        with soundfile.SoundFile(path) as file:
            stream = soxr.ResampleStream(file.samplerate, RATE, 1)
            for block in file.blocks(min(file.frames, 2**18), dtype="float32", always_2d=True):
                stream.resample_chunk(block[:, 0].copy())
