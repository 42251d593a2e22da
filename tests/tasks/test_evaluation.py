import json
import pickle
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
from toy_corpus import (
    GLIDES,
    QUICK,
    column,
    linear_time,
    probabilities,
    vowel,
    write_corpus,
    write_sound,
)

import utterkin
from utterkin.input.corpora.sources import recordings
from utterkin.tasks.evaluation.comparison import swap_test
from utterkin.tasks.prediction import recording_scores

SVM = {"recipe": "gmm-slpmk", "components": 8, "levels": 2}


def muddled(rows):
    """With every fourth label wrong, so that the figures are neither chance nor perfect."""
    labels = column(rows, "label")
    return [row | {"label": labels[at - 3 * (at % 4 == 0)]} for at, row in enumerate(rows)]


@pytest.fixture(scope="module")
def result(toy):
    return utterkin.evaluate(muddled(toy)[2:], recipe=QUICK, folds=3)


def test_the_figures_are_those_of_the_predictions(result):
    truth, answers = (column(result.predictions(), name) for name in ("true", "label"))
    assert 0.5 < result.uar < 1
    assert result.uar == pytest.approx(balanced_accuracy_score(truth, answers))
    assert result.accuracy == pytest.approx(np.trace(result.confusion) / len(truth))
    assert result.baseline["accuracy"] == max(map(truth.count, truth)) / len(truth)
    assert all(low <= result.figures[name] <= high for name, (low, high) in result.interval.items())


def test_a_result_can_be_stored(result):
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["uar"] == result.uar
    assert pickle.loads(pickle.dumps(result)).uar == result.uar


def test_labels_drawn_at_random_for_each_speaker_score_near_chance(tmp_path):
    drawn = np.random.default_rng(0).permutation(40) % 2
    rows = [
        {
            "path": write_sound(tmp_path / f"{speaker}-{take}.wav", vowel(0, speaker, take, 0.3)),
            "label": "ab"[label],
            "speaker": f"s{speaker}",
        }
        for speaker, label in enumerate(drawn)
        for take in range(4)
    ]
    # Three deviations of 40 fair coins.
    assert utterkin.evaluate(rows, recipe=QUICK).uar == pytest.approx(0.5, abs=0.24)
    assert utterkin.evaluate(rows, group="none", recipe=QUICK).uar > 0.8


@pytest.mark.parametrize("options", [{}, SVM, {"recipe": linear_time(20)}])
def test_test_labels_and_other_test_audio_change_no_answer(toy, unheard, options):
    first = utterkin.evaluate(toy, test=unheard, **options)
    changed = [row | {"label": "level"} for row in unheard[:5]]
    assert_allclose(utterkin.evaluate(toy, test=changed, **options).answers, first.answers[:5])
    alone = utterkin.train(toy, **options).predict(column(unheard, "path"))
    assert_allclose(probabilities(alone), first.answers, atol=1e-5)


def test_a_folds_own_labels_do_not_reach_its_answers(toy):
    rows = [row | {"part": row["speaker"] < "s2"} for row in toy]
    changed = [row | {"label": "rise"} for row in rows[:3]] + rows[3:]
    one, other = (utterkin.evaluate(r, fold_column="part", recipe=QUICK) for r in (rows, changed))
    assert_array_equal(one.answers[:18], other.answers[:18])
    assert not np.allclose(one.answers[18:], other.answers[18:])


def test_the_seed_decides_the_result_and_jobs_do_not(toy):
    one, two, other = (
        utterkin.evaluate(toy, recipe=QUICK, folds=2, seed=seed, jobs=jobs).answers
        for seed, jobs in [(1, 1), (1, 2), (2, 2)]
    )
    assert_allclose(one, two, atol=1e-4)
    assert not np.allclose(one, other, atol=1e-4)


def test_five_recordings_a_class_are_enough(toy):
    result = utterkin.evaluate(toy[:45:3])
    assert result.recordings == 15
    assert result.uar > 0.8


@pytest.mark.parametrize("options", [{}, SVM])
def test_a_class_of_five_in_a_hundred_is_still_answered(tmp_path, options):
    rows = write_corpus(tmp_path, range(5), takes=10)
    rare = [row for row in rows if row["label"] == "rise"][::10]
    common = [row | {"label": "other"} for row in rows if row["label"] != "rise"][:95]
    result = utterkin.evaluate(common + rare, folds=3, **options)
    assert result.baseline == {"accuracy": 0.95, "uar": 0.5}
    assert min(result.recall.values()) >= 0.8


