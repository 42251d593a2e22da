import io
import pickle

import numpy as np
import pytest
from input.sounds import read, voice, write

from utterkin.foundations.errors import DataError, RecordingError, UsageError
from utterkin.input.corpora.sources import recordings
from utterkin.input.frame_files import read_frames
from utterkin.input.recording import FrameArray, Recording

VOICE = voice()


def test_every_input_keeps_its_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = write(tmp_path / "in/a.wav", VOICE).read_bytes()
    write(tmp_path / "in/b.flac", VOICE)
    (tmp_path / "in/list.csv").write_text("File,Speaker,end\nb.flac,anna,1\n")
    written = io.BytesIO()
    written.write(content)
    items = ["gone.csv", "in", content, "in/list.csv", written, (VOICE, 16000), VOICE, None]
    corpus = pickle.loads(pickle.dumps(recordings(iter(items))))
    assert [r.name.replace("\\", "/") for r in corpus.recordings] == [
        *("gone.csv", "in/a.wav", "in/b.flac", "<bytes 3>", "b.flac", "<file 5>"),
        *("<array 6>", "<array 7>", "<array 8>"),
    ]
    assert corpus.column("speaker") == ("", "", "", "", "anna", "", "", "", "")
    assert corpus.labels is None
    assert [len(read(r)) for r in corpus.recordings[1:7]] == [24000] * 3 + [16000] + [24000] * 2


def test_a_pair_is_one_input_and_two_paths_are_two():
    assert len(recordings((VOICE, 16000))) == len(recordings([VOICE, 16000])) == 1
    assert len(recordings(("a.wav", "b.wav"))) == len(recordings(np.array(["a", "b"]))) == 2
    assert len(recordings([(VOICE, 16000), (VOICE, 8000)])) == 2
    assert len(recordings([])) == 0


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (VOICE, r"\(samples, rate\)"),
        ((VOICE.astype(complex), 16000), "complex128"),
        ((["a"] * 900, 16000), "not integers or floats"),
        (([[1, 2], [3]], 16000), "do not form an array"),
        ((np.ones((2, 2, 900)), 16000), "one recording at a time"),
        ((VOICE, float("nan")), "sample rate"),
        (FrameArray(np.ones((9, 3))), "not audio"),
    ],
)
def test_an_unusable_array_fails_only_when_read(item, reason):
    (recording,) = recordings(item).recordings
    with pytest.raises(RecordingError, match=reason):
        read(recording)


def test_a_text_file_object_and_an_empty_folder_are_mistakes(tmp_path):
    with pytest.raises(UsageError, match="binary"):
        recordings(io.StringIO("RIFF"))
    with pytest.raises(DataError, match="no recordings"):
        recordings(tmp_path)


def test_frames_from_a_file_or_memory(tmp_path):
    frames = np.asfortranarray(np.arange(12.0).reshape(4, 3))
    np.save(tmp_path / "a.npy", frames)
    for recording in recordings([tmp_path, FrameArray(frames.tolist())]).recordings:
        assert recording.holds_frames
        found = read_frames(recording)
        assert type(found) is np.ndarray and found.dtype == np.float32 and found.flags.c_contiguous
        np.testing.assert_array_equal(found, frames)
    with pytest.raises(RecordingError, match="no times"):
        read_frames(Recording("a", tmp_path / "a.npy", 1, 2))


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        (np.full((3, 2), np.nan), "NaN"),
        (np.full((3, 2), 1e300), "infinite"),
        (np.ones((0, 2)), "no frames"),
        (np.ones(5), r"shape \(5,\)"),
        (np.array([["a"]]), "not real numbers"),
        (np.array([[{}]], object), "not a whole .npy file"),
    ],
)
def test_bad_frames_are_refused(tmp_path, array, reason):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(RecordingError, match=reason):
        read_frames(Recording("a", tmp_path / "a.npy"))


@pytest.mark.parametrize("kept", [0, 5, 40, 200])
def test_a_cut_frame_file_is_refused(tmp_path, kept):
    np.save(path := tmp_path / "a.npy", np.ones((50, 4)))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(RecordingError, match="not a whole"):
        read_frames(Recording("a", path))
