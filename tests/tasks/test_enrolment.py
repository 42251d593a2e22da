import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from toy_corpus import GLIDES, QUICK, RATE, column, probabilities, vowel, write_corpus, write_sound

import utterkin
from utterkin.tasks.voices.strangers import Normaliser

VOICES = replace(QUICK, views=QUICK.views[:1])


def takes(speaker, first=100, count=9):
    glides = list(GLIDES.values())
    return [(vowel(glides[take % 3], speaker, take), RATE) for take in range(first, first + count)]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("people"), range(24), takes=2)


@pytest.fixture(scope="module")
def model(people):
    return utterkin.train(people, label="speaker")


def share(predictions, **wanted):
    return np.mean([all(getattr(p, k) == v for k, v in wanted.items()) for p in predictions])


def test_strangers_are_turned_away_at_about_the_rate_asked_for(model):
    strangers = [take for speaker in range(50, 90) for take in takes(speaker, count=3)]
    assert share(model.predict(strangers), status="unknown", label=None) > 0.8
    assert 0.25 < share(model.predict(strangers, false_accept=0.5), status="ok") < 0.75
    assert share(model.predict(strangers, closed_set=True), status="ok") == 1


def test_a_claim_is_accepted_for_its_own_voice_alone(model):
    assert share(model.verify("S3", takes(3)), accepted=True) == 1
    others = [take for speaker in range(50, 90) for take in takes(speaker, count=1)]
    assert share(model.verify("s3", others), accepted=True) < 0.2
    silent, junk = model.verify("s3", [(np.zeros(RATE), RATE), b"junk"])
    assert (silent.status, silent.accepted, junk.status, junk.score) == (
        "silent",
        False,
        "error",
        None,
    )


def test_enrolling_needs_no_old_audio_and_keeps_the_vocabularies(tmp_path):
    rows = write_corpus(tmp_path, range(8), takes=2)
    utterkin.train(rows, label="speaker").save(tmp_path / "model")
    for file in tmp_path.glob("*.wav"):
        file.unlink()
    before = utterkin.load(tmp_path / "model")
    after = before.enroll("Ada", takes(40))
    assert after.classes == (*before.classes, "Ada")
    assert after.provenance.recordings == (6,) * 8 + (9,)
    assert [t.view.coder for t in after.scorer.terms] == [t.view.coder for t in before.scorer.terms]
    assert share(after.predict(takes(40, 200), closed_set=True), label="Ada") == 1
    assert share(after.predict(takes(2, 200), closed_set=True), label="s2") == 1


def test_an_enrolled_person_is_named_by_default(model):
    assert share(model.enroll("Ada", takes(40)).predict(takes(40, 200)), label="Ada") > 0.7


def test_forgetting_undoes_enrolling_and_leaves_no_trace(model, tmp_path):
    back = model.enroll("Ada", takes(40)).forget(" ada")
    for kept, original in zip(back.voices.gallery.codes, model.voices.gallery.codes, strict=True):
        np.testing.assert_array_equal(kept.values, original.values)
    expected = probabilities(model.predict(takes(5)))
    assert probabilities(back.predict(takes(5))) == pytest.approx(expected, abs=0.01)
    back.save(tmp_path / "model")
    assert b'"Ada"' not in (tmp_path / "model").read_bytes()


def test_forgetting_renumbers_those_who_are_left(model):
    rest = model.forget("s1")
    assert "s1" not in rest.classes
    assert share(rest.predict(takes(7), closed_set=True), label="s7") == 1


def test_enrolling_a_known_name_adds_to_that_person(model):
    more = model.enroll("S3 ", takes(3, count=2))
    assert more.classes == model.classes
    assert more.provenance.recordings[model.classes.index("s3")] == 8


@pytest.mark.parametrize("recipe", ["gmm-slpmk", "supervector"])
def test_the_papers_kernels_enrol_too(toy, recipe):
    model = utterkin.train(toy, label="speaker", recipe=recipe, components=32)
    found = model.enroll("Ada", takes(40)).predict(takes(40, 200), closed_set=True)
    assert share(found, label="Ada") > 0.6


