import itertools
import threading
import weakref
from contextlib import closing

import numpy as np
import pytest

from utterkin.foundations.compute import current, in_blocks
from utterkin.foundations.errors import UsageError, UtterkinError, require
from utterkin.foundations.places.placement import running_on
from utterkin.foundations.places.threads import Threads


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


def test_no_jobs_is_a_mistake():
    with pytest.raises(UsageError, match="1 or more"), running_on(0):
        pass


def test_a_missing_extra_gives_the_command_that_installs_it():
    with pytest.raises(UtterkinError, match=r'pip install "\.\[serve\]"'):
        require("no_such_module", "serve")


def test_an_idle_thread_shares_the_blocks_of_a_busy_one():
    meeting = threading.Barrier(2, timeout=30)
    with closing(Threads(2)) as compute:
        (found,) = compute.map(
            lambda n: list(current().map(lambda _: meeting.wait(), range(n))), [2]
        )
    assert sorted(found) == [0, 1]


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_blocks_within_blocks_within_blocks_all_finish_in_order(jobs):
    def leaves(path):
        return [path] if len(path) == 3 else sum(current().map(leaves, branches(path)), [])  # noqa: RUF017

    def branches(path):
        return [(*path, n) for n in range(9)]

    with closing(Threads(jobs)) as compute:
        (found,) = compute.map(leaves, [()])
    assert found == list(itertools.product(range(9), repeat=3))


def test_a_block_draws_its_own_blocks_ahead_only_for_idle_threads():
    all_busy, alive = threading.Barrier(8, timeout=30), weakref.WeakValueDictionary()

    def drawn():
        block = np.zeros(1)
        alive[id(block)] = block
        return block

    def owner(_):
        all_busy.wait()
        most = max(current().map(lambda _: len(alive), (drawn() for _ in range(50))))
        all_busy.wait()
        return most

    with closing(Threads(8)) as compute:
        assert max(compute.map(owner, range(8))) <= 3 * 8


def test_a_long_block_stops_at_its_next_step_once_the_pool_is_closed():
    closed, stopped, steps = threading.Event(), threading.Event(), []

    def work(block):
        begun.wait()
        if block:
            try:
                closed.wait(30)
                steps.extend(current().map(abs, [1]))
            finally:
                stopped.set()

    begun = threading.Barrier(2, timeout=30)
    with closing(Threads(2)) as compute:
        next(compute.map(work, [0, 1]))
    closed.set()
    assert stopped.wait(30) and steps == []


@pytest.mark.parametrize(("most", "expected"), [(0, 1), (2, 1), (4, 4), (50, 6)])
def test_no_more_long_jobs_are_under_way_than_were_allowed(most, expected):
    meeting, under_way = threading.Barrier(expected, timeout=30), set()

    def job(number):
        under_way.add(number)
        meeting.wait()
        count = len(under_way)
        meeting.wait()
        under_way.remove(number)
        return count

    with closing(Threads(6)) as compute:
        assert set(compute.side_by_side(job, range(12), most)) == {expected}


def test_items_are_gathered_until_there_is_enough():
    assert list(in_blocks([1, 2, 9, 3, 1], abs, 3)) == [[1, 2], [9], [3], [1]]
    assert list(in_blocks([], abs, 3)) == []
