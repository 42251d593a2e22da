import numpy as np
import pytest
from mixture_references import drawn_from, random_mixture
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from utterkin.foundations.compute import Compute
from utterkin.foundations.places.placement import running_on
from utterkin.vocabularies.codebook import fit_codebook
from utterkin.vocabularies.mixture import Mixture, fit_mixture, refine
from utterkin.vocabularies.sample import Sample

FRAMES = drawn_from(random_mixture(6), 9000).astype(np.float32)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-10)])
def test_one_em_step_equals_scikit_learns(dtype, tolerance):
    start = random_mixture(seed=1)
    theirs = GaussianMixture(
        5,
        covariance_type="diag",
        reg_covar=0,
        max_iter=1,
        init_params="random",
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=1 / start.variances,
    ).fit(FRAMES.astype(float))
    ours = refine(start, Sample.of(FRAMES.astype(dtype)), 1)
    assert_allclose(ours.weights, theirs.weights_, atol=tolerance)
    assert_allclose(ours.means, theirs.means_, atol=tolerance)
    assert_allclose(ours.variances, theirs.covariances_, atol=tolerance)


def test_lloyds_steps_equal_scikit_learns():
    frames = FRAMES.astype(float)
    theirs = KMeans(8, init=frames[:8], n_init=1, max_iter=4, tol=0).fit(frames)
    assert_allclose(fit_codebook(Sample.of(frames), 8, 4).centres, theirs.cluster_centers_)


def test_the_likelihood_never_falls():
    sample = Sample.of(FRAMES)
    mixtures = [fit_mixture(sample, 8, 0)]
    for _ in range(10):
        mixtures.append(refine(mixtures[-1], sample, 1))
    assert np.all(np.diff([sample.statistics(each).log_likelihood for each in mixtures]) > 0)


def test_em_stops_once_it_has_settled():
    sample = Sample.of(FRAMES)
    assert_array_equal(fit_mixture(sample, 4, 100).means, fit_mixture(sample, 4, 1000).means)


def test_block_size_does_not_matter(monkeypatch):
    usual = refine(random_mixture(), Sample.of(FRAMES), 2)
    monkeypatch.setattr(Compute, "frames_per_block", 333)
    assert_allclose(refine(random_mixture(), Sample.of(FRAMES), 2).means, usual.means, atol=1e-4)


def test_the_number_of_cores_changes_no_bit():
    found = []
    for jobs in (1, 2):
        with running_on(jobs):
            found.append(fit_mixture(Sample.of(FRAMES), 8, 3))
    assert_array_equal(found[0].means, found[1].means)


def test_one_component_is_the_mean_and_the_biased_variance():
    frames = FRAMES[:50].astype(float)
    mixture = fit_mixture(Sample.of(frames), 1, 3)
    assert_allclose(mixture.means[0], frames.mean(axis=0))
    assert_allclose(mixture.variances[0], frames.var(axis=0))


def test_variances_are_floored_at_a_hundredth_of_the_whole():
    frames = np.tile(np.array([[-10, 0], [10, 0]], np.float32), (50, 1))
    assert_allclose(fit_mixture(Sample.of(frames), 2, 3).variances, [[1, 1e-8]] * 2)


def test_an_unused_component_keeps_its_shape_and_a_little_weight():
    start = Mixture(np.full(2, 0.5), np.array([[0.0] * 3, [500.0] * 3]), np.full((2, 3), 2.0))
    found = refine(start, Sample.of(FRAMES), 2)
    assert_array_equal(found.means[1], 500)
    assert_array_equal(found.variances[1], 2)
    assert found.weights[1] == pytest.approx(1e-10)
    assert found.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("count", [1, 40])
def test_identical_frames_give_finite_vocabularies(count):
    sample = Sample.of(np.ones((count, 3), np.float32))
    assert_array_equal(fit_codebook(sample, 4, 3).centres, 1)
    assert np.isfinite(fit_mixture(sample, 4, 3).table).all()
