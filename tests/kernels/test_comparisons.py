import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from utterkin.foundations.places.placement import running_on
from utterkin.kernels.comparisons import Dot, Gaussian, Intersection, gram, summed_gram
from utterkin.kernels.intersection import intersection

COMPARISONS = [Dot(), Intersection(), Intersection(cosine=True), Gaussian(0.3, parts=4)]
# On both sides of the register tile, the panel and the depth of the compiled loop.
row_counts = st.sampled_from([1, 2, 3, 4, 5, 127, 129])
code_lengths = st.sampled_from([1, 15, 17, 1024, 1025, 2100])


def codes(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-10)])
@given(row_counts, row_counts, code_lengths)
def test_intersection_equals_scipys_l1_distance(dtype, tolerance, rows, others, length):
    left, right = codes(rows, length).astype(float), codes(others, length, seed=1).astype(float)
    expected = (left.sum(axis=1)[:, None] + right.sum(axis=1) - cdist(left, right, "cityblock")) / 2
    assert_allclose(intersection(left.astype(dtype), right.astype(dtype)), expected, tolerance)


def test_intersection_takes_strided_and_read_only_codes():
    left = codes(6, 40)[::2, ::2]
    left.flags.writeable = False
    assert_allclose(intersection(left, left), np.minimum(left[:, None], left).sum(axis=2), 1e-6)


def test_codes_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="differ in length"):
        intersection(codes(2, 3), codes(2, 4))


def test_the_summed_gaussian_equals_scipys_distances():
    left, right = codes(200, 30, 3) + 100, codes(150, 30, 3, seed=1) + 100
    parts = [np.exp(-2 * cdist(left[:, q], right[:, q], "sqeuclidean")) for q in range(30)]
    found = Gaussian(2, parts=30).tile(left.reshape(200, -1), right.reshape(150, -1))
    assert_allclose(found, sum(parts), rtol=1e-6)


@pytest.mark.parametrize("comparison", COMPARISONS, ids=repr)
@pytest.mark.parametrize("rows", [1, 300, 1100])
def test_tiles_add_up_to_the_whole_gram(comparison, rows):
    own, others = codes(rows, 12), codes(7, 12, seed=1)
    with running_on(2):
        square, across = gram(comparison, own), gram(comparison, own, others)
    assert_array_equal(square, square.T)
    assert_allclose(square, comparison.tile(own, own), rtol=1e-5)
    assert_allclose(across, comparison.tile(own, others), rtol=1e-5)


def test_per_class_codes_give_a_gram_a_class():
    own = codes(150, 3, 5)
    expected = np.einsum("acm,bcm->cab", own, own)
    assert_allclose(gram(Dot(), own), expected, rtol=1e-5)
    assert_allclose(gram(Dot(), own, own[:4]), expected[..., :4], rtol=1e-5)


def test_views_add_with_their_weights():
    views = [(how, 1.0 + at, codes(140, 8, seed=at)) for at, how in enumerate(COMPARISONS)]
    expected = sum(weight * how.tile(own, own) for how, weight, own in views)
    assert_allclose(summed_gram(views), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("comparison", "shape"), [*((each, (12,)) for each in COMPARISONS), (Dot(), (3, 12))], ids=repr
)
def test_a_condensed_machine_gives_the_kernel_sum(comparison, shape):
    references, new = codes(20, *shape), codes(5, *shape, seed=1)
    coefficients = codes(20, 3, seed=2) * (np.arange(20) % 3 > 0)[:, None]
    kernels = np.broadcast_to(comparison.tile(new, references), (3, 5, 20))
    found = comparison.apply(new, *comparison.condense(references, coefficients))
    assert_allclose(found, np.einsum("cnr,rc->nc", kernels, coefficients), rtol=1e-5)
