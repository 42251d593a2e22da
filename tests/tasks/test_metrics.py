import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as stock

from utterkin.tasks.evaluation import metrics
from utterkin.tasks.evaluation.comparison import holm

seeds = st.integers(0, 999)


def test_the_worked_example_of_eer_and_min_dcf():
    curve = metrics.detection_curve(np.array([0.9, 0.8, 0.6, 0.3]), np.array([7, 4, 2, 1, 0]) / 10)
    assert metrics.equal_error_rate(*curve) == pytest.approx(0.25)
    assert metrics.minimum_detection_cost(*curve) == pytest.approx(0.5)


@pytest.mark.parametrize(("target", "eer", "cost"), [(1, 0, 0), (0, 0.5, 1), (-1, 1, 1)])
def test_perfect_tied_and_reversed_scores(target, eer, cost):
    curve = metrics.detection_curve(np.full(3, target), np.zeros(4))
    assert metrics.equal_error_rate(*curve) == eer
    assert metrics.minimum_detection_cost(*curve) == pytest.approx(cost)


@given(seeds)
def test_the_detection_curve_is_scikit_learns_roc(seed):
    is_target = np.arange(40) < 10
    scores = np.random.default_rng(seed).normal(is_target).round(1)
    accepts, hits, _ = stock.roc_curve(is_target, scores, drop_intermediate=False)
    curve = metrics.detection_curve(scores[:10], scores[10:])
    np.testing.assert_allclose(curve, [1 - hits[::-1], accepts[::-1]], atol=1e-12)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@given(seeds)
def test_accuracy_uar_and_confusion_are_scikit_learns(seed):
    truth, answers, units = np.random.default_rng(seed).integers([[4], [5], [3]], size=(3, 30))
    found = metrics.class_figures(metrics.class_terms(truth, answers, units, 5).sum(axis=0))
    assert found["accuracy"] == pytest.approx(stock.accuracy_score(truth, answers))
    assert found["uar"] == pytest.approx(stock.balanced_accuracy_score(truth, answers))
    expected = stock.confusion_matrix(truth, answers, labels=range(5))
    np.testing.assert_array_equal(metrics.confusion(truth, answers, 5), expected)


@given(seeds, st.floats(-1e6, 1e6))
def test_ccc_is_lins_and_mae_scikit_learns(seed, offset):
    random = np.random.default_rng(seed)
    x = random.normal(offset, 1, 30)
    y = x + random.normal(0.5, 1, 30)
    found = metrics.value_figures(metrics.value_terms(x, y, np.arange(30) % 4).sum(axis=0))
    lin = 2 * np.cov(x, y, bias=True)[0, 1] / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)
    assert found["ccc"] == pytest.approx(lin)
    assert found["mae"] == pytest.approx(stock.mean_absolute_error(x, y))


def test_the_interval_is_scipys_bootstrap_over_whole_speakers():
    random = np.random.default_rng(0)
    speakers, truth = np.repeat(np.arange(20), 40), np.arange(800) % 2
    right = random.random(800) < random.uniform(0.3, 1, 20)[speakers]
    terms = metrics.class_terms(truth, np.where(right, truth, 1 - truth), speakers, 2)
    found = metrics.resampled_classes(terms, 0, units_are_classes=False)["accuracy"]
    expected = stats.bootstrap(
        [right.reshape(20, 40).mean(axis=1)], np.mean, method="percentile", rng=random
    )
    assert metrics.interval(found) == pytest.approx(tuple(expected.confidence_interval), abs=0.01)


def test_a_draw_that_loses_a_class_is_set_aside():
    # The second class has one speaker and is always missed, so losing it would give a UAR of 1.
    terms = metrics.class_terms(np.array([0, 0, 0, 1]), np.zeros(4, int), np.arange(4), 2)
    assert set(metrics.resampled_classes(terms, 0, units_are_classes=False)["uar"]) == {0.5}


def test_a_speaker_drawn_twice_counts_twice_when_speakers_are_the_classes():
    people = np.arange(3)
    terms = metrics.class_terms(people, np.array([0, 1, 0]), people, 3)
    found = metrics.resampled_classes(terms, 0, units_are_classes=True)["uar"]
    assert set(np.round(3 * found, 9)) == {0, 1, 2, 3}


def test_calibration_error_uses_ten_bins_of_equal_count():
    confidence = np.repeat([0.6, 0.9], 50)
    right = np.concatenate([np.arange(50) % 10 < 8, np.arange(50) % 10 < 8])
    assert metrics.calibration_error(confidence, right) == pytest.approx((0.2 + 0.1) / 2)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
