import json

import numpy as np
import pytest
from input.sounds import encode, voice, write

from utterkin.foundations.errors import DataError
from utterkin.tasks.checking import check

NAMES = "{speaker}_{label}_*"


def fill(folder, make=lambda label, seed: (voice(seed, 1.0), 16000)):
    """Two classes of eight recordings, from two speakers."""
    for seed in range(16):
        label, speaker = ("joy", "sad")[seed // 8], ("ann", "bo")[seed % 2]
        write(folder / f"{speaker}_{label}_{seed}.wav", *make(label, seed))


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_clean_corpus(tmp_path):
    fill(tmp_path)
    findings = check(".", names=NAMES)
    assert findings == check(".", names=NAMES, jobs=1)
    document = json.loads(json.dumps(findings.to_dict()))
    assert document["problems"] == document["notes"] == []
    assert document["classes"] == {"joy": 8, "sad": 8}
    assert document["groups"] == {"ann": 8, "bo": 8}
    assert document["groups_per_class"] == {"joy": 2, "sad": 2}
    assert document["durations"] == {"total": 16, "shortest": 1, "median": 1, "longest": 1}
    assert (document["rates"], document["channels"]) == ({"16000": 16}, {"1": 16})


def test_all_bad_files_are_reported_together(tmp_path):
    fill(tmp_path)
    (tmp_path / "ann_fear_text.wav").write_text("notes " * 50)
    write(tmp_path / "ann_joy_zeros.wav", np.zeros(9000))
    write(tmp_path / "ann_joy_faint.wav", voice(20) // 4000)
    write(tmp_path / "ann_joy_loud.wav", np.clip(voice(21) / 3000, -1, 1))
    write(tmp_path / "ann_joy._short.wav", voice(22, 0.1))
    findings = check(".", names=NAMES)
    assert (findings.recordings, findings.usable) == (21, 19)
    assert [each.path for each in findings.unreadable] == ["ann_fear_text.wav"]
    assert findings.silent == ("ann_joy_zeros.wav",)
    assert findings.faint == ("ann_joy_faint.wav",)
    assert findings.clipped == ("ann_joy_loud.wav",)
    assert findings.short == ("ann_joy._short.wav",)
    told = " ".join(findings.problems)
    for part in ("not audio", "left in these classes: fear", "one recording", "'joy' and 'joy.'"):
        assert part in told


def test_duplicates_survive_re_encoding_gain_and_padding(tmp_path):
    fill(tmp_path)
    write(tmp_path / "bo_sad_copy.flac", voice(0, 1.0))
    for name, options in [
        ("x.mp3", "-ar 44100 -b:a 64k"),
        ("y.opus", "-b:a 24k"),
        ("z.wav", "-ar 8000 -c:a pcm_mulaw -af adelay=333,volume=0.3"),
    ]:
        encode(tmp_path / "ann_joy_2.wav", tmp_path / f"ann_joy_{name}", options)
    findings = check(".", names=NAMES)
    assert findings.duplicates == (
        ("ann_joy_0.wav", "bo_sad_copy.flac"),
        ("ann_joy_2.wav", "ann_joy_x.mp3", "ann_joy_y.opus", "ann_joy_z.wav"),
    )
    assert "bo_sad_copy.flac (label differs, speaker differs)" in findings.problems[0]


def test_the_same_spectrum_is_not_the_same_sound(tmp_path):
    write(tmp_path / "a/forwards.wav", voice())
    write(tmp_path / "a/backwards.wav", voice()[::-1])
    assert check(".").duplicates == ()


@pytest.mark.parametrize(
    ("sad", "told"),
    [
        (lambda seed: (voice(seed, 1.0, 8000), 8000), "100% of sad is at 8,000 Hz, and 0% of"),
        (lambda seed: (np.c_[voice(seed, 1.0), voice(seed, 1.0)], 16000), "sad is in 2 channels"),
        (lambda seed: (voice(seed, 2.0), 16000), "sad lasts 2.0 to 2.0 s, and the rest 1.0"),
    ],
)
def test_shortcuts(tmp_path, sad, told):
    fill(tmp_path, lambda label, seed: sad(seed) if label == "sad" else (voice(seed, 1.0), 16000))
    findings = check(".", names=NAMES)
    (shortcut,) = findings.shortcuts
    assert told in shortcut
    assert findings.problems == (shortcut,)


def test_a_class_with_one_speaker(tmp_path):
    fill(tmp_path)
    for path in tmp_path.glob("bo_sad*"):
        path.unlink()
    (shortcut,) = check(".", names=NAMES).shortcuts
    assert shortcut.startswith("Only one speaker gives each of these classes: sad (ann).")


def test_rows_of_one_file_are_judged_apart(tmp_path):
    write(tmp_path / "long.wav", np.r_[voice(1, 1.0), np.zeros(16000, np.int16), voice(1, 1.0)])
    rows = [{"path": "long.wav", "label": "1.5", "start": at, "end": at + 1} for at in (2, 1, 0)]
    findings = check(rows, regress=True)
    assert findings.silent == ("long.wav (1 s to 2 s)",)
    assert findings.duplicates == (("long.wav (2 s to 3 s)", "long.wav (0 s to 1 s)"),)
    assert findings.classes == {}


def test_frame_files_without_labels(tmp_path):
    for name, features in [("a", 3), ("b", 3), ("c", 4)]:
        np.save(tmp_path / f"{name}.npy", np.ones((5, features)))
    findings = check(".")
    assert (findings.usable, findings.durations) == (3, None)
    assert findings.duplicates == (("a.npy", "b.npy"),)
    assert "frames of 3 features (2), frames of 4 features (1)" in findings.problems[0]
    assert findings.notes[0].startswith("Classes were not checked.")


def test_nothing_readable_is_a_finding_and_no_data_an_error():
    findings = check([{"path": "gone.wav", "label": "a"}])
    assert (findings.usable, findings.unreadable[0].reason) == (0, "there is no such file")
    with pytest.raises(DataError, match="no folder or manifest"):
        check("gone")


@pytest.mark.parametrize(
    ("name", "label", "sets"),
    [("emodb", "emotion", 0), ("digits", "digit", 0), ("ravdess", "emotion", 1)],
)
def test_real_corpora_raise_no_false_alarms(corpora, name, label, sets):
    findings = check(corpora / name / "all.csv", label=label)
    assert findings.usable == findings.recordings
    assert findings.shortcuts == ()
    assert [len(same) for same in findings.duplicates] == [2] * sets
