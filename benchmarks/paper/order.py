"""Does the pyramid gain from order in time? One level, and shuffled frames, are the controls."""

import numpy as np

from benchmarks.markdown import percent, table
from utterkin.tasks.evaluation.metrics import interval

from .splits import Splits

_COMPONENTS = 256


def controls(splits: Splits) -> str:
    rows = []
    for split in (splits.paper, splits.new_speakers, splits.voices, splits.digits):
        found = split.compare(["gmm-slpmk"], components=_COMPONENTS, levels=(1, 3))
        flat, deep = sorted(found, key=lambda each: each.recipe.setting("levels") or 0)
        # Shuffled after the deltas are taken, so that only the pyramid can tell.
        unordered = split.with_frames(np.random.default_rng(0).permutation)
        (shuffled,) = unordered.compare(["gmm-slpmk"], components=_COMPONENTS, levels=3)
        low, high = map(
            percent, interval(deep.resampled["accuracy"] - shuffled.resampled["accuracy"])
        )
        gain = f"{percent(deep.accuracy - shuffled.accuracy)} ({low} to {high})"
        rows.append([split.title, *(percent(e.accuracy) for e in (flat, deep, shuffled)), gain])
    header = ["Split", "J = 1", "J = 3", "J = 3, shuffled", "Gain from order"]
    return table(f"Order in time: gmm-slpmk, Q = {_COMPONENTS}", header, rows)
