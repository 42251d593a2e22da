import io
import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
import soundfile
import soxr
from numpy.testing import assert_allclose
from toy_corpus import GLIDES, QUICK, RATE, column, probabilities, vowel, write_sound

import utterkin
from utterkin import ModelFileError, UtterkinError
from utterkin.foundations import archive
from utterkin.foundations.values import to_plain
from utterkin.tasks.catalogue import PAPER


@pytest.fixture(scope="module")
def model(toy):
    return utterkin.train(toy)


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("model") / "toy.utterkin")
    return path


def test_a_new_process_predicts_the_same_without_scikit_learn_or_torch(model, saved, unheard):
    script = """
import json, sys, utterkin
model, paths = utterkin.load(sys.argv[1]), sys.argv[2:]
runs = [model.predict(paths, jobs=1), model.predict(paths[::-1] * 3, jobs=2)[:-19:-1]]
runs.append([model.predict(path)[0] for path in paths])
print(json.dumps([[each.probabilities for each in run] for run in runs]))
assert not {"sklearn", "torch"} & sys.modules.keys()
"""
    paths = column(unheard, "path")
    runs = json.loads(subprocess.check_output([sys.executable, "-c", script, saved, *paths]))
    assert runs == 3 * [[each.probabilities for each in model.predict(paths)]]


@pytest.mark.parametrize("recipe", PAPER, ids=lambda recipe: recipe.name)
def test_each_system_of_the_paper_survives_its_file(toy, unheard, tmp_path, recipe):
    model, paths = utterkin.train(toy, recipe=recipe, components=4), column(unheard[::3], "path")
    model.save(tmp_path / "model")
    loaded = utterkin.load(tmp_path / "model")
    assert loaded.info() == model.info()
    assert [loaded.predict(path)[0] for path in paths] == model.predict(paths)


def test_training_again_writes_the_same_bytes(toy, saved, tmp_path):
    utterkin.train(toy).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_every_input_gets_a_row_and_only_sound_gets_a_label(model, unheard, tmp_path):
    (tmp_path / "junk.wav").write_text("not audio")
    (tmp_path / "cut.wav").write_bytes(Path(unheard[0]["path"]).read_bytes()[:9000])
    cases = [
        (unheard[0]["path"], "ok"),
        (tmp_path / "junk.wav", "error"),
        (tmp_path / "cut.wav", "error"),
        (tmp_path / "absent.wav", "error"),
        ((np.zeros(RATE), RATE), "silent"),
        ((np.full(RATE, 0.2), RATE), "silent"),
        ((np.full(RATE, np.nan), RATE), "error"),
        ((vowel(1, 0, 0)[:400], RATE), "error"),
        ((vowel(1, 0, 0)[:800], RATE), "ok"),
        (unheard[0]["path"], "ok"),
    ]
    found = model.predict([item for item, _ in cases])
    assert [each.status for each in found] == [status for _, status in cases]
    for each in found:
        assert bool(each.label) == bool(each.probabilities) == (each.status == "ok")
        assert bool(each.reason) != bool(each.label)
    assert model.predict([]) == []


def test_a_file_its_bytes_and_its_samples_get_one_answer(model, unheard):
    path = Path(unheard[0]["path"])
    forms = [path, path.read_bytes(), io.BytesIO(path.read_bytes())]
    forms += [soundfile.read(path, dtype=dtype) for dtype in ("int16", "float64")]
    assert not np.ptp(probabilities(model.predict(forms)), axis=0).any()


CHANGES = {
    "quiet": lambda x: (x / 300, RATE),
    "offset": lambda x: (x + 0.2, RATE),
    "padded": lambda x: (np.pad(x, 2 * RATE), RATE),
    "44.1 kHz": lambda x: (soxr.resample(x, RATE, 44100), 44100),
    "dead channel": lambda x: (np.column_stack([0 * x, x]), RATE),
    "opposite channels": lambda x: (np.column_stack([x, -x]), RATE),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_form_of_a_recording_does_not_change_its_answer(model, change):
    sounds = [vowel(glide, 8, 0) for glide in GLIDES.values()]
    expected = probabilities(model.predict([(sound, RATE) for sound in sounds]))
    found = probabilities(model.predict(map(CHANGES[change], sounds)))
    assert_allclose(found, expected, atol=0.03)


def test_telephone_band_and_noisy_audio_keep_their_labels(model):
    sounds = [vowel(glide, 8, 0) for glide in GLIDES.values()]
    narrow = [(soxr.resample(sound, RATE, 8000), 8000) for sound in sounds]
    noisy = [(np.random.default_rng(0).normal(x, x.std() / 10), RATE) for x in sounds]
    assert [each.label for each in model.predict(narrow + noisy)] == 2 * list(GLIDES)


def test_a_long_recording_is_scored_in_windows_without_its_pauses(toy, tmp_path):
    model = utterkin.train(toy, label="speaker")
    speech = np.concatenate([vowel(take % 3 - 1, 4, 100 + take) for take in range(8)])
    pause = np.random.default_rng(0).normal(0, 1e-4, 20 * RATE)
    path = write_sound(tmp_path / "long.wav", np.concatenate([speech, pause, speech]))
    assert model.predict(path, closed_set=True)[0].label == "s4"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_leaves_the_earlier_model_whole(model, saved):
    import resource

    earlier, limits = saved.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(earlier) // 2, limits[1]))
    try:
        with pytest.raises(UtterkinError, match=f"Cannot write .*{saved.name}"):
            replace(model, classes=("a", "b", "c")).save(saved)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert saved.read_bytes() == earlier
    assert list(saved.parent.iterdir()) == [saved]


def test_a_changed_weight_is_refused_by_name(saved, tmp_path):
    content = bytearray(saved.read_bytes())
    with zipfile.ZipFile(saved) as members:
        largest = max(members.infolist(), key=lambda member: member.file_size)
    content[largest.header_offset + largest.file_size // 2] ^= 1
    (tmp_path / "changed").write_bytes(content)
    with pytest.raises(ModelFileError, match=r"changed .* damaged"):
        utterkin.load(tmp_path / "changed")


def places(plain):
    """Every container and key in nested plain data."""
    if isinstance(plain, dict | list):
        for key in plain if isinstance(plain, dict) else range(len(plain)):
            yield plain, key
            yield from places(plain[key])


def test_a_sealed_file_with_a_wrong_value_is_read_or_refused_by_name(toy, tmp_path):
    plain, random = to_plain(utterkin.train(toy, recipe=QUICK)), Random(0)
    wrong = [None, "", "dot", -1, 0, 10**30, 0.5, True, [], [[]], {}, {"$array": -1}, np.zeros(0)]
    refused = 0
    for parent, key in random.choices(list(places(plain)), k=150):
        right, parent[key] = parent[key], random.choice(wrong)
        archive.write(tmp_path / "fuzzed", "model", plain)
        parent[key] = right
        try:
            assert isinstance(utterkin.load(tmp_path / "fuzzed"), utterkin.Model)
        except ModelFileError as error:
            refused += "fuzzed" in str(error)
    assert refused > 100
