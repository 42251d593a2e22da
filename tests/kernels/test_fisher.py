import numpy as np
import pytest
from mixture_references import drawn_from, in_scikit_learn, random_mixture
from numpy.testing import assert_allclose
from scipy.special import softmax
from skimage.feature import fisher_vector
from small_sequences import centred, kernel, labelled, material_of, stacked

from utterkin.kernels.fisher import Fisher, FisherCoder, gradient
from utterkin.vocabularies.mixture import Mixture, refine
from utterkin.vocabularies.sample import Sample

MIXTURE = random_mixture(4, 3)
FRAMES = drawn_from(MIXTURE, 50) + 0.3
# scikit-image gives the gradient by the deviations the opposite sign.
SIGNS = np.repeat([1, 1, -1], [4, 12, 12])


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-10)])
def test_vectors_equal_scikit_images(dtype, tolerance):
    sequences, model = stacked(FRAMES, dtype=dtype), in_scikit_learn(MIXTURE)
    plain, improved = (SIGNS * fisher_vector(FRAMES, model, improved=i) for i in (False, True))
    assert_allclose(gradient(MIXTURE, sequences)[0], plain, atol=tolerance)
    assert_allclose(FisherCoder(MIXTURE).encode(sequences)[0], improved, atol=tolerance)


def test_the_gradient_equals_finite_differences():
    def likelihood(point):
        logits, means, deviations = np.split(point, [4, 16])
        moved = Mixture(softmax(logits), means.reshape(4, 3), deviations.reshape(4, 3) ** 2)
        return in_scikit_learn(moved).score(FRAMES)

    w, v = MIXTURE.weights, MIXTURE.variances
    point = np.concatenate([np.log(w), MIXTURE.means.ravel(), np.sqrt(v).ravel()])
    slopes = [(likelihood(point + h) - likelihood(point - h)) / 2e-6 for h in 1e-6 * np.eye(28)]
    information = np.concatenate([w, (w[:, None] / v).ravel(), (2 * w[:, None] / v).ravel()])
    assert_allclose(gradient(MIXTURE, stacked(FRAMES))[0], slopes / np.sqrt(information), atol=1e-7)


def test_the_gradient_vanishes_where_em_has_converged():
    mixture = random_mixture(2, 3)
    sample = Sample.of(drawn_from(mixture, 400))
    for _ in range(200):
        mixture = refine(mixture, sample, 1)
    assert_allclose(gradient(mixture, stacked(sample.frames)), 0, atol=1e-6)


def test_an_unused_component_has_a_gradient_by_its_weight_alone():
    mixture = Mixture(np.array([0.75, 0.25]), np.array([[0.0], [100.0]]), np.ones((2, 1)))
    found = gradient(mixture, stacked(FRAMES[:, :1], dtype=np.float32))[0]
    assert_allclose(found[1::2], [-0.5, 0, 0], atol=1e-9)


def test_a_zero_gradient_stays_zero():
    standard = Mixture(np.ones(1), np.zeros((1, 1)), np.ones((1, 1)))
    assert not FisherCoder(standard).encode(stacked(np.array([[-1.0], [1.0]]))).any()


def test_each_class_has_its_own_mixture_whitened_over_all_recordings():
    arrays, labels = labelled()
    material = material_of(arrays, labels)
    coder, arrays = Fisher(3, per_class=True).fit(material), centred(material, arrays)
    for members, found in zip(material.classes(), kernel(coder, *arrays), strict=True):
        model = in_scikit_learn(members.mixture(3))
        vectors = np.array([fisher_vector(array, model) for array in arrays])
        expected = vectors / np.mean(vectors**2, axis=0) @ vectors.T
        assert_allclose(found, expected / vectors.shape[1], atol=1e-4)


def test_a_small_class_gets_a_smaller_mixture_padded_with_zeros():
    arrays, _ = labelled(9)
    material = material_of([arrays[0][:20], *arrays[1:]], np.minimum(np.arange(9), 1))
    codes = Fisher(4, per_class=True).fit(material).encode(stacked(*arrays))
    assert codes.shape == (9, 2, 4 * 9)
    assert codes[:, 0, 1:9].all() and not codes[:, 0, 9:].any()
