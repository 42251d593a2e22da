"""The weight of each view and the ridge, by gradient descent on the held-out loss.

The parameters are logarithms, and a penalty pulls them towards where they started. It weighs less
as recordings grow in number, so that a tiny corpus keeps nearly the starting weights.
"""

import numpy as np

from utterkin.foundations.arrays import Array, Floats, beside, like, namespace, to_numpy
from utterkin.learners.base import Ridge
from utterkin.learners.calibration import judge
from utterkin.learners.examples import Examples
from utterkin.learners.ridge import fit_ridge, stacked_groups

_EVALUATIONS = 12
_RIDGE_RANGE = (0.01, 100.0)  # the lower end keeps single precision accurate


def variance(gram: Array) -> float:
    """The mean squared distance of the rows from their centre, in the kernel's space."""
    xp = namespace(gram)
    diagonal = float(xp.mean(xp.linalg.diagonal(gram)))
    spread = diagonal - float(xp.mean(gram, dtype=xp.float64))
    # A kernel that tells no rows apart is left as it is, with its rounding noise small.
    return spread if spread > 1e-4 * diagonal else diagonal or 1.0


def held_out_loss(
    grams: Array, shares: Floats, ridge: float, examples: Examples
) -> tuple[float, Floats, float]:
    """The calibrated leave-one-group-out loss, and its derivatives by the shares and by λ.

    With E_g = (R_gg)⁻¹ A_g and B_g = (R_gg)⁻¹ ∂L/∂E_g, ∂L/∂K = R (diag(B_g E_gᵀ) R − B Aᵀ).
    """
    xp, count = namespace(grams), len(examples)
    flat, penalties = xp.reshape(grams, (len(shares), -1)), 1 / examples.weights()
    summed = xp.reshape(like(grams, shares) @ flat, (count, count))
    fit = fit_ridge(summed, examples.targets(), ridge * penalties)
    errors = fit.by_group(examples.groups, fit.coefficients)
    verdict = judge(fit.targets - to_numpy(errors), examples)
    pulls = fit.by_group(examples.groups, like(errors, -verdict.gradient))
    # ∂L/∂K as one product of two thin matrices, since a group's term has the rank of its scores.
    lefts, rights = [-(fit.inverse @ pulls).mT], [fit.coefficients.mT]
    for rows in stacked_groups(examples.groups):
        at = beside(errors, rows)
        own = fit.inverse[at]
        if rows.shape[1] > errors.shape[1]:
            left, right = pulls[at].mT @ own, errors[at].mT @ own
        else:
            left, right = own, (pulls[at] @ errors[at].mT) @ own
        lefts.append(xp.reshape(left, (-1, count)))
        rights.append(xp.reshape(right, (-1, count)))
    by_kernel = xp.concat(lefts).mT @ xp.concat(rights)
    by_share = to_numpy(flat @ xp.reshape(by_kernel, (-1,)))
    return verdict.loss, by_share, float(to_numpy(xp.linalg.diagonal(by_kernel)) @ penalties)


def learn_weights(
    grams: Array, priors: Floats, examples: Examples, settings: Ridge
) -> tuple[Floats, float]:
    """Shares that sum to 1, and λ, for Grams of unit variance shaped (views, rows, rows)."""
    from scipy.optimize import minimize

    start = np.log(np.append(priors, settings.ridge))
    # A sum over recordings, not a mean: L-BFGS-B's first step is the gradient, and a mean's can be
    # so small that it passes for convergence.
    count, pull = len(np.unique(examples.recordings[examples.judged])), settings.shrinkage

    def unpack(logs: Floats) -> tuple[Floats, float]:
        weights = np.exp(logs[:-1] - logs[:-1].max())
        return weights / weights.sum(), float(np.exp(logs[-1]))

    def objective(logs: Floats) -> tuple[float, Floats]:
        shares, ridge = unpack(logs)
        loss, by_share, by_ridge = held_out_loss(grams, shares, ridge, examples)
        slope = np.append(shares * (by_share - shares @ by_share), ridge * by_ridge)
        moved = logs - start
        return count * loss + pull * float(moved @ moved) / 2, count * slope + pull * moved

    found = start
    if examples.judged.any():
        bounds = [(None, None)] * len(priors) + [tuple(np.log(_RIDGE_RANGE))]
        options = {"maxfun": _EVALUATIONS, "ftol": 1e-4, "maxls": 4}
        found = minimize(objective, start, jac=True, bounds=bounds, options=options).x
    shares, ridge = unpack(found)
    shares[shares < min(settings.least_share, shares.max())] = 0
    return shares / shares.sum(), ridge
