import json
from dataclasses import replace

import numpy as np
import pytest
from toy_corpus import GLIDES, QUICK, RATE, column, linear_time, vowel, write_manifest, write_sound

import utterkin
from utterkin.frames.extraction import Audio, Batch, window_rows
from utterkin.frames.features import Features
from utterkin.frames.sequences import Sequences
from utterkin.input.corpora.sources import recordings
from utterkin.kernels import Fisher
from utterkin.tasks.catalogue import NAMED
from utterkin.tasks.explanation import neighbours
from utterkin.tasks.explanation.seconds import piece_scores
from utterkin.tasks.recipe import View

ADDITIVE = ("ml-gmm", "adapted-gmm", "psk")


def total(parts):
    return sum(part["contribution"] for part in parts)


def check_sums(prediction):
    why, shares = prediction.explanation, prediction.probabilities
    margin = prediction.value
    if shares:
        assert [why["label"], why["runner_up"]] == sorted(shares, key=shares.get)[:-3:-1]
        margin = np.log(shares[why["label"]] / shares[why["runner_up"]])
    sums = [why["margin"], why["bias"] + total(why["views"]), why["bias"] + total(why["seconds"])]
    assert sums == pytest.approx([margin] * 3, abs=5e-3)
    json.dumps(prediction.to_dict(), allow_nan=False)


@pytest.fixture(scope="module")
def model(toy):
    return utterkin.train(toy, recipe=replace(QUICK, audio=Audio(condition=True)))


@pytest.mark.parametrize("name", NAMED)
def test_every_recipe_explains_itself(toy, unheard, name, tmp_path):
    settings = {"components": 4} if NAMED[name].setting("components") else {}
    utterkin.train(toy, recipe=name, **settings).save(tmp_path / "model")
    loaded = utterkin.load(tmp_path / "model")
    new, old = loaded.predict([unheard[0]["path"], toy[20]["path"]], explain=True)
    check_sums(new)
    assert new.explanation["seconds_exact"] == (name in ADDITIVE)
    assert old.explanation["nearest"][0]["path"] == toy[20]["path"]
    assert old.explanation["nearest"][0]["similarity"] == pytest.approx(1, abs=1e-3)
    assert replace(new, explanation=None) == loaded.predict(unheard[0]["path"])[0]


@pytest.mark.parametrize("name", ["fisher", "psk"])
def test_a_kernel_for_each_class_adds_up_too(toy, unheard, name):
    recipe = NAMED[name].with_settings(components=4)
    view = replace(recipe.views[0], kernel=replace(recipe.views[0].kernel, per_class=True))
    trained = utterkin.train(toy, recipe=replace(recipe, views=(view,)))
    (found,) = trained.predict(unheard[0]["path"], explain=True)
    check_sums(found)
    assert found.explanation["seconds_exact"]


@pytest.mark.parametrize("name", ADDITIVE)
def test_exact_seconds_are_the_scores_of_their_own_frames(toy, name):
    trained = utterkin.train(toy, recipe=name, components=4)
    (term,), row = trained.scorer.terms, np.zeros(1, int)
    batch = Batch.of(list(window_rows(0, 0, vowel(1, 7, 0, 1)[: 160 * 81], trained.extraction)))
    quarters = Sequences(term.view.prepared.of(batch, row).frames, np.arange(0, 81, 20))
    found, _ = piece_scores(term, batch, term.scores(term.view.encode(batch, row))[0], 4)
    np.testing.assert_allclose(found, term.scores(term.view.coder.encode(quarters)) / 4, atol=1e-3)


def test_seconds_are_those_of_the_users_file(model, tmp_path):
    sound = vowel(1, 7, 0)
    path = write_sound(tmp_path / "late.wav", np.pad(sound, (3 * RATE, RATE)))
    manifest = write_manifest(tmp_path / "cut.csv", [{"path": path, "start": 1}])
    for found in model.predict([path, manifest], explain=True):
        pieces = found.explanation["seconds"]
        covered = pieces[0]["start"], pieces[-1]["end"]
        assert covered == pytest.approx((3, 3 + len(sound) / RATE), abs=0.02)


