"""The same answers wherever the work runs: spilled to disk, through PyTorch, or on Dask."""

import os
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from toy_corpus import QUICK, column, linear_time, probabilities

import utterkin
from utterkin.foundations.compute import current
from utterkin.foundations.places import spill
from utterkin.foundations.places.placement import running_on
from utterkin.frames.extraction import Audio, Extraction
from utterkin.frames.frameset import frameset
from utterkin.input.corpora.sources import recordings
from utterkin.kernels import Fisher, ProbabilisticSequence
from utterkin.kernels.intersection import intersection
from utterkin.tasks.catalogue import NAMED, PAPER
from utterkin.tasks.evaluation import outcomes

DEVICES = [
    "torch-cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def with_kernel(name, kernel):
    recipe = NAMED[name]
    return replace(
        recipe, name=f"{name} per class", views=(replace(recipe.views[0], kernel=kernel),)
    )


RECIPES = [
    NAMED["auto"],
    replace(linear_time(30), name="linear time"),
    *(recipe.with_settings(components=8) for recipe in PAPER),
    with_kernel("fisher", Fisher(4, per_class=True)),
    with_kernel("psk", ProbabilisticSequence(8, per_class=True)),
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
def test_pytorch_trains_and_predicts_as_numpy_does(toy, unheard, tmp_path, recipe, device):
    paths = column(unheard, "path")
    here = utterkin.train(toy, recipe=recipe)
    expected = probabilities(here.predict(paths))
    assert probabilities(here.predict(paths, device=device)) == pytest.approx(expected, abs=2e-3)
    utterkin.train(toy, recipe=recipe, device=device).save(tmp_path / "model")
    found = probabilities(utterkin.load(tmp_path / "model").predict(paths))
    # A GPU fits vocabularies with rougher products, which leads EM along another path.
    assert np.abs(found - expected).mean() < (0.05 if device == "cuda" else 0.005)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("recipe", [QUICK, linear_time(30)], ids=["exact", "linear time"])
@pytest.mark.parametrize("options", [{"normalize_by": "speaker"}, {"label": "speaker"}], ids=str)
def test_pytorch_normalises_and_knows_voices(toy, device, recipe, options):
    there = utterkin.evaluate(toy, recipe=recipe, folds=2, device=device, **options)
    here = utterkin.evaluate(toy, recipe=recipe, folds=2, **options)
    assert np.abs(there.answers - here.answers).mean() < 0.02


@pytest.mark.parametrize("device", DEVICES)
def test_pytorch_enrols_explains_searches_and_labels_time(toy, unheard, tmp_path, device):
    paths = column(unheard, "path")
    model = utterkin.train(toy, label="speaker", recipe=QUICK).enroll(
        "new", paths[:8], device=device
    )
    (found,) = model.predict(paths[8], explain=True, closed_set=True, device=device)
    assert found.label == found.explanation["nearest"][0]["label"] == "new"
    assert model.timeline(paths[8], closed_set=True, device=device)[0].label == "new"
    index = utterkin.index(paths, tmp_path / "index", device=device)
    assert index.search(paths[3], device=device)[0].matches[0].path == paths[3]


@pytest.mark.parametrize("device", DEVICES)
def test_the_intersection_on_a_device_agrees_with_scipy(device):
    left, right = (np.random.default_rng(n).random((n, 77), np.float32) for n in (130, 300))
    with running_on(device=device) as compute:
        found = intersection(compute.put(left), compute.put(right)).cpu().numpy()
    expected = (left.sum(1)[:, None] + right.sum(1) - cdist(left, right, "cityblock")) / 2
    assert found == pytest.approx(expected, rel=1e-5)


def test_a_missing_gpu_is_a_clear_error(toy):
    with pytest.raises(utterkin.UtterkinError, match="There is no GPU cuda:99"):
        utterkin.train(toy, device="cuda:99")
    with pytest.raises(utterkin.UsageError, match="cpu, cuda or cuda:N"):
        utterkin.train(toy, device="gpu")


def test_frames_spilled_to_disk_give_the_same_result(toy, monkeypatch):
    expected = utterkin.evaluate(toy, recipe=QUICK).answers
    monkeypatch.setattr(spill, "BUDGET_BYTES", 0)
    with running_on():
        frames = frameset(recordings(column(toy, "path")).recordings, QUICK.extraction())
        assert all(isinstance(batch, spill.Spilled) for batch in frames.batches)
    np.testing.assert_array_equal(utterkin.evaluate(toy, recipe=QUICK).answers, expected)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, silence_logs=50, **settings
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("recipe", [*RECIPES[:2], RECIPES[-3], RECIPES[-1]], ids=lambda r: r.name)
def test_two_workers_give_the_local_result(toy, cluster, recipe):
    there = utterkin.evaluate(toy, recipe=recipe, folds=2, scheduler=cluster.scheduler.address)
    assert there.answers == pytest.approx(
        utterkin.evaluate(toy, recipe=recipe, folds=2).answers, abs=2e-3
    )


def test_frames_stay_on_the_workers(toy, cluster):
    with running_on(scheduler=cluster):
        items = recordings(column(toy, "path")).recordings
        frames = frameset(items, Extraction(("mfcc",), Audio()))
        assert all(cluster.who_has(frames.batches)[batch.key] for batch in frames.batches)
        assert os.getpid() not in current().map(lambda _: os.getpid(), range(4))


def test_a_cluster_predicts_and_names_what_it_cannot_read(toy, unheard, cluster):
    model, paths = utterkin.train(toy, recipe=QUICK, scheduler=cluster), column(unheard, "path")
    *found, junk = model.predict([*paths, b"not audio"], scheduler=cluster)
    assert probabilities(found) == pytest.approx(probabilities(model.predict(paths)), abs=1e-5)
    assert junk.status == "error"


def test_a_worker_killed_midway_changes_nothing(toy, cluster, monkeypatch):
    expected = utterkin.evaluate(toy, recipe=QUICK, folds=3).answers
    fit_model, killed = outcomes.fit_model, []

    def kill_a_worker_that_holds_frames(prepared, work, *rest):
        if not killed:
            holder = next(iter(cluster.who_has(work.frames.batches).values()))[0]
            killed.append(cluster.run(os.getpid)[holder])
            os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))
        return fit_model(prepared, work, *rest)

    monkeypatch.setattr(outcomes, "fit_model", kill_a_worker_that_holds_frames)
    found = utterkin.evaluate(toy, recipe=QUICK, folds=3, scheduler=cluster, cache=False).answers
    assert killed
    assert found == pytest.approx(expected, abs=2e-3)


def test_a_bad_scheduler_address_is_a_clear_error(toy):
    pytest.importorskip("distributed")
    with pytest.raises(utterkin.UtterkinError, match="Cannot use the Dask scheduler"):
        utterkin.train(toy, scheduler="nonsense://127.0.0.1:1")
