"""How right and how fast the default timeline is, on test clips joined in random turns.

python benchmarks/timeline.py CORPORA
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import utterkin
from utterkin.foundations.arrays import Floats
from utterkin.input.audio.streams import blocks
from utterkin.input.corpora.sources import recordings
from utterkin.input.recording import RATE

SECONDS = 600
STEP = RATE // 100  # samples between the instants that are judged
PAUSES_S = (0.3, 1.5)
STRANGER_EVERY = 5


def clips_by_speaker(manifest: Path) -> dict[str, list[Floats]]:
    corpus, clips = recordings(manifest), {}
    for recording, speaker in zip(corpus.recordings, corpus.column("speaker"), strict=True):
        clips.setdefault(speaker, []).append(np.concatenate(list(blocks(recording))))
    return clips


def conversation(
    clips: dict[str, list[Floats]], seed: int, *, pauses: bool = True, noise_db: float | None = None
) -> tuple[Floats, np.ndarray]:
    """Turns of one to three clips, and who speaks at each instant: nobody in the pauses."""
    rng, parts, truth = np.random.default_rng(seed), [], []
    while len(truth) * STEP < SECONDS * RATE:
        speaker = str(rng.choice(list(clips)))
        for at in rng.permutation(len(clips[speaker]))[: rng.integers(1, 4)]:
            steps = len(clips[speaker][at]) // STEP
            parts.append(clips[speaker][at][: steps * STEP])
            truth += [speaker] * steps
        steps = round(rng.uniform(*PAUSES_S) * RATE / STEP) if pauses else 0
        parts.append(np.zeros(steps * STEP, np.float32))
        truth += [""] * steps
    signal = np.concatenate(parts)
    if noise_db is not None:
        signal += signal.std() * 10 ** (noise_db / 20) * rng.standard_normal(len(signal), "f")
    return signal, np.array(truth)


def report(
    title: str, model: utterkin.Model, signal: Floats, truth: np.ndarray, closed: bool = False
) -> None:
    """Every instant of a clip counts as speech, its own pauses included."""
    spans = model.timeline((signal, RATE), closed_set=closed)
    instants = (np.arange(len(truth)) + 0.5) * STEP / RATE
    said = np.array([span.label or span.status for span in spans])
    said = said[np.searchsorted([span.end for span in spans], instants)]
    known, paused = np.isin(truth, model.classes), truth == ""
    shares = {
        "speech right": (said == truth)[known],
        "called silent": said[known] == "silent",
        "called unknown": said[known] == "unknown",
        "pauses silent": said[paused] == "silent",
        "strangers named": np.isin(said[~known & ~paused], model.classes),
    }
    told = ", ".join(f"{name} {each.mean():.1%}" for name, each in shares.items() if len(each))
    print(f"{title}: {told}; {len(spans)} spans")


def report_speed(model: utterkin.Model, signal: Floats) -> None:
    seconds = len(signal) / RATE
    with tempfile.TemporaryDirectory() as folder:
        audio, saved = Path(folder, "talk.wav"), Path(folder, "model.utterkin")
        soundfile.write(audio, signal, RATE)
        model.save(saved)
        wall, cpu = time.perf_counter(), time.process_time()
        model.timeline(audio)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"Python: {seconds / wall:.0f} times real time, {seconds / cpu:.0f} in CPU time")
        began = time.perf_counter()
        command = [sys.executable, "-m", "utterkin", "timeline", saved, audio]
        subprocess.run(command, check=True, capture_output=True)
        print(f"Whole command: {seconds / (time.perf_counter() - began):.0f} times real time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--corpus", default="readers29")
    arguments = parser.parse_args()
    folder = arguments.corpora / arguments.corpus
    clips = clips_by_speaker(folder / "test.csv")
    model = utterkin.train(folder / "train.csv", label="speaker")
    alone = {name: model.predict([(clip, RATE) for clip in own]) for name, own in clips.items()}
    named = [each.label == name for name, own in alone.items() for each in own]
    print(f"For comparison, predict on single clips: right {np.mean(named):.1%}")
    for seed in range(5):
        report(f"Turns with pauses, seed {seed}", model, *conversation(clips, seed))
        report("  as a closed set", model, *conversation(clips, seed), closed=True)
    report("With white noise 35 dB down", model, *conversation(clips, 0, noise_db=-35))
    report("Without pauses", model, *conversation(clips, 0, pauses=False))
    corpus, strangers = recordings(folder / "train.csv"), list(clips)[::STRANGER_EVERY]
    others = np.flatnonzero(~np.isin(corpus.column("speaker"), strangers)).tolist()
    fewer = utterkin.train(corpus.select(others), label="speaker")
    report(f"With {len(strangers)} strangers", fewer, *conversation(clips, 0))
    report_speed(model, conversation(clips, 0)[0])


if __name__ == "__main__":
    main()