@pytest.mark.parametrize("range_db", [None, 10.0])
def test_the_seconds_that_hold_a_class_speak_for_it(toy, range_db):
    view = View("timbre", Fisher(4), Features(("cepstra",), deltas=0, range_db=range_db))
    rows = [row | {"label": row["speaker"]} for row in toy if row["speaker"] in ("s0", "s1")]
    trained = utterkin.train(rows, recipe=replace(QUICK, views=(view,)), group="none")
    signal = np.concatenate([vowel(0, 0, 99, 1), vowel(0, 0, 98, 1) / 10, vowel(0, 1, 99, 1)])
    why = trained.predict((signal, RATE), explain=True)[0].explanation
    early, faint, late = (total(why["seconds"][at : at + 2]) for at in (0, 5, 10))
    assert (early > 0 > late) if why["label"] == "s0" else (late > 0 > early)
    assert (faint == 0) == bool(range_db)


def test_a_long_recording_adds_up_over_its_windows(model):
    speech = np.concatenate([vowel(1, 7, take) for take in range(12)])
    signal = np.concatenate([speech, np.zeros(5 * RATE, np.float32), speech])
    (found,) = model.predict((signal, RATE), explain=True)
    check_sums(found)
    assert not [piece for piece in found.explanation["seconds"] if 7.5 < piece["start"] < 9.5]


def test_regression_on_nystrom_features(toy, unheard):
    rows = [row | {"label": GLIDES[row["label"]]} for row in toy]
    trained = utterkin.train(rows, recipe=linear_time(30), regress=True)
    (found,) = trained.predict(unheard[0]["path"], explain=True)
    check_sums(found)
    assert (found.explanation["runner_up"], found.explanation["nearest"][0]["label"]) == (
        None,
        "-1",
    )
    assert abs(found.explanation["bias"]) < 0.3  # the value of a typical recording


def test_the_normalised_form_adds_up(toy, unheard, tmp_path):
    trained = utterkin.train(toy, recipe=QUICK, normalize_by="speaker")
    found = trained.predict(write_manifest(tmp_path / "new.csv", unheard[:11]), explain=True)
    assert {each.form for each in found} == {"plain", "normalised"}
    for each in found:
        check_sums(each)


def test_frames_are_explained_in_hundredths_of_a_second(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for number in range(12):
        np.save(tmp_path / f"{number}.npy", rng.normal(number % 2, 1, (100, 3)))
        rows.append({"path": str(tmp_path / f"{number}.npy"), "label": "ab"[number % 2]})
    (found,) = utterkin.train(rows).predict(rows[0]["path"], explain=True)
    check_sums(found)
    assert found.explanation["seconds"][-1]["end"] == 1


def test_what_has_no_answer_has_no_explanation(model, tmp_path):
    found = model.predict([tmp_path / "gone.wav", (np.zeros(RATE), RATE)], explain=True)
    assert [(each.status, each.explanation) for each in found] == [
        ("error", None),
        ("silent", None),
    ]


def test_neighbours_come_and_go_within_a_bound(toy, unheard, monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_NEIGHBOURS", 12)
    trained, paths = utterkin.train(toy, recipe=QUICK), column(unheard[:5], "path")
    assert len(trained.neighbours.members) == 12
    grown = trained.neighbours.adding(trained, recordings([*paths, "gone.wav"]).recordings, "new")
    assert sorted(each.label for each in grown.members) == sorted(3 * [*GLIDES, "new"])

    def nearest(neighbours):
        (found,) = replace(trained, neighbours=neighbours).predict(paths[0], explain=True)
        return column(found.explanation["nearest"], "path")

    assert nearest(grown)[0] == paths[0]
    assert not set(paths) & set(nearest(grown.without("new")))
    assert nearest(None) == nearest(grown.emptied()) == []
