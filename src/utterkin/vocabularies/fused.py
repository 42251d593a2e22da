"""The E-step on a CPU: one compiled loop over tiles of frames that stay in the cache.

A frame belongs to few of a large mixture's components, so its sums go to those alone, which saves
the second of the two matrix products.

Helpers that add up floats are inlined. Numba optimises a called one again with its caller, and the
order of its sums would then differ between the run that compiles it and those that load it.
"""

import numpy as np

from utterkin.foundations.arrays import Floats, Integers
from utterkin.foundations.loops.jit import inlined, jit_finite
from utterkin.foundations.loops.lanes import (
    LANES,
    largest,
    load,
    lowest_bit,
    reaching,
    store,
    tiles,
)

_TILE_SCORES = 2**17  # frames by components
_SPARSE_FROM = 128  # components
_NEAR_BITS = 16.0  # a component under 2^−16 of a frame's best gets none of it
_WORD = 64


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


@inlined
def _expand(frames: Floats, t: int, into: Floats, row: int, columns: int) -> None:
    """[x², x, 1], or as much of its end as `columns` has room for."""
    width = frames.shape[1] if columns > 1 else 0
    squares = columns - 1 - width
    if width >= LANES:
        for first in range(0, width, LANES):
            d = min(first, width - LANES)  # the last vector overlaps the one before
            x = load(frames, t, d)
            store(into, row, squares + d, x)
            if squares:
                store(into, row, d, x * x)
    else:
        for d in range(width):
            into[row, squares + d] = frames[t, d]
        for d in range(squares):
            into[row, d] = frames[t, d] * frames[t, d]
    into[row, columns - 1] = 1


@inlined
def _exponentiate(scores: Floats, t: int, count: int, best: np.float32) -> np.float32:
    """The first `count` of a row, in place and relative to the best. Returns their sum."""
    total = np.float32(0)
    for q in range(count):
        scores[t, q] = _exp2(scores[t, q] - best)
        total += scores[t, q]
    return total


@inlined
def _share_densely(scores: Floats, size: int) -> float:
    """Turn scores into responsibilities, and return the log likelihood."""
    log_likelihood = 0.0
    for t in range(np.uint64(size)):
        best = largest(scores, t)
        total = _exponentiate(scores, t, scores.shape[1], best)
        log_likelihood += best + np.log2(total)
        share = np.float32(1) / total
        for q in range(scores.shape[1]):
            scores[t, q] *= share
    return log_likelihood


@jit_finite
def _choose(
    scores: Floats,
    size: int,
    reach: float,
    chosen: Integers,
    near: Floats,
    ends: Integers,
    bests: Floats,
) -> None:
    """List, frame after frame, the components within `reach` of the best, and how far under it."""
    count, whole = np.uint64(0), scores.shape[1] - scores.shape[1] % _WORD
    for t in range(np.uint64(size)):
        best = bests[t] = largest(scores, t)
        least = np.float32(best - reach)
        for first in range(0, whole, _WORD):
            bits = 0
            for part in range(0, _WORD, LANES):
                bits |= reaching(load(scores, t, first + part), least) << part
            while bits:
                q = np.uint64(first + lowest_bit(bits))
                chosen[count], near[0, count] = q, scores[t, q] - best
                count, bits = count + np.uint64(1), bits & (bits - 1)
        for last in range(whole, scores.shape[1]):
            chosen[count], near[0, count] = last, scores[t, last] - best
            count += np.uint64(scores[t, last] >= least)
        ends[t + np.uint64(1)] = count


@inlined
def _add_sparsely(
    frames: Floats,
    hard: bool,
    chosen: Integers,
    near: Floats,
    ends: Integers,
    addend: Floats,
    sums: Floats,
    columns: int,
) -> float:
    """Add each frame to its chosen components, and return the log of their shares' sums."""
    _exponentiate(near, 0, int(np.int64(ends[len(frames)])), np.float32(0))
    logs = 0.0
    for t in range(len(frames)):
        first = ends[t]
        stop = first + np.uint64(1) if hard else ends[t + 1]
        total = np.float32(0)
        for at in range(first, stop):
            total += near[0, at]
        logs += 0 if hard else np.log2(total)
        _expand(frames, t, addend, 0, columns)
        for at in range(first, stop):
            q, share = chosen[at], near[0, at] / total
            for d in range(0, addend.shape[1], LANES):
                store(sums, q, d, load(sums, q, d) + share * load(addend, 0, d))
    return logs


def accumulate(
    frames: Floats,
    cuts: Integers,
    table: Floats,
    hard: bool,
    moments: Floats,
    log_likelihood: Floats,
) -> None:
    """Fill `moments` (sequences, segments, components, columns), which must be zero."""
    components, columns = moments.shape[2:]
    tile = min(max(_TILE_SCORES // components, 64), 256)
    scores = tiles(1, tile * components)[0, : tile * components].reshape(tile, components)
    sums = tiles(components, columns)
    sums[:] = 0
    _accumulate(
        np.ascontiguousarray(frames), cuts, table, hard, moments, log_likelihood, scores, sums
    )


@jit_finite
def _accumulate(
    frames: Floats,
    cuts: Integers,
    table: Floats,
    hard: bool,
    moments: Floats,
    log_likelihood: Floats,
    scores: Floats,
    sums: Floats,
) -> None:
    (tile, components), columns = scores.shape, moments.shape[3]
    sparse = hard or components >= _SPARSE_FROM
    expansion = np.empty((tile, len(table)), np.float32)
    product = np.empty((components, columns), np.float32)
    addend, bests = np.zeros((1, sums.shape[1]), np.float32), np.empty(tile, np.float32)
    room = sparse * tile * components + 1
    chosen, near = np.empty(room, np.uint16), np.empty((1, room), np.float32)
    ends, ones = np.zeros(tile + 1, np.uint64), np.ones((tile, 1), np.float32)
    # Tiles never straddle segments, so a result cannot depend on its neighbours.
    for row in range(len(cuts)):
        for segment in range(cuts.shape[1] - 1):
            out, stop = moments[row, segment], cuts[row, segment + 1]
            flat, added = out.reshape(-1), product.reshape(-1)
            for start in range(cuts[row, segment], stop, tile):
                size = min(tile, stop - start)
                for t in range(size):
                    _expand(frames, start + t, expansion, t, len(table))
                np.dot(expansion[:size], table, scores[:size])
                if sparse:
                    _choose(scores, size, 0.0 if hard else _NEAR_BITS, chosen, near, ends, bests)
                    own = frames[start : start + size]
                    log_likelihood[row] += _add_sparsely(
                        own, hard, chosen, near, ends, addend, sums, columns
                    )
                    for t in range(size):
                        log_likelihood[row] += bests[t]
                else:
                    log_likelihood[row] += _share_densely(scores, size)
                    np.dot(scores[:size].T, (expansion if columns > 1 else ones)[:size], product)
                    for i in range(len(flat)):
                        flat[i] += added[i]
            for q in range(components if sparse else 0):
                for d in range(columns):
                    out[q, d], sums[q, d] = sums[q, d], 0
