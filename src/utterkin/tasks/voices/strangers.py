"""What a model of speakers knows beyond its classes: how strangers score."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, Mask
from utterkin.foundations.progress import track
from utterkin.learners.base import Direct
from utterkin.learners.examples import NOBODY
from utterkin.learners.folds import INNER_FOLDS, person_folds
from utterkin.tasks.fitting.exact import solve
from utterkin.tasks.fitting.result import LEAST_STRANGERS, Fit
from utterkin.tasks.fitting.workspace import Workspace
from utterkin.tasks.recipe import Recipe
from utterkin.tasks.voices.gallery import Gallery, StoredCodes

DEFAULT_FALSE_ACCEPT = 0.05
TOO_FEW_VOICES = (
    "There are too few voices to set a threshold for strangers, so everyone is named as one of the"
    " people enrolled. Train with --background, a folder or manifest of other people's recordings."
)
FEW_VOICES = (
    "The threshold for strangers rests on few voices, so its false-accept rate is rough."
    " --background, with twenty or more other people, makes it firmer."
)

_LEAST_RECORDINGS, _ENOUGH_PEOPLE = 15, 20
_PEOPLE_THAT_HIDE_ONE = 60  # with as many, a vocabulary owes little to any one of them
_UNHEARD_ROWS = 3000
_PRIOR_PEOPLE = 8
_MOST_TURNED_AWAY = 0.4
_GAIN_POWER = 0.7
_LEAST_REACH = 0.4  # of the average; any lower and a poor enrolment would draw in strangers
_QUANTILES = np.linspace(0, 1, 2001)


@dataclass(frozen=True, eq=False)
class Normaliser:
    """Scores in deviations above a stranger's mean score.

    A person who is hard to tell from the others scores low on their own voice too, so each has a
    gain. The deviation is the recording's own over the people enrolled (T-norm), drawn towards
    strangers' usual one as if that came from `cohort` more people.
    """

    relative: bool  # likelihoods mean nothing until the recording's own mean is taken off
    gains: Floats
    mean: float = 0.0
    deviation: float = 1.0
    cohort: int = _PRIOR_PEOPLE

    def centred(self, scores: Floats) -> Floats:
        level = np.nanmean(scores, axis=1, keepdims=True) if self.relative else 0.0
        return np.asarray((scores - level - self.mean) * self.gains)

    def __call__(self, scores: Floats) -> Floats:
        centred = self.centred(scores)
        squares = np.nansum(centred**2, axis=1) + self.cohort * self.deviation**2
        people = np.sum(~np.isnan(scores), axis=1) + self.cohort
        return np.asarray(centred / np.sqrt(squares / people)[:, None])


@dataclass(frozen=True, eq=False)
class Strangers:
    """The normalised scores of people who were held out."""

    normalise: Normaliser
    best: Floats  # quantiles of a recording's best score over the people enrolled
    claimed: Floats  # quantiles of its score for any one of them
    people: int
    own: Floats  # quantiles of an enrolled person's held-out score for their own voice

    def turned_away(self, false_accept: float) -> float:
        """The share of enrolled people's own recordings that the threshold costs."""
        return float(np.mean(self.own <= self.threshold(false_accept)))

    def threshold(self, false_accept: float, *, claim: bool = False) -> float:
        return float(np.interp(1 - false_accept, _QUANTILES, self.claimed if claim else self.best))


@dataclass(frozen=True, eq=False)
class Voices:
    false_accept: float
    strangers: Strangers | None = None
    gallery: Gallery | None = None
    # How much higher true strangers score than held-out people whom the vocabularies have heard.
    optimism: float = 0.0

    @property
    def caveat(self) -> str | None:
        if self.strangers is None:
            return TOO_FEW_VOICES
        if (lost := self.strangers.turned_away(self.false_accept)) > _MOST_TURNED_AWAY:
            return (
                "These voices are hard to tell from strangers: the threshold turns away"
                f" {lost:.0%} of their own recordings. Give more recordings or --background, raise"
                " --false-accept, or predict with --closed-set."
            )
        return FEW_VOICES if self.strangers.people < _ENOUGH_PEOPLE else None

    def known(self, scores: Floats) -> Mask:
        """Whether each recording's best score is beyond what strangers reach."""
        if self.strangers is None:
            return np.ones(len(scores), bool)
        threshold = self.strangers.threshold(self.false_accept)
        return np.asarray(self.strangers.normalise(scores).max(axis=1) > threshold)


