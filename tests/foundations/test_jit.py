import numba
import numpy as np
import pytest

from utterkin.foundations.loops.jit import jit


def test_a_loop_still_compiles_where_nothing_can_be_cached():
    # A function without a source file meets the error that a read-only install does.
    homeless = eval("lambda x: x + 1")
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(homeless)
    assert jit(homeless)(1) == 2


def test_compiled_loops_can_still_see_nan():
    assert jit(eval("lambda x: x != x"))(np.nan)
