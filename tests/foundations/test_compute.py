import itertools
import threading

import pytest
from threadpoolctl import threadpool_info

from utterkin.foundations.compute import Threads, current
from utterkin.foundations.errors import UsageError, UtterkinError, require
from utterkin.foundations.placement import running_on


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_results_keep_their_order_when_blocks_finish_out_of_it():
    second_done = threading.Event()

    def work(block):
        return second_done.wait(30) if block == 0 else second_done.set()

    compute = Threads(2)
    assert list(compute.map(work, [0, 1])) == [True, None]
    compute.close()


def test_blocks_are_drawn_only_a_little_ahead():
    blocks = itertools.count()
    with running_on(2) as compute:
        assert next(compute.map(pow, blocks, 2)) == 0
    assert next(blocks) < 20


def test_an_error_in_a_block_reaches_the_caller():
    with pytest.raises(ZeroDivisionError), running_on(2) as compute:
        list(compute.map(divmod, [1], 0))


def test_work_inside_a_block_runs_in_place_and_so_cannot_starve_the_pool():
    with running_on(1) as compute:
        assert list(compute.map(lambda n: sum(current().map(abs, range(n))), [3, 4])) == [3, 6]


def test_blas_gets_one_thread_and_is_given_back():
    with running_on(1):
        pass
    before = blas_threads()
    with running_on(1):
        assert 1 in blas_threads()
    assert blas_threads() == before


def test_no_jobs_is_a_mistake():
    with pytest.raises(UsageError, match="1 or more"), running_on(0):
        pass


def test_a_missing_extra_gives_the_command_that_installs_it():
    with pytest.raises(UtterkinError, match=r'pip install "\.\[serve\]"'):
        require("no_such_module", "serve")
