"""One-vs-rest LIBSVM on a Gram matrix that all classes share, or on one a class."""

from collections.abc import Callable

import numpy as np

from utterkin.foundations.arrays import Floats, Integers
from utterkin.foundations.compute import on_this_machine
from utterkin.learners.base import Solution, Svm
from utterkin.learners.calibration import judge
from utterkin.learners.examples import ALWAYS_TRAINED, Examples


def fit_svm(
    gram: Floats,
    examples: Examples,
    folds: Integers,
    settings: Svm,
    refitted: Callable[[Integers], Floats] | None = None,
) -> tuple[Solution, float]:
    """The machines and the C that held-out scores chose.

    For a kernel that learns from labels, `refitted` gives the Gram as fitted on some rows alone.
    """
    costs = sorted(settings.costs, reverse=True)
    held_out = held_out_svm(gram, examples, folds, settings, costs, refitted)
    best = int(np.argmin([judge(scores, examples).loss for scores in held_out]))
    everyone = np.arange(len(examples))
    coefficients, bias = _machines(gram, examples, everyone, settings, [costs[best]])
    return Solution(coefficients[0], bias[0], held_out[best]), costs[best]


def held_out_svm(
    gram: Floats,
    examples: Examples,
    folds: Integers,
    settings: Svm,
    costs: list[float],
    refitted: Callable[[Integers], Floats] | None = None,
) -> Floats:
    """Scores shaped (costs, rows, classes), each from the machines that left the row's fold out."""
    scores = np.full((len(costs), len(examples), examples.outputs), np.nan)
    for fold in np.unique(folds[folds != ALWAYS_TRAINED]):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        kernel = refitted(train) if refitted else gram
        coefficients, bias = _machines(kernel, examples, train, settings, costs)
        cross = kernel[..., test, :][..., train]
        raw = (
            cross @ coefficients
            if cross.ndim == 2
            else np.einsum("ctn,knc->ktc", cross, coefficients)
        )
        scores[:, test] = raw + bias[:, None]
    return scores


def _machines(
    gram: Floats, examples: Examples, rows: Integers, settings: Svm, costs: list[float]
) -> tuple[Floats, Floats]:
    """Coefficients (costs, rows, classes) and biases (costs, classes), for descending costs."""
    from sklearn import config_context
    from sklearn.svm import SVC

    # LIBSVM copies a kernel for every machine unless it is C-ordered and double.
    kernels = np.ascontiguousarray(gram[..., rows, :][..., rows], np.float64)
    weights = examples[rows].weights() if settings.balanced else np.ones(len(rows))
    coefficients = np.zeros((len(costs), len(rows), examples.outputs))
    bias = np.full((len(costs), examples.outputs), -1.0)
    labels = examples.labels[rows]

    def fit_class(label: int) -> None:
        kernel, is_member = kernels if kernels.ndim == 2 else kernels[label], labels == label
        if is_member.all() or not is_member.any():
            return
        binding = np.inf
        for step, cost in enumerate(costs):
            # A bound that no dual weight reaches changes nothing, so the last machine stands.
            if cost < binding:
                with config_context(assume_finite=True, skip_parameter_validation=True):
                    machine = SVC(kernel="precomputed", C=cost).fit(kernel, is_member, weights)
                dual, support = machine.dual_coef_[0], machine.support_
                binding = np.max(np.abs(dual) / weights[support])
            coefficients[step, support, label], bias[step, label] = dual, machine.intercept_[0]

    list(on_this_machine().map(fit_class, range(examples.outputs)))
    return coefficients, bias
