"""Corpora and options that are unusual but plausible."""

from dataclasses import replace

import numpy as np
import pytest
from command_line import run
from toy_corpus import (
    QUICK,
    column,
    linear_time,
    probabilities,
    vowel,
    write_corpus,
    write_manifest,
    write_sound,
)

import utterkin
from utterkin.learners.base import Ridge
from utterkin.learners.calibration import judge
from utterkin.learners.examples import Examples


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("crowd"), range(100, 114), takes=2)


def test_a_background_without_names_is_one_person(toy, crowd, caplog):
    unnamed = [{"path": row["path"]} for row in crowd]
    model = utterkin.train(toy, label="speaker", recipe=QUICK, background=unnamed)
    assert model.voices.strangers.people == 7
    assert "count as one person" in caplog.text


@pytest.mark.parametrize("rank", [80, 40])
def test_a_few_people_get_a_threshold_in_linear_time(crowd, rank):
    model = utterkin.train(crowd, label="speaker", recipe=linear_time(rank))
    assert model.voices.strangers.people == 7


def test_more_people_than_the_rank(tmp_path):
    rows = write_corpus(tmp_path, range(130), takes=1)
    model = utterkin.train(rows, label="speaker", recipe=linear_time(100))
    assert len(model.predict(rows[0]["path"])[0].probabilities) == 130


def test_much_audio_of_few_people_keeps_the_exact_learner(tmp_path):
    rows = write_corpus(tmp_path, range(2), takes=20)
    model = utterkin.train(
        rows, label="speaker", recipe=replace(QUICK, learner=Ridge(exact_rows=100))
    )
    assert model.voices.gallery.examples.recordings_of_each() == (50, 50)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_of_one_speaker_is_not_calibrated_away(classes):
    labels = np.append(np.arange(60) % (classes - 1), [classes - 1] * 5)
    groups = np.append(np.arange(60) // 10, [0] * 5)
    examples = Examples(labels, groups, np.arange(65), np.zeros(65, int))
    scores = examples.targets() + np.random.default_rng(0).normal(0, 1, (65, classes))
    assert not judge(scores, examples).calibration.offsets.any()


def test_a_class_of_one_speaker_is_noted(toy):
    rows = [row for row in toy if row["label"] != "rise" or row["speaker"] == "s0"]
    assert "Only one speaker has rise" in " ".join(utterkin.evaluate(rows, recipe=QUICK).notes)


def test_speakers_joined_by_a_duplicate_are_named(toy):
    result = utterkin.evaluate([*toy, toy[0] | {"speaker": "s1"}], recipe=QUICK, folds="all")
    assert len(set(result.fold_names)) == 5
    assert f"{toy[0]['path']} (s0) and {toy[0]['path']} (s1)" in " ".join(result.notes)
    with pytest.raises(utterkin.DataError, match="Duplicate recordings join"):
        utterkin.evaluate([*toy[:18], toy[0] | {"speaker": "s1"}], recipe=QUICK)


def test_evaluate_scores_a_long_recording_as_predict_does(toy, unheard, tmp_path):
    long = np.concatenate([vowel(1, 9, take) for take in range(30)])
    test = [*unheard[:2], {"path": write_sound(tmp_path / "long.wav", long), "label": "rise"}]
    expected = probabilities(utterkin.train(toy, recipe=QUICK).predict(column(test, "path")))
    assert utterkin.evaluate(toy, test=test, recipe=QUICK).answers == pytest.approx(expected)


def test_a_test_set_shares_speakers_under_another_header(toy):
    test = [{"path": r["path"], "label": r["label"], "Speaker ID": r["speaker"]} for r in toy[::3]]
    assert "shares 6 speaker" in utterkin.evaluate(toy[1::3], test=test, recipe=QUICK).meaning


def test_a_test_set_shares_source_files(toy):
    cuts = [
        {"path": r["path"], "label": r["label"], "start": s, "end": s + 0.14}
        for s in (0, 0.15, 0.3)
        for r in toy
    ]
    result = utterkin.evaluate(cuts[:108], test=cuts[108:], recipe=QUICK)
    assert "shares 54 source file" in result.meaning


def test_strangers_and_skipped_cuts_have_rows_of_their_own(toy, unheard):
    test = [*toy[::3], *unheard[:2], toy[0] | {"start": 50, "end": 51}]
    result = utterkin.evaluate(toy[1::3] + toy[2::3], label="speaker", test=test, recipe=QUICK)
    *_, stranger, _, skipped = rows = result.predictions()
    assert len(rows) == len(test)
    assert (stranger["path"], stranger["true"]) == (unheard[0]["path"], "s6")
    assert (skipped["status"], skipped["start"]) == ("error", 50)


@pytest.mark.parametrize("recipe", [QUICK, linear_time(40)], ids=["exact", "linear time"])
def test_regression_does_not_mind_a_large_offset(toy, recipe):
    def answers(offset):
        rows = [row | {"label": offset + len(row["label"]) + (row["label"] < "g")} for row in toy]
        return utterkin.evaluate(rows, regress=True, recipe=recipe, folds=2).answers - offset

    assert answers(10**8) == pytest.approx(answers(0), abs=0.02)


def test_the_papers_kernels_are_compared_on_a_rating(toy):
    rows = [row | {"label": len(row["label"])} for row in toy]
    assert len(utterkin.compare(rows, regress=True, components=4, folds=2)) == 8


def test_what_makes_no_sense_is_refused(toy, tmp_path):
    with pytest.raises(utterkin.UsageError, match="whole number"):
        utterkin.train(toy, seed=None)
    with pytest.raises(utterkin.UsageError, match="cannot be compared"):
        utterkin.compare(toy, [QUICK, utterkin.find_recipe("fisher").for_given_frames()])
    with pytest.raises(utterkin.UsageError, match="2,001 folds"):
        utterkin.evaluate([{"path": f"{n}.wav", "label": n % 2} for n in range(2001)], folds="all")
    data, other = (write_manifest(tmp_path / name, toy) for name in ("a.csv", "b.csv"))
    assert run("train", data, "-o", other).status == 2
    assert run("enroll", tmp_path / "absent", "Ada", data).status == 1
    assert sorted(tmp_path.iterdir()) == [data, other]
    assert other.read_text() == data.read_text()
