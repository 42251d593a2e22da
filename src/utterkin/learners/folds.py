"""Stratified folds that keep each group whole."""

import warnings

import numpy as np

from utterkin.foundations.arrays import Integers, indices_by
from utterkin.learners.examples import ALWAYS_TRAINED, Examples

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
    from sklearn.model_selection import StratifiedGroupKFold

    folds = np.empty(len(labels), np.int64)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        splits = StratifiedGroupKFold(count).split(labels, labels, shuffled[numbers])
        for fold, (_, held_out) in enumerate(splits):
            folds[held_out] = fold
    return np.unique(folds, return_inverse=True)[1]


def inner_folds(examples: Examples, count: int, seed: int) -> Integers:
    """Folds for tuning. A group that would take a whole class away with it is never held out."""
    if len(np.unique(examples.groups)) < 2:
        return np.full(len(examples), ALWAYS_TRAINED)
    folds = grouped_folds(examples.labels, examples.groups, count, seed)
    for rows in indices_by(examples.labels):
        if np.ptp(folds[rows]) == 0:
            folds[np.isin(examples.groups, examples.groups[rows])] = ALWAYS_TRAINED
    return folds
