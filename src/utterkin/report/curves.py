"""Figures of one quantity against another: reliability, the DET curve and a regression."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from utterkin.report import wording
from utterkin.report.drawing import BLUE, MUTED, ORANGE, Axis, Figure, Plot, percent_tick
from utterkin.tasks.evaluation import metrics
from utterkin.tasks.evaluation.results import Evaluation

_DET_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
_MOST_POINTS = 2000


def reliability(result: Evaluation) -> Figure:
    bins = metrics.reliability(result.answers.max(axis=1), result.truth == result.predicted)
    plot = _square(
        Axis.around("Stated confidence", (0, 1), percent_tick), "Answers that were right"
    )
    plot.line([plot.at(stated, found) for _, stated, found in bins], BLUE, 2)
    for _, stated, found in bins:
        plot.dot(stated, found, f"{stated:.1%} sure, {found:.1%} right")
    return plot.figure(
        "reliability",
        "Reliability",
        f"Each point is one of {len(bins)} bins of equal count. Below the diagonal, the model is"
        f" surer than it should be. Calibration error {result.calibration_error:.3f}.",
    )


def det_curve(result: Evaluation) -> Figure | None:
    if not (trials := result.trials):
        return None
    ticks = [(ndtri(rate), percent_tick(rate)) for rate in _DET_TICKS]
    plot = _square(Axis("False accepts", ticks[0][0], ticks[-1][0], ticks), "Misses")
    misses, false_accepts = ndtri(np.clip(trials.curve, _DET_TICKS[0], _DET_TICKS[-1]))
    # There may be millions of trials; only steps that can be seen are drawn.
    seen = np.sort(np.unique(np.round(100 * (misses - false_accepts)), return_index=True)[1])
    plot.line([plot.at(false_accepts[at], misses[at]) for at in seen], BLUE, 2)
    label, equal = f"EER {result.eer:.2%}", ndtri(result.eer)
    plot.dot(equal, equal, label, ORANGE, 5)
    x, y = plot.at(equal, equal)
    plot.text(min(x + 20, plot.right - 70), y - 6, label, "start", fill=ORANGE)
    return plot.figure(
        "det",
        "Detection error trade-off",
        f"{len(trials.targets):,} trials of the true speaker and {len(trials.others):,} of another,"
        " on normal deviate scales. Rates past the ends of an axis are drawn on its edge.",
    )


def scatter(result: Evaluation) -> Figure:
    shown = np.random.default_rng(result.seed).permutation(result.recordings)[:_MOST_POINTS]
    values = np.concatenate([result.truth, result.predicted]).tolist()
    plot = _square(Axis.around(f"True {result.label}", values), f"Answered {result.label}")
    for at in shown:
        tip = wording.described(result, at)
        plot.dot(result.truth[at], result.predicted[at], tip, r=3).set("opacity", "0.45")
    which = "each recording" if len(shown) == result.recordings else f"{len(shown):,} at random"
    return plot.figure(
        "scatter", "Answers against the truth", f"A point for {which}. The diagonal is no error."
    )


def _square(across: Axis, upright_title: str) -> Plot:
    """Two axes of one scale, and the line on which they are equal."""
    plot = Plot(across, replace(across, title=upright_title))
    plot.line([plot.at(end, end) for end in (across.low, across.high)], MUTED, dash=4)
    return plot
