import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from toy_examples import clouds, examples_of

from utterkin.learners.base import Svm
from utterkin.learners.svm import fit_svm, held_out_svm

POINTS, EXAMPLES = clouds(rows=90, classes=4)
GRAM, FOLDS = rbf_kernel(POINTS, gamma=0.2), EXAMPLES.groups % 3
CLOSE = 5e-3  # LIBSVM stops within 1e-3 of the optimum


def one_vs_rest(cost):
    return OneVsRestClassifier(SVC(C=cost, gamma=0.2))


@pytest.mark.parametrize("cost", [0.1, 10.0])
def test_the_machines_are_scikit_learns_one_vs_rest(cost):
    found, _ = fit_svm(GRAM, EXAMPLES, FOLDS, Svm((cost,), balanced=False))
    expected = one_vs_rest(cost).fit(POINTS, EXAMPLES.labels).decision_function(POINTS)
    assert_allclose(GRAM @ found.coefficients + found.bias, expected, atol=CLOSE)


def test_balanced_machines_weigh_classes_alike():
    found, _ = fit_svm(GRAM, EXAMPLES, FOLDS, Svm((0.5,)))
    weights = compute_sample_weight("balanced", EXAMPLES.labels)
    stock = SVC(C=0.5, gamma=0.2).fit(POINTS, EXAMPLES.labels == 2, weights)
    scores = GRAM @ found.coefficients + found.bias
    assert_allclose(scores[:, 2], stock.decision_function(POINTS), atol=CLOSE)


def test_held_out_scores_are_those_of_cross_validation_at_every_cost():
    costs = [1e4, 1e3, 1.0, 0.1]  # the first two share a machine, since neither bound binds
    found = held_out_svm(GRAM, EXAMPLES, FOLDS, Svm(balanced=False), costs)
    for cost, scores in zip(costs, found, strict=True):
        expected = cross_val_predict(
            one_vs_rest(cost),
            POINTS,
            EXAMPLES.labels,
            cv=PredefinedSplit(FOLDS),
            method="decision_function",
        )
        assert_allclose(scores, expected, atol=CLOSE)


def test_a_gram_for_each_class_serves_that_class_alone():
    other, settings = rbf_kernel(POINTS, gamma=0.02), Svm((1.0,))
    mixed = fit_svm(np.stack([GRAM, other, GRAM, GRAM]), EXAMPLES, FOLDS, settings)[0].held_out
    for label, gram in enumerate([GRAM, other]):
        shared = fit_svm(gram, EXAMPLES, FOLDS, settings)[0].held_out
        assert_allclose(mixed[:, label], shared[:, label], atol=1e-9)


def test_a_cost_that_would_learn_noise_by_heart_is_not_chosen():
    points, examples = clouds(rows=200, classes=2, width=2, apart=4)
    flipped = examples.labels ^ (np.arange(200) % 7 == 0)
    _, cost = fit_svm(
        rbf_kernel(points, gamma=2), examples_of(flipped), np.arange(200) % 3, Svm((0.5, 1e4))
    )
    assert cost == 0.5