def voices_of(fit: Fit, work: Workspace, recipe: Recipe, false_accept: float | None) -> Voices:
    strangers, gallery, optimism = strangers_of(fit), None, 0.0
    if fit.codes is not None:
        each = zip(fit.scorer.terms, fit.codes, strict=True)
        gallery = Gallery(tuple(StoredCodes.of(t.view, c) for t, c in each), fit.examples)
        if strangers and strangers.people < _PEOPLE_THAT_HIDE_ONE:
            heard = strangers
            strangers = strangers_of(replace(fit, strangers=_unheard_scores(work, recipe, fit)))
            if strangers:
                gaps = (strangers.best - heard.best)[len(_QUANTILES) * 4 // 5 :]
                optimism = max(float(gaps.mean()), 0.0)
    return Voices(false_accept or DEFAULT_FALSE_ACCEPT, strangers, gallery, optimism)


def _unheard_scores(work: Workspace, recipe: Recipe, fitted: Fit) -> Floats:
    """`fitted.strangers` again, with the vocabularies too fitted without each row's person.

    A vocabulary gives a voice that it has heard components of its own, which makes that voice
    look less like the others than a true stranger's does.
    """
    persons, terms = work.examples.persons, fitted.scorer.terms
    # Unheard voices resemble each other, so as few share a fold as time allows.
    count = int(np.clip(_UNHEARD_ROWS // len(persons), INNER_FOLDS, 12))
    folds = person_folds(work.examples, count, work.seed)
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


def strangers_of(fit: Fit, optimism: float = 0.0) -> Strangers | None:
    if fit.strangers is None:
        return None
    examples, classes = fit.examples, fit.scorer.outputs
    scores = np.where(examples.labels[:, None] == np.arange(classes), np.nan, fit.strangers)
    usable = (examples.copies == 0) & ~np.isnan(scores).all(axis=1)
    scores, background = scores[usable], examples.labels == NOBODY
    others = len(np.unique(examples.groups[usable & background]))
    people = others + len(np.unique(examples.labels[usable & ~background]))
    if people < LEAST_STRANGERS or len(scores) < _LEAST_RECORDINGS:
        return None
    normalise = Normaliser(isinstance(fit.learner, Direct), np.ones(classes))
    normalise = replace(normalise, mean=float(np.nanmean(normalise.centred(scores))))
    normalise = replace(normalise, gains=_gains(fit, normalise), cohort=_PRIOR_PEOPLE + others)
    normalise = replace(normalise, deviation=float(np.nanstd(normalise.centred(scores))) or 1.0)
    scores = normalise(scores)
    best = np.quantile(np.nanmax(scores, axis=1), _QUANTILES) + optimism
    own = _own_scores(fit, normalise)[1]
    own = np.quantile(own, _QUANTILES) if len(own) else np.full(1, np.inf)
    return Strangers(normalise, best, np.nanquantile(scores, _QUANTILES), people, own)


def _own_scores(fit: Fit, scale: Callable[[Floats], Floats]) -> tuple[Integers, Floats]:
    """The people of the held-out recordings, and each one's score for its own person."""
    examples = fit.examples
    usable = examples.judged & (examples.copies == 0) & ~np.isnan(fit.held_out[:, 0])
    labels = examples.labels[usable]
    return labels, scale(fit.held_out[usable])[np.arange(len(labels)), labels]


def _gains(fit: Fit, normalise: Normaliser) -> Floats:
    """Inverse to each person's held-out score on their own recordings, softened by a power."""
    labels, own = _own_scores(fit, normalise.centred)
    if own.sum() <= 0:
        return normalise.gains
    # As if each had one more recording, of the average score.
    counts, sums = (
        np.bincount(labels, each, fit.scorer.outputs) for each in (None, own / own.mean())
    )
    return np.asarray(np.maximum((sums + 1) / (counts + 1), _LEAST_REACH) ** -_GAIN_POWER)
