import os
import subprocess
import sys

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


def test_an_edit_to_a_helper_in_another_file_is_not_hidden_by_the_cache(tmp_path):
    (tmp_path / "loop.py").write_text(
        "from constant import STEP\nfrom utterkin.foundations.loops.jit import jit\n"
        "@jit\ndef step():\n    return STEP\n"
    )
    for step in (1, 20):
        (tmp_path / "constant.py").write_text(f"STEP = {step}")
        os.utime(tmp_path / "constant.py", (4e9, 4e9 + step))
        command = [sys.executable, "-c", "import loop; print(loop.step())"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == step
