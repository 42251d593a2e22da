"""A log-Euclidean kernel on how a recording's features vary together, which diagonal mixtures miss.

The code is the matrix logarithm of the frames' second moments, with a constant appended so that
the mean is in it too, less the training mean and scaled to unit length.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from utterkin.foundations.arrays import Array, Floats, like, namespace, to_numpy, unit_rows
from utterkin.frames.features import Scaler
from utterkin.frames.sequences import Sequences
from utterkin.kernels.base import Coder, Kernel
from utterkin.kernels.material import Material

_MOST_FEATURES = 64  # wider frames are cut to their principal components
_RIDGE = 0.05  # on standardised features, so that a short recording has a logarithm


@dataclass(frozen=True)
class Covariance(Kernel):
    kind: ClassVar[str] = "covariance"

    def fit(self, material: Material) -> Coder:
        frames = material.sample(1).frames
        projection = np.diag(Scaler.fit(frames).scale)
        if len(projection) > _MOST_FEATURES:
            standard = frames @ projection
            projection = projection @ np.linalg.eigh(standard.T @ standard)[1][:, -_MOST_FEATURES:]
        codes = material.some_codes(CovarianceCoder(projection, None), most=256)
        return CovarianceCoder(projection, codes.mean(axis=0))


@dataclass(frozen=True, eq=False)
class CovarianceCoder(Coder):
    kind: ClassVar[str] = "covariance"
    projection: Floats
    centre: Floats | None

    def encode(self, sequences: Sequences) -> Array:
        xp, size = namespace(sequences.frames), self.projection.shape[1] + 1
        padded = np.pad(self.projection, (0, 1))
        padded[-1, -1] = 1
        frames = xp.concat([sequences.frames, xp.ones_like(sequences.frames[:, :1])], axis=1)
        moments = xp.stack([x.mT @ x / len(x) for x in Sequences(frames, sequences.offsets)])
        # On the CPU wherever the frames are: a GPU takes such small matrices one by one, slowly.
        values, vectors = np.linalg.eigh(
            to_numpy(like(frames, padded.T) @ moments @ like(frames, padded))
        )
        logs = (vectors * np.log(np.maximum(values, 0) + _RIDGE)[:, None, :]) @ vectors.mT
        rows, columns = np.triu_indices(size)
        codes = logs.reshape(len(logs), -1).take(rows * size + columns, axis=1)
        codes *= np.where(rows == columns, 1, np.sqrt(2))  # each of these stands for two
        return like(frames, codes if self.centre is None else unit_rows(codes - self.centre))
