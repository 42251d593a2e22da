import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from mixture_references import drawn_from, random_mixture, shares
from numpy.testing import assert_allclose

from utterkin.vocabularies.mixture import adapted_means, adapted_variances, refine
from utterkin.vocabularies.sample import Sample
from utterkin.vocabularies.statistics import Statistics

PRIOR = random_mixture()
FRAMES = drawn_from(PRIOR, 400) + 0.5


def adapted(frames, relevance):
    found = Sample.of(frames).statistics(PRIOR)
    return adapted_means(PRIOR, found, relevance), adapted_variances(PRIOR, found, relevance)


@given(st.integers(1, 400), st.floats(0.01, 1000))
def test_map_is_the_frames_and_two_points_that_stand_for_the_prior(count, relevance):
    frames = FRAMES[:count]
    means, variances = adapted(frames, relevance)
    for q, own in enumerate(shares(PRIOR, frames).T):
        deviation = np.sqrt(PRIOR.variances[q])
        points = np.vstack([frames, PRIOR.means[q] - deviation, PRIOR.means[q] + deviation])
        weights = np.append(own, [relevance / 2] * 2)
        mean = np.average(points, axis=0, weights=weights)
        assert_allclose(means[q], mean, atol=1e-9)
        assert_allclose(variances[q], np.average((points - mean) ** 2, axis=0, weights=weights))
        assert np.all(variances[q] >= relevance / weights.sum() * PRIOR.variances[q] - 1e-9)


def test_great_relevance_gives_the_prior():
    assert_allclose(adapted(FRAMES, 1e12), (PRIOR.means, PRIOR.variances), atol=1e-8)


def test_no_relevance_gives_one_em_step():
    step = refine(PRIOR, Sample.of(FRAMES), 1)
    assert_allclose(adapted(FRAMES, 1e-10), (step.means, step.variances), atol=1e-8)


def test_a_component_with_no_frames_is_the_priors():
    nothing = Statistics(np.zeros((5, 7)), 0.0)
    assert_allclose(adapted_means(PRIOR, nothing, 16), PRIOR.means)
    assert_allclose(adapted_variances(PRIOR, nothing, 16), PRIOR.variances)
