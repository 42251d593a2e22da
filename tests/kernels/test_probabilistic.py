import numpy as np
import pytest
from mixture_references import shares
from numpy.testing import assert_allclose
from small_sequences import centred, kernel, labelled, material_of

from utterkin.kernels.probabilistic import ProbabilisticSequence
from utterkin.vocabularies.mixture import Mixture


@pytest.fixture(scope="module")
def material():
    return material_of(*labelled())


@pytest.fixture(scope="module")
def arrays(material):
    return centred(material, labelled()[0])


def by_the_formula(mixture, arrays):
    frames = shares(mixture, np.concatenate(arrays))
    moment = frames.T @ frames / len(frames)
    moment += 1e-3 * np.trace(moment) / len(moment) * np.eye(len(moment))
    means = np.array([shares(mixture, array).mean(axis=0) for array in arrays])
    return means @ np.linalg.solve(moment, means.T)


def test_the_shared_kernel_follows_the_formula(material, arrays):
    found = kernel(ProbabilisticSequence(6).fit(material), *arrays)
    assert_allclose(found, by_the_formula(material.mixture(6), arrays), rtol=1e-4)


def test_each_class_pools_its_adapted_gaussians_with_the_shared_ones(material, arrays):
    shared = material.mixture(6)
    grams = kernel(ProbabilisticSequence(6, per_class=True).fit(material), *arrays)
    for members, found in zip(material.classes(), grams, strict=True):
        pooled = Mixture(
            np.tile(shared.weights / 2, 2),
            np.vstack([shared.means, members.adapted(shared, 16).means]),
            np.tile(shared.variances, (2, 1)),
        )
        assert_allclose(found, by_the_formula(pooled, arrays), atol=1e-3)


def test_every_sequence_has_a_kernel_of_one_with_all_the_training_frames(material, arrays):
    coder = ProbabilisticSequence(6, ridge=1e-9).fit(material)
    assert_allclose(kernel(coder, np.concatenate(arrays), *arrays)[0], 1, rtol=1e-4)


def test_a_class_equal_to_the_shared_mixture_gives_the_shared_kernel(material, arrays):
    shared, own = (
        kernel(ProbabilisticSequence(6, per_class, 1e9, ridge=1e-5).fit(material), *arrays)
        for per_class in (False, True)
    )
    assert_allclose(own, [shared] * 3, rtol=1e-3)


@pytest.mark.parametrize("relevance", [16.0, 1e9])
def test_the_least_ridge_copes_with_duplicated_gaussians(material, arrays, relevance):
    coder = ProbabilisticSequence(32, True, relevance, ridge=1e-9).fit(material)
    assert_allclose(kernel(coder, np.concatenate(arrays), *arrays)[:, 0], 1, rtol=1e-3)
