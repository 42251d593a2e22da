"""Time the CUDA path on synthetic frames, and check it against the CPU's answers."""

import time

import numpy as np
import torch

import utterkin
from benchmarks.markdown import table
from utterkin.foundations.places.placement import running_on
from utterkin.input.corpora.corpus import Corpus
from utterkin.input.recording import FrameArray, Recording
from utterkin.kernels.comparisons import Intersection, gram
from utterkin.vocabularies.mixture import fit_mixture, maximise
from utterkin.vocabularies.sample import Sample

SPEAKERS, PIECES, PIECE_FRAMES, WIDTH = 122, 6, 3000, 39  # three minutes a speaker


def seconds(work, runs=5):
    """The least of several runs after a warm-up, and the warm-up's time."""
    times = []
    for _ in range(runs + 1):
        torch.cuda.synchronize()
        began = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return min(times[1:]), times[0]


def voices(pieces, frames, seed):
    """Frames around 200 shared centres, which each speaker shifts a little."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    centres = fixed.normal(0, 1, (200, WIDTH)) + fixed.normal(0, 0.15, (SPEAKERS, 200, WIDTH))
    labels = np.repeat(np.arange(SPEAKERS), pieces)
    arrays = [
        own[rng.integers(200, size=frames)] + rng.normal(0, 1, (frames, WIDTH))
        for own in centres[labels]
    ]
    items = tuple(
        Recording(str(at), FrameArray(a.astype(np.float32))) for at, a in enumerate(arrays)
    )
    return Corpus(items, {"speaker": tuple(map(str, labels))}, label_column="speaker")


def agreement(first, second):
    same = np.mean([a.label == b.label for a, b in zip(first, second, strict=True)])
    gaps = [
        abs(p - b.probabilities[name])
        for a, b in zip(first, second, strict=True)
        for name, p in a.probabilities.items()
    ]
    return f"{same:.1%} of {len(first)} labels the same; probabilities within {max(gaps):.1g}"


def measure():
    corpus, test = voices(PIECES, PIECE_FRAMES, 1), voices(2, PIECE_FRAMES, 2).recordings
    frames = np.random.default_rng(0).permutation(
        np.concatenate([r.source.array for r in corpus.recordings])
    )
    with running_on(device="cuda") as compute:
        sample = Sample.of(frames)
        mixture = fit_mixture(sample, 1024, 1)
        step, _ = seconds(
            lambda: maximise(sample.statistics(mixture), mixture, sample.variance_floor)
        )
        yield (
            f"One EM step, Q = 1024, {len(frames):,} frames",
            f"{len(frames) / step / 1e6:.0f} million frames a second",
        )
        codes = compute.put(np.random.default_rng(0).random((8192, 3584), np.float32))
        yield (
            "Intersection Gram, 8,192 by 3,584",
            f"{1000 * seconds(lambda: gram(Intersection(), codes))[0]:.1f} ms",
        )
    for name, settings in (("gmm-slpmk", {"components": 1024, "levels": 2}), ("auto", {})):
        models = []
        options = {"recipe": name, "device": "cuda", **settings}
        warm, cold = seconds(lambda o=options, m=models: m.append(utterkin.train(corpus, **o)), 2)
        yield (
            f"Train `{name}` on those frames, 122 speakers",
            f"{warm:.1f} s ({cold:.1f} s the first time)",
        )
        on_cpu = models[-1].predict(test, closed_set=True)
        yield (
            "That model on the GPU and on the CPU",
            agreement(models[-1].predict(test, closed_set=True, device="cuda"), on_cpu),
        )
        cpu_model = utterkin.train(corpus, recipe=name, **settings)
        yield (
            "That model and one trained on the CPU",
            agreement(cpu_model.predict(test, closed_set=True), on_cpu),
        )


if __name__ == "__main__":
    print(table(torch.cuda.get_device_name(), ("Work", "Result"), measure()))
