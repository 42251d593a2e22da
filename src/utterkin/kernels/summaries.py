"""Kernels that need no vocabulary: on a recording's summary statistics, or an encoder's layers."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from utterkin.foundations.arrays import Array, like, namespace, unit_rows
from utterkin.foundations.values import Between
from utterkin.frames.features import Scaler
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, Kernel
from utterkin.kernels.comparisons import Gaussian
from utterkin.kernels.material import Material

_PERCENTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_UNSCALED = Scaler(np.zeros(1), np.ones(1))


@dataclass(frozen=True)
class Functionals(Kernel):
    """A Gaussian kernel on each feature's mean, deviation and percentiles, and log duration."""

    kind: ClassVar[str] = "functionals"
    sharpness: Annotated[float, Between(1e-3, 1e3)] = 1.0  # δ times the mean squared distance

    def fit(self, material: Material) -> Coder:
        scaler = Scaler.fit(material.some_codes(FunctionalsCoder(_UNSCALED, 1.0)))
        return FunctionalsCoder(scaler, self.sharpness / (2 * len(scaler.mean)))


@dataclass(frozen=True, eq=False)
class FunctionalsCoder(Coder):
    kind: ClassVar[str] = "functionals"
    scaler: Scaler
    delta: float

    @property
    def comparison(self) -> Gaussian:
        return Gaussian(self.delta)

    def encode(self, sequences: Sequences) -> Array:
        xp = namespace(sequences.frames)
        summaries = xp.stack([_functionals(frames) for frames in sequences])
        duration = like(summaries, np.log(sequences.lengths[:, None]))
        return _scaled(xp.concat([summaries, duration], axis=1), self.scaler)


def _functionals(frames: Array) -> Array:
    xp, count = namespace(frames), len(frames)
    ranked = xp.sort(frames.mT, axis=1, stable=False)[
        :, np.rint(_PERCENTILES * (count - 1)).astype(int)
    ]
    mean = xp.sum(frames, axis=0) / count
    centred = frames - mean
    deviation = xp.sqrt(xp.sum(centred * centred, axis=0) / count)
    return xp.concat([mean, deviation, xp.reshape(ranked, (-1,))])


@dataclass(frozen=True)
class Layers(Kernel):
    """The mean cosine kernel of the encoder's layers in a band of depth, from 0 (first) to 1.

    A layer is its frames' mean and deviation, standardised over the training recordings.
    """

    kind: ClassVar[str] = "layers"
    start: Annotated[float, Between(0, 1)] = 0.0
    stop: Annotated[float, Between(0, 1)] = 1.0

    def fit(self, material: Material) -> Coder:
        codes = material.some_codes(LayersCoder(self.start, self.stop, None), most=2048)
        return LayersCoder(self.start, self.stop, Scaler.fit(codes))


@dataclass(frozen=True, eq=False)
class LayersCoder(Coder):
    kind: ClassVar[str] = "layers"
    start: float
    stop: float
    scaler: Scaler | None

    def encode(self, sequences: Sequences) -> Array:
        xp, count, width = namespace(sequences.frames), len(sequences), sequences.frames.shape[1]
        layers = xp.reshape(sequences.frames, (count, -1, width))
        first = min(round(self.start * layers.shape[1]), layers.shape[1] - 1)
        last = max(round(self.stop * layers.shape[1]), first + 1)
        band = xp.reshape(layers[:, first:last], (count, -1))
        if self.scaler is None:
            return band
        units = unit_rows(xp.reshape(_scaled(band, self.scaler), (count, -1, width)))
        return xp.reshape(units, (count, -1)) / (last - first) ** 0.5


def _scaled(codes: Array, scaler: Scaler) -> Array:
    return (codes - like(codes, scaler.mean)) * like(codes, scaler.scale)
