import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from utterkin.frames.conditioning import LOUD_RMS, condition, sounding

seeds = st.integers(0, 999)
pads = st.integers(0, 3) | st.integers(0, 20000)


def utterance(seed):
    """A swelling buzz in 16 bits, with an offset, and with or without faint noise at each end."""
    rng = np.random.default_rng(seed)
    samples = rng.integers(800, 12000)
    phase = 2 * np.pi * rng.uniform(90, 300) * np.arange(samples) / 16000
    swell = np.sin(np.linspace(rng.choice([0, 1]), rng.choice([2, np.pi]), samples))
    voice = swell * sum(np.sin(k * phase + rng.uniform(0, 6)) / k for k in range(1, 9))
    signal = np.pad(0.3 * voice, rng.choice([0, 50, 3000], 2))
    signal += rng.normal(rng.choice([0, 0.01]), 5e-5, len(signal))
    return (np.round(signal * 32768) / 32768).astype(np.float32)


@given(seeds, st.floats(-6, 4), st.sampled_from([0, 0.003, -0.3]), pads, pads)
def test_gain_offset_and_padding_change_nothing(seed, decades, offset, before, after):
    signal, pad = utterance(seed), (before, after)
    variants = [10**decades * (signal + offset), np.pad(signal + offset, pad)]
    if 1 not in pad:  # One sample at an unknown offset is not recognisable as silence.
        variants.append(np.pad(signal, pad) + offset)
    for variant in variants:
        np.testing.assert_allclose(condition(variant), condition(signal), atol=1e-6)


def test_cuts_keep_their_grid_under_requantising_and_resampling():
    moved = 0
    for seed in range(100):
        signal = utterance(seed)
        coarse = np.round(signal * 3276.8) / 32768
        resampled = soxr.resample(soxr.resample(signal, 16000, 44100), 44100, 16000)
        moved += sum((sounding(s)[0] - sounding(signal)[0]) % 160 != 0 for s in (coarse, resampled))
    assert moved <= 6


@given(seeds)
def test_the_result_is_the_sounding_part_centred_and_scaled(seed):
    signal = utterance(seed)
    first, last = sounding(signal)
    found, part = condition(signal), signal[first:last] - signal[first:last].mean()
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, part * found.std() / part.std(), atol=1e-6)


def test_noisy_ends_go_and_a_quiet_passage_stays():
    levels = np.repeat([1e-3, 0.03, 1, 1e-3], 8000)
    first, last = sounding(levels * np.random.default_rng(0).normal(size=len(levels)))
    assert 8000 - 320 <= first <= 8000 and 24000 <= last <= 24000 + 320


def test_a_steady_sound_comes_out_at_the_fixed_level():
    assert condition(7 * np.sin(np.arange(16000))).std() == pytest.approx(LOUD_RMS, rel=0.01)


@pytest.mark.parametrize("background", [0, 1e-5])
def test_every_tick_of_a_clock_survives(background):
    rng = np.random.default_rng(0)
    signal = rng.normal(0, background, 80000)
    for start, level in zip(range(9001, 70000, 15013), [0.4, 1, 0.4, 1, 0.4], strict=True):
        signal[start : start + 30] += level * rng.normal(size=30)
    first, last = sounding(signal)
    assert 8600 < first <= 9001 and start + 30 <= last < start + 400


def test_a_square_wave_is_not_taken_for_padding():
    square = np.tile(np.repeat([0.5, -0.5], 40), 100)
    first, last = sounding(np.pad(square, 5000))
    assert abs(first - 5000) <= 200 and abs(last - 13000) <= 200


@pytest.mark.parametrize(
    "signal", [np.zeros(800), np.ones(800), np.eye(1, 800, 400)[0], np.ones(1), np.arange(5.0)]
)
def test_there_is_always_a_finite_frame(signal):
    found = condition(signal)
    assert len(found) >= 320 and np.isfinite(found).all()
