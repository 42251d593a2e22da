import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import permutation_test
from sklearn.metrics import balanced_accuracy_score
from small_sequences import labelled, manifest

import utterkin
from utterkin import Comparison, UsageError
from utterkin.kernels import material
from utterkin.kernels.segment_pyramid import SegmentPyramidCoder
from utterkin.tasks import preparation
from utterkin.tasks.catalogue import PAPER
from utterkin.tasks.evaluation.comparison import holm, swap_test


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return manifest(tmp_path_factory.mktemp("frames"), *labelled(gap=0.3))


@pytest.fixture(scope="module")
def ten(data):
    return utterkin.compare(data, "paper", components=4, folds=2)


def cells(comparison):
    return {(e["recipe"], e["components"], e["levels"]) for e in comparison.to_list()}


def calls_of(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


def answering(template, right, units):
    """An evaluation of two alternating classes, right where told to be."""
    truth = np.arange(len(right)) % 2
    answers = np.eye(2)[np.where(right, truth, 1 - truth)]
    return replace(template, classes=("a", "b"), truth=truth, answers=answers, units=units)


def test_paper_means_the_ten_systems_ranked_on_the_same_folds(ten):
    assert sorted(each.recipe.name for each in ten) == sorted(recipe.name for recipe in PAPER)
    figures = [each.uar for each in ten]
    assert figures == sorted(figures, reverse=True) and figures[0] > figures[-1]
    assert len({each.fold_names for each in ten}) == 1
    entries = json.loads(json.dumps(ten.to_list(), allow_nan=False))
    assert entries[0]["difference"] is None
    assert entries[-1]["difference"]["value"] == pytest.approx(figures[-1] - figures[0])


def test_sharing_changes_no_answer(data, ten):
    for each in (*ten, *utterkin.compare(data, "cb-slpmk", levels=[1, 3], folds=2)):
        assert_array_equal(
            utterkin.evaluate(data, recipe=each.recipe, folds=2).answers, each.answers
        )


def test_frames_vocabularies_and_codes_are_made_once(data, monkeypatch):
    readings = calls_of(monkeypatch, preparation, "frameset")
    mixtures = calls_of(monkeypatch, material, "fit_mixture")
    encodings = calls_of(monkeypatch, SegmentPyramidCoder, "encode")
    utterkin.compare(data, "gmm-slpmk,fisher,gumi", components=[2, 4], levels=[1, 2, 3], folds=2)
    assert len(readings) == 1
    assert sorted(components for _, components, _ in mixtures) == [2, 2, 4, 4]
    # A recording is tested once and trained on once, and only the deepest pyramid encodes both.
    encoded = [sum(len(s) for coder, s in encodings if coder.levels == j) for j in (1, 2, 3)]
    assert encoded == [2 * 36, 2 * 36, 2 * 72]


def test_a_grid_applies_to_each_recipe_that_has_the_setting(data):
    found = utterkin.compare(
        data, ["fisher", "cb-slpmk", "fisher"], components=np.array([2, 3]), levels=[1, 2], folds=2
    )
    pyramids = {("cb-slpmk", q, j) for q in (2, 3) for j in (1, 2)}
    assert len(found) == 6 and cells(found) == {("fisher", 2, None), ("fisher", 3, None), *pyramids}


def test_a_grid_may_be_a_generator(data):
    found = utterkin.compare(data, "fisher, gumi", components=(q for q in [2]), folds=2)
    assert cells(found) == {("fisher", 2, None), ("gumi", 2, None)}


def test_paper_is_found_in_any_case_like_other_names(data):
    assert len(utterkin.compare(data, ["Paper"], components=1, folds=2)) == 10


def test_different_recipes_of_one_name_are_told_apart(data, tmp_path):
    printed = utterkin.find_recipe("supervector").to_toml()
    (tmp_path / "edited.toml").write_text(printed.replace("scaled = true", "scaled = false"))
    found = utterkin.compare(data, ["supervector", tmp_path / "edited.toml"], folds=2)
    names = {each.recipe.learner.scaled: each.recipe.name for each in found}
    assert names == {True: "supervector", False: "supervector (2)"}


@pytest.mark.parametrize(
    ("recipes", "grids", "message"),
    [
        (" , ", {}, "at least one recipe"),
        ("fisher", {"components": []}, "at least one value of components"),
        ("fisher", {"components": [4, "8"]}, "must be a whole number, not '8'"),
        ("fisher", {"components": "64"}, "must be a whole number, not '64'"),
        ("fisher,gumi", {"levels": [1, 2]}, "no one value of levels"),
        ("gmm-slpmk", {"levels": [2, 9]}, "from 1 to 8, not 9"),
    ],
)
def test_a_wrong_request_is_refused(data, recipes, grids, message):
    with pytest.raises(UsageError, match=message):
        utterkin.compare(data, recipes, **grids)


@pytest.mark.parametrize(("speakers", "tolerance"), [(6, 1e-12), (12, 0.03)])
def test_the_swap_test_equals_scipys(ten, speakers, tolerance):
    rng = np.random.default_rng(0)
    units = np.arange(7 * speakers) // 7
    pair = [answering(ten[0], rng.random(len(units)) < rate, units) for rate in (0.8, 0.7)]
    predicted, truth = np.stack([each.predicted for each in pair]), pair[0].truth

    def gap(*systems):
        right = [predicted[each[..., units], np.arange(len(units))] == truth for each in systems]
        return (1.0 * right[0] - right[1]) @ (0.5 / np.bincount(truth)[truth])

    labels = np.zeros(speakers, int), np.ones(speakers, int)
    uars = [balanced_accuracy_score(truth, each) for each in predicted]
    assert gap(*labels) == pytest.approx(uars[0] - uars[1])
    theirs = permutation_test(
        labels,
        lambda a, b, axis: np.round(gap(a, b), 10),
        permutation_type="samples",
        vectorized=True,
        n_resamples=np.inf,
    )
    assert swap_test(*pair) == pytest.approx(theirs.pvalue, abs=tolerance)


def test_a_clear_loss_is_told_from_a_tie(ten):
    units = np.arange(60) // 6
    best, twin, worse = (answering(ten[0], np.arange(60) % 6 < n, units) for n in (6, 6, 2))
    _, tie, loss = Comparison((best, twin, worse)).differences
    assert (tie.value, tie.interval, tie.p_value, tie.distinguishable) == (0, (0, 0), 1, False)
    assert_allclose([loss.value, *loss.interval], -2 / 3)
    assert (loss.p_value, loss.distinguishable) == (2 * 2 / 1024, True)


def test_one_recipe_has_no_differences(ten):
    assert Comparison(ten[:1]).differences == [None]


def test_holms_correction():
    assert_allclose(holm([0.01, 0.04, 0.03, 0.005]), [0.03, 0.06, 0.06, 0.02])
    assert holm([0.7, 0.6]) == [1, 1]


def test_the_kernels_stay_near_the_papers_figures_on_emodb(corpora):
    least = {"fisher": 0.86, "supervector": 0.86, "cb-slpmk": 0.756, "gmm-slpmk": 0.804}
    data = corpora / "emodb" / "paper.csv"
    for each in utterkin.compare(data, least, label="emotion", fold_column="fold"):
        assert each.accuracy >= least[each.recipe.name]
