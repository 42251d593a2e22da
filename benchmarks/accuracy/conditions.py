"""How real audio differs from a studio's. None of this shares code with the training copies."""

import io
from functools import cache

import numpy as np
import soundfile
import soxr
from scipy import signal as dsp

RATE = 16000


def _through(samples, rate, **codec):
    file = io.BytesIO()
    samples = soxr.resample(samples, RATE, rate)
    soundfile.write(file, 0.7 * samples / np.abs(samples).max(), rate, **codec)
    return file.getvalue()


def telephone(samples):
    """300 to 3400 Hz, at 8 kHz in mu-law."""
    band = dsp.sosfilt(dsp.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos"), samples)
    return _through(band, 8000, format="WAV", subtype="ULAW")


def _mixed(samples, noise, snr_db=20):
    return samples + noise * samples.std() / noise.std() * 10 ** (-snr_db / 20), RATE


def _excerpt(sounds, length, rng):
    sound = np.trim_zeros(np.round(sounds[rng.integers(len(sounds))], 4))  # some are padded
    return np.resize(np.roll(sound, rng.integers(len(sound))), length)


@cache
def _sounds(folder, every=1):
    read = map(soundfile.read, sorted(folder.rglob("*.opus"))[::every])
    return [soxr.resample(samples, rate, RATE) for samples, rate in read]


@cache
def _rooms():
    """Image-source responses of offices, with the microphone 1 to 2 m from the speaker."""
    import pyroomacoustics

    rng, responses = np.random.default_rng(0), []
    for _ in range(8):
        size = rng.uniform([4, 3.5, 2.5], [7, 5, 3.2])
        absorption, order = pyroomacoustics.inverse_sabine(rng.uniform(0.3, 0.5), size)
        walls = pyroomacoustics.Material(absorption)
        room = pyroomacoustics.ShoeBox(size, fs=RATE, materials=walls, max_order=order)
        room.add_source([1, 1.3, 1.5])
        room.add_microphone([1 + rng.uniform(1, 2), 1.6, 1.2])
        room.compute_rir()
        responses.append(room.rir[0][0])
    return responses


def _cheap_microphone(samples, rng):
    """No bass, a resonance, a dull top, and mild overload."""
    peak = dsp.lfilter(*dsp.iirpeak(rng.uniform(1500, 4000), 3, fs=RATE), samples)
    band = dsp.butter(2, [250, 5500], "bandpass", fs=RATE, output="sos")
    coloured = dsp.sosfilt(band, samples + 2 * peak)
    return np.tanh(1.5 * coloured / np.abs(coloured).max()), RATE


def conditions(corpora):
    """Each name's function of (samples, rng), which gives an input for `predict`."""

    def with_sound(name):
        folder = corpora / "esc10/audio" / name
        return lambda x, rng: _mixed(x, _excerpt(_sounds(folder), len(x), rng))

    def babble(x, rng):
        voices = _sounds(corpora / "readers29/audio", every=9)
        return _mixed(x, sum(_excerpt(voices, len(x), rng) for _ in range(6)))

    return {
        "clean": lambda x, rng: (x, RATE),
        "telephone": lambda x, rng: telephone(x),
        "GSM": lambda x, rng: _through(x, 8000, format="WAV", subtype="GSM610"),
        "Opus 14 kbit/s": lambda x, rng: _through(
            x, RATE, format="OGG", subtype="OPUS", compression_level=0.98
        ),
        "white 20 dB": lambda x, rng: _mixed(x, rng.standard_normal(len(x))),
        "rain 20 dB": with_sound("rain"),
        "helicopter 20 dB": with_sound("helicopter"),
        "babble 20 dB": babble,
        "room": lambda x, rng: (dsp.fftconvolve(x, _rooms()[rng.integers(8)])[: len(x)], RATE),
        "microphone": _cheap_microphone,
    }
