import librosa
import numpy as np
import pytest
import scipy.fft
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from utterkin.foundations.errors import UsageError
from utterkin.frames.cepstra import Cepstra, all_cepstra

SETTINGS = [Cepstra(), Cepstra(30, 60, 60.0, 7200.0, 1e-4), Cepstra(1, 2, 300.0, 3400.0)]


def noise(samples, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, samples).astype(np.float32)


def oracle(signal, cepstra):
    """Cepstra in float64, from librosa and SciPy."""
    signal = np.pad(signal.astype(float), (0, max(320 - len(signal), 0)))
    raw, emphasised = (
        librosa.util.frame(samples, frame_length=320, hop_length=160).T
        for samples in (signal, scipy.signal.lfilter([1, -0.97], 1, signal))
    )
    power = np.abs(scipy.fft.rfft(emphasised * scipy.signal.windows.hamming(320), 512)) ** 2
    band = {"n_mels": cepstra.bands, "fmin": cepstra.low_hz, "fmax": cepstra.high_hz}
    filters = librosa.filters.mel(sr=16000, n_fft=512, htk=True, norm=None, **band)
    bands = np.log(np.maximum(power @ filters.T, cepstra.floor))
    energy = np.log(np.maximum((raw**2).sum(axis=1), cepstra.floor))
    return np.c_[scipy.fft.dct(bands, norm="ortho")[:, 1 : cepstra.count + 1], energy]


@given(st.integers(1, 9000), st.integers(0, 99), st.sampled_from(SETTINGS))
def test_agrees_with_librosa_and_scipy(samples, seed, cepstra):
    signal = noise(samples, seed)
    found = cepstra(signal)
    assert found.dtype == np.float32 and found.flags.c_contiguous
    np.testing.assert_allclose(found, oracle(signal, cepstra), atol=1e-3)


@given(st.floats(-4, 9))
def test_the_logarithm_holds_at_any_level(decades):
    signal = noise(2000) * np.float32(10**decades)
    np.testing.assert_allclose(
        Cepstra()(signal)[:, -1], oracle(signal, Cepstra())[:, -1], atol=1e-5
    )


@pytest.mark.parametrize("samples", [320, 479, 480, 2719, 2720, 2721, 2880, 5280])
def test_lengths_at_the_edges_of_frames_and_tiles(samples):
    signal = noise(samples)
    np.testing.assert_allclose(Cepstra()(signal), oracle(signal, Cepstra()), atol=1e-3)


@given(st.integers(1, 9000), st.sampled_from(SETTINGS))
def test_kinds_made_together_are_exactly_those_made_alone(samples, cepstra):
    together = all_cepstra(noise(samples), tuple(SETTINGS))
    np.testing.assert_array_equal(together[SETTINGS.index(cepstra)], cepstra(noise(samples)))


def test_digital_silence_rests_on_the_floor():
    features = Cepstra(floor=1e-6)(np.zeros(1600, np.float32))
    np.testing.assert_allclose(features, np.tile([0] * 12 + [np.log(1e-6)], (9, 1)), atol=1e-4)


def test_strided_and_read_only_signals():
    signal = noise(4000)
    signal.flags.writeable = False
    np.testing.assert_array_equal(Cepstra()(signal), Cepstra()(signal.copy()))
    np.testing.assert_array_equal(Cepstra()(signal[::2]), Cepstra()(signal[::2].copy()))


@pytest.mark.parametrize(
    "setting", [{"count": 26}, {"count": 0}, {"low_hz": 8000}, {"high_hz": 9000}, {"floor": 0}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(UsageError, match=next(iter(setting))):
        Cepstra(**setting)
