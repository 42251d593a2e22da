"""From scores to probabilities, or to numbers on the label's scale, fitted on held-out scores."""

from dataclasses import dataclass

import numpy as np

from utterkin.foundations.arrays import Floats, Mask
from utterkin.learners.examples import NOBODY, Examples

_DEFAULT_SLOPE = 3.0  # suits scores near ±1, where nothing could be held out
_LEAST_SLOPE = 1e-2  # never 0 or less, so that the best score stays the answer
_NEWTON_STEPS = 30


@dataclass(frozen=True, eq=False)
class Calibration:
    """slope × score + offset: logits of the classes or, with one output, the number itself."""

    slope: float
    offsets: Floats

    def __call__(self, scores: Floats) -> Floats:
        shifted = self.slope * scores.astype(np.float64) + self.offsets
        return shifted if len(self.offsets) == 1 else np.exp(_log_softmax(shifted))


@dataclass(frozen=True, eq=False)
class Verdict:
    """How good held-out scores are once calibrated."""

    calibration: Calibration
    loss: float  # mean negative log likelihood
    gradient: Floats  # of the loss, by each score


def judge(scores: Floats, examples: Examples) -> Verdict:
    """Calibrate on the originals that have a held-out score; the other rows hold NaN."""
    usable = examples.judged & (examples.copies == 0) & ~np.isnan(scores[:, 0])
    gradient = np.zeros(scores.shape)
    if usable.sum() < 3 or (examples.values is None and np.ptp(examples.labels[usable]) == 0):
        slope = _DEFAULT_SLOPE if examples.values is None else 1.0
        return Verdict(Calibration(slope, np.zeros(scores.shape[1])), 0.0, gradient)
    fit = _temperature if examples.values is None else _line
    calibration, loss, gradient[usable] = fit(scores[usable].astype(np.float64), examples, usable)
    return Verdict(calibration, loss, gradient)


def _line(scores: Floats, examples: Examples, usable: Mask) -> tuple[Calibration, float, Floats]:
    truth = examples.targets()[usable]
    x, y = scores - truth.mean(), truth - truth.mean()
    slope = float(np.clip(np.sum(x * y) / (np.sum(x * x) + 1e-300), 0.5, 2.0))
    errors = slope * x - y
    squared = float(np.sum(errors**2)) + 1e-300
    offsets = np.array([(1 - slope) * truth.mean()])
    return Calibration(slope, offsets), 0.5 * np.log(squared), slope * errors / squared


def _temperature(
    scores: Floats, examples: Examples, usable: Mask
) -> tuple[Calibration, float, Floats]:
    """One temperature, and one factor on log class size that undoes a lean to common classes.

    Classes weigh the same, so the probabilities are those for classes that are equally likely.
    """
    labels, classes = examples.labels[usable], scores.shape[1]
    weights = 1 / np.bincount(labels)[labels, None]
    weights /= weights.sum()
    # A little doubt, as in Platt's method, keeps the slope finite when nothing was missed.
    doubt = 1 / (len(labels) + 2)
    targets = (1 - doubt) * (labels[:, None] == np.arange(classes)) + doubt / classes
    counted = examples.labels[(examples.labels != NOBODY) & (examples.copies == 0)]
    log_sizes = np.log(np.maximum(np.bincount(counted, minlength=classes), 1))
    log_sizes -= log_sizes.mean()
    if len(np.unique(labels)) < np.count_nonzero(np.bincount(counted)):
        log_sizes *= 0  # or a class that was never judged would be learned never to occur
    spread = float(np.std(scores - scores.mean(axis=1, keepdims=True))) or 1.0
    inputs = np.stack([scores / spread, np.broadcast_to(log_sizes, scores.shape)])
    penalty = np.array([1e-9, 1 / len(labels)])

    def loss_at(point: Floats) -> tuple[float, Floats]:
        logs = _log_softmax(point[0] * inputs[0] + point[1] * log_sizes)
        return float(penalty @ point**2 / 2 - np.sum(weights * targets * logs)), np.exp(logs)

    point = np.array([1.0, 0.0])
    loss, shares = loss_at(point)
    for _ in range(_NEWTON_STEPS):
        centred = (inputs - np.sum(inputs * shares, axis=2, keepdims=True)).reshape(2, -1)
        slope_of_loss = centred @ (weights * (shares - targets)).ravel() + penalty * point
        curvature = centred * (weights * shares).ravel() @ centred.T + np.diag(penalty)
        step = np.linalg.solve(curvature, slope_of_loss)
        while True:
            trial = np.maximum(point - step, [_LEAST_SLOPE, -np.inf])
            trial_loss, trial_shares = loss_at(trial)
            if trial_loss <= loss or np.abs(step).max() < 1e-6:
                break
            step /= 2
        gain, point, loss, shares = loss - trial_loss, trial, trial_loss, trial_shares
        if gain < 1e-7:
            break
    calibration = Calibration(float(point[0] / spread), point[1] * log_sizes)
    return calibration, loss, calibration.slope * weights * (shares - targets)


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    logs: Floats = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return logs
