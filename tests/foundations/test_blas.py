"""The limit on BLAS's threads, which decides both the cores taken and how products round."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
import scipy.linalg  # noqa: F401  # It brings a BLAS of its own.
from threadpoolctl import threadpool_info, threadpool_limits

from utterkin.foundations.compute import using
from utterkin.foundations.places.blas import threaded_blas
from utterkin.foundations.places.placement import running_on
from utterkin.foundations.places.threads import Threads

USERS_OWN = 2
LARGE = 10_000


def blas_threads(*_):
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def while_running():
    with running_on(1):
        return blas_threads()


@pytest.fixture(autouse=True)
def users_own_limit():
    with threadpool_limits(USERS_OWN, "blas"):
        if not blas_threads():
            pytest.skip("threadpoolctl cannot control this BLAS")
        yield


@pytest.fixture
def elsewhere():
    """Calls a function on one other thread, which stays alive between calls."""
    with ThreadPoolExecutor(1) as thread:
        yield lambda *call: thread.submit(*call).result()


def test_blas_gets_one_thread_and_is_given_back():
    assert while_running() == {1}
    assert blas_threads() == {USERS_OWN}


def test_any_thread_can_take_its_turn(elsewhere):
    assert [while_running(), elsewhere(while_running), while_running()] == [{1}] * 3
    assert blas_threads() == {USERS_OWN}


def test_the_limit_lasts_until_the_last_caller_has_left(elsewhere):
    with ExitStack() as second:
        with running_on(1):
            elsewhere(second.enter_context, running_on(1))
        during = elsewhere(blas_threads)
        elsewhere(second.close)
    assert (during, blas_threads()) == ({1}, {USERS_OWN})


def test_the_users_other_threads_can_set_limits_afterwards(elsewhere):
    def limited():
        with threadpool_limits(1, "blas"):
            return blas_threads()

    while_running()
    assert elsewhere(limited) == {1}


def test_blocks_get_one_thread_each():
    with running_on(1), closing(Threads(2)) as compute:
        assert list(compute.map(blas_threads, range(4))) == [{1}] * 4


@pytest.mark.parametrize(("rows", "lent"), [(10, 1), (LARGE, 2)])
def test_only_a_large_factorisation_borrows_the_cores(elsewhere, rows, lent):
    def around_it():
        with running_on(1), closing(Threads(2)) as compute, using(compute):
            with threaded_blas(rows):
                during = blas_threads()
            return during, blas_threads()

    assert around_it() == elsewhere(around_it) == ({lent}, {1})
