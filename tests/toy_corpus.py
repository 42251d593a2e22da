"""A corpus of half-second synthetic vowels, and recipes that learn it in an instant.

The class of a vowel is the way its pitch and its first resonance glide. Its speaker sets the base
pitch and two further resonances.
"""

import csv
from dataclasses import replace

import numpy as np
import soundfile

from utterkin.frames.features import Features
from utterkin.kernels import Fisher, SegmentPyramid
from utterkin.learners.base import Ridge
from utterkin.tasks.recipe import Recipe, View

RATE = 16000
GLIDES = {"fall": -1.0, "level": 0.0, "rise": 1.0}

QUICK = Recipe(
    "quick",
    (
        View("fisher", Fisher(4), Features(("cepstra",), standardise=True)),
        View("pyramid", SegmentPyramid(components=8), Features(("prosody",), standardise=True)),
    ),
    Ridge(),
)


def linear_time(rank):
    """QUICK, forced on to Nyström features."""
    return replace(QUICK, learner=Ridge(exact_rows=0, rank=rank))


def vowel(glide, speaker, take, seconds=0.5):
    voice, chance = np.random.default_rng(speaker), np.random.default_rng([speaker, take])
    time = np.linspace(-1, 1, round(seconds * RATE * chance.uniform(0.9, 1.1)))
    pitch = voice.uniform(110, 210) * chance.uniform(0.97, 1.03) * 1.25 ** (glide * time)
    numbers = np.arange(1, 21, dtype=np.float32)[:, None]
    hz = (numbers * pitch).astype(np.float32)
    resonances = 600 * 1.5 ** (glide * time), voice.uniform(1200, 2000), voice.uniform(2200, 3400)
    gains = sum(1 / (1 + ((hz - np.float32(centre)) / 150) ** 2) for centre in resonances)
    phase = (2 * np.pi * np.cumsum(pitch) / RATE).astype(np.float32)
    wave = np.sum(gains * np.sin(numbers * phase), axis=0)
    return (0.3 * wave / np.abs(wave).max() + chance.normal(0, 0.003, len(time))).astype("f4")


def write_sound(path, samples, rate=RATE):
    soundfile.write(path, samples, rate)
    return str(path)


def write_corpus(folder, speakers, takes):
    """Rows with the path, label and speaker of each file written."""
    rows = []
    for speaker in speakers:
        for label, glide in GLIDES.items():
            for _ in range(takes):
                path = write_sound(folder / f"{len(rows)}.wav", vowel(glide, speaker, len(rows)))
                rows.append({"path": path, "label": label, "speaker": f"s{speaker}"})
    return rows


def write_manifest(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def column(rows, name):
    return [row[name] for row in rows]


def probabilities(predictions):
    return np.array([list(each.probabilities.values()) for each in predictions])


def accuracy(model, rows):
    found = model.predict(column(rows, "path"))
    return np.mean([each.label == row["label"] for each, row in zip(found, rows, strict=True)])
