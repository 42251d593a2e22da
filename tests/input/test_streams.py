import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from input.sounds import encode, read, write

from utterkin.foundations.errors import RecordingError
from utterkin.input import digests
from utterkin.input.audio import libsndfile, tape
from utterkin.input.audio import streams as audio
from utterkin.input.audio.streams import blocks, by_source, streams
from utterkin.input.digests import digest
from utterkin.input.recording import Recording, Samples

NOISE = np.random.default_rng(0).integers(-9000, 9000, (16000 * 6, 2)).astype(np.int16)


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    return write(tmp_path_factory.mktemp("long") / "long.flac", NOISE)


def outcomes(rows):
    found = {}
    for position, stream in streams(rows):
        assert position not in found
        try:
            found[position] = np.concatenate(list(stream))
        except RecordingError as error:
            found[position] = str(error)
    return [found[position] for position in range(len(rows))]


CUTS = st.tuples(st.integers(0, 80000), st.none() | st.integers(800, 16000), st.integers(1, 2))


@given(st.lists(CUTS, min_size=1, max_size=8), st.sampled_from([0, 30000, 2**26]))
def test_any_rows_are_cut_exactly_from_one_decoding(long_file, cuts, memory):
    rows = [
        Recording("a", long_file, first / 16000, size and (first + size) / 16000, channel)
        for first, size, channel in cuts
    ]
    decodings, decode = [], audio.decode
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(libsndfile, "PIECE_VALUES", 9000)
        patch.setattr(tape, "_MEMORY_BYTES", memory)
        patch.setattr(audio, "decode", lambda *given: decodings.append(given) or decode(*given))
        found = outcomes(rows)
    assert len(decodings) == 1
    for samples, (first, size, channel) in zip(found, cuts, strict=True):
        np.testing.assert_array_equal(samples, NOISE[first:, channel - 1][:size] / 32768)


@pytest.mark.parametrize("name", ["a.mp3", "a.opus", "a.m4a"])
def test_cuts_of_lossy_files_line_up_with_the_whole(long_file, tmp_path, name):
    path = encode(long_file, tmp_path / name, "-ac 1")
    cut = read(Recording("a", path, 3.25, 4.5))
    np.testing.assert_allclose(cut[200:-200], read(path)[52200:71800], atol=1e-5)


def test_an_error_spoils_only_its_rows(tmp_path):
    path = write(tmp_path / "a.wav", NOISE[:, 0])
    cut = tmp_path / "cut.wav"
    cut.write_bytes(path.read_bytes()[:100_000])
    rows = [
        Recording("", cut, 4, 5),
        Recording("", path, 7, 8),
        Recording("", cut, 2, None),
        Recording("", path, 2, 1),
        Recording("", path, 5, 6000),
        Recording("", tmp_path / "missing.wav"),
        Recording("", path, 5.5, 6.9),
        Recording("", cut, 1, 2),
    ]
    *reasons, rounded_up, before_the_break = outcomes(rows)
    expected = ["truncated", "lasts 6.00 s", "truncated", "not after", "ends at 6000", "no such"]
    assert all(part in reason for part, reason in zip(expected, reasons, strict=True))
    np.testing.assert_array_equal(rounded_up, NOISE[88000:, 0] / 32768)
    np.testing.assert_array_equal(before_the_break, NOISE[16000:32000, 0] / 32768)
    assert by_source(rows) == [[0, 2, 7], [1, 3, 4, 6], [5]]


def test_memory_does_not_grow_with_length():
    ten_minutes = np.broadcast_to(np.tile(NOISE[:, :1], (300, 1)), (48000 * 600, 2))
    tracemalloc.start()
    length = sum(map(len, blocks(Recording("a", Samples(ten_minutes, 48000)))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 16000 * 600
    assert peak < 50e6


def test_digest_follows_content_cut_and_channel(tmp_path):
    path = write(tmp_path / "a.wav", NOISE)
    whole = Recording("a", path)
    assert digest(whole) == digest(Recording("b", path.read_bytes(), start=0))
    assert digest(whole) == digest(pickle.loads(pickle.dumps(whole)))
    rows = [
        whole,
        *(Recording("a", path, *cut) for cut in [(1,), (None, 1), (1, 2), (None, None, 1)]),
        *(Recording("a", Samples(*given)) for given in [(NOISE, 8000), (NOISE, 16000)]),
    ]
    before = [digest(row) for row in rows]
    assert len(set(before)) == len(rows)
    write(path, NOISE[1:])
    assert not {digest(row) for row in rows[:5]} & set(before)
    with pytest.raises(RecordingError, match="no such file"):
        digest(Recording("a", tmp_path / "missing.wav"))


def test_a_shared_file_is_hashed_once(tmp_path, monkeypatch):
    path, hashed = write(tmp_path / "a.wav", NOISE), []
    monkeypatch.setattr(digests, "_hash_file", lambda path: hashed.append(path) or b"content")
    assert len({digest(Recording("a", path, start, start + 1)) for start in range(5)}) == 5
    assert hashed == [path]
