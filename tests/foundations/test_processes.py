import os
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest
from reader_work import dying, failing, printing, whose
from toy_corpus import QUICK, column

import utterkin
from utterkin.foundations.errors import DataError
from utterkin.foundations.places import placement, processes
from utterkin.foundations.places.threads import Threads


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(processes, "_WORTH_STARTING_S", 0)
    monkeypatch.setattr(processes, "_TIMED_BLOCKS", 1)


def read(work, count, *shared, jobs=2):
    with closing(Threads(jobs)) as compute:
        return list(compute.readers.map(work, range(count), *shared))


def test_little_work_starts_no_process():
    assert {pid for pid, _ in read(whose, 40, 0)} == {os.getpid()}


@pytest.mark.parametrize("jobs", [1, 3])
def test_much_work_is_shared_in_order_and_leaves_no_process(eager, jobs):
    pids, values = zip(*read(whose, 60, 100, jobs=jobs), strict=True)
    assert values == tuple(range(100, 160))
    children = set(pids) - {os.getpid()}
    assert bool(children) == (jobs > 1) and len(children) < jobs
    assert not any(map(psutil.pid_exists, children))


def test_a_process_that_serves_two_calls_keeps_them_apart(eager):
    with closing(Threads(2)) as compute:
        first, second = (list(compute.readers.map(whose, range(30), n)) for n in (0, 100))
    assert [value for _, value in first + second] == [*range(30), *range(100, 130)]
    assert len({pid for pid, _ in first + second}) == 2


@pytest.mark.parametrize("work", [dying, printing, lambda block, _: block])
def test_a_process_that_dies_prints_or_cannot_take_the_work_changes_nothing(eager, work):
    assert read(work, 30, os.getpid()) == list(range(30))


def test_an_error_in_a_process_reaches_the_caller_as_itself(eager):
    with pytest.raises(DataError, match="block 12"):
        read(failing, 30, 12)


def test_a_process_ends_when_its_parent_is_killed():
    script = """
import os, reader_work
from utterkin.foundations.places import processes, threads
processes._WORTH_STARTING_S = 0
for pid, _ in threads.Threads(2).readers.map(reader_work.whose, range(500), 0):
    if pid != os.getpid():
        print(pid, flush=True)
        os._exit(0)
"""
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    pid = int(subprocess.check_output([sys.executable, "-c", script], env=env))
    deadline = time.monotonic() + 30
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < deadline:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                raise psutil.NoSuchProcess(pid)
            time.sleep(0.02)


def test_results_are_the_same_to_the_bit_through_processes(toy, eager, monkeypatch):
    monkeypatch.setattr(placement, "available_cores", lambda: 2)
    monkeypatch.setattr("utterkin.input.audio.streams._BATCH_RECORDINGS", 2)
    answered, run = [], processes._Child.run

    def watched(*arguments):
        answered.append(run(*arguments))
        return answered[-1]

    monkeypatch.setattr(processes._Child, "run", watched)
    paths, found = [*column(toy, "path"), "missing.wav"], []
    for jobs in (1, 2):
        model = utterkin.train(toy, recipe=QUICK, jobs=jobs, cache=False)
        counts = [len(answered)]
        predictions = model.predict(paths, jobs=jobs)
        counts.append(len(answered))
        found.append((predictions, utterkin.check(toy, jobs=jobs)))
    assert found[0] == found[1]
    assert 0 < counts[0] < counts[1] < len(answered)
