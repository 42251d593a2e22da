"""The machine on Nyström features, for more rows than a Gram matrix can hold."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers, like, to_numpy
from utterkin.foundations.progress import track
from utterkin.frames.extraction import Batch
from utterkin.learners.base import Ridge
from utterkin.learners.folds import INNER_FOLDS, inner_folds, person_folds
from utterkin.learners.nystrom import fit_nystrom
from utterkin.tasks.fitting.result import LEAST_STRANGERS, Fit, scorer_of
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.scorer import FittedView, kernel_of


def fit_linear_time(
    work: Workspace, views: list[FittedView], settings: Ridge, penalty: float, people: bool
) -> Fit:
    examples, rng = work.examples, np.random.default_rng(work.seed)
    landmarks = examples.sample(settings.rank, rng)
    codes = [work.codes(view, landmarks) for view in views]
    own = kernel_of(views, codes)
    folds = inner_folds(examples, work.seed)
    if people:
        # Some of the people make a fold of their own, to be scored as strangers.
        persons = examples.persons
        parts = int(np.clip(len(np.unique(persons)) // LEAST_STRANGERS, 2, 6))
        folds[person_folds(examples, parts, work.seed) == 0] = INNER_FOLDS
    weights = examples.weights(settings.copy_weight)

    def other_rows() -> Iterator[Array]:
        blocks = work.frames.map(_against_landmarks, np.delete(work.rows, landmarks), views, codes)
        return track(blocks, "Learning", len(work.frames.batches))

    solution = fit_nystrom(own, own, landmarks, other_rows(), examples, weights, folds, penalty)
    normalised = None
    if work.units is not None:
        own_units, other_units = work.units[landmarks], np.delete(work.units, landmarks)
        means = _unit_means(chain([own], other_rows()), np.concatenate([own_units, other_units]))
        centred = own - like(own, means[own_units])
        rows = _less(other_rows(), means, other_units)
        normalised = fit_nystrom(own, centred, landmarks, rows, examples, weights, folds, penalty)
    as_stranger = (folds[landmarks] == INNER_FOLDS)[:, None]
    strangers = np.where(as_stranger, solution.held_out, np.nan) if people else None
    solution = replace(solution, held_out=np.where(as_stranger, np.nan, solution.held_out))
    scorer = scorer_of(views, codes, examples[landmarks], solution, penalty, normalised)
    return Fit(scorer, settings, examples[landmarks], solution.held_out, strangers)


def _against_landmarks(
    batch: Batch, rows: Integers, views: list[FittedView], codes: list[Array]
) -> Array:
    return sum(
        view.weight * view.coder.comparison.tile(view.encode(batch, rows), landmarks)
        for view, landmarks in zip(views, codes, strict=True)
    )


def _unit_means(blocks: Iterator[Array], units: Integers) -> Floats:
    sums, at = None, 0
    for block in blocks:
        sums = np.zeros((units.max() + 1, block.shape[1])) if sums is None else sums
        np.add.at(sums, units[at : at + len(block)], to_numpy(block))
        at += len(block)
    assert sums is not None
    return sums / np.maximum(np.bincount(units), 1)[:, None]


def _less(blocks: Iterator[Array], means: Floats, units: Integers) -> Iterator[Array]:
    at = 0
    for block in blocks:
        yield block - like(block, means[units[at : at + len(block)]])
        at += len(block)
