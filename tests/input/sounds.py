"""Sounds and files for the tests of input."""

import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from scipy import signal

from utterkin.input.audio.streams import blocks
from utterkin.input.corpora.sources import recordings


def voice(seed=0, seconds=1.5, rate=16000):
    """A vowel whose pitch and loudness wander: 16-bit samples with nothing above 3 kHz."""
    random = np.random.default_rng(seed)
    time = np.arange(round(seconds * rate)) / rate
    knots = np.linspace(0, seconds, 2 + int(5 * seconds))
    pitch = np.interp(time, knots, random.uniform(100, 200, len(knots)))
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    wave = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 15))
    level = np.interp(time, knots, random.uniform(0.2, 1, len(knots)))
    return (6000 * wave * level * signal.windows.tukey(len(time), 0.05)).astype(np.int16)


def write(path, samples, rate=16000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.run([program, *arguments], check=True, capture_output=True).stdout


def encode(source, target, options=""):
    """Options that end in `-` write through a pipe, which leaves the header without a length."""
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-i", source, *options.split()]
    if options.endswith(" -"):
        target.write_bytes(run(*command))
    else:
        run(*command, target)
    return target


def read(item, channel=None):
    (recording,) = recordings(item, channel=channel).recordings
    return np.concatenate(list(blocks(recording)))


def agreement(one, other):
    """The correlation at the best alignment."""
    peak = signal.correlate(one, other, method="fft").max()
    return peak / np.linalg.norm(one) / np.linalg.norm(other)
