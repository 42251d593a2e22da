from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge as StockRidge
from sklearn.metrics.pairwise import rbf_kernel
from toy_examples import clouds

from utterkin.learners.folds import inner_folds
from utterkin.learners.nystrom import fit_nystrom
from utterkin.learners.ridge import centre_within, fit_ridge


def stock(points, examples, ridge, rows=slice(None)):
    weights = examples.weights()[rows]
    return StockRidge(ridge).fit(points[rows], examples.targets()[rows], weights)


def exact(gram, examples, ridge):
    return fit_ridge(gram, examples.targets(), ridge / examples.weights()).solution(examples)


def nystrom(gram, landmarks, examples, folds, ridge, block=7):
    own = gram[np.ix_(landmarks, landmarks)]
    others = np.delete(gram, landmarks, axis=0)
    blocks = (others[at : at + block, landmarks] for at in range(0, len(others), block))
    return fit_nystrom(own, own, landmarks, blocks, examples, examples.weights(), folds, ridge)


@given(st.integers(0, 999), st.integers(2, 12), st.integers(2, 5), st.floats(0.01, 100))
def test_held_out_scores_are_those_of_refitting_without_the_group(seed, groups, classes, ridge):
    points, examples = clouds(seed, classes=classes, groups=groups)
    held_out = exact(points @ points.T, examples, ridge).held_out
    for group in range(groups):
        out = examples.groups == group
        expected = stock(points, examples, ridge, ~out).predict(points[out])
        assert_allclose(held_out[out], expected, atol=1e-7)


@pytest.mark.parametrize("rows", [20, 600])
def test_new_points_score_as_under_scikit_learn(rows):
    points, examples = clouds(rows=rows)
    points, new = points + 3, np.random.default_rng(1).normal(size=(9, 5))
    found = exact(points @ points.T, examples, 0.3)
    scores = new @ points.T @ found.coefficients + found.bias
    assert_allclose(scores, stock(points, examples, 0.3).predict(new), atol=1e-6)


def test_regression_on_values_far_from_zero():
    points, examples = clouds()
    values = 1e4 + points @ np.arange(5.0)
    examples = replace(examples, labels=np.zeros_like(examples.labels), values=values)
    found = exact((points @ points.T).astype(np.float32), examples, 0.5)
    scores = points @ points.T @ found.coefficients + found.bias
    assert_allclose(scores[:, 0], stock(points, examples, 0.5).predict(points), atol=0.01)


@pytest.mark.parametrize("convert", [np.float32, torch.from_numpy])
def test_single_precision_and_tensors_agree_with_double(convert):
    points, examples = clouds(rows=300)
    gram = rbf_kernel(points, gamma=0.1)
    found = exact(convert(gram.copy()), examples, 0.01)
    assert_allclose(found.held_out, exact(gram, examples, 0.01).held_out, atol=2e-3)


def test_one_group_has_no_held_out_scores():
    points, examples = clouds(groups=1)
    assert np.isnan(exact(points @ points.T, examples, 1.0).held_out).all()


@given(st.integers(0, 999))
def test_nystrom_at_full_rank_is_the_exact_machine(seed):
    points, examples = clouds(seed)
    gram, folds = rbf_kernel(points, gamma=0.2), examples.groups % 3
    found = nystrom(gram, np.arange(len(gram)), examples, folds, 0.3)
    expected = exact(gram.copy(), replace(examples, groups=folds), 0.3)
    assert_allclose(found.held_out, expected.held_out, atol=5e-3)
    assert_allclose(
        gram @ found.coefficients + found.bias,
        gram @ expected.coefficients + expected.bias,
        atol=5e-3,
    )


def test_a_few_landmarks_that_span_the_kernel_learn_from_every_row():
    points, examples = clouds(rows=9000, groups=30)
    landmarks, folds = np.arange(7, 9000, 225), inner_folds(examples, 0)
    cross = points @ points[landmarks].T
    own, blocks = cross[landmarks], np.array_split(np.delete(cross, landmarks, axis=0), 70)
    found = fit_nystrom(own, own, landmarks, blocks, examples, examples.weights(), folds, 1.0)
    expected = stock(points, examples, 1.0).predict(points)
    assert_allclose(cross @ found.coefficients + found.bias, expected, atol=1e-4)


def test_centring_a_gram_within_units_is_centring_the_points():
    points, examples = clouds()
    units = examples.groups
    centred = points - np.array([points[units == unit].mean(axis=0) for unit in units])
    found = centre_within(centre_within(points @ points.T, units).T, units)
    assert_allclose(found, centred @ centred.T, atol=1e-10)
