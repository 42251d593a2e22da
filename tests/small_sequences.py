"""Small labelled sets of sequences, and kernels fitted to them."""

import numpy as np

from utterkin.frames.extraction import Audio, Extraction
from utterkin.frames.features import Features
from utterkin.frames.frameset import frameset
from utterkin.frames.sequences import Sequences
from utterkin.input.recording import FrameArray, Recording
from utterkin.kernels.material import Effort, Material


def labelled(count=36, classes=3, width=4, seed=0, gap=1.5):
    """Sequences of 20 to 59 frames. Each class has its own centre and its own way of spreading."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % classes
    marks = gap * np.eye(classes, width)[labels]
    return [rng.normal(m, 1 + m / 2, (rng.integers(20, 60), width)) for m in marks], labels


def manifest(folder, arrays, labels, speakers=6):
    """The sequences as .npy files, and a manifest in which every speaker has every class."""
    lines = ["path,label,speaker"]
    for at, (array, label) in enumerate(zip(arrays, labels, strict=True)):
        np.save(folder / f"{at}.npy", array)
        lines.append(f"{at}.npy,class{label},s{at * speakers // len(arrays)}")
    (folder / "frames.csv").write_text("\n".join(lines))
    return folder / "frames.csv"


def stacked(*arrays, dtype=np.float64):
    return Sequences(np.concatenate(arrays).astype(dtype), np.cumsum([0, *map(len, arrays)]))


def material_of(arrays, labels, rows=None):
    recordings = [Recording(str(at), FrameArray(array)) for at, array in enumerate(arrays)]
    frames = frameset(recordings, Extraction(("given",), Audio()))
    rows = np.arange(len(arrays)) if rows is None else rows
    return Material(frames, rows, labels[rows], Features(("given",), deltas=0), Effort(), seed=0)


def centred(material, arrays):
    """The arrays as the material's coders see them."""
    return [array - material.prepared.scaler.mean for array in arrays]


def kernel(coder, *arrays, dtype=np.float64):
    codes = coder.encode(stacked(*arrays, dtype=dtype))
    return coder.comparison.tile(codes, codes)
