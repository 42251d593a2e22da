from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mixture_references import drawn_from, random_mixture, shares
from numpy.testing import assert_allclose, assert_array_equal
from small_sequences import kernel, labelled, material_of, stacked

from utterkin.kernels.mixture_pyramid import MixturePyramid, MixturePyramidCoder
from utterkin.kernels.segment_pyramid import SegmentPyramidCoder
from utterkin.vocabularies.codebook import Codebook
from utterkin.vocabularies.mixture import Mixture


def column(values):
    return np.array(values, float)[:, None]


def sharp(means):
    """A mixture whose responsibilities are as good as one-hot."""
    return Mixture(np.full(len(means), 1 / len(means)), column(means), column([1e-3] * len(means)))


def equation_four(matches):
    """The finest level's matches, and the new matches of each coarser one at half the weight."""
    last = len(matches) - 1
    return matches[last] + sum(
        2.0 ** -(last - j) * (matches[j] - matches[j + 1]) for j in range(last)
    )


def matches_in_time(first, second, levels):
    def counts(weights, segments):
        cuts = [k * len(weights) // segments for k in range(segments + 1)]
        return np.array([weights[cuts[k] : cuts[k + 1]].sum(axis=0) for k in range(segments)])

    return [np.minimum(counts(first, 2**j), counts(second, 2**j)).sum() for j in range(levels)]


CODEBOOK = Codebook(column([0, 1, 2]))
X, Y, Z = column([0, 0, 1, 2, 1, 0, 2]), column([0, 2, 0, 1, 1]), column([2])
codewords = st.lists(st.integers(0, 2), min_size=1, max_size=40)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("vocabulary", [CODEBOOK, sharp([0, 1, 2])], ids=["codebook", "mixture"])
def test_the_worked_example(vocabulary, dtype):
    def found(levels, scale):
        return kernel(SegmentPyramidCoder(vocabulary, levels, scale), X, Y, Z, dtype=dtype)

    code = SegmentPyramidCoder(vocabulary, 3, "counts").encode(stacked(X, dtype=dtype))[0]
    by_level = [3, 2, 2], [2, 1, 0, 1, 1, 2], [2, 0, 0, 2, 2, 0, 0, 2, 2, 2, 0, 2]
    assert_allclose(4 * code, np.concatenate(by_level), atol=1e-6)
    assert_allclose(found(3, "counts"), [[7, 2.5, 1], [2.5, 5, 0.25], [1, 0.25, 1]], rtol=1e-6)
    assert found(1, "counts")[0, 1] == pytest.approx(5)
    assert found(2, "counts")[0, 1] == pytest.approx(4)
    assert found(3, "length")[0, 1] == pytest.approx(29 / 70)
    assert found(3, "cosine")[0, 1] == pytest.approx(2.5 / np.sqrt(35))


def test_the_worked_example_by_the_papers_own_equation():
    matches = matches_in_time(*(np.eye(3)[frames[:, 0].astype(int)] for frames in (X, Y)), 3)
    assert matches == [5, 3, 1]
    assert equation_four(matches) == 2.5


@given(codewords, codewords, st.integers(1, 6))
def test_one_intersection_equals_equation_four_on_hard_counts(first, second, levels):
    coder = SegmentPyramidCoder(CODEBOOK, levels, "counts")
    found = kernel(coder, column(first), column(second), dtype=np.float32)
    matches = matches_in_time(np.eye(3)[first], np.eye(3)[second], levels)
    assert matches == sorted(matches, reverse=True)
    assert found[0, 1] == equation_four(matches)
    assert 0 <= found[0, 1] <= min(len(first), len(second))
    assert_array_equal(found.diagonal(), [len(first), len(second)])


@given(st.integers(1, 60), st.integers(1, 60), st.integers(1, 5))
def test_one_intersection_equals_equation_four_on_soft_counts(first, second, levels):
    mixture = random_mixture()
    pair = drawn_from(mixture, first), drawn_from(mixture, second, seed=1)
    found = kernel(SegmentPyramidCoder(mixture, levels, "counts"), *pair, dtype=np.float32)
    matches = matches_in_time(*(shares(mixture, frames) for frames in pair), levels)
    assert found[0, 1] == pytest.approx(equation_four(matches), rel=1e-4)
    assert_allclose(found.diagonal(), [first, second], rtol=1e-5)


@pytest.mark.parametrize("scale", ["cosine", "length"])
def test_a_scaled_kernel_has_a_unit_diagonal(scale):
    assert_allclose(kernel(SegmentPyramidCoder(CODEBOOK, 4, scale), X, Y, Z).diagonal(), 1)


def test_one_frame_lies_in_the_last_segment_of_every_level():
    code = SegmentPyramidCoder(CODEBOOK, 3, "counts").encode(stacked(Z, dtype=np.float32))
    assert_array_equal(code.reshape(7, 3).sum(axis=1), [0.25, 0, 0.25, 0, 0, 0, 0.5])


def test_one_component_and_one_level_give_the_shorter_length():
    assert kernel(SegmentPyramidCoder(sharp([0]), 1, "counts"), X, Y)[0, 1] == 5


@pytest.mark.parametrize("scale", ["cosine", "length", "counts"])
def test_a_shallower_code_is_cut_from_a_deeper_one(scale):
    sequences = stacked(X, Y, Z, dtype=np.float32)
    coders = [SegmentPyramidCoder(CODEBOOK, levels, scale) for levels in range(1, 5)]
    for shallow, deep in combinations(coders, 2):
        assert_array_equal(shallow.derive(deep, deep.encode(sequences)), shallow.encode(sequences))
        assert deep.derive(shallow, shallow.encode(sequences)) is None


def test_no_code_is_cut_from_another_vocabulary_or_scale():
    ours = SegmentPyramidCoder(CODEBOOK, 1, "counts")
    for vocabulary, scale in ((sharp([0, 1, 3]), "counts"), (CODEBOOK, "length")):
        other = SegmentPyramidCoder(vocabulary, 2, scale)
        assert ours.derive(other, other.encode(stacked(X))) is None


def test_negative_new_matches_of_the_mixture_pyramid_are_not_clipped():
    # Frames 0, -2 and 2 fall in the bins (0, 0), (0, 1) and (1, 0) of the two finer levels.
    mixtures = sharp([0]), sharp([-1, 2]), sharp([1, -2, 50, 60])
    found = kernel(MixturePyramidCoder(mixtures, "counts"), column([0]), column([-2]), column([2]))
    assert_allclose(found, [[1, 0.5, 0.75], [0.5, 1, 0.25], [0.75, 0.25, 1]])


def test_the_mixture_pyramid_is_equation_four_over_its_mixtures():
    mixtures = tuple(random_mixture(2**level, seed=level) for level in range(4))
    pair = drawn_from(mixtures[2], 30), drawn_from(mixtures[3], 45)
    matches = [np.minimum(*(shares(m, x).sum(axis=0) for x in pair)).sum() for m in mixtures]
    across = equation_four(matches)
    found = kernel(MixturePyramidCoder(mixtures, "counts"), *pair)
    assert_allclose(found, [[30, across], [across, 45]])


@pytest.mark.parametrize(("finest", "sizes"), [(1, [1]), (8, [1, 2, 4, 8]), (6, [1, 2, 4, 6])])
def test_the_mixtures_double_up_to_the_finest(finest, sizes):
    coder = MixturePyramid(finest).fit(material_of(*labelled()))
    assert [len(mixture.weights) for mixture in coder.mixtures] == sizes
