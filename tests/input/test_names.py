from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from utterkin.foundations.errors import DataError, UsageError
from utterkin.input.corpora.corpus import read_corpus
from utterkin.input.corpora.names import naming


def folder_of(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("preset", "files", "labels", "groups"),
    [
        ("Emo-DB", "wav/03a01Wa.wav wav/16b10Lb.wav", "anger boredom", "03 16"),
        (
            "ravdess",
            "Actor_01/03-01-02-01-01-01-01.wav Actor_24/03-01-08-02-02-02-24.wav",
            "calm surprised",
            "01 24",
        ),
        ("cremad", "1001_DFA_ANG_XX.wav 1040_ITH_SAD_X.wav", "anger sad", "1001 1040"),
        ("librispeech", "19/198/19-198-0001.flac 19/227/19-227-0000.flac", "19 19", "198 227"),
        ("digits", "0_george_12.wav 7_theo_0.wav", "0 7", "george theo"),
    ],
)
def test_presets(tmp_path, preset, files, labels, groups):
    corpus = read_corpus(folder_of(tmp_path, *files.split()), names=preset)
    assert (corpus.labels, corpus.groups) == (tuple(labels.split()), tuple(groups.split()))


@pytest.mark.parametrize("name", ["emodb", "ravdess", "digits"])
def test_presets_agree_with_real_manifests(corpora, name):
    named = read_corpus(corpora / name, names=name)
    listed = read_corpus(corpora / name / "all.csv", label=named.label_column)
    row = {recording.file: row for row, recording in enumerate(named.recordings)}
    named = named.select([row[recording.file] for recording in listed.recordings])
    assert (named.labels, named.groups) == (listed.labels, listed.groups)


@pytest.mark.parametrize(
    ("pattern", "path", "fields"),
    [
        ("{speaker}_{label}_*", "in/ann_joy_1_b.wav", {"speaker": "ann", "label": "joy"}),
        ("{Speaker}-{label}.wav", "a-b-c.WAV", {"speaker": "a", "label": "b-c"}),
        ("{speaker:2}{:3}{label:1}*", "03a01Fa.wav", {"speaker": "03", "label": "F"}),
        ("*_{label:1}", "a_bc_d.wav", {"label": "d"}),
        ("{label}/{speaker}/*", "x/joy/ann/1.wav", {"label": "joy", "speaker": "ann"}),
        ("({label})+*", "(joy)+1.2.wav", {"label": "joy"}),
        ("{speaker}_{label}", "ann.wav", None),
        ("*_" * 30 + "{label}!", "_" * 200, None),
    ],
)
def test_patterns(pattern, path, fields):
    assert naming(pattern).fields(Path(path)) == fields


def test_speakers_from_names_and_classes_from_folders(tmp_path):
    folder_of(tmp_path, "joy/ann_1.wav", "joy/bo_1.wav", "sad/ann_2.wav", "sad/odd.wav")
    corpus = read_corpus(tmp_path, names="{speaker}_*")
    assert corpus.labels == ("joy", "joy", "sad", "sad")
    assert corpus.groups == ("ann", "bo", "ann", "(not given)")
    assert "odd.wav" in corpus.notes[0]
    with pytest.raises(DataError, match="No file name fits 'emodb'"):
        read_corpus(tmp_path, names="emodb")


def test_names_add_to_a_manifest_without_replacing_its_columns():
    rows = [{"path": "ann_x.wav", "label": "joy"}, {"path": "bo_y.wav", "label": "sad"}]
    corpus = read_corpus(rows, names="{speaker}_{label}")
    assert (corpus.labels, corpus.groups) == (("joy", "sad"), ("ann", "bo"))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("emo", "neither a preset"),
        ("{label", "bad field"),
        ("{a}_{A}", "twice"),
        ("{speaker}{label}", "Give the first a width"),
    ],
)
def test_bad_patterns(pattern, message):
    with pytest.raises(UsageError, match=message):
        naming(pattern)


PARTS = st.sampled_from(["{a}", "{b:2}", "{}", "{é}", "{²}", *"{}*/\\_.()?+[:0"]) | st.text(
    max_size=2
)


@settings(max_examples=300)
@given(st.lists(PARTS, max_size=7).map("".join), st.text("ab_./", max_size=12))
def test_any_pattern_gives_fields_or_a_clear_error(pattern, name):
    with suppress(UsageError):
        fields = naming(pattern).fields(Path(name))
        assert all(value in name for value in (fields or {}).values())
