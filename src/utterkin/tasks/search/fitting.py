"""Fitting a space to a bounded sample of unlabelled recordings, from a recipe or from a model."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from utterkin.foundations.arrays import Floats, Integers
from utterkin.foundations.compute import Compute, current, using
from utterkin.foundations.errors import DataError, RecordingError, UsageError
from utterkin.foundations.progress import track
from utterkin.foundations.values import to_plain
from utterkin.frames.extraction import Audio, Batch, Extraction, extract
from utterkin.frames.frameset import FrameSet, audible, frameset
from utterkin.input.corpora.corpus import Corpus
from utterkin.input.recording import Recording
from utterkin.kernels.material import Material
from utterkin.tasks.catalogue import SEARCH, RecipeLike, find_recipe
from utterkin.tasks.model import Model
from utterkin.tasks.preparation import suited
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.scorer import FittedView
from utterkin.tasks.search.space import Space

_SAMPLE_WINDOWS = 1024
_SAMPLE_BATCH = 32  # recordings
_SCORES_SHARE = 0.5  # with a model, the rest going to its views
_WHOLE_S, _WINDOW_S = 10.0, 4.0


def search_recipe(recipe: RecipeLike | None, encoder: str | None, corpus: Corpus) -> Recipe:
    """The recipe as an index of this corpus uses it."""
    chosen = find_recipe(SEARCH if recipe is None else recipe)
    if chosen.uses_labels:
        raise UsageError(
            f"The recipe {chosen.name} learns from labels. Train a model with it, and give --model."
        )
    if (chosen.audio.whole_s, chosen.audio.window_s) == (Audio.whole_s, Audio.window_s):
        chosen = replace(chosen, audio=replace(chosen.audio, whole_s=_WHOLE_S, window_s=_WINDOW_S))
    chosen = replace(chosen, audio=replace(chosen.audio, copies=0))
    return suited(chosen, corpus.recordings, encoder)


def identity(source: Recipe | Model) -> str:
    """Equal for the same recipe, or for models that score alike."""
    plain = to_plain(source.scorer if isinstance(source, Model) else source)
    text = json.dumps(plain, default=lambda array: hashlib.sha256(array.tobytes()).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()


def fit_space(source: Recipe | Model, recordings: Sequence[Recording], seed: int) -> Space:
    is_model = isinstance(source, Model)
    plan = source.extraction if isinstance(source, Model) else source.extraction()
    frames = _sample(recordings, plan, seed)
    rows = np.flatnonzero(audible(frames.rows))
    if isinstance(source, Model):
        name, scorer = f"model of {source.provenance.label}", source.scorer
        views = tuple(term.view for term in scorer.terms)
    else:
        name = f"recipe {source.name}" + (f" with {plan.encoder.name}" if plan.encoder else "")
        scorer, views = None, _fit_views(source, frames, rows, seed)
    shares = np.array([view.share for view in views])
    shares = np.append(shares / shares.sum() * (1 - is_model * _SCORES_SHARE), _SCORES_SHARE)
    space = Space(name, identity(source), frames.plan, views, (), 0, scorer)
    parts = zip(*frames.map(_codes, rows, space), strict=True)
    return space.with_facets([np.concatenate(own) for own in parts], shares.tolist())


def _codes(batch: Batch, rows: Integers, space: Space) -> list[Floats]:
    return space.codes(batch, rows)


def _fit_views(
    recipe: Recipe, frames: FrameSet, rows: Integers, seed: int
) -> tuple[FittedView, ...]:
    views = []
    for view in track(recipe.views, "Fitting views", len(recipe.views)):
        material = Material(frames, rows, 0 * rows, view.features, recipe.vocabulary, seed)
        views.append(
            FittedView(view.name, material.prepared, view.kernel.fit(material), view.weight)
        )
    return tuple(views)


def _sample(recordings: Sequence[Recording], plan: Extraction, seed: int) -> FrameSet:
    """Random recordings, and of long ones only the opening windows."""
    order = np.random.default_rng(seed).permutation(len(recordings))[:_SAMPLE_WINDOWS]
    chosen = [recordings[at] for at in np.sort(order)]
    if plan.front_ends == ("given",):
        plan = frameset(
            [recordings[at] for at in order[:_SAMPLE_BATCH]], plan
        ).plan  # for its width
    groups = [
        range(len(chosen))[at : at + _SAMPLE_BATCH] for at in range(0, len(chosen), _SAMPLE_BATCH)
    ]
    read = current().map(_openings, groups, chosen, plan, _SAMPLE_WINDOWS // len(chosen))
    batches = [each for each in track(read, "Sampling", len(groups)) if len(each.rows)]
    if not batches:
        reason = frameset(chosen[:1], plan).failures.get(0)
        raise DataError(f"No recording can be used. For one, {chosen[0].title}: {reason}.")
    bounds = np.cumsum([0, *(len(batch.rows) for batch in batches)])
    return FrameSet(plan, np.concatenate([batch.rows for batch in batches]), batches, bounds, {})


def _openings(owners: range, chosen: list[Recording], plan: Extraction, most: int) -> Batch:
    found = []
    for owner in owners:
        # A failure is named when its recording comes to be added. Alone, this thread reads no
        # further than it must, however many others are idle.
        with suppress(RecordingError), using(Compute()):
            for _, rows in extract([chosen[owner]], plan):
                found += [(row._replace(owner=owner), frames) for row, frames in islice(rows, most)]
    return Batch.of(found)
