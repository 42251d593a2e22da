"""What every way of fitting returns."""

from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Array, Floats, like, namespace
from utterkin.kernels.packing import unpacked
from utterkin.learners.base import Learner, Solution
from utterkin.learners.calibration import judge
from utterkin.learners.examples import Examples
from utterkin.tasks.scorer import FittedView, Scorer, Term

LEAST_STRANGERS = 5  # people, for a threshold


@dataclass(frozen=True, eq=False)
class Fit:
    """A scorer, with what a model of speakers needs beyond it."""

    scorer: Scorer
    learner: Learner
    examples: Examples  # those that the scores below are of
    held_out: Floats
    # Rows' scores from machines that never heard their person, or NaN. Where each class has a
    # model of its own, the held-out scores serve: a person is a stranger to all the others'.
    strangers: Floats | None
    codes: list[Array] | None = None  # of each view, if the machine can be solved from them again


def scorer_of(
    views: list[FittedView],
    codes: list[Array],
    examples: Examples,
    solution: Solution,
    penalty: float | None,
    normalised: Solution | None = None,
) -> Scorer:
    forms = [solution] if normalised is None else [solution, normalised]
    model = unpacked(codes[0][:1])
    coefficients = namespace(model).concat([like(model, f.coefficients) for f in forms], axis=1)
    terms = tuple(Term.of(view, own, coefficients) for view, own in zip(views, codes, strict=True))
    plain, *other = (judge(form.held_out, examples).calibration for form in forms)
    return Scorer(terms, np.concatenate([form.bias for form in forms]), plain, penalty, *other)
