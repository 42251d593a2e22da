"""Fitting a recipe to a training set: coders, kernels, the learner and its calibration."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers, like, namespace, to_numpy
from utterkin.foundations.errors import DataError
from utterkin.foundations.progress import track
from utterkin.frames.extraction import Batch
from utterkin.kernels.comparisons import gram
from utterkin.learners.base import Direct, Learner, Ridge, Solution, Svm
from utterkin.learners.calibration import judge
from utterkin.learners.examples import ALWAYS_TRAINED, NOBODY, Examples
from utterkin.learners.folds import grouped_folds, inner_folds
from utterkin.learners.nystrom import fit_nystrom
from utterkin.learners.ridge import centre_within, fit_ridge
from utterkin.learners.svm import fit_svm, held_out_svm
from utterkin.learners.weights import learn_weights, variance
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.scorer import FittedView, Scorer, Term, kernel_of
from utterkin.tasks.workspace import Workspace

LEAST_STRANGERS = 5  # people, for a threshold
_INNER_FOLDS = 3
_UNHEARD_ROWS = 3000
_TUNING_ROWS = 1500
_TUNING_ROWS_A_CLASS = 8
_PER_CLASS_GRAM_ENTRIES = 2**29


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


def fit(work: Workspace, recipe: Recipe, *, people: bool = False) -> Fit:
    """Everything that learns, on the workspace's rows alone. With `people`, classes are voices."""
    views = [
        work.fit(view, recipe.vocabulary)
        for view in track(recipe.views, "Fitting views", len(recipe.views))
    ]
    work.start(views)
    learner = recipe.learner
    if ridge := recipe.linear_time_learner(len(work.rows)):
        views, penalty = _weigh(work, views, recipe, ridge)
        return _fit_linear_time(work, views, ridge, penalty, people)
    if isinstance(learner, Direct):
        return _fit_direct(work, recipe, views[0])
    if recipe.uses_labels and isinstance(learner, Svm):
        return _fit_per_class(work, recipe, learner, views[0])
    codes = [work.codes(view) for view in views]
    if not isinstance(learner, Ridge):
        return solve(views, codes, work.examples, learner, None, work.seed, people=people)
    views, penalty = _weigh(work, views, recipe, learner)
    codes = [work.codes(view) for view in views]  # remembered from above
    return solve(
        views, codes, work.examples, learner, penalty, work.seed, people=people, units=work.units
    )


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
    persons, strangers, normalised = _persons(examples), None, None
    if isinstance(learner, Svm):
        learner = replace(learner, costs=(penalty,)) if penalty else learner
        scale = 1 / variance(kernel) if learner.scaled else 1.0
        views, kernel = (
            [replace(views[0], weight=views[0].weight * scale)],
            scale * to_numpy(kernel),
        )
        folds = inner_folds(examples, _INNER_FOLDS, seed)
        solution, penalty = fit_svm(kernel, examples, folds, learner)
        if people and len(np.unique(persons)) > 2:
            folds = _person_folds(persons, 2 * _INNER_FOLDS, seed)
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
    scorer = _scorer(views, codes, examples, solution, penalty, normalised)
    return Fit(scorer, learner, examples, solution.held_out, strangers, codes)


