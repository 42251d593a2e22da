"""Ridge on Nyström features, in time linear in the rows and in memory free of them.

A row's features are L⁻¹ k(row, landmarks), where L Lᵀ is the landmarks' Gram. The normal equations
are summed fold by fold, so that leaving a fold out needs no second pass.
"""

from collections.abc import Iterable

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers, beside, like, namespace, to_numpy
from utterkin.foundations.blas import threaded_blas
from utterkin.learners.base import Solution
from utterkin.learners.examples import ALWAYS_TRAINED, Examples

_JITTER = 1e-4  # of the mean diagonal, since landmarks may repeat
_BLOCK_ROWS = 4096


def fit_nystrom(
    landmark_gram: Array,
    landmark_rows: Array,
    landmarks: Integers,
    kernel_rows: Iterable[Array],
    examples: Examples,
    weights: Floats,
    folds: Integers,
    ridge: float,
) -> Solution:
    """`kernel_rows` yields each row's kernel with the landmarks, in order and in any blocks.

    Held-out scores are given for the landmarks, whose own such rows are `landmark_rows`.
    """
    xp, rank = namespace(landmark_gram), len(landmarks)
    exact = xp.astype(landmark_gram, xp.float64)
    identity = xp.eye(rank, dtype=xp.float64, device=exact.device)
    with threaded_blas(rank):
        lower = xp.linalg.cholesky(exact + _JITTER * xp.linalg.trace(exact) / rank * identity)
        whitening = like(landmark_gram, xp.linalg.inv(lower).mT)
    del exact, identity, lower
    centre = xp.mean(landmark_rows, axis=0)

    middle = 0.0 if examples.values is None else examples.values.mean()  # too large for float32

    def features(kernel: Array) -> Array:
        return xp.concat([(kernel - centre) @ whitening, xp.ones_like(kernel[:, :1])], axis=1)

    # For each fold, Φᵀ W Φ and Φᵀ W Y side by side.
    shape = (rank + 1, rank + 1 + examples.outputs)
    sums = {f: xp.zeros(shape, dtype=xp.float64, device=centre.device) for f in np.unique(folds)}
    for rows, kernel in _gathered(kernel_rows):
        with threaded_blas(rank):
            roots = like(kernel, np.sqrt(weights[rows, None]))
            scaled, targets = (
                features(kernel) * roots,
                like(kernel, examples.targets(rows) - middle) * roots,
            )
            for fold in np.unique(folds[rows]):
                chosen = beside(kernel, folds[rows] == fold)
                part = scaled[chosen]
                sums[fold][:, : rank + 1] += part.mT @ part
                sums[fold][:, rank + 1 :] += part.mT @ targets[chosen]

    def solve(without: int | None) -> Array:
        total: Array = sum(part for fold, part in sums.items() if fold != without)
        penalised = xp.arange(rank, device=total.device)  # all but the bias
        total[penalised, penalised] += ridge
        return like(centre, xp.linalg.solve(total[:, : rank + 1], total[:, rank + 1 :]))

    held_out = np.full((rank, examples.outputs), np.nan)
    with threaded_blas(rank):
        for fold in set(folds[landmarks].tolist()) - {ALWAYS_TRAINED}:
            left_out = folds[landmarks] == fold
            held_out[left_out] = to_numpy(features(landmark_rows[left_out]) @ solve(fold))
        solved = solve(None)
        coefficients = whitening @ solved[:-1]
    return Solution(
        coefficients,
        np.float64(middle) + to_numpy(solved[-1] - centre @ coefficients),
        held_out + middle,
    )


def _gathered(blocks: Iterable[Array]) -> Iterable[tuple[Integers, Array]]:
    """Small blocks joined into ones that keep BLAS busy, each with its row numbers."""
    waiting: list[Array] = []
    start = stop = 0
    for block in blocks:
        if stop - start >= _BLOCK_ROWS:
            yield np.arange(start, stop), namespace(block).concat(waiting)
            waiting, start = [], stop
        waiting.append(block)
        stop += len(block)
    yield np.arange(start, stop), namespace(waiting[0]).concat(waiting)
