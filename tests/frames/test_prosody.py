import csv

import numpy as np
import parselmouth
import pytest
import scipy.signal
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from utterkin.frames.cepstra import Cepstra
from utterkin.frames.prosody import prosody


def voice(hz):
    """A vowel whose pitch at each sample is `hz`."""
    phase = 2 * np.pi * np.cumsum(hz) / 16000
    source = sum(np.sin(k * phase) / k for k in range(1, int(4000 / hz.max())))
    vowel = source + 2 * scipy.signal.lfilter(*scipy.signal.iirpeak(600, 3, fs=16000), source)
    return (0.1 * vowel).astype(np.float32)


def telephone(signal):
    band = scipy.signal.butter(6, [300, 3400], "bandpass", fs=16000, output="sos")
    return scipy.signal.sosfilt(band, signal).astype(np.float32)


def noisy(signal):
    return signal + np.random.default_rng(0).normal(0, signal.std() / 10, len(signal))


def praat_errors(signal, heard):
    """Our log pitch of `heard` less Praat's of `signal`, on the frames that Praat finds voiced."""
    track = parselmouth.Sound(signal.astype(float), 16000).to_pitch_ac(
        time_step=0.01, pitch_floor=60, pitch_ceiling=650
    )
    hz, ours = track.selected_array["frequency"], prosody(heard)[:, 0]
    ours = np.interp(track.xs(), np.arange(1, len(ours) + 1) / 100, ours)
    return np.abs(ours[hz > 0] - np.log(hz[hz > 0]))


@given(st.floats(np.log(62), np.log(580)), st.sampled_from([np.asarray, telephone, noisy]))
def test_follows_a_known_pitch(log_hz, channel):
    truth = log_hz + 0.08 * np.sin(2 * np.pi * 3 * np.arange(8000) / 16000)
    features = prosody(channel(voice(np.exp(truth))))[3:-3]
    np.testing.assert_allclose(features[:, 0], truth[160::160][3:-3], atol=0.02)
    assert features[:, 2].min() > 0.5


def test_no_steady_pitch_slips_by_an_octave():
    pitches = np.geomspace(56, 650, 200)
    found = [np.exp(prosody(voice(np.full(4000, hz)))[12, 0]) for hz in pitches]
    np.testing.assert_allclose(found, pitches, rtol=0.015)


def test_agrees_with_praat_on_a_glide():
    signal = voice(np.geomspace(80, 500, 24000))
    errors = praat_errors(signal, signal)
    assert len(errors) > 130 and errors.max() < 0.02


@pytest.mark.parametrize("corpus", ["emodb", "ravdess"])
def test_agrees_with_praat_on_speech(corpora, corpus):
    with (corpora / corpus / "all.csv").open() as file:
        paths = [corpora / corpus / row["path"] for row in csv.DictReader(file)]
    signals = [soundfile.read(path, dtype="float32")[0] for path in paths[:: len(paths) // 60]]
    for channel, limit in (np.asarray, 0.04), (noisy, 0.04), (telephone, 0.13):
        errors = np.concatenate([praat_errors(signal, channel(signal)) for signal in signals])
        assert np.mean(errors > np.log(1.2)) < limit and np.median(errors) < 0.015


def test_pitch_runs_straight_across_a_gap():
    low, high = voice(np.full(8000, 120.0)), voice(np.full(4000, 180.0))
    pitch, relative, voicing, energy = prosody(np.r_[low, np.zeros(8000), high]).T
    np.testing.assert_allclose(pitch[55:95], np.log(np.geomspace(120, 180, 51))[5:45], atol=0.04)
    np.testing.assert_allclose(relative, pitch - np.log(120), atol=0.01)
    assert voicing[55:95].max() < 0.01
    np.testing.assert_allclose(energy[55:95], np.log(1e-5), rtol=1e-5)


def test_energy_is_the_cepstral_energy_less_the_loud_level():
    signal = voice(np.full(16000, 200.0)) * np.repeat([1, 0.1], 8000)
    energy = prosody(signal)[:, 3]
    assert np.ptp(energy - Cepstra()(signal)[:, -1]) < 0.01
    assert np.abs(energy[1:45]).max() < 0.05


def test_a_blast_after_the_last_frame_is_ignored():
    signal = 1e-6 * voice(np.full(1600, 200.0))
    np.testing.assert_array_equal(prosody(np.r_[signal, np.ones(150)]), prosody(signal))


def test_noise_is_unvoiced():
    assert prosody(np.random.default_rng(0).normal(size=16000))[:, 2].mean() < 0.35


@given(st.integers(1, 6000), st.sampled_from(["noise", "silence", "offset", "click", "step"]))
def test_any_sound_gives_finite_frames_in_range(samples, kind):
    signal = {
        "noise": np.random.default_rng(samples).normal(size=samples),
        "silence": np.zeros(samples),
        "offset": np.ones(samples),
        "click": np.eye(1, samples, samples - 1)[0],
        "step": np.arange(samples) > samples // 2,
    }[kind].astype(np.float32)
    features = prosody(signal)
    assert features.shape == (len(Cepstra()(signal)), 4) and np.isfinite(features).all()
    assert features.dtype == np.float32 and features.flags.c_contiguous
    assert np.log(53) < features[:, 0].min() <= features[:, 0].max() < np.log(681)
    assert 0 <= features[:, 2].min() <= features[:, 2].max() <= 1


@given(st.integers(0, 99), st.floats(-5, 4))
def test_gain_and_tiny_changes_move_nothing_far(seed, decades):
    rng = np.random.default_rng(seed)
    signal = np.r_[voice(np.geomspace(*rng.uniform(80, 400, 2), 4000)), rng.normal(0, 0.05, 4000)]
    changed = 10**decades * (signal + rng.normal(0, 1e-5, len(signal)))
    np.testing.assert_allclose(prosody(changed), prosody(signal), atol=5e-3)


def test_denormal_samples_give_finite_frames():
    assert np.isfinite(prosody(voice(np.full(4000, 150.0)) * np.float32(1e-40))).all()
