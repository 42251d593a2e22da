"""Sufficient statistics of frames under a vocabulary: the E-step behind fits and most codes."""

from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers, beside, like, namespace, on_gpu
from utterkin.foundations.compute import current
from utterkin.foundations.jit import inlined, jit_finite
from utterkin.vocabularies.base import Vocabulary

_TILE_SCORES = 2**16  # of a tile's frames by components: small enough to stay in the cache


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
    _accumulate(frames, cuts, vocabulary.table_in_units, vocabulary.hard, moments, log_likelihood)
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
    xp, unused = namespace(expansion), expansion.shape[-1] - len(vocabulary.table)
    table = like(expansion, np.pad(vocabulary.table, ((unused, 0), (0, 0))))
    scores = expansion @ table
    if on_gpu(scores) and not vocabulary.hard:
        from utterkin.foundations.triton_kernels import softmax_in_place

        return scores, softmax_in_place(scores)
    best = xp.max(scores, axis=-1, keepdims=True)
    if vocabulary.hard:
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
    moments, log_likelihoods = [], []
    size = max(1, current().scores_at_once // (longest * max(components, 2 * frames.shape[1])))
    for first in range(0, len(starts), size):
        inside = steps < beside(frames, lengths[first : first + size, None])
        where = (beside(frames, starts[first : first + size, None]) + steps) * inside
        # Padding is all zeros, so it adds nothing to the product below.
        expansion = _aligned(expanded(frames[where]))
        expansion *= inside[..., None]
        shares, log_likelihood = responsibilities(vocabulary, expansion)
        needed = expansion if columns > 1 else expansion[..., -1:]
        moments.append((shares.mT @ needed)[..., -columns:])
        log_likelihoods.append(xp.sum(log_likelihood * inside, axis=-1, dtype=xp.float64))
    return Statistics(
        xp.reshape(xp.concat(moments), (len(cuts), -1, components, columns)),
        xp.sum(xp.reshape(xp.concat(log_likelihoods), (len(cuts), -1)), axis=1),
    )


@inlined
def _exp2(x: np.float32) -> np.float32:
    """2^x for x ≤ 0, to 2e-7, in operations that vectorise. Clipped against denormals."""
    x = max(x, np.float32(-58))
    whole = np.floor(x)
    f = x - whole
    p = np.float32(1.8775767e-3) * f + np.float32(8.9893397e-3)
    p = (p * f + np.float32(5.5826318e-2)) * f + np.float32(2.4015361e-1)
    p = (p * f + np.float32(6.9315308e-1)) * f + np.float32(9.9999994e-1)
    power: np.float32 = p * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return power


@jit_finite
def _accumulate(
    frames: Floats,
    cuts: Integers,
    table: Floats,
    hard: bool,
    moments: Floats,
    log_likelihood: Floats,
) -> None:
    width, components, columns = frames.shape[1], table.shape[1], moments.shape[3]
    tile = min(max(_TILE_SCORES // components, 64), 512)
    linear = len(table) - 1 - width
    expansion = np.empty((tile, len(table)), np.float32)
    scores = np.empty((tile, components), np.float32)
    product = np.empty((components, columns), np.float32)
    # Tiles never straddle segments, so a result cannot depend on its neighbours.
    for row in range(len(cuts)):
        for segment in range(cuts.shape[1] - 1):
            out, stop = moments[row, segment], cuts[row, segment + 1]
            flat = out.reshape(-1)
            for start in range(cuts[row, segment], stop, tile):
                size = min(tile, stop - start)
                for t in range(size):
                    x, z, middle = frames[start + t], expansion[t], expansion[t, linear:]
                    for d in range(linear):
                        z[d] = x[d] * x[d]
                    for d in range(width):
                        middle[d] = x[d]
                    middle[width] = 1
                np.dot(expansion[:size], table, scores[:size])
                for t in range(size):
                    score = scores[t]
                    best = score[0]
                    for q in range(components):
                        best = score[q] if score[q] > best else best
                    log_likelihood[row] += best
                    if hard:
                        nearest = np.int32(components - 1)
                        for q in range(components):
                            nearest = min(nearest, np.int32(q if score[q] == best else components))
                        x, into = frames[start + t], out[nearest]
                        for d in range(columns // 2):
                            into[d] += x[d] * x[d]
                            into[width + d] += x[d]
                        into[columns - 1] += 1
                        continue
                    total = np.float32(0)
                    for q in range(components):
                        score[q] = _exp2(score[q] - best)
                        total += score[q]
                    log_likelihood[row] += np.log2(total)
                    share = np.float32(1) / total
                    if columns == 1:
                        for q in range(components):
                            flat[q] += share * score[q]
                    else:
                        for d in range(columns):
                            expansion[t, d] *= share
                if columns > 1 and not hard:
                    np.dot(scores[:size].T, expansion[:size], product)
                    added = product.reshape(-1)
                    for i in range(len(flat)):
                        flat[i] += added[i]
