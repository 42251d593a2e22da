"""A fitted recipe: from rows of frames to scores, and from scores to answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Array, Floats, Integers, indices_by, to_numpy
from utterkin.frames.extraction import Batch, Rows
from utterkin.frames.frameset import FrameSet, audible
from utterkin.kernels.base import Coder
from utterkin.kernels.comparisons import summed_gram
from utterkin.kernels.material import ScaledFeatures, encode
from utterkin.learners.calibration import Calibration

LEAST_FOR_NORMALISING = 8  # recordings of one speaker


@dataclass(frozen=True, eq=False)
class FittedView:
    name: str
    prepared: ScaledFeatures
    coder: Coder
    share: float = 1.0  # of the summed kernel's variance
    weight: float = 1.0  # what its kernel is multiplied by in that sum

    def encode(self, batch: Batch, rows: Integers) -> Array:
        return encode(batch, rows, self.prepared, self.coder)


@dataclass(frozen=True, eq=False)
class Term:
    """One view's part of the scores."""

    view: FittedView
    coefficients: Floats
    references: Floats | None = None

    @classmethod
    def of(cls, view: FittedView, codes: Array, coefficients: Array) -> "Term":
        references, condensed = view.coder.comparison.condense(codes, view.weight * coefficients)
        condensed = np.ascontiguousarray(to_numpy(condensed))  # as when loaded, to round alike
        return cls(view, condensed, None if references is None else to_numpy(references))

    def scores(self, codes: Array) -> Floats:
        return to_numpy(self.view.coder.comparison.apply(codes, self.references, self.coefficients))


@dataclass(frozen=True, eq=False)
class Scorer:
    """With a `normalised` form there are twice the columns of scores: the plain ones, then its."""

    terms: tuple[Term, ...]
    bias: Floats
    calibration: Calibration
    regularisation: float | None = None  # the C or λ that was chosen
    normalised: Calibration | None = None

    @property
    def outputs(self) -> int:
        return len(self.calibration.offsets)

    def answers(self, scores: Floats, speakers: Integers | None = None) -> tuple[Floats, list[str]]:
        """Probabilities or numbers for recordings' scores, and the form that gave each.

        `speakers` numbers each recording's speaker, from 0, or is negative where unknown.
        """
        answers = self.calibration(scores[:, : self.outputs])
        forms = np.full(len(scores), "plain", dtype=object)
        if self.normalised is not None and speakers is not None:
            for members in indices_by(speakers):
                if speakers[members[0]] >= 0 and len(members) >= LEAST_FOR_NORMALISING:
                    # Scores are linear in the kernel, so centring them centres it.
                    own = scores[members, self.outputs :]
                    answers[members] = self.normalised(
                        own - own.mean(axis=0) + self.bias[self.outputs :]
                    )
                    forms[members] = "normalised"
        return answers, forms.tolist()


def kernel_of(views: Sequence[FittedView], codes: Sequence[Array]) -> Array:
    """The weighted sum of the views' kernels among some rows."""
    return summed_gram(
        [(v.coder.comparison, v.weight, c) for v, c in zip(views, codes, strict=True)]
    )


def row_scores(batch: Batch, rows: Integers, scorer: Scorer) -> Floats:
    scores: Floats = scorer.bias + sum(t.scores(t.view.encode(batch, rows)) for t in scorer.terms)
    return scores


def scores_of(frames: FrameSet, rows: Integers, scorer: Scorer) -> Floats:
    return np.concatenate(list(frames.map(row_scores, rows, scorer)))


def pool(scores: Floats, rows: Rows) -> tuple[Integers, Floats]:
    """The recordings that own the rows, and for each the mean over its time, pauses left out."""
    owners, numbers = np.unique(rows["owner"], return_inverse=True)
    weights = rows["seconds"] * audible(rows)
    weights /= np.bincount(numbers, weights)[numbers]
    pooled = np.zeros((len(owners), scores.shape[1]))
    np.add.at(pooled, numbers, weights[:, None] * scores)
    return owners, pooled