def unheard_scores(work: Workspace, recipe: Recipe, fitted: Fit) -> Floats:
    """`fitted.strangers` again, with the vocabularies too fitted without each row's person.

    A vocabulary gives a voice that it has heard components of its own, which makes that voice
    look less like the others than a true stranger's does.
    """
    persons, terms = _persons(work.examples), fitted.scorer.terms
    # Unheard voices resemble each other, so as few share a fold as time allows.
    count = int(np.clip(_UNHEARD_ROWS // len(persons), _INNER_FOLDS, 12))
    folds = _person_folds(persons, count, work.seed)
    named = {view.name: view for view in recipe.views}
    scores = np.full(fitted.held_out.shape, np.nan)
    for fold in track(np.unique(folds), "Scoring strangers", folds.max() + 1):
        others = work.within(np.flatnonzero(folds != fold))
        views = [
            replace(others.fit(named[term.view.name], recipe.vocabulary), weight=term.view.weight)
            for term in terms
        ]
        codes, penalty = [work.codes(view) for view in views], fitted.scorer.regularisation
        again = solve(views, codes, work.examples, fitted.learner, penalty, work.seed, people=True)
        assert again.strangers is not None
        scores[folds == fold] = again.strangers[folds == fold]
    return scores


def _persons(examples: Examples) -> Integers:
    """Who speaks in each row: its class or, for a background voice, its group."""
    return np.where(examples.labels == NOBODY, examples.outputs + examples.groups, examples.labels)


def _person_folds(persons: Integers, count: int, seed: int) -> Integers:
    return grouped_folds(np.zeros_like(persons), persons, count, seed)


def _scorer(
    views: list[FittedView],
    codes: list[Array],
    examples: Examples,
    solution: Solution,
    penalty: float | None,
    normalised: Solution | None = None,
) -> Scorer:
    forms = [solution] if normalised is None else [solution, normalised]
    coefficients = namespace(codes[0]).concat(
        [like(codes[0], f.coefficients) for f in forms], axis=1
    )
    terms = tuple(Term.of(view, own, coefficients) for view, own in zip(views, codes, strict=True))
    plain, *other = (judge(form.held_out, examples).calibration for form in forms)
    return Scorer(terms, np.concatenate([form.bias for form in forms]), plain, penalty, *other)


def _weigh(
    work: Workspace,
    views: list[FittedView],
    recipe: Recipe,
    settings: Ridge,
) -> tuple[list[FittedView], float]:
    """The views that earn a weight, and λ, learned on a bounded sample of the originals."""
    originals = np.flatnonzero(work.examples.copies == 0)
    rng = np.random.default_rng(work.seed)
    sample = originals[
        work.examples[originals].sample(_TUNING_ROWS, rng, per_class=_TUNING_ROWS_A_CLASS)
    ]
    grams = [gram(view.coder.comparison, work.codes(view, sample)) for view in views]
    scales = [1 / variance(kernel) for kernel in grams]
    unit = namespace(grams[0]).stack(
        [scale * kernel for scale, kernel in zip(scales, grams, strict=True)]
    )
    priors = np.array([view.weight for view in recipe.views])
    shares, penalty = learn_weights(unit, priors, work.examples[sample].renumbered(), settings)
    return [
        replace(view, share=share, weight=share * scale)
        for view, share, scale in zip(views, shares.tolist(), scales, strict=True)
        if share
    ], penalty


def _fit_linear_time(
    work: Workspace, views: list[FittedView], settings: Ridge, penalty: float, people: bool
) -> Fit:
    examples, rng = work.examples, np.random.default_rng(work.seed)
    landmarks = examples.sample(settings.rank, rng)
    codes = [work.codes(view, landmarks) for view in views]
    own = kernel_of(views, codes)
    folds = inner_folds(examples, _INNER_FOLDS, work.seed)
    if people:
        # Some of the people make a fold of their own, to be scored as strangers.
        persons = _persons(examples)
        parts = int(np.clip(len(np.unique(persons)) // LEAST_STRANGERS, 2, 6))
        folds[_person_folds(persons, parts, work.seed) == 0] = _INNER_FOLDS
    weights = examples.weights(settings.copy_weight)

    def kernel_rows() -> Iterator[Array]:
        blocks = work.frames.map(_against_landmarks, work.rows, views, codes)
        return track(blocks, "Learning", len(work.frames.batches))

    solution = fit_nystrom(own, own, landmarks, kernel_rows(), examples, weights, folds, penalty)
    normalised = None
    if work.units is not None:
        means = _unit_means(kernel_rows(), work.units)
        centred = own - like(own, means[work.units[landmarks]])
        rows = _less(kernel_rows(), means, work.units)
        normalised = fit_nystrom(own, centred, landmarks, rows, examples, weights, folds, penalty)
    as_stranger = (folds[landmarks] == _INNER_FOLDS)[:, None]
    strangers = np.where(as_stranger, solution.held_out, np.nan) if people else None
    solution = replace(solution, held_out=np.where(as_stranger, np.nan, solution.held_out))
    scorer = _scorer(views, codes, examples[landmarks], solution, penalty, normalised)
    return Fit(scorer, settings, examples[landmarks], solution.held_out, strangers)


def _against_landmarks(
    batch: Batch, rows: Integers, views: list[FittedView], codes: list[Array]
) -> Array:
    return sum(
        view.weight * view.coder.comparison.tile(view.encode(batch, rows), landmarks)
        for view, landmarks in zip(views, codes, strict=True)
    )


def _unit_means(blocks: Iterator[Array], units: Integers) -> Floats:
    sums, at = None, 0
    for block in blocks:
        sums = np.zeros((units.max() + 1, block.shape[1])) if sums is None else sums
        np.add.at(sums, units[at : at + len(block)], to_numpy(block))
        at += len(block)
    assert sums is not None
    return sums / np.maximum(np.bincount(units), 1)[:, None]


def _less(blocks: Iterator[Array], means: Floats, units: Integers) -> Iterator[Array]:
    at = 0
    for block in blocks:
        yield block - like(block, means[units[at : at + len(block)]])
        at += len(block)


def _fit_per_class(work: Workspace, recipe: Recipe, settings: Svm, view: FittedView) -> Fit:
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

    folds = inner_folds(examples, _INNER_FOLDS, work.seed)
    solution, cost = fit_svm(view.weight * kernel, examples, folds, settings, refitted)
    scorer = _scorer([view], [codes], examples, solution, cost)
    return Fit(scorer, settings, examples, solution.held_out, strangers=solution.held_out)


def _fit_direct(work: Workspace, recipe: Recipe, view: FittedView) -> Fit:
    examples = work.examples
    held_out = np.full((len(examples), examples.outputs), np.nan)
    folds = inner_folds(examples, _INNER_FOLDS, work.seed)
    for fold in np.unique(folds[folds != ALWAYS_TRAINED]):
        inner = work.within(np.flatnonzero(folds != fold)).fit(recipe.views[0], recipe.vocabulary)
        held_out[folds == fold] = to_numpy(work.codes(inner, np.flatnonzero(folds == fold)))
    terms = (Term(view, np.eye(examples.outputs, dtype=np.float32)),)
    scorer = Scorer(terms, np.zeros(examples.outputs), judge(held_out, examples).calibration)
    return Fit(scorer, recipe.learner, examples, held_out, strangers=held_out)
