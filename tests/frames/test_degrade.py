import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from utterkin.frames.degrade import degraded, filtered, room, with_noise

seeds = st.integers(0, 9999)


def white(samples):
    return default_rng(samples).normal(0, 0.1, samples).astype(np.float32)


def decibels(signal):
    return 10 * np.log10(np.sum(np.square(signal, dtype=float)))


@given(st.integers(320, 50000), seeds, st.integers(1, 4))
def test_a_copy_is_seeded_and_as_long_and_leaves_the_original(samples, seed, copy):
    signal = white(samples)
    found = degraded(signal, default_rng(seed), copy)
    assert found.shape == signal.shape and found.dtype == np.float32 and found.flags.c_contiguous
    assert np.isfinite(found).all()
    np.testing.assert_array_equal(signal, white(samples))
    np.testing.assert_array_equal(found, degraded(signal, default_rng(seed), copy))
    assert not np.allclose(found, degraded(signal, default_rng(seed + 1), copy))


@given(seeds, st.integers(1, 2))
def test_a_copy_follows_the_gain_of_its_original(seed, copy):
    loud, quiet = (degraded(gain * white(4000), default_rng(seed), copy) for gain in (1, 1e-3))
    np.testing.assert_allclose(1e3 * quiet, loud, atol=1e-5)


@given(st.integers(1, 3000), st.integers(0, 100), st.integers(0, 100))
def test_filtering_is_convolution(samples, past, future):
    signal, taps = white(samples), white(future + 1 + past)
    response = np.fft.rfft(np.roll(np.pad(taps, (0, 256 - len(taps))), -future))
    expected = np.convolve(signal, taps)[future : future + samples]
    found = filtered(signal, response, past=past, future=future)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@given(seeds, st.floats(0, 40))
def test_noise_is_at_the_ratio_asked_for(seed, snr_db):
    signal = white(8000)
    noise = with_noise(signal, default_rng(seed), snr_db) - signal
    assert decibels(signal) - decibels(noise) == pytest.approx(snr_db, abs=0.01)


@given(seeds)
def test_a_room_keeps_the_level_and_decays_like_a_room(seed):
    response = room(default_rng(seed))
    assert decibels(response) == pytest.approx(0, abs=1e-3)
    sixty_db_s = 60 * 0.1 / (decibels(response[400:2000]) - decibels(response[2000:3600]))
    assert 0.13 < sixty_db_s < 0.95


def test_odd_copies_are_often_narrow_and_even_ones_never():
    def is_narrow(seed, copy):
        hz, power = scipy.signal.welch(degraded(white(8000), default_rng(seed), copy), 16000)
        return power[hz > 5000].mean() < 1e-3 * power[(hz > 500) & (hz < 3000)].mean()

    shares = [np.mean([is_narrow(seed, copy) for seed in range(60)]) for copy in (1, 2, 3, 4)]
    assert all(0.4 < share < 0.9 for share in shares[::2]) and shares[1::2] == [0, 0]


@pytest.mark.parametrize("copy", [1, 2])
def test_silence_stays_silent(copy):
    assert not degraded(np.zeros(800, np.float32), default_rng(0), copy).any()
