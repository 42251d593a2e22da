"""Ridge on Nyström features, in time linear in the rows and in memory free of them.

With Φ each row's kernel with the landmarks and G their Gram, it solves (Φᵀ W Φ + λ G) A = Φᵀ W Y.
That squares the kernel's condition number, so the sums are in double precision. They are kept fold
by fold, so that leaving a fold out needs no second pass.
"""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers, beside, like, namespace, to_numpy
from utterkin.foundations.compute import in_blocks, on_this_machine
from utterkin.foundations.places.blas import threaded_blas
from utterkin.learners.base import Solution
from utterkin.learners.examples import ALWAYS_TRAINED, Examples

_JITTER = 1e-4  # of the mean diagonal, since landmarks may repeat
_BLOCK_ROWS = 2048
_STRIP = 384


def fit_nystrom(
    landmark_gram: Array,
    landmark_rows: Array,
    landmarks: Integers,
    other_rows: Iterable[Array],
    examples: Examples,
    weights: Floats,
    folds: Integers,
    ridge: float,
) -> Solution:
    """`landmark_rows` is the landmarks' kernel with the landmarks, and `other_rows` yields that of
    every other row, in order and in any blocks. Held-out scores are given for the landmarks.
    """
    xp, rank = namespace(landmark_gram), len(landmarks)
    centre = xp.mean(landmark_rows, axis=0, dtype=xp.float64)
    middle = 0.0 if examples.values is None else examples.values.mean()

    # For each fold, Φᵀ W Φ and Φᵀ W Y side by side. Φ's last column is ones, for the bias.
    shape = (rank + 1, rank + 1 + examples.outputs)
    sums = {f: xp.zeros(shape, dtype=xp.float64, device=centre.device) for f in np.unique(folds)}
    strips, start = [slice(at, min(at + _STRIP, rank + 1)) for at in range(0, rank + 1, _STRIP)], 0
    order = np.concatenate([landmarks, np.delete(np.arange(len(examples)), landmarks)])
    for kernel in chain(
        (landmark_rows[at : at + _BLOCK_ROWS] for at in range(0, rank, _BLOCK_ROWS)),
        map(xp.concat, in_blocks(other_rows, len, _BLOCK_ROWS)),
    ):
        rows, start = order[start : start + len(kernel)], start + len(kernel)
        for fold in np.unique(folds[rows]):
            chosen = folds[rows] == fold
            both = xp.empty((int(chosen.sum()), shape[1]), dtype=xp.float64, device=centre.device)
            both[:, :rank] = kernel[beside(kernel, chosen)]
            both[:, :rank] -= centre
            both[:, rank] = 1
            both[:, rank + 1 :] = like(both, examples.targets(rows[chosen]) - middle)
            both *= like(both, np.sqrt(weights[rows[chosen], None]))
            list(on_this_machine().map(_add_strip, strips, both, sums[fold]))
    jitter = _JITTER * float(xp.linalg.trace(landmark_gram)) / rank

    def solve(without: int | None) -> Array:
        total = xp.zeros(shape, dtype=xp.float64, device=centre.device)
        for fold in sums.keys() - {without}:
            total += sums[fold]
        for strip in strips:
            total[strip.stop :, strip] = total[strip, strip.stop : rank + 1].mT
        penalised = xp.arange(rank, device=total.device)  # all but the bias
        total[:rank, :rank] += ridge * landmark_gram
        total[penalised, penalised] += ridge * jitter
        with threaded_blas(rank):
            return xp.linalg.solve(total[:, : rank + 1], total[:, rank + 1 :])

    held_out = np.full((rank, examples.outputs), np.nan)
    for fold in set(folds[landmarks].tolist()) - {ALWAYS_TRAINED}:
        left_out = folds[landmarks] == fold
        solved = solve(fold)
        held_out[left_out] = to_numpy((landmark_rows[left_out] - centre) @ solved[:-1] + solved[-1])
    solved = solve(None)
    bias = middle + to_numpy(solved[-1] - centre @ solved[:-1])
    return Solution(like(landmark_gram, solved[:-1]), bias, held_out + middle)


def _add_strip(strip: slice, rows: Array, sums: Array) -> None:
    """Of the upper triangle alone."""
    sums[strip, strip.start :] += rows[:, strip].mT @ rows[:, strip.start :]
