"""Recipes that fit a mixture to each class, and so must fit again to hold anything out."""

from dataclasses import replace

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, to_numpy
from utterkin.foundations.errors import DataError
from utterkin.kernels.comparisons import gram
from utterkin.learners.base import Svm
from utterkin.learners.calibration import judge
from utterkin.learners.examples import ALWAYS_TRAINED
from utterkin.learners.folds import inner_folds
from utterkin.learners.svm import fit_svm
from utterkin.learners.weights import variance
from utterkin.tasks.fitting.result import Fit, scorer_of
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.scorer import FittedView, Scorer, Term

_PER_CLASS_GRAM_ENTRIES = 2**29


def fit_per_class(work: Workspace, recipe: Recipe, settings: Svm, view: FittedView) -> Fit:
    examples = work.examples
    if examples.outputs * len(examples) ** 2 > _PER_CLASS_GRAM_ENTRIES:
        raise DataError(
            f"A kernel for each of {examples.outputs} classes on {len(examples)} recordings would"
            " take over 2 GiB. Use the shared form of this recipe."
        )
    codes = work.codes(view)
    kernel = to_numpy(gram(view.coder.comparison, codes))
    view = replace(view, weight=1 / variance(kernel) if settings.scaled else 1.0)

    def refitted(train: Integers) -> Floats:
        inner = work.within(train).fit(recipe.views[0], recipe.vocabulary)
        again = to_numpy(gram(inner.coder.comparison, work.codes(inner)))
        return again / variance(again[:, train][:, :, train]) if settings.scaled else again

    folds = inner_folds(examples, work.seed)
    solution, cost = fit_svm(view.weight * kernel, examples, folds, settings, refitted)
    scorer = scorer_of([view], [codes], examples, solution, cost)
    return Fit(scorer, settings, examples, solution.held_out, strangers=solution.held_out)


def fit_direct(work: Workspace, recipe: Recipe, view: FittedView) -> Fit:
    examples = work.examples
    held_out = np.full((len(examples), examples.outputs), np.nan)
    folds = inner_folds(examples, work.seed)
    for fold in np.unique(folds[folds != ALWAYS_TRAINED]):
        inner = work.within(np.flatnonzero(folds != fold)).fit(recipe.views[0], recipe.vocabulary)
        held_out[folds == fold] = to_numpy(work.codes(inner, np.flatnonzero(folds == fold)))
    terms = (Term(view, np.eye(examples.outputs, dtype=np.float32)),)
    scorer = Scorer(terms, np.zeros(examples.outputs), judge(held_out, examples).calibration)
    return Fit(scorer, recipe.learner, examples, held_out, strangers=held_out)
