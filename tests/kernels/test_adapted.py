"""Supervectors, mean intervals, and the two classifiers by likelihood."""

import numpy as np
import pytest
from mixture_references import drawn_from, in_scikit_learn, random_mixture, shares
from numpy.testing import assert_allclose
from scipy.integrate import trapezoid
from scipy.stats import norm
from sklearn.svm import SVC
from small_sequences import centred, labelled, material_of, stacked

from utterkin.kernels.adapted import MeanIntervalCoder, SupervectorCoder
from utterkin.kernels.fisher import gradient
from utterkin.kernels.likelihood import Likelihood
from utterkin.vocabularies.mixture import Mixture

PRIOR = random_mixture(4, 3)
FIRST, SECOND = drawn_from(PRIOR, 60) + 0.5, 1.4 * drawn_from(PRIOR, 25, seed=1)
GRID = np.linspace(-30, 30, 3001)[:, None, None]


def adapted(prior, frames, relevance=16):
    """Means and variances in Reynolds's form: a share α of the frames' own moments."""
    weights = shares(prior, frames)
    counts = weights.sum(axis=0)[:, None]
    alpha = counts / (counts + relevance)
    means = alpha * (weights.T @ frames) / counts + (1 - alpha) * prior.means
    second = alpha * (weights.T @ frames**2) / counts
    return means, second + (1 - alpha) * (prior.variances + prior.means**2) - means**2


def test_supervector_distance_is_the_weighted_divergence():
    codes = SupervectorCoder(PRIOR, 16).encode(stacked(FIRST, SECOND))
    p, q = (norm.logpdf(GRID, adapted(PRIOR, x)[0], PRIOR.variances**0.5) for x in (FIRST, SECOND))
    divergences = trapezoid(np.exp(p) * (p - q), GRID, axis=0).sum(axis=1)
    assert np.sum((codes[0] - codes[1]) ** 2) / 2 == pytest.approx(PRIOR.weights @ divergences)


def test_a_supervector_is_a_shrunken_fisher_gradient():
    by_means = gradient(PRIOR, stacked(FIRST))[0, 4:16].reshape(4, 3)
    factor = len(FIRST) * PRIOR.weights / (shares(PRIOR, FIRST).sum(axis=0) + 16)
    code = SupervectorCoder(PRIOR, 16).encode(stacked(FIRST))
    assert_allclose(code.reshape(4, 3), by_means * factor[:, None])


def test_subtracting_the_prior_leaves_an_svm_unchanged():
    arrays, labels = labelled(classes=2, width=3)
    codes = SupervectorCoder(PRIOR, 16).encode(stacked(*arrays))
    whole = codes + (np.sqrt(PRIOR.weights[:, None] / PRIOR.variances) * PRIOR.means).ravel()
    machine = SVC(kernel="linear", tol=1e-8)
    assert_allclose(*(machine.fit(c, labels).decision_function(c) for c in (codes, whole)), 1e-4)


def test_a_mean_interval_is_the_first_term_of_the_bhattacharyya_distance():
    (means, variances), prior = adapted(PRIOR, SECOND), PRIOR.variances
    product = norm.pdf(GRID, means, variances**0.5) * norm.pdf(GRID, PRIOR.means, prior**0.5)
    distances = -np.log(trapezoid(np.sqrt(product), GRID, axis=0))
    code = MeanIntervalCoder(PRIOR, 16).encode(stacked(SECOND)).reshape(4, 3)
    shapes = np.log((variances + prior) / (2 * np.sqrt(variances * prior))) / 2
    assert_allclose(code**2 / 8 + shapes, distances, atol=1e-10)


def test_where_variances_stay_put_a_mean_interval_is_an_unweighted_supervector():
    interval, supervector = (
        coder(PRIOR, 1e6).encode(stacked(FIRST)).reshape(4, 3)
        for coder in (MeanIntervalCoder, SupervectorCoder)
    )
    assert_allclose(interval, supervector / np.sqrt(PRIOR.weights[:, None]), rtol=1e-4)


@pytest.mark.parametrize("coder", [SupervectorCoder, MeanIntervalCoder])
def test_an_unused_component_is_coded_as_zero(coder):
    mixture = Mixture(np.full(2, 0.5), np.array([[0.0], [100.0]]), np.ones((2, 1)))
    used, unused = coder(mixture, 16).encode(stacked(np.ones((1, 1)), dtype=np.float32))[0]
    assert used > 0.04 and unused == 0


def test_class_scores_equal_scikit_learns_mean_log_likelihood():
    arrays, labels = labelled()
    coder = Likelihood(4).fit(material_of(arrays, labels))
    expected = [[in_scikit_learn(m).score(array) for m in coder.mixtures] for array in arrays[:5]]
    assert_allclose(coder.encode(stacked(*arrays[:5], dtype=np.float32)), expected, rtol=1e-5)


def test_each_class_is_fitted_to_its_own_frames():
    arrays, labels = labelled()
    material = material_of(arrays, labels)
    for label, mixture in enumerate(Likelihood(1).fit(material).mixtures):
        frames = np.concatenate(centred(material, arrays)[label::3])
        assert_allclose(mixture.means[0], frames.mean(axis=0), atol=1e-5)
        assert_allclose(mixture.variances[0], frames.var(axis=0), rtol=1e-4)


def test_a_class_gets_a_component_for_every_twenty_frames_at_most():
    arrays = [drawn_from(PRIOR, count) for count in (5, 59, 400)]
    coder = Likelihood(8).fit(material_of(arrays, np.arange(3)))
    assert [len(mixture.weights) for mixture in coder.mixtures] == [1, 2, 8]


def test_adapted_scores_are_log_likelihood_ratios_with_the_means_alone_adapted():
    arrays, labels = labelled()
    material = material_of(arrays, labels)
    coder, arrays = Likelihood(4, adapted=True).fit(material), centred(material, arrays)
    shared = material.mixture(4)
    for label, found in enumerate(coder.encode(stacked(arrays[0]))[0]):
        means, _ = adapted(shared, np.concatenate(arrays[label::3]))
        own = in_scikit_learn(Mixture(shared.weights, means, shared.variances))
        ratio = own.score(arrays[0]) - in_scikit_learn(shared).score(arrays[0])
        assert found == pytest.approx(ratio, abs=1e-5)
