"""Figures of merit, and their spread when whole speakers are drawn again."""

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, Mask

DRAWS = 2000
DETECTION_COST = {"target_prior": 0.01, "miss": 10.0, "false_accept": 1.0}

_MOST_UNITS = 2000
_CALIBRATION_BINS = 10


def confusion(truth: Integers, predicted: Integers, classes: int) -> Integers:
    """Rows are the truth, columns the answer."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def class_terms(truth: Integers, predicted: Integers, units: Integers, classes: int) -> Floats:
    """For each unit, its right answers and then its recordings, by class. These add."""
    terms = np.zeros((units.max() + 1, 2, classes))
    np.add.at(terms[:, 0], (units, truth), truth == predicted)
    np.add.at(terms[:, 1], (units, truth), 1)
    return terms


def class_figures(terms: Floats) -> dict[str, Floats]:
    right, total = terms[..., 0, :], terms[..., 1, :]
    recalls = right / np.maximum(total, 1)
    return {"accuracy": right.sum(-1) / total.sum(-1), "uar": recalls.sum(-1) / (total > 0).sum(-1)}


def value_terms(truth: Floats, predicted: Floats, units: Integers) -> Floats:
    x, y = truth - truth.mean(), predicted - truth.mean()
    each = (np.ones_like(x), x, y, x * x + y * y, x * y, np.abs(x - y))
    return np.stack([np.bincount(units, column) for column in each], axis=1)


def value_figures(terms: Floats) -> dict[str, Floats]:
    """Lin's concordance correlation, and the mean absolute error."""
    _, x, y, squares, product, error = np.moveaxis(terms / terms[..., :1], -1, 0)
    return {"ccc": 2 * (product - x * y) / np.maximum(squares - 2 * x * y, 1e-300), "mae": error}


def bootstrap_units(groups: Integers, seed: int) -> Integers:
    """Groups numbered from 0. Very many are joined at random, which leaves them independent."""
    if np.ptp(groups) == 0:
        groups = np.arange(len(groups))
    names, units = np.unique(groups, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(names))[units] % _MOST_UNITS


def draws(units: int, seed: int) -> Floats:
    """How often each unit is drawn in each resampling; the same for every system on one split."""
    picks = np.random.default_rng(seed).integers(units, size=(DRAWS, units))
    flat = np.bincount((picks + units * np.arange(DRAWS)[:, None]).ravel(), minlength=picks.size)
    return flat.reshape(DRAWS, units).astype(np.float64)


def resampled_classes(terms: Floats, seed: int, *, units_are_classes: bool) -> dict[str, Floats]:
    counts = draws(len(terms), seed)
    totals = np.tensordot(counts, terms, 1)
    figures = class_figures(totals)
    if units_are_classes:  # a speaker who is drawn twice counts twice
        return figures | {"uar": counts @ class_figures(terms)["uar"] / len(terms)}
    # A draw that loses a class is set aside, unless nearly all do.
    whole = ((totals[:, 1] > 0) == (terms[:, 1].sum(axis=0) > 0)).all(axis=1)
    return {name: each[whole] for name, each in figures.items()} if whole.mean() > 0.1 else figures


def interval(resampled: Floats) -> tuple[float, float]:
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)


def binomial_interval(share: float, count: int) -> tuple[float, float]:
    """Clopper and Pearson's, for a share of `count` independent recordings."""
    from scipy.special import betaincinv

    right, wrong = share * count, (1 - share) * count
    low = betaincinv(right, wrong + 1, 0.025) if right else 0.0
    return float(low), float(betaincinv(right + 1, wrong, 0.975) if wrong else 1.0)


def reliability(confidence: Floats, right: Mask) -> Floats:
    """Share of recordings, mean confidence and accuracy, for ten bins of equal count."""
    bins = np.array_split(np.argsort(confidence, kind="stable"), min(_CALIBRATION_BINS, len(right)))
    return np.array([(len(b) / len(right), confidence[b].mean(), right[b].mean()) for b in bins])


def calibration_error(confidence: Floats, right: Mask) -> float:
    share, stated, found = reliability(confidence, right).T
    return float(share @ np.abs(stated - found))


def detection_curve(targets: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Miss and false-accept rates, accepting at each distinct score and then at infinity."""
    thresholds = np.append(np.unique(np.concatenate([targets, others])), np.inf)
    misses = np.searchsorted(np.sort(targets), thresholds) / len(targets)
    return misses, 1 - np.searchsorted(np.sort(others), thresholds) / len(others)


def equal_error_rate(misses: Floats, false_accepts: Floats) -> float:
    return float(np.interp(0, misses - false_accepts, misses))


def minimum_detection_cost(misses: Floats, false_accepts: Floats) -> float:
    prior = DETECTION_COST["target_prior"]
    costs = DETECTION_COST["miss"] * prior, DETECTION_COST["false_accept"] * (1 - prior)
    return float(np.min(costs[0] * misses + costs[1] * false_accepts) / min(costs))
