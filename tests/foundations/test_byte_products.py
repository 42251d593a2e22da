import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite import binding

from utterkin.foundations.loops.byte_products import byte_products, through_blas


def drawn(rows, length, seed):
    return np.random.default_rng(seed).integers(-128, 128, (rows, length), np.int8)


@pytest.mark.parametrize("multiply", [byte_products, through_blas])
@given(st.integers(1, 14), st.sampled_from([1, 5, 120, 121, 515]), st.integers(1, 9000))
def test_equals_the_product_of_whole_numbers(multiply, rows, columns, length):
    left, right = drawn(rows, length, 0), drawn(columns, length + 7, 1)[:, 7:]
    np.testing.assert_allclose(multiply(left, right), left.astype(float) @ right.T, 1e-6, 0.5)


@pytest.mark.parametrize("value", [-128, 127])
def test_the_extremes_do_not_overflow(value):
    codes = np.full((2, 200_000), value, np.int8)
    np.testing.assert_allclose(byte_products(codes, codes), 200_000 * value**2, 1e-4)


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="differ in length"):
        byte_products(drawn(1, 5, 0), drawn(1, 6, 0))


@pytest.mark.parametrize("feature", ["avxvnni", "avx2"])
def test_on_an_older_processor(feature, tmp_path):
    if not binding.get_host_cpu_features().get(feature):
        pytest.skip(f"this processor lacks {feature}")
    script = """
import numpy as np
from utterkin.foundations.loops.byte_products import byte_products
codes = np.random.default_rng(0).integers(-128, 128, (131, 700), np.int8)
assert np.array_equal(byte_products(codes[:9], codes), codes[:9].astype(int) @ codes.T)
"""
    older = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": f"+avx2,+{feature}"}
    env = os.environ | older | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
