"""Sufficient statistics of frames under a vocabulary: the E-step behind fits and most codes."""

from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Array, Integers, beside, like, namespace, on_gpu
from utterkin.foundations.compute import current
from utterkin.vocabularies.base import Vocabulary
from utterkin.vocabularies.fused import accumulate


@dataclass(frozen=True, eq=False)
class Statistics:
    """Σγx², Σγx and Σγ side by side, (..., components, 2D + 1) or counts alone. They add."""

    moments: Array
    log_likelihood: Array

    @property
    def counts(self) -> Array:
        return self.moments[..., -1]

    @property
    def sums(self) -> Array:
        return self.moments[..., self.moments.shape[-1] // 2 : -1]

    @property
    def squares(self) -> Array:
        return self.moments[..., : self.moments.shape[-1] // 2]

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.moments + other.moments, self.log_likelihood + other.log_likelihood)

    def total(self) -> "Statistics":
        """Summed over sequences and segments, in double precision."""
        xp = namespace(self.moments)
        moments = xp.sum(self.moments, axis=(0, 1), dtype=xp.float64)
        return Statistics(moments, xp.sum(self.log_likelihood))


def statistics(
    vocabulary: Vocabulary, frames: Array, cuts: Integers, *, counts_only: bool = False
) -> Statistics:
    """Statistics of each segment, shaped (sequences, segments, components, 2D + 1 or 1).

    Row i of `cuts` holds the bounds of sequence i's segments. Log likelihoods are one a sequence.
    """
    table, width = vocabulary.table, frames.shape[1]
    if width != vocabulary.width:
        raise ValueError("the vocabulary was fitted to frames of another width")
    columns = 1 if counts_only else 2 * width + 1
    if not (isinstance(frames, np.ndarray) and frames.dtype == np.float32):
        return plain_statistics(vocabulary, frames, cuts, columns)
    moments = np.zeros((len(cuts), cuts.shape[1] - 1, table.shape[1], columns), np.float32)
    log_likelihood = np.zeros(len(cuts))
    accumulate(frames, cuts, vocabulary.table_in_units, vocabulary.hard, moments, log_likelihood)
    return Statistics(moments, log_likelihood * vocabulary.unit)


def expanded(frames: Array) -> Array:
    """[x², x, 1] for each frame."""
    xp = namespace(frames)
    return xp.concat([frames * frames, frames, xp.ones_like(frames[..., :1])], axis=-1)


def _aligned(expansion: Array) -> Array:
    """With zeros in front, up to a width that a GPU's tensor cores take at full speed."""
    xp, (*outer, width) = namespace(expansion), expansion.shape
    zeros = xp.zeros((*outer, -width % 4), dtype=expansion.dtype, device=expansion.device)
    return xp.concat([zeros, expansion], axis=-1)


def responsibilities(vocabulary: Vocabulary, expansion: Array) -> tuple[Array, Array]:
    """γ for each expanded frame and component, and each frame's log likelihood."""
    return _shares(expansion, _table(vocabulary, expansion, expansion.shape[-1]), vocabulary.hard)


def _table(vocabulary: Vocabulary, beside_this: Array, rows: int) -> Array:
    table = np.zeros((rows, vocabulary.table.shape[1]))
    table[rows - len(vocabulary.table) :] = vocabulary.table
    return like(beside_this, table)


def _shares(expansion: Array, table: Array, hard: bool) -> tuple[Array, Array]:
    xp = namespace(expansion)
    scores = expansion @ table
    if on_gpu(scores) and not hard:
        from utterkin.foundations.loops.triton_kernels import softmax_in_place

        return scores, softmax_in_place(scores)
    best = xp.max(scores, axis=-1, keepdims=True)
    if hard:
        components = xp.arange(table.shape[1], device=table.device)
        nearest = xp.argmax(scores, axis=-1, keepdims=True)
        return like(expansion, components == nearest), best[..., 0]
    # Clipped, since denormal numbers are slow.
    shares = xp.exp(xp.clip(scores - best, -40.0, None))
    total = xp.sum(shares, axis=-1, keepdims=True)
    return shares / total, (best + xp.log(total))[..., 0]


def plain_statistics(
    vocabulary: Vocabulary, frames: Array, cuts: Integers, columns: int
) -> Statistics:
    """The formula over the array API: what a GPU runs, and the reference for the fused loop."""
    xp = namespace(frames)
    starts, lengths = cuts[:, :-1].ravel(), np.diff(cuts).ravel()
    longest, components = max(int(lengths.max()), 1), vocabulary.table.shape[1]
    steps = xp.arange(longest, device=frames.device)
    # Sent before the loop, since each copy to a GPU waits for the work before it.
    starts, lengths = beside(frames, starts), beside(frames, lengths)
    table = _table(vocabulary, frames, _aligned(expanded(frames[:1])).shape[-1])
    moments, log_likelihoods = [], []
    size = max(1, current().scores_at_once // (longest * max(components, 2 * frames.shape[1])))
    for first in range(0, len(starts), size):
        inside = steps < lengths[first : first + size, None]
        where = (starts[first : first + size, None] + steps) * inside
        # Padding is all zeros, so it adds nothing to the product below.
        expansion = _aligned(expanded(frames[where]))
        expansion *= inside[..., None]
        shares, log_likelihood = _shares(expansion, table, vocabulary.hard)
        needed = expansion if columns > 1 else expansion[..., -1:]
        moments.append((shares.mT @ needed)[..., -columns:])
        log_likelihoods.append(xp.sum(log_likelihood * inside, axis=-1, dtype=xp.float64))
    return Statistics(
        xp.reshape(xp.concat(moments), (len(cuts), -1, components, columns)),
        xp.sum(xp.reshape(xp.concat(log_likelihoods), (len(cuts), -1)), axis=1),
    )
