import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from input.sounds import read, voice, write

from utterkin.foundations.errors import RecordingError, UsageError
from utterkin.input.audio.mixing import Mixer

LEFT, RIGHT = voice(1), voice(2)
CALL = np.stack([LEFT, RIGHT], axis=1)


def test_two_live_channels_give_their_mean():
    np.testing.assert_allclose(read((CALL, 16000)), CALL.mean(axis=1) / 32768, atol=1e-7)


def test_hiss_and_offset_on_a_dead_channel_are_left_out():
    hiss = 3000 + np.random.default_rng(0).integers(-2, 3, len(LEFT))
    stereo = np.stack([hiss, LEFT]).astype(np.int16)
    np.testing.assert_array_equal(read((stereo, 16000)), LEFT / 32768)


def test_opposite_polarity_at_unequal_gain_adds_up():
    wave = LEFT / 32768
    np.testing.assert_allclose(read(([0.5 * wave, -wave], 16000)), 0.75 * wave, atol=1e-7)


def test_one_side_of_a_call(tmp_path):
    path = write(tmp_path / "call.wav", CALL)
    np.testing.assert_array_equal(read(path, channel=1), LEFT / 32768)
    np.testing.assert_array_equal(read((CALL.T, 16000), channel=2), RIGHT / 32768)
    with pytest.raises(RecordingError, match="no channel 3, only 2"):
        read(path, channel=3)
    with pytest.raises(UsageError, match="counted from 1"):
        read(path, channel=0)


def test_an_array_in_any_type_or_orientation_equals_its_file(tmp_path):
    stereo = np.tile(CALL, (50, 1))  # longer than a block and a span
    expected = read(write(tmp_path / "a.wav", stereo, 44100))
    assert len(expected) == round(len(stereo) * 16000 / 44100)
    for array in (stereo, stereo.T, stereo / 32768, stereo.astype(np.int32) << 16, stereo.T[None]):
        np.testing.assert_array_equal(read((array, 44100)), expected)


def test_lists_unsigned_samples_and_the_rate_first():
    np.testing.assert_array_equal(read((LEFT.tolist(), 16000)), LEFT / 32768)
    np.testing.assert_array_equal(read((np.int64(16000), LEFT)), LEFT / 32768)
    unsigned = (LEFT // 256 + 128).astype(np.uint8)
    np.testing.assert_array_equal(read((unsigned, 16000)), LEFT // 256 / 128)


@given(st.lists(st.integers(0, len(CALL)), max_size=6), st.sampled_from([8000, 16000, 44100]))
def test_live_blocks_of_any_size_equal_one_pass(edges, rate):
    mixer = Mixer(rate, 2, delay_s=0.3)
    fed = [mixer.feed(block) for block in np.split(CALL, sorted(edges))]
    mean = (CALL.mean(axis=1) / 32768).astype(np.float32)
    expected = mean if rate == 16000 else soxr.resample(mean, rate, 16000)
    np.testing.assert_allclose(np.concatenate([*fed, mixer.finish()]), expected, atol=1e-6)
    assert sum(map(len, fed)) > len(expected) - 0.5 * 16000


def test_a_live_block_of_the_wrong_shape_is_refused():
    with pytest.raises(RecordingError, match=r"not \(n, 2\)"):
        Mixer(16000, 2).feed(CALL.T)


@pytest.mark.parametrize("length", [5000, 70_000, 1_100_000])
def test_a_channel_with_only_a_click_is_kept(length):
    stereo = np.zeros((length, 2), np.float32)
    stereo[:, 0] = np.random.default_rng(0).normal(0, 1e-6, length)
    stereo[1003:1007, 1] = 0.9
    mixer = Mixer(16000, 2)
    assert np.concatenate([mixer.feed(stereo), mixer.finish()]).max() == pytest.approx(0.9)
