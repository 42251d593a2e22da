"""The report's options, the results in Python, and the map."""

import base64
import html
import io
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from command_line import run
from sklearn.decomposition import KernelPCA
from toy_corpus import QUICK, RATE, linear_time, write_manifest, write_sound

import utterkin
from utterkin.input.recording import Recording
from utterkin.report import listening
from utterkin.report.drawing import Axis
from utterkin.tasks.evaluation.hindsight import principal_plane

SMALL = ("--components", 4, "--folds", 2)


@pytest.fixture(scope="module")
def result(toy):
    return utterkin.evaluate(toy, recipe=QUICK, folds=3, seed=5)


@pytest.fixture
def manifest(toy, tmp_path):
    return write_manifest(tmp_path / "toy.csv", toy)


def words(report):
    return " ".join(html.unescape(report.read_text("utf-8")).split())


def page_of(result, folder):
    result.write_report(folder / "report.html")
    return words(folder / "report.html")


def test_the_command_writes_a_report_and_the_same_figures(manifest, tmp_path):
    command, report = ("evaluate", manifest, "--recipe", "fisher", *SMALL), tmp_path / "a b.html"
    plain, reported = run(*command, "--json").json, run(*command, "--json", "--report", report).json
    assert plain | {"seconds": 0} == reported | {"seconds": 0}
    assert f"utterkin evaluate {manifest} --recipe fisher" in words(report)
    assert f"--report '{report}'" in words(report)


def test_compare_writes_the_ranking(manifest, tmp_path):
    report = tmp_path / "ranking.html"
    recipes = ("--recipes", "fisher,supervector")
    assert (
        run("compare", manifest, *recipes, *SMALL, "--report", report, "--embed-audio").status == 0
    )
    for part in ("fisher Q=4", "supervector Q=4", "We compared 2 systems", "media-src data:"):
        assert part in words(report)


@pytest.mark.parametrize("command", ["evaluate", "compare"])
def test_a_bad_report_is_refused_before_the_work(command, tmp_path):
    data = tmp_path / "never read.csv"
    data.write_text("kept")
    for options, reason in [
        (("--report", tmp_path / "absent" / "r.html"), "there is no folder"),
        (("--report", data), "would replace a file in use"),
        (("--embed-audio",), "add --report"),
    ]:
        outcome = run(command, data, *options)
        assert outcome.status and reason in outcome.err
    assert data.read_text() == "kept"


def test_an_evaluation_imports_nothing_for_drawing():
    check = "import sys, utterkin; utterkin.evaluate; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert "utterkin.results" in loaded
    assert not {"jinja2", "pandas", "utterkin.report.page"} & set(loaded)


def test_the_methods_give_the_versions_the_seed_and_the_call(result, tmp_path):
    text = page_of(result, tmp_path)
    for part in (f"utterkin {utterkin.__version__}", f"NumPy {np.__version__}", "seed 5", "3-fold"):
        assert part in text
    assert "utterkin.evaluate(data, recipe=recipe, folds=3, seed=5)" in text
    assert "Nyström" not in text


def test_the_methods_own_up_to_an_approximation(toy, tmp_path):
    result = utterkin.evaluate(toy, recipe=linear_time(16), folds=2)
    assert "16 Nyström features" in page_of(result, tmp_path)


def test_the_check_finds_a_test_recording_that_was_trained_on(toy, unheard, tmp_path):
    twin = toy[0] | {"path": shutil.copy(toy[0]["path"], tmp_path / "twin.wav"), "speaker": "s9"}
    result = utterkin.evaluate(toy, recipe=QUICK, test=[*unheard, twin])
    assert f"more than once (1 set): {toy[0]['path']} = {twin['path']}" in page_of(result, tmp_path)


