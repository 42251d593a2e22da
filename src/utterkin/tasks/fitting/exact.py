"""The machine on a whole Gram matrix."""

from dataclasses import replace

import numpy as np

from utterkin.foundations.arrays import Array, Integers, to_numpy
from utterkin.learners.base import Learner, Ridge, Svm
from utterkin.learners.examples import Examples
from utterkin.learners.folds import INNER_FOLDS, inner_folds, person_folds
from utterkin.learners.ridge import centre_within, fit_ridge
from utterkin.learners.svm import fit_svm, held_out_svm
from utterkin.learners.weights import variance
from utterkin.tasks.fitting.result import Fit, scorer_of
from utterkin.tasks.scorer import FittedView, kernel_of


def solve(
    views: list[FittedView],
    codes: list[Array],
    examples: Examples,
    learner: Learner,
    penalty: float | None,
    seed: int,
    *,
    people: bool,
    units: Integers | None = None,
) -> Fit:
    """The exact machine on the given codes. `penalty` is λ or C; an SVM can find its own."""
    kernel = kernel_of(views, codes)
    persons, strangers, normalised = examples.persons, None, None
    if isinstance(learner, Svm):
        learner = replace(learner, costs=(penalty,)) if penalty else learner
        scale = 1 / variance(kernel) if learner.scaled else 1.0
        views, kernel = (
            [replace(views[0], weight=views[0].weight * scale)],
            scale * to_numpy(kernel),
        )
        folds = inner_folds(examples, seed)
        solution, penalty = fit_svm(kernel, examples, folds, learner)
        if people and len(np.unique(persons)) > 2:
            folds = person_folds(examples, 2 * INNER_FOLDS, seed)
            strangers = held_out_svm(kernel, examples, folds, learner, [penalty])[0]
    else:
        assert isinstance(learner, Ridge) and penalty is not None
        penalties = penalty / examples.weights(learner.copy_weight)
        if units is not None:
            centred = centre_within(centre_within(kernel * 1, units).mT, units).mT
            normalised = fit_ridge(centred, examples.targets(), penalties).solution(examples)
            normalised = replace(
                normalised, coefficients=centre_within(normalised.coefficients, units)
            )
        fitted = fit_ridge(kernel, examples.targets(), penalties)
        solution = fitted.solution(examples)
        strangers = fitted.held_out(persons) if people else None
    scorer = scorer_of(views, codes, examples, solution, penalty, normalised)
    return Fit(scorer, learner, examples, solution.held_out, strangers, codes)
