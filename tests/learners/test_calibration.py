from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.metrics import recall_score
from toy_examples import examples_of

from utterkin.learners.calibration import judge


def drawn(slope, rows, seed=0):
    """Scores, with labels drawn from softmax(slope × scores)."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=(rows, 4))
    return scores, np.argmax(slope * scores + random.gumbel(size=scores.shape), axis=1)


@pytest.mark.parametrize("slope", [0.5, 4.0])
def test_the_temperature_that_made_the_labels_is_found(slope):
    scores, labels = drawn(slope, 20_000)
    calibration = judge(scores, examples_of(labels)).calibration
    assert calibration.slope == pytest.approx(slope, rel=0.05)
    assert np.abs(calibration(scores) - softmax(slope * scores, axis=1)).mean() < 0.01


@given(st.integers(0, 999), st.floats(-6, 6), st.floats(-3, 3))
def test_probabilities_sum_to_one_whatever_the_scale_of_the_scores(seed, power, slope):
    scores, labels = drawn(slope, 40, seed)
    plain, scaled = (
        judge(each, examples_of(labels)).calibration(each) for each in (scores, scores * 10**power)
    )
    assert_allclose(plain.sum(axis=1), 1)
    assert_allclose(plain, scaled, atol=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_flawless_or_hopeless_scores_stay_short_of_certain_and_keep_their_order(sign):
    labels = np.arange(12) % 3
    scores = sign * np.eye(3)[labels] + [0, 0.01, 0.02]
    found = judge(scores, examples_of(labels)).calibration(scores)
    assert found.max() < 0.97
    assert (found.argmax(axis=1) == scores.argmax(axis=1)).all()


def test_a_lean_to_the_common_class_is_undone():
    labels = (np.arange(2000) < 100).astype(int)
    margin = np.random.default_rng(0).normal(2 * labels - 1) - 1.5
    scores = np.column_stack([-margin, margin])
    found = judge(scores, examples_of(labels)).calibration(scores).argmax(axis=1)
    assert recall_score(labels, scores.argmax(axis=1)) < 0.5
    assert recall_score(labels, found, average=None).min() > 0.75


def test_copies_and_rows_without_scores_have_no_say():
    scores, labels = drawn(2.0, 90)
    examples = replace(examples_of(labels), copies=(np.arange(90) >= 60).astype(int))
    scores[:10] = np.nan
    expected = judge(scores, examples).calibration.slope
    scores[60:] *= -1
    verdict = judge(scores, examples)
    assert verdict.calibration.slope == expected
    assert not verdict.gradient[:10].any()


def test_shrunken_regression_scores_are_stretched_back():
    values = np.random.default_rng(0).normal(5, 2, 50)
    scores = (values.mean() + 0.7 * (values - values.mean()))[:, None]
    calibration = judge(scores, examples_of(np.zeros(50, int), values=values)).calibration
    assert_allclose(calibration(scores)[:, 0], values)