def test_a_report_survives_the_loss_of_the_recordings(toy, tmp_path):
    rows = [row | {"path": shutil.copy(row["path"], tmp_path)} for row in toy]
    result = utterkin.evaluate(rows, recipe=QUICK, folds=2, cache=False)
    for file in tmp_path.glob("*.wav"):
        file.unlink()
    text = page_of(result, tmp_path)
    assert 'id="confusion"' in text and 'id="map"' not in text
    assert "Cannot be read (54 recordings)" in text


def test_frames_have_a_map_and_no_sound(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for number in range(20):
        np.save(tmp_path / f"{number}.npy", rng.normal(size=(40, 3)))
        rows.append({"path": tmp_path / f"{number}.npy", "label": "ab"[number % 2]})
    text = page_of(utterkin.evaluate(rows, recipe=QUICK, folds=2), tmp_path)
    assert 'id="map"' in text and "There is no sound to play" in text and "<audio" not in text


def test_an_excerpt_is_bounded_and_of_the_channel_that_was_heard(tmp_path):
    noise = np.random.default_rng(0).normal(0, [0.2, 0.002], (40 * RATE, 2))
    write_sound(tmp_path / "call.wav", noise)
    address = listening._excerpt(Recording("call", tmp_path / "call.wav", channel=2))
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(address.split(",")[1])))
    assert len(samples) / rate == pytest.approx(listening.EMBEDDED_S, abs=0.2)
    assert 0 < samples.std() < 0.01
    assert listening.MOST_MISTAKES * len(address) < 1e6


def test_the_plane_is_kernel_pca():
    codes = np.random.default_rng(0).normal(size=(30, 4)) * [4, 2, 1, 1] + 3
    points, explained = principal_plane(codes @ codes.T)
    expected = KernelPCA(2, kernel="precomputed").fit_transform(codes @ codes.T)
    np.testing.assert_allclose(np.abs(points), np.abs(expected), atol=1e-8)
    np.testing.assert_allclose(explained, expected.var(axis=0) / codes.var(axis=0).sum())


def test_the_map_puts_each_point_with_its_recording(result):
    found = pickle.loads(pickle.dumps(result)).hindsight.map
    distances = np.linalg.norm(found.points[:, None] - found.points, axis=2)
    np.fill_diagonal(distances, np.inf)
    labels = result.truth[found.members]
    assert len(labels) == result.recordings
    assert np.mean(labels[distances.argmin(axis=1)] == labels) > 0.8


def test_views_fitted_to_labels_map_only_recordings_that_they_never_heard(toy):
    result = utterkin.evaluate(toy, recipe="ml-gmm", components=2, folds=3)
    assert {result.fold_names[at] for at in result.hindsight.map.members} == {"1"}


@pytest.mark.parametrize("values", [[0], [5, 5], [-0.3, 0.0], [1e-7, 3e-7], [1999, 2024]])
def test_an_axis_holds_its_values_between_distinct_ticks(values):
    axis = Axis.around("", values)
    assert axis.low <= min(values) + 1e-12 and max(values) - 1e-12 <= axis.high
    assert 2 <= len({text for _, text in axis.ticks}) == len(axis.ticks) <= 8


def test_results_convert_to_data_frames_and_show_in_a_notebook(result, toy):
    frame = result.to_frame()
    assert list(frame["path"]) == [row["path"] for row in toy]
    assert (frame["label"] == frame["true"]).mean() == pytest.approx(result.accuracy)
    np.testing.assert_allclose(frame[[f"p_{name}" for name in result.classes]], result.answers)
    ranked = utterkin.compare(toy, "fisher", components=[2, 4], folds=2)
    frame = ranked.to_frame()
    assert list(frame["uar"]) == [each.uar for each in ranked]
    assert frame["p_value"][1] == ranked.differences[1].p_value
    assert f"{result.uar:.1%}" in result._repr_html_() and "fisher Q=2" in ranked._repr_html_()


def test_without_pandas_the_error_names_the_extra(result, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(utterkin.UtterkinError, match=r"pip install .*\[pandas\]"):
        result.to_frame()
