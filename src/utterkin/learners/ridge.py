"""Kernel ridge with a free bias, where one inverse gives every leave-one-group-out score exactly.

With R = (K + λ/w)⁻¹ less its part along the bias, A = R Y, and the scores of group g from a
machine that never saw it are Y_g − (R_gg)⁻¹ A_g.
"""

from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import (
    Array,
    Floats,
    Integers,
    beside,
    indices_by,
    like,
    namespace,
    to_numpy,
)
from utterkin.foundations.places.blas import invert_lower_triangle, threaded_blas
from utterkin.learners.base import Solution
from utterkin.learners.examples import Examples

_STRIP = 256  # rows updated at a time, so that no second matrix is made


@dataclass(frozen=True, eq=False)
class RidgeFit:
    inverse: Array
    targets: Floats
    coefficients: Array
    bias: Floats

    def by_group(self, groups: Integers, right: Array) -> Array:
        """(R_gg)⁻¹ right_g for every group."""
        xp, out = namespace(right), namespace(right).zeros_like(right)
        for rows in stacked_groups(groups):
            at = beside(right, rows)
            with threaded_blas(rows.shape[1]):
                out[at] = xp.linalg.solve(self.inverse[at[:, :, None], at[:, None, :]], right[at])
        return out

    def held_out(self, groups: Integers) -> Floats:
        if np.ptp(groups) == 0:
            return np.full(self.targets.shape, np.nan)
        return np.asarray(self.targets - to_numpy(self.by_group(groups, self.coefficients)))

    def solution(self, examples: Examples) -> Solution:
        return Solution(self.coefficients, self.bias, self.held_out(examples.groups))


def stacked_groups(groups: Integers) -> list[Integers]:
    """The rows of each group, in one (groups, size) array for each size that occurs."""
    members = indices_by(groups)
    sizes = np.array([len(rows) for rows in members])
    return [np.stack([members[group] for group in alike]) for alike in indices_by(sizes)]


def fit_ridge(gram: Array, targets: Floats, penalties: Floats) -> RidgeFit:
    """Solve with λ/w on the diagonal. The Gram is overwritten."""
    xp, middle = namespace(gram), targets.mean(axis=0)
    # The free bias makes centring change nothing but the conditioning, which it much improves.
    means = xp.mean(gram, axis=1)
    gram -= means[:, None]
    gram -= means - xp.mean(means)
    diagonal = xp.arange(len(gram), device=gram.device)
    gram[diagonal, diagonal] += like(gram, penalties)
    with threaded_blas(len(gram)):
        inverse = _inverse(gram)
        centred, sums = like(gram, targets - middle), xp.sum(inverse, axis=1)
        shares = sums / xp.sum(sums)
        for at in range(0, len(inverse), _STRIP):
            inverse[at : at + _STRIP] -= sums[at : at + _STRIP, None] * shares
        coefficients = inverse @ centred
    # They sum to 0 exactly in theory, and any remainder would be multiplied by the kernel's mean.
    coefficients -= xp.mean(coefficients, axis=0)
    bias = to_numpy(shares @ centred - means @ coefficients) + middle
    return RidgeFit(inverse, targets, coefficients, bias)


def _inverse(matrix: Array) -> Array:
    if not isinstance(matrix, np.ndarray):
        return namespace(matrix).linalg.inv(matrix)
    # A symmetric matrix is its own transpose, so either order in memory will do.
    inverse = np.ascontiguousarray(matrix.T if matrix.flags.f_contiguous else matrix)
    invert_lower_triangle(inverse)
    for at in range(0, len(inverse), _STRIP):
        stop = at + _STRIP
        corner = np.tril(inverse[at:stop, at:stop])
        inverse[at:stop, at:stop] = corner + np.tril(corner, -1).T
        inverse[at:stop, stop:] = inverse[stop:, at:stop].T
    return inverse


def centre_within(rows: Array, units: Integers) -> Array:
    """Each row less the mean row of its unit, in place."""
    for members in indices_by(units):
        at = beside(rows, members)
        rows[at] -= namespace(rows).mean(rows[at], axis=0)
    return rows
