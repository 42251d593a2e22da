"""What a model of speakers knows beyond its classes: how strangers score, and people's codes."""

from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Floats, to_numpy
from utterkin.foundations.errors import UsageError
from utterkin.learners.examples import NOBODY, Examples
from utterkin.tasks.fitting import Fit

DEFAULT_FALSE_ACCEPT = 0.05
TOO_FEW_VOICES = (
    "There are too few voices to set a threshold for strangers, so everyone is named as one of the"
    " people enrolled. Train with --background, a folder or manifest of other people's recordings."
)
FEW_VOICES = (
    "The threshold for strangers rests on few voices, so its false-accept rate is rough."
    " --background, with twenty or more other people, makes it firmer."
)

_LEAST_PEOPLE, _LEAST_RECORDINGS, _ENOUGH_PEOPLE = 3, 15, 20
_QUANTILES = np.linspace(0, 1, 2001)


@dataclass(frozen=True, eq=False)
class Strangers:
    """The scores of held-out people, in standard deviations above their mean."""

    mean: float
    deviation: float
    best: Floats  # quantiles of a recording's best score over the people enrolled
    claimed: Floats  # quantiles of its score for any one of them
    people: int

    def normalise(self, scores: Floats) -> Floats:
        return (scores - self.mean) / self.deviation

    def threshold(self, false_accept: float, *, claim: bool = False) -> float:
        return float(np.interp(1 - false_accept, _QUANTILES, self.claimed if claim else self.best))


@dataclass(frozen=True, eq=False)
class Gallery:
    """Enough to solve the machine again with a person more or fewer."""

    codes: tuple[Floats, ...]  # of each view
    examples: Examples


@dataclass(frozen=True, eq=False)
class Voices:
    false_accept: float
    strangers: Strangers | None = None
    gallery: Gallery | None = None

    @property
    def caveat(self) -> str | None:
        if self.strangers is None:
            return TOO_FEW_VOICES
        return FEW_VOICES if self.strangers.people < _ENOUGH_PEOPLE else None

    def known(self, scores: Floats, false_accept: float | None = None) -> np.ndarray:  # type: ignore[type-arg]
        """Whether each recording's best score is beyond what strangers reach."""
        if self.strangers is None:
            return np.ones(len(scores), bool)
        threshold = self.strangers.threshold(false_accept or self.false_accept)
        return np.asarray(self.strangers.normalise(scores).max(axis=1) > threshold)


def checked_rate(false_accept: float | None) -> float | None:
    if false_accept is not None and not 0 < false_accept < 1:
        raise UsageError(
            f"The false-accept rate is a fraction between 0 and 1, not {false_accept}."
        )
    return false_accept


def voices_of(fit: Fit, false_accept: float | None) -> Voices:
    gallery = None
    if fit.codes is not None:
        gallery = Gallery(tuple(to_numpy(codes) for codes in fit.codes), fit.examples)
    return Voices(false_accept or DEFAULT_FALSE_ACCEPT, _strangers(fit), gallery)


def _strangers(fit: Fit) -> Strangers | None:
    if fit.strangers is None:
        return None
    examples = fit.examples
    scores = np.where(examples.targets() > 0, np.nan, fit.strangers)
    usable = (examples.copies == 0) & ~np.isnan(scores).all(axis=1)
    scores, background = scores[usable], examples.labels == NOBODY
    people = len(np.unique(examples.labels[usable & ~background]))
    people += len(np.unique(examples.groups[usable & background]))
    if people < _LEAST_PEOPLE or len(scores) < _LEAST_RECORDINGS:
        return None
    mean, deviation = float(np.nanmean(scores)), float(np.nanstd(scores)) or 1.0
    scores = (scores - mean) / deviation
    best = np.quantile(np.nanmax(scores, axis=1), _QUANTILES)
    return Strangers(mean, deviation, best, np.nanquantile(scores, _QUANTILES), people)
