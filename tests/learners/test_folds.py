from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils.class_weight import compute_sample_weight
from toy_examples import clouds, examples_of

from utterkin.learners.examples import ALWAYS_TRAINED
from utterkin.learners.folds import grouped_folds, inner_folds

labels_and_groups = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 7)), min_size=2).map(
    lambda pairs: np.array(pairs).T
)


def whole(groups, folds):
    return len(set(zip(groups, folds, strict=True))) == len(set(groups))


@settings(max_examples=200)
@given(labels_and_groups.filter(lambda rows: np.ptp(rows[1])), st.integers(2, 6), st.integers(0, 9))
def test_groups_stay_whole_and_no_fold_is_empty(rows, count, seed):
    folds = grouped_folds(*rows, count, seed)
    assert whole(rows[1], folds)
    assert set(folds) == set(range(folds.max() + 1))
    assert 2 <= len(set(folds)) <= count


@settings(max_examples=200)
@given(labels_and_groups)
def test_inner_folds_keep_groups_whole_and_every_class_in_training(rows):
    labels, groups = rows
    folds = inner_folds(examples_of(labels, groups), 0)
    assert whole(groups, folds)
    for fold in set(folds) - {ALWAYS_TRAINED}:
        assert set(labels[folds != fold]) == set(labels)


def test_classes_are_spread_evenly_and_the_seed_decides_how():
    labels, groups = np.repeat([0, 1, 2], [50, 10, 5]), np.arange(65)
    folds = grouped_folds(labels, groups, 5, 0)
    assert all(np.bincount(labels[folds == fold]).tolist() == [10, 2, 1] for fold in range(5))
    assert (folds == grouped_folds(labels, groups, 5, 0)).all()
    assert (folds != grouped_folds(labels, groups, 5, 1)).any()


def test_weights_balance_the_classes_as_scikit_learns_do():
    _, examples = clouds()
    expected = compute_sample_weight("balanced", examples.labels)
    np.testing.assert_allclose(examples.weights(), expected)


def test_a_sample_takes_originals_first_and_keeps_rare_classes():
    labels = np.tile(np.repeat([0, 1], [95, 5]), 2)
    examples = replace(examples_of(labels), copies=np.repeat([0, 1], 100))
    chosen = examples[examples.sample(20, np.random.default_rng(0))]
    assert np.bincount(chosen.labels).tolist() == [15, 5]
    assert not chosen.copies.any()


@pytest.mark.parametrize("seed", range(20))
def test_few_groups_get_the_folds_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    groups, count = rng.permutation(300) % rng.integers(6, 30), int(rng.integers(2, 6))
    labels = rng.integers(4, size=300) if seed % 2 else np.arange(300) % 3
    shuffled = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    folds = grouped_folds(labels, groups, count, seed)
    for fold, (_, rows) in enumerate(StratifiedGroupKFold(count).split(labels, labels, shuffled)):
        np.testing.assert_array_equal(np.flatnonzero(folds == fold), rows)
