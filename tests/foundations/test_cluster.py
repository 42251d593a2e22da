"""What Dask does when the cluster is not as it should be."""

import itertools
import os
import time
from contextlib import contextmanager
from unittest import mock

import pytest
from threadpoolctl import threadpool_info

from utterkin.foundations.errors import UtterkinError
from utterkin.foundations.places import cluster as ours
from utterkin.foundations.places.placement import running_on

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@contextmanager
def local_client(**settings):
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            silence_logs=50,
            threads_per_worker=1,
            **{"n_workers": 1, "processes": False} | settings,
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


def test_workers_that_join_later_are_kept_busy(monkeypatch):
    monkeypatch.setattr(ours, "_RECOUNT_S", 0)
    blocks = itertools.count()
    with local_client() as client, running_on(scheduler=client) as compute:
        results = compute.map(abs, blocks)
        assert next(results) == 0
        client.cluster.scale(3)
        client.wait_for_workers(3)
        assert next(results) == 1
    assert next(blocks) == 2 + 3 * 8


def test_a_task_gets_one_blas_thread_whatever_its_worker_has():
    def threads(_):
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    # As for a worker without a nanny, to which Dask gives no limit.
    unlimited = {"OPENBLAS_NUM_THREADS": "2", "MKL_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"}
    with (
        dask.config.set({"distributed.nanny.pre-spawn-environ": unlimited}),
        mock.patch.dict(os.environ),
        local_client(processes=True) as client,
        running_on(scheduler=client) as compute,
    ):
        (found,) = compute.map(threads, [0])
    assert found <= {1}


def test_a_worker_that_cannot_import_utterkin_is_a_clear_error():
    def uninstall():
        import sys

        sys.modules["utterkin.foundations.places.cluster"] = None

    with local_client(processes=True) as client:
        client.run(uninstall)
        with (
            pytest.raises(UtterkinError, match="every worker need utterkin"),
            running_on(scheduler=client),
        ):
            pass


def test_a_scheduler_with_another_version_is_refused(monkeypatch):
    with local_client() as client:
        monkeypatch.setattr(client, "run_on_scheduler", lambda _: "0.0.0")
        with (
            pytest.raises(UtterkinError, match=r"they have 0\.0\.0, "),
            running_on(scheduler=client),
        ):
            pass


def test_no_worker_is_a_clear_error_and_leaves_no_connection(monkeypatch):
    monkeypatch.setattr(ours, "_WAIT_FOR_A_WORKER_S", 0.1)
    with local_client(n_workers=0) as client:
        connected = client.cluster.scheduler.clients
        before = set(connected)
        with (
            pytest.raises(UtterkinError, match="no worker"),
            running_on(scheduler=client.scheduler.address),
        ):
            pass
        deadline = time.monotonic() + 10
        while set(connected) != before and time.monotonic() < deadline:
            time.sleep(0.01)
        assert set(connected) == before


def test_a_task_that_kills_its_workers_is_a_clear_error():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        local_client(processes=True) as client,
        running_on(scheduler=client) as compute,
        pytest.raises(UtterkinError, match="may need more memory"),
    ):
        list(compute.map(os._exit, [1]))


@pytest.mark.parametrize("blocks", [2, 50], ids=["while waiting", "while submitting"])
def test_a_lost_connection_is_a_clear_error(blocks):
    with local_client() as client, running_on(scheduler=client) as compute:
        results = compute.map(time.sleep, [0.05] * blocks)
        next(results)
        client.close()
        with pytest.raises(UtterkinError, match="cluster was lost"):
            list(results)


def test_an_error_in_the_work_itself_comes_back_as_it_is():
    with (
        local_client() as client,
        running_on(scheduler=client) as compute,
        pytest.raises(FileNotFoundError),
    ):
        list(compute.map(os.stat, [""]))
