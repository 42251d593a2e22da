import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from utterkin.kernels.comparisons import Dot, Intersection, gram
from utterkin.kernels.packing import LEAST_LENGTH, packed, unpacked


def unit_codes(rows, length, seed=0):
    codes = np.random.default_rng(seed).laplace(size=(rows, length)).astype(np.float32)
    return codes / np.linalg.norm(codes, axis=1, keepdims=True)


@given(st.integers(1, 300), st.integers(LEAST_LENGTH, 3000))
def test_the_kernel_barely_moves_and_stays_a_kernel(rows, length):
    codes = unit_codes(rows, length)
    found = gram(Dot(), Dot().compact(codes))
    assert_allclose(found, codes @ codes.T, atol=4e-3)
    assert np.abs(found - codes @ codes.T).mean() < 1e-3 or rows < 5
    assert_array_equal(found, found.T)
    rounded = unpacked(packed(codes)).astype(float)
    assert_allclose(found, rounded @ rounded.T, atol=1e-6)


@given(st.floats(-12, 12))
def test_each_number_is_within_half_a_step_at_any_scale(decades):
    codes = unit_codes(3, 50) * np.float32(10**decades)
    steps = np.abs(codes).max(axis=1, keepdims=True) / 127
    assert (np.abs(unpacked(packed(codes)) - codes) <= 0.5001 * steps).all()


def test_a_code_of_zeros_stays_so():
    assert not unpacked(packed(np.zeros((1, 9), np.float32))).any()


def test_only_long_codes_for_a_dot_product_are_packed():
    short, long = unit_codes(2, LEAST_LENGTH - 1), unit_codes(2, LEAST_LENGTH)
    assert Dot().compact(short) is short and Intersection().compact(long) is long
    assert Dot().compact(long).nbytes < long.nbytes / 3.9


def test_a_condensed_machine_gives_the_scores_of_its_packed_references():
    references, new = packed(unit_codes(300, 1100)), unit_codes(4, 1100, 1)
    coefficients = unit_codes(300, 3, 2)
    expected = new @ unpacked(references).T @ coefficients
    assert_allclose(
        Dot().apply(new, *Dot().condense(references, coefficients)), expected, atol=1e-5
    )
