"""Stratified folds that keep each group whole."""

import math

import numpy as np

from utterkin.foundations.arrays import Integers, indices_by
from utterkin.learners.examples import ALWAYS_TRAINED, Examples

INNER_FOLDS = 3
_FEW_GROUPS = 200


def grouped_folds(labels: Integers, groups: Integers, count: int, seed: int) -> Integers:
    """A fold from 0 for each row. There are fewer than `count` if there are too few groups."""
    names, first, numbers = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(names))
    count = min(count, len(names))
    one_class_each = np.array_equal(labels[first][numbers], labels)
    if (
        one_class_each
        or len(names) > _FEW_GROUPS
        or np.bincount(labels - labels.min()).max() < count
    ):
        # Dealt out class by class: linear in time, and as even as a search when groups are many.
        folds = np.empty(len(names), np.int64)
        folds[np.lexsort([shuffled, labels[first]])] = np.arange(len(names)) % count
        return folds[numbers]
    return np.unique(_evened(labels, shuffled[numbers], count), return_inverse=True)[1]


def _evened(labels: Integers, groups: Integers, count: int) -> Integers:
    """Each group, the most lopsided first, joins the fold that leaves the classes most even.

    These are the folds of scikit-learn's StratifiedGroupKFold, which takes a second to import.
    """
    classes = np.unique(labels, return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, classes.max() + 1))
    np.add.at(counts, (groups, classes), 1)
    totals = counts.sum(axis=0)
    held, folds = np.zeros((count, counts.shape[1])), np.empty(len(counts), np.int64)
    for group in np.argsort(-counts.std(axis=1), kind="stable"):
        trials = (held + joins[:, None] * counts[group] for joins in np.eye(count))
        unevenness = [(trial / totals).std(axis=0).mean() for trial in trials]
        best, sizes = 0, held.sum(axis=1)
        for fold, own in enumerate(unevenness):
            ties = math.isclose(own, unevenness[best], rel_tol=1e-5, abs_tol=1e-8)
            if own < unevenness[best] or (ties and sizes[fold] < sizes[best]):
                best = fold
        folds[group] = best
        held[best] += counts[group]
    return folds[groups]


def person_folds(examples: Examples, count: int, seed: int) -> Integers:
    """Folds that keep all of each person's rows together."""
    return grouped_folds(np.zeros(len(examples), np.int64), examples.persons, count, seed)


def inner_folds(examples: Examples, seed: int) -> Integers:
    """Folds for tuning. A group that would take a whole class away with it is never held out."""
    if len(np.unique(examples.groups)) < 2:
        return np.full(len(examples), ALWAYS_TRAINED)
    folds = grouped_folds(examples.labels, examples.groups, INNER_FOLDS, seed)
    for rows in indices_by(examples.labels):
        if np.ptp(folds[rows]) == 0:
            folds[np.isin(examples.groups, examples.groups[rows])] = ALWAYS_TRAINED
    return folds
