from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from toy_examples import clouds, examples_of

from utterkin.learners.base import Ridge
from utterkin.learners.weights import held_out_loss, learn_weights, variance


def signal_and_noise(points):
    noise = np.random.default_rng(0).normal(size=(len(points), 40))
    grams = [each @ each.T for each in (points, noise)]
    return np.stack([gram / variance(gram) for gram in grams])


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([3, 24]), st.booleans())
def test_the_gradient_is_that_of_finite_differences(seed, groups, regress):
    points, examples = clouds(seed, groups=groups)
    if regress:
        examples = replace(examples, labels=0 * examples.labels, values=np.tanh(points[:, 0]))
    grams, at = signal_and_noise(points), np.array([0.6, 0.4, 0.3])

    def loss(point):
        return held_out_loss(grams, point[:2], point[2], examples)[0]

    _, by_share, by_ridge = held_out_loss(grams, at[:2], at[2], examples)
    expected = approx_fprime(at, loss, 1e-6)
    np.testing.assert_allclose([*by_share, by_ridge], expected, rtol=0.02, atol=2e-3)


def test_variance_is_that_of_the_points():
    points = clouds()[0] + 4
    assert variance(points @ points.T) == pytest.approx(points.var(axis=0).sum())


def test_a_view_of_noise_is_dropped_when_there_is_enough_to_tell():
    points, examples = clouds(rows=400)
    settings = Ridge(shrinkage=1, least_share=0.1)
    shares, _ = learn_weights(signal_and_noise(points), np.ones(2), examples, settings)
    assert shares.tolist() == [1, 0]


def test_strong_shrinkage_keeps_the_starting_weights():
    points, examples = clouds()
    settings = Ridge(ridge=0.7, shrinkage=1e5)
    shares, ridge = learn_weights(signal_and_noise(points), np.array([1, 3]), examples, settings)
    assert [*shares, ridge] == pytest.approx([0.25, 0.75, 0.7], abs=0.01)


def test_nothing_is_learned_where_nothing_can_be_held_out():
    points, examples = clouds()
    lone = examples_of(examples.labels, groups=examples.labels)
    shares, ridge = learn_weights(signal_and_noise(points), np.ones(2), lone, Ridge(ridge=0.2))
    assert [*shares, ridge] == pytest.approx([0.5, 0.5, 0.2])
