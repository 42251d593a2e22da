import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from toy_corpus import (
    QUICK,
    RATE,
    accuracy,
    column,
    linear_time,
    probabilities,
    vowel,
    write_manifest,
    write_sound,
)

import utterkin
from utterkin import DataError, UsageError
from utterkin.frames.encoder.checkpoints import find_checkpoint
from utterkin.frames.features import Features
from utterkin.kernels import Fisher
from utterkin.learners.base import Ridge
from utterkin.tasks.recipe import View


@pytest.mark.parametrize(
    ("rows", "options", "error", "message"),
    [
        (slice(0), {}, DataError, "empty"),
        (slice(3), {}, DataError, "only the class fall"),
        (slice(0, 9, 3), {}, DataError, "just one recording"),
        (slice(None), {"label": "mood"}, DataError, "columns are: .*label, speaker"),
        (slice(None), {"regress": True}, DataError, "needs numbers"),
        (slice(None), {"lable": "x"}, UsageError, "no option 'lable'"),
        (slice(None), {"seed": -1}, UsageError, "seed"),
        (slice(None), {"recipe": "best"}, UsageError, "one of auto"),
        (slice(None), {"components": 8}, UsageError, "such as gmm-slpmk"),
        (slice(None), {"recipe": "fisher", "components": 0}, UsageError, "from 1 to"),
        (slice(None), {"false_accept": 0.1}, UsageError, "--task speakers"),
        (slice(None), {"normalize_by": "label"}, UsageError, "remove what is to be learned"),
    ],
)
def test_a_mistake_is_told_before_any_audio_is_read(toy, rows, options, error, message):
    absent = [row | {"path": row["path"] + ".gone"} for row in toy[rows]]
    with pytest.raises(error, match=message):
        utterkin.train(absent, **options)


def test_a_folder_of_class_folders_keeps_its_labels_as_text(toy, unheard, tmp_path):
    names = {"fall": "007", "level": "10", "rise": "9"}
    for row in toy:
        (tmp_path / names[row["label"]]).mkdir(exist_ok=True)
        shutil.copy(row["path"], tmp_path / names[row["label"]])
    model = utterkin.train(tmp_path, recipe=QUICK)
    assert model.classes == ("007", "9", "10")
    assert accuracy(model, [row | {"label": names[row["label"]]} for row in unheard]) > 0.9


def test_one_speaker_is_enough_to_train_on(toy):
    assert accuracy(utterkin.train(toy[0:9:3] + toy[1:9:3]), toy[2:9:3]) == 1


def test_a_view_that_earns_too_little_leaves_the_model_with_its_front_end(toy):
    faint = View("faint", Fisher(2), Features(("mfcc",)), weight=0.001)
    model = utterkin.train(toy, recipe=replace(QUICK, views=(*QUICK.views, faint)))
    assert column(model.info()["views"], "name") == ["fisher", "pyramid"]
    assert sum(column(model.info()["views"], "weight")) == pytest.approx(1)
    assert "mfcc" not in model.extraction.front_ends


def test_nystrom_features_at_full_rank_give_the_exact_scores(toy, unheard):
    # Calibration differs, since it leaves out folds there and single speakers here.
    def scores(recipe):
        model = utterkin.train(toy, recipe=recipe)
        logs = np.log(probabilities(model.predict(column(unheard, "path"))))
        return (logs - logs.mean(axis=1, keepdims=True)) / model.scorer.calibration.slope

    assert_allclose(scores(linear_time(len(toy))), scores(QUICK), atol=0.01)


def test_past_its_row_budget_a_model_keeps_only_its_landmarks(toy, unheard):
    recipe = replace(QUICK, learner=Ridge(exact_rows=len(toy) - 1, rank=15))
    model = utterkin.train(toy, recipe=recipe)
    assert len(model.scorer.terms[-1].references) == 15
    assert accuracy(model, unheard) > 0.9


def relative_glides(folder, speakers):
    """Classes that mean something only against the speaker's own habit."""
    return [
        {
            "path": write_sound(folder / f"{speaker}-{take}.wav", vowel(glide, speaker, take)),
            "label": "less" if take % 2 else "more",
            "speaker": f"s{speaker}",
        }
        for speaker in speakers
        for take in range(8)
        for glide in [0.5 * (speaker % 4 - 1.5) + (-0.25 if take % 2 else 0.25)]
    ]


@pytest.mark.parametrize("recipe", [QUICK, linear_time(64)])
def test_normalising_by_speaker_removes_a_speakers_habit(tmp_path, recipe):
    rows, new = relative_glides(tmp_path, range(12)), relative_glides(tmp_path, range(12, 16))
    plain = utterkin.train(rows, recipe=recipe)
    utterkin.train(rows, recipe=recipe, normalize_by="speaker").save(tmp_path / "model")
    model, manifest = utterkin.load(tmp_path / "model"), write_manifest(tmp_path / "new.csv", new)
    found = model.predict(manifest)
    assert {each.form for each in found} == {"normalised"}
    right = np.mean([each.label == row["label"] for each, row in zip(found, new, strict=True)])
    assert right > max(0.85, accuracy(plain, new) + 0.1)

    tested = utterkin.evaluate(rows, test=new, recipe=recipe, normalize_by="speaker")
    assert_allclose(tested.answers, probabilities(found), atol=1e-5)

    # A speaker with too few recordings gets the answers of a model trained without it.
    found = model.predict(write_manifest(tmp_path / "few.csv", new[:11]))
    assert [each.form for each in found] == 8 * ["normalised"] + 3 * ["plain"]
    expected = probabilities(plain.predict(column(new[8:11], "path")))
    assert_allclose(probabilities(found[8:]), expected, atol=1e-4)
    assert model.predict(new[0]["path"])[0].form == "plain"


def test_a_model_of_speakers_names_its_people_and_can_answer_unknown(tmp_path):
    def takes(speakers, numbers):
        return [(vowel(0, speaker, take, 0.3), RATE) for speaker in speakers for take in numbers]

    rows = [
        {"path": write_sound(tmp_path / f"{at}.wav", *take), "speaker": f"s{at // 4}"}
        for at, take in enumerate(takes(range(12), range(4)))
    ]
    model = utterkin.train(rows)
    found = [each.label for each in model.predict(takes(range(12), [9]))]
    assert np.mean(np.array(found) == [f"s{speaker}" for speaker in range(12)]) > 0.7
    strangers = takes(range(100, 130), [0])
    unknown = [each for each in model.predict(strangers) if each.status == "unknown"]
    assert len(unknown) >= len(strangers) / 3
    assert {each.label for each in unknown} == {None}
    assert {each.status for each in model.predict(strangers, closed_set=True)} == {"ok"}


def test_a_model_with_an_encoder_needs_the_weights_that_it_was_trained_with(toy, unheard, tmp_path):
    folder = shutil.copytree(find_checkpoint("openai/whisper-tiny"), tmp_path / "whisper")
    model = utterkin.train(toy[:27:3] + toy[1:27:3], recipe=QUICK, encoder=str(folder))
    model.save(tmp_path / "model")
    loaded, paths = utterkin.load(tmp_path / "model"), column(unheard[::3], "path")
    assert any(view["kind"] == "layers" for view in loaded.info()["views"])
    assert loaded.predict(paths) == model.predict(paths)
    assert accuracy(loaded, unheard[::3]) > 0.8

    with (folder / "model.safetensors").open("r+b") as weights:
        weights.seek(-4, 2)
        weights.write(b"\1\2\3\4")
    with pytest.raises(UsageError, match="other weights"):
        loaded.predict(paths)
