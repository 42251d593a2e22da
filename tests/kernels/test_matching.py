import numpy as np
import pytest
from mixture_references import drawn_from, random_mixture, shares
from numpy.testing import assert_allclose, assert_array_equal
from small_sequences import centred, kernel, labelled, material_of, stacked

from utterkin.kernels.matching import IntermediateMatching, IntermediateMatchingCoder
from utterkin.vocabularies.mixture import Mixture

MIXTURE = random_mixture()
CODER = IntermediateMatchingCoder(MIXTURE, delta=0.1)
FIRST, SECOND = drawn_from(MIXTURE, 30), drawn_from(MIXTURE, 12, seed=1)


def test_each_component_keeps_the_frame_that_belongs_to_it_most():
    first, second = (frames[shares(MIXTURE, frames).argmax(axis=0)] for frames in (FIRST, SECOND))
    across = np.exp(-0.1 * np.sum((first - second) ** 2, axis=1)).sum()
    assert_array_equal(CODER.encode(stacked(FIRST))[0], first.ravel())
    assert_allclose(kernel(CODER, FIRST, SECOND), [[5, across], [across, 5]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_choice_survives_responsibilities_that_round_to_one(dtype):
    mixture = Mixture(np.full(2, 0.5), np.array([[-5.0], [5.0]]), np.ones((2, 1)))
    frames = stacked(np.array([[-6], [-9], [-7], [5]]), dtype=dtype)
    assert_array_equal(IntermediateMatchingCoder(mixture, 1).encode(frames), [[-9, 5]])


def test_a_tie_goes_to_the_earliest_frame():
    coder = IntermediateMatchingCoder(random_mixture(1), 1)
    assert_array_equal(coder.encode(stacked(FIRST))[0], FIRST[0])


def test_repeating_frames_changes_nothing():
    assert_array_equal(*CODER.encode(stacked(FIRST, np.repeat(FIRST, 3, axis=0))))


def test_one_frame_fills_every_slot():
    expected = 5 * np.exp(-0.1 * np.sum((FIRST[0] - SECOND[0]) ** 2))
    assert kernel(CODER, FIRST[:1], SECOND[:1])[0, 1] == pytest.approx(expected)


@pytest.mark.parametrize("sharpness", [1.0, 4.0])
def test_delta_is_set_by_the_spread_of_the_training_codes(sharpness):
    arrays, labels = labelled()
    material = material_of(arrays, labels)
    coder = IntermediateMatching(5, sharpness).fit(material)
    codes = coder.encode(stacked(*centred(material, arrays))).reshape(36, 5, 4)
    expected = sharpness / (2 * codes.var(axis=0).sum(axis=1).mean())
    assert coder.delta == pytest.approx(expected, rel=1e-5)


def test_delta_is_one_where_all_codes_are_alike():
    material = material_of([np.ones((30, 2))] * 4, np.arange(4) % 2)
    assert IntermediateMatching(2).fit(material).delta == 1
