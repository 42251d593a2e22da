"""The corpora and how each is split."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import utterkin
from utterkin.foundations.arrays import Floats
from utterkin.frames.cache import open_cache
from utterkin.frames.frameset import frameset
from utterkin.input.corpora.corpus import read_corpus
from utterkin.input.corpora.listing import Listing
from utterkin.input.recording import FrameArray, Recording
from utterkin.tasks.recipe import Recipe

Change = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Split:
    title: str
    data: Path | Listing
    options: dict[str, Any]

    def compare(self, recipes: Iterable[Recipe | str], **options: Any) -> utterkin.Comparison:
        return utterkin.compare(self.data, recipes, **self.options, **options)

    def with_frames(self, change: Change) -> "Split":
        """With `change` applied to the paper's 39 features of each recording."""
        test = self.options.get("test")
        options = self.options | {"test": test and _changed(test, change)}
        return replace(self, data=_changed(self.data, change), options=options)


@dataclass(frozen=True)
class Splits:
    paper: Split
    new_speakers: Split
    voices: Split
    digits: Split

    @classmethod
    def under(cls, folder: Path) -> "Splits":
        emodb, voices = folder / "emodb", folder / "voices122"
        return cls(
            Split("Emo-DB", emodb / "paper.csv", {"label": "emotion", "fold_column": "fold"}),
            Split("Emo-DB, new speakers", emodb / "all.csv", {"label": "emotion", "folds": "all"}),
            # As classes: the paper's speaker task is a closed set, with no strangers to turn away.
            Split(
                "voices122",
                voices / "train.csv",
                {"label": "speaker", "task": "classes", "test": voices / "test.csv"},
            ),
            Split("digits", folder / "digits" / "all.csv", {"label": "digit", "folds": "all"}),
        )


def _changed(data: Path | Listing, change: Change) -> Listing:
    corpus, recipe = read_corpus(data, labelled=False), utterkin.find_recipe("gmm-slpmk")
    frames = frameset(corpus.recordings, recipe.extraction(), open_cache())
    if not np.array_equal(frames.rows["owner"], np.arange(len(corpus))):
        raise utterkin.DataError(f"Each row of {data} must be a readable file of at most 30 s.")
    features = recipe.views[0].features
    parts = frames.map(lambda batch, rows: features.of(batch.streams, rows), frames.rows["owner"])
    arrays = (change(array) for part in parts for array in part)
    named = zip(corpus.recordings, arrays, strict=True)
    return Listing(tuple(Recording(r.name, FrameArray(a)) for r, a in named), corpus.columns)
