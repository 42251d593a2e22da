"""The weight of each view in the summed kernel."""

from dataclasses import replace

import numpy as np

from utterkin.foundations.arrays import like, namespace
from utterkin.kernels.comparisons import gram
from utterkin.learners.base import Ridge
from utterkin.learners.weights import learn_weights, variance
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.scorer import FittedView

_TUNING_ROWS = 1500
_TUNING_ROWS_A_CLASS = 8


def weigh(
    work: Workspace, views: list[FittedView], recipe: Recipe, settings: Ridge
) -> tuple[list[FittedView], float]:
    """The views that earn a weight, and λ, learned on a bounded sample of the originals."""
    originals = np.flatnonzero(work.examples.copies == 0)
    rng = np.random.default_rng(work.seed)
    sample = originals[
        work.examples[originals].sample(_TUNING_ROWS, rng, per_class=_TUNING_ROWS_A_CLASS)
    ]
    grams = [gram(view.coder.comparison, work.codes(view, sample)) for view in views]
    scales = [1 / variance(kernel) for kernel in grams]
    unit = namespace(grams[0]).stack(grams)
    del grams
    unit *= like(unit, np.array(scales)[:, None, None])
    priors = np.array([view.weight for view in recipe.views])
    shares, penalty = learn_weights(unit, priors, work.examples[sample].renumbered(), settings)
    return [
        replace(view, share=share, weight=share * scale)
        for view, share, scale in zip(views, shares.tolist(), scales, strict=True)
        if share
    ], penalty