@pytest.mark.parametrize("recipe", [QUICK, linear_time(30)])
def test_regression_answers_on_the_scale_of_the_labels(toy, recipe):
    rows = [row | {"label": 50 + 10 * GLIDES[row["label"]]} for row in toy]
    result = utterkin.evaluate(rows, regress=True, recipe=recipe, folds=3)
    errors = np.subtract(column(result.predictions(), "value"), column(rows, "label"))
    assert result.ccc > 0.9
    assert result.mae == pytest.approx(np.abs(errors).mean())
    assert result.mae < result.baseline["mae"] / 2


def test_speakers_get_detection_figures_and_strangers_are_counted_apart(toy, unheard):
    test = [*toy[::3], *unheard]
    result = utterkin.evaluate(toy[1::3] + toy[2::3], test=test, label="speaker")
    assert (result.task, result.recordings) == ("speakers", 18)
    assert result.accuracy > 0.9
    assert result.eer < 0.15
    assert result.open_set["strangers"] == len(unheard)


@pytest.fixture(scope="module")
def comparison(toy):
    return utterkin.compare(muddled(toy), "paper", components=4, folds=3)


def test_every_system_of_the_paper_learns_and_they_are_ranked(comparison):
    figures = [each.uar for each in comparison]
    assert len({each.recipe.name for each in comparison}) == 10
    assert figures == sorted(figures, reverse=True)
    assert figures[-1] > 0.4


def test_sharing_work_in_a_grid_changes_no_cell(toy):
    grid = utterkin.compare(toy, "gmm-slpmk,fisher", components=[4, 8], levels=[1, 3], folds=2)
    assert len(grid) == 6
    for cell in grid:
        alone = utterkin.evaluate(toy, recipe=cell.recipe, folds=2)
        assert_allclose(cell.answers, alone.answers, atol=5e-3)


def test_the_paired_p_value_is_scipys_permutation_test(comparison):
    best, worst = comparison[0], comparison[-1]
    weights = 1 / np.bincount(best.truth)[best.truth]
    right = [np.bincount(e.units, weights * (e.predicted == e.truth)) for e in (best, worst)]
    expected = stats.permutation_test(
        right, lambda a, b: np.round(np.sum(a - b), 9), permutation_type="samples"
    )
    assert swap_test(best, worst) == pytest.approx(expected.pvalue)
    assert swap_test(best, best) == 1


def test_scores_are_pooled_on_one_scale_when_only_some_folds_have_a_threshold(toy):
    # With four people to train on, the second fold can set no threshold.
    rows = [
        r | {"fold": "2" if r["speaker"] in "s4 s5" else "12"[at % 2]} for at, r in enumerate(toy)
    ]
    result = utterkin.evaluate(rows, label="speaker", fold_column="fold", recipe=QUICK)
    raw = []
    for fold in "12":
        trained = [row for row in rows if row["fold"] != fold]
        model = utterkin.train(trained, label="speaker", recipe=QUICK)
        assert (model.voices.strangers is None) == (fold == "2")
        tested = [row for row in rows if row["fold"] == fold and row["speaker"] in model.classes]
        scores = recording_scores(model, recordings(column(tested, "path")).recordings)
        raw += [s[model.classes.index(r["speaker"])] for s, r in zip(scores, tested, strict=True)]
    # Near 1, where normalised scores are several deviations.
    assert_allclose(result.trials.targets, raw, atol=0.5)


def test_a_vocabulary_that_had_to_be_smaller_is_reported_as_it_is(toy):
    model = utterkin.train(toy, recipe="fisher", components=512)
    fitted = len(model.scorer.terms[0].view.coder.mixture.weights)
    assert model.info()["views"][0]["components"] == fitted < 512
    asked = utterkin.compare(toy, "fisher", components=[512], folds=2)[0]
    assert sum("too few frames for Q = 512" in note for note in asked.notes) == 1
    assert not utterkin.evaluate(toy, recipe="fisher", components=4, folds=2).notes


def test_folds_that_overlap_are_not_timed_twice(toy):
    began = time.perf_counter()
    result = utterkin.evaluate(toy, folds="all")
    assert 0 < result.seconds < time.perf_counter() - began


def test_a_perfect_score_still_has_an_interval(toy):
    result = utterkin.evaluate(toy, folds=2)
    assert result.accuracy == 1
    exact = stats.binomtest(len(toy), len(toy)).proportion_ci()
    assert_allclose([*result.interval.values()], [exact, exact])


def test_figures_by_a_columns_name_are_refused(result):
    with pytest.raises(utterkin.UsageError, match="group_names"):
        result.by("speaker")