def test_what_cannot_be_done_is_refused_by_name(model, toy):
    with pytest.raises(utterkin.DataError, match=r"Ada was not enrolled(.|\n)*no such file"):
        model.enroll("Ada", [*takes(40), "missing.wav"])
    with pytest.raises(utterkin.DataError, match="Nobody called 'Ada'"):
        model.forget("Ada")
    with pytest.raises(utterkin.UsageError, match="fraction between 0 and 1"):
        model.verify("s1", takes(1), false_accept=5)
    with pytest.raises(utterkin.DataError, match="not of speakers"):
        utterkin.train(toy, recipe=QUICK).enroll("Ada", takes(40))
    with pytest.raises(utterkin.DataError, match="keeps no codes"):
        utterkin.train(toy, label="speaker", recipe="ml-gmm", components=2).forget("s1")


def test_two_people_need_a_background(people, caplog):
    two = [row for row in people if row["speaker"] in ("s0", "s1")]
    alone = utterkin.train(two, label="speaker", recipe=VOICES)
    assert "too few voices" in caplog.text
    assert share(alone.predict(takes(60)), status="ok") == 1
    with pytest.raises(utterkin.DataError, match="--background"):
        alone.verify("s0", takes(0))
    with pytest.raises(utterkin.DataError, match="needs two people"):
        alone.forget("s0")
    helped = utterkin.train(two, label="speaker", background=people)
    assert helped.classes == ("s0", "s1")
    assert helped.voices.strangers.people == 24
    strangers = [take for speaker in range(50, 70) for take in takes(speaker, count=2)]
    assert share(helped.predict(strangers), status="unknown") > 0.8
    assert share(helped.predict(takes(1)), label="s1") > 0.8


def test_one_long_recording_a_person_is_enough(tmp_path):
    def joined(speaker):
        return np.concatenate([samples for samples, _ in takes(speaker, count=30)])

    rows = [
        {"path": write_sound(tmp_path / f"{s}.wav", joined(s)), "speaker": f"s{s}"}
        for s in range(5)
    ]
    model = utterkin.train(rows, label="speaker").enroll("Ada", (joined(40), RATE))
    assert model.voices.gallery.examples.judged.all()
    for speaker, name in ((2, "s2"), (40, "Ada")):
        test = np.concatenate([samples for samples, _ in takes(speaker, 300, 5)])
        assert model.predict((test, RATE))[0].label == name


def test_evaluation_counts_strangers_apart(people, tmp_path):
    test = write_corpus(tmp_path, (1, 2, 3, 70, 71), takes=1)
    result = utterkin.evaluate(people, label="speaker", test=test)
    found = utterkin.train(people, label="speaker").predict(column(test, "path"))
    assert (result.recordings, result.open_set["strangers"]) == (9, 6)
    assert result.open_set["strangers_accepted"] == share(found[9:], status="ok")
    assert result.open_set["turned_away"] == share(found[:9], status="unknown")


def test_with_many_people_the_normalised_score_is_t_norm():
    scores = np.random.default_rng(0).normal(0, [[1], [5]], (2, 20_000))
    assert Normaliser(False, 1)(scores).std(axis=1) == pytest.approx(1, abs=0.01)
    assert Normaliser(True, 1)(scores + 7) == pytest.approx(Normaliser(True, 1)(scores))


def test_two_enrolments_at_once_both_last(toy, unheard, tmp_path):
    path = tmp_path / "model"
    utterkin.train(toy, label="speaker", recipe=VOICES).save(path)
    command, paths = [sys.executable, "-m", "utterkin"], column(unheard, "path")
    both = [
        subprocess.Popen([*command, "enroll", path, name, *files])
        for name, files in (("Ada", paths[:8]), ("Bo", paths[9:]))
    ]
    assert [process.wait() for process in both] == [0, 0]
    assert {"Ada", "Bo"} < set(utterkin.load(path).classes)
    claim = subprocess.run(
        [*command, "verify", path, "Ada", paths[8], paths[9], "--json"],
        capture_output=True,
        check=True,
    )
    assert [entry["accepted"] for entry in json.loads(claim.stdout)] == [True, False]
    subprocess.run([*command, "forget", path, "Bo"], check=True)
    assert "Bo" not in utterkin.load(path).classes


def test_a_threshold_that_turns_most_people_away_says_so(people):
    mixed = [row | {"speaker": f"p{at % 24}"} for at, row in enumerate(people)]
    assert (
        "hard to tell from strangers"
        in utterkin.train(mixed, label="speaker", recipe=VOICES).voices.caveat
    )


def test_enrolling_a_known_voice_under_a_new_name_is_pointed_out(model, caplog):
    model.enroll("s3", takes(3))
    model.enroll("stranger", takes(60))
    assert "sound like" not in caplog.text
    assert "15" in model.enroll(15, takes(3)).classes
    assert "given for 15 sound like s3" in caplog.text
