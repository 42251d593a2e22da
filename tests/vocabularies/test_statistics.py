from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mixture_references import drawn_from, log_scores, random_mixture, shares
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from utterkin.vocabularies.codebook import Codebook
from utterkin.vocabularies.mixture import Mixture
from utterkin.vocabularies.statistics import statistics

FORMS = {
    "fused": lambda frames: frames.astype(np.float32),
    "plain": lambda frames: frames.astype(np.float64),
    "torch": lambda frames: torch.asarray(frames, dtype=torch.float32),
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
# Empty segments, and lengths on both sides of a tile's.
segment_lengths = st.lists(st.sampled_from([0, 1, 2, 7, 63, 512, 513]), min_size=1, max_size=3)


def moments_of(weights, frames):
    return weights.T @ np.column_stack([frames**2, frames, np.ones(len(frames))])


@every_form
@given(st.sampled_from([1, 2, 17, 130]), st.integers(1, 9), segment_lengths, st.booleans())
def test_soft_statistics_follow_the_formula(form, components, width, lengths, counts_only):
    mixture, cuts = random_mixture(components, width), np.cumsum([1, *lengths])
    frames = drawn_from(mixture, cuts[-1] + 1)
    found = statistics(mixture, form(frames), cuts[None], counts_only=counts_only)
    weights = shares(mixture, frames)
    expected = np.array([moments_of(weights[a:b], frames[a:b]) for a, b in pairwise(cuts)])
    expected = expected[..., -1:] if counts_only else expected
    assert_allclose(np.asarray(found.moments)[0], expected, rtol=1e-4, atol=5e-4)
    total = logsumexp(log_scores(mixture, frames[1:-1]), axis=1).sum()
    assert_allclose(np.asarray(found.log_likelihood), [total], rtol=1e-5)


@every_form
@given(st.sampled_from([1, 2, 17, 130]), st.integers(2, 9), segment_lengths)
def test_hard_statistics_count_the_nearest_centre(form, components, width, lengths):
    rng, cuts = np.random.default_rng(0), np.cumsum([0, *lengths])
    # Whole numbers are exact in single precision, and tie often.
    centres = rng.integers(-4, 5, (components, width)).astype(float)
    frames = rng.integers(-4, 5, (cuts[-1] + 1, width)).astype(float)
    nearest = np.eye(components)[cdist(frames, centres, "sqeuclidean").argmin(axis=1)]
    found = statistics(Codebook(centres), form(frames), cuts[None])
    expected = [moments_of(nearest[a:b], frames[a:b]) for a, b in pairwise(cuts)]
    assert_array_equal(np.asarray(found.moments)[0], expected)


@every_form
def test_a_frame_far_from_every_component_still_counts_once(form):
    found = statistics(random_mixture(), form(np.full((1, 3), 1e4)), np.array([[0, 1]]))
    assert np.asarray(found.counts).sum() == pytest.approx(1)
    assert np.isfinite(np.asarray(found.log_likelihood)).all()


@every_form
def test_equal_components_share_a_frame(form):
    mixture = Mixture(np.array([0.25, 0.75]), np.zeros((2, 1)), np.ones((2, 1)))
    found = statistics(mixture, form(np.array([[0.3]])), np.array([[0, 1]]))
    assert_allclose(np.asarray(found.counts).ravel(), [0.25, 0.75], rtol=1e-5)


def test_statistics_of_parts_add_up_to_the_whole():
    mixture = random_mixture()
    frames = drawn_from(mixture, 100)
    first, second, whole = (
        statistics(mixture, frames, np.array([cuts])) for cuts in ([0, 30], [30, 100], [0, 100])
    )
    assert_allclose((first + second).moments, whole.moments)
    assert_allclose((first + second).log_likelihood, whole.log_likelihood)


@pytest.mark.parametrize(
    ("vocabulary", "width"),
    [
        (random_mixture(width=3), 2),
        (random_mixture(width=3), 6),
        (Codebook(np.ones((2, 4))), 2),
    ],
)
def test_frames_of_another_width_are_refused(vocabulary, width):
    with pytest.raises(ValueError, match="another width"):
        statistics(vocabulary, np.zeros((4, width), np.float32), np.array([[0, 4]]))
