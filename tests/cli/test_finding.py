"""The commands index, search, timeline and predict --explain."""

import numpy as np
import pytest
from command_line import run
from toy_corpus import QUICK, RATE, column, vowel, write_sound

import utterkin


@pytest.fixture(scope="module")
def model(toy, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.utterkin"
    utterkin.train(toy, recipe=QUICK).save(path)
    return path


@pytest.fixture
def talk(tmp_path):
    parts = [np.pad(vowel(glide, 1, 99), RATE) for glide in (1, -1)]
    return write_sound(tmp_path / "my talk.wav", np.concatenate(parts))


def test_index_search_and_remove(toy, model, tmp_path):
    paths, index, gone = column(toy[::4], "path"), tmp_path / "index", tmp_path / "gone.wav"
    made = run("index", *paths, gone, "-o", index, "--model", model, "--json")
    assert (made.status, made.json["added"]) == (0, len(paths))
    assert column(made.json["skipped"], "path") == [str(gone)] and "gone.wav" in made.err
    assert f"{len(paths)} unchanged" in run("index", *paths, "-o", index, "--model", model).words

    found = run("search", index, paths[2], gone, "-k", 3, "--json")
    assert (found.status, column(found.json, "status")) == (1, ["ok", "error"])
    first, *others = found.json[0]["matches"]
    assert (first["path"], first["start"], len(others)) == (paths[2], 0, 2)
    assert "1.000 0.0 to 0.5 s" in run("search", index, paths[2], "--exact").words

    assert "1 removed" in run("index", paths[2], "-o", index, "--remove").words
    assert run("index", paths[2], "-o", index, "--remove").status == 1
    assert run("index", *paths, "-o", index, "--recipe", "fisher").status == 2
    refused = run("search", model, paths[0])
    assert refused.status == 1 and "toy.utterkin is a model, not an index" in refused.err


def test_timeline_prints_and_writes(model, talk, tmp_path):
    spans = run("timeline", model, talk, "--json").json
    assert column(spans, "label") == [None, "rise", None, "fall", None]
    assert "0:00:00.00 0:00:00.90 [silent]" in run("timeline", model, talk).words
    assert run("timeline", model, talk, "--format", "RTTM").out.startswith("SPEAKER my_talk 1 0.9")
    assert "5 spans" in run("timeline", model, talk, "-o", tmp_path / "a.TextGrid").words
    assert 'text = "fall"' in (tmp_path / "a.TextGrid").read_text()


def test_timeline_refuses_wrong_usage(model, talk, tmp_path):
    wrong = ["-o", tmp_path / "a.doc"], ["--format", "doc"], ["--json", "--format", "csv"]
    for options in (*wrong, ["-o", talk, "--format", "csv"], ["--false-accept", 0.1]):
        assert run("timeline", model, talk, *options).status == 2
    assert run("timeline", model, tmp_path / "gone.wav").status == 1


def test_predict_explains(model, toy):
    (entry,) = run("predict", model, toy[0]["path"], "--explain", "--json").json
    assert entry["explanation"]["label"] == entry["label"] == "fall"
    words = run("predict", model, toy[0]["path"], "--explain").words
    assert "log odds of fall over" in words and "Spoke for it (estimates)" in words
    assert f"Nearest 1.00 fall {toy[0]['path']}" in words


ANNOTATIONS = {
    "labels.txt": "0.500000\t1.250000\tmine\n",  # as Audacity exports them
    "reference.rttm": "SPEAKER talk 1 0.5 0.75 <NA> <NA> mine <NA> <NA>\n",
}


@pytest.mark.parametrize("suffix", ["TextGrid", "txt", "rttm", "csv", "json"])
def test_each_corrected_timeline_is_kept_when_it_is_made_again(model, talk, tmp_path, suffix):
    output = tmp_path / f"spans.{suffix}"
    for _ in range(2):
        assert run("timeline", model, talk, "-o", output).status == 0
    fresh = output.read_bytes()
    assert not list(tmp_path.glob("*.bak"))
    corrections = [fresh.replace(b"rise", word) for word in (b"first", b"second")]
    for number, corrected in enumerate(corrections, 1):
        output.write_bytes(corrected)
        done = run("timeline", model, talk, "-o", output, "--json")
        assert done.json and f"{output.name}.{number}.bak" in done.err
        assert output.read_bytes() == fresh
    assert [path.read_bytes() for path in sorted(tmp_path.glob("*.bak"))] == corrections


@pytest.mark.parametrize("name", ANNOTATIONS)
def test_annotations_that_look_like_a_timeline_are_never_lost(model, talk, tmp_path, name):
    (tmp_path / name).write_text(ANNOTATIONS[name])
    assert "would replace a timeline" in run("predict", model, talk, "-o", tmp_path / name).err
    assert run("timeline", model, talk, "-o", tmp_path / name).status == 0
    assert (tmp_path / f"{name}.1.bak").read_text() == ANNOTATIONS[name]
