"""Static cepstra of Emo-DB from samples in memory, on one core.

Each peer is set as near to our front end as it allows, and is handed samples that are already
pre-emphasised and padded so that its frames line up with ours.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.speed.measuring import Check, Row, Setup, quickest
from utterkin.foundations.arrays import Floats
from utterkin.frames.cepstra import Cepstra

Extract = Callable[[Floats], Floats]  # from samples to (frames, 13), with c0 first

_RATE, _WINDOW, _HOP, _FFT, _BANDS = 16000, 320, 160, 512, 26
_MARGIN = (_FFT - _WINDOW) // 2


def measure(setup: Setup) -> Iterator[Row]:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    signals = setup.signals()
    emphasised = [np.append(x[0], x[1:] - np.float32(0.97) * x[:-1]) for x in signals]
    padded = [np.pad(x, _MARGIN) for x in emphasised]

    def timed(extract: Extract, inputs: list[Floats]) -> tuple[float, Floats]:
        with threadpool_limits(1):
            seconds, found = quickest(lambda: [extract(x) for x in inputs], setup.repeats(5))
        return seconds, np.concatenate(found)

    ours, cepstra = timed(Cepstra(), signals)
    work = f"MFCC of {sum(map(len, signals)) / _RATE:,.0f} s of speech, one core"
    for peer, make, inputs, least in (
        ("librosa", _librosa, padded, 0.9999),
        ("torchaudio", _torchaudio, padded, 0.99),  # it adds 1e-6 to each band's energy
        ("kaldi-native-fbank", _kaldi, emphasised, 0.99),  # its triangles are straight in mels
        ("audioflux", _audioflux, padded, 0.8),  # its window is always as long as the transform
    ):
        try:
            extract = make()
        except (ImportError, OSError) as error:
            yield Row(work, peer, ours, None, Check(f"not measured: {type(error).__name__}"))
            continue
        theirs, expected = timed(extract, inputs)
        alike = min(np.corrcoef(cepstra[:, c], expected[:, c + 1])[0, 1] for c in range(12))
        check = Check(f"each cepstrum correlates at {alike:.4f} or more", alike >= least)
        yield Row(work, peer, ours, theirs, check)


def _librosa() -> Extract:
    import librosa

    def extract(signal: Floats) -> Floats:
        bands = librosa.feature.melspectrogram(
            y=signal,
            sr=_RATE,
            n_fft=_FFT,
            win_length=_WINDOW,
            hop_length=_HOP,
            window=np.hamming(_WINDOW),
            center=False,
            n_mels=_BANDS,
            htk=True,
            norm=None,
        )
        return librosa.feature.mfcc(S=librosa.power_to_db(bands, top_db=None), n_mfcc=13).T

    return extract


def _torchaudio() -> Extract:
    import torch
    import torchaudio

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    window = partial(torch.hamming_window, periodic=False)
    frames = {"n_fft": _FFT, "win_length": _WINDOW, "hop_length": _HOP, "center": False}
    transform = torchaudio.transforms.MFCC(
        _RATE, 13, log_mels=True, melkwargs=frames | {"n_mels": _BANDS, "window_fn": window}
    )
    return lambda signal: np.asarray(transform(torch.from_numpy(signal)).numpy().T)


def _kaldi() -> Extract:
    import kaldi_native_fbank as kaldi

    options = kaldi.MfccOptions()
    frames, bands = options.frame_opts, options.mel_opts
    frames.frame_length_ms, frames.window_type = 1000 * _WINDOW / _RATE, "hamming"
    frames.dither, frames.preemph_coeff, frames.remove_dc_offset = 0, 0, False
    bands.num_bins, bands.low_freq = _BANDS, 0

    def extract(signal: Floats) -> Floats:
        stream = kaldi.OnlineMfcc(options)
        stream.accept_waveform(_RATE, signal.tolist())
        stream.input_finished()
        return np.array([stream.get_frame(at) for at in range(stream.num_frames_ready)])

    return extract


def _audioflux() -> Extract:
    import audioflux
    from audioflux.type import SpectralDataType, SpectralFilterBankScaleType, WindowType

    bands = audioflux.BFT(
        _BANDS,
        radix2_exp=_FFT.bit_length() - 1,
        samplate=_RATE,
        window_type=WindowType.HANN,
        slide_length=_HOP,
        scale_type=SpectralFilterBankScaleType.MEL,
        data_type=SpectralDataType.POWER,
    )
    cepstra = audioflux.XXCC(_BANDS)

    def extract(signal: Floats) -> Floats:
        energies = bands.bft(signal, result_type=1)
        cepstra.set_time_length(energies.shape[1])
        return np.asarray(cepstra.xxcc(energies, 13).T)

    return extract
