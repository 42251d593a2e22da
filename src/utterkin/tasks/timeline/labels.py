"""Labelling one passage: short cells show where the answer changes, whole turns what it is."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, indices_by
from utterkin.frames.conditioning import sounding
from utterkin.frames.extraction import Batch, window_rows
from utterkin.input.recording import RATE
from utterkin.tasks.prediction import Status, answer
from utterkin.tasks.scorer import row_scores
from utterkin.tasks.timeline.pauses import Passage, Stretch

if TYPE_CHECKING:
    from utterkin.tasks.model import Model

_CELL_S = 1.0
_CHANGE_NATS = 4.0  # the evidence that a change of label needs where there is no pause
_NEIGHBOUR_WEIGHT = 0.25  # in the smoothing of a regression's values


@dataclass(frozen=True)
class Span:
    """From `start` to `end` seconds. The status is "ok", "unknown" or "silent"."""

    start: float
    end: float
    status: Status
    label: str | None = None
    value: float | None = None  # of a regression; `label` is the same as text

    def to_dict(self) -> dict[str, Any]:
        return {key: v for key, v in vars(self).items() if key != "value" or v is not None}


@dataclass(frozen=True, eq=False)
class _Cell:
    start: float
    end: float
    signal: Floats


def label_passage(passage: Passage, model: "Model") -> list[Span]:
    """A span for each cell of the passage, in order."""
    is_regression = model.task == "regression"
    cell_s = model.extraction.audio.window_s if is_regression else _CELL_S
    stretches = [_cells(stretch, cell_s) for stretch in passage]
    cells = [cell for stretch in stretches for cell in stretch]
    seconds = np.array([len(cell.signal) / RATE for cell in cells])
    scores = _scores([cell.signal for cell in cells], model)
    if is_regression:
        scores = _smoothed(scores, seconds)
    else:
        evidence = np.log(model.scorer.answers(scores)[0] + 1e-12)
        path = best_path(evidence, _change_costs(stretches, model.provenance.typical_s))
        turns = indices_by(np.cumsum(np.diff(path, prepend=path[0]) != 0))
        scores = _turn_scores(turns, cells, seconds, scores, model)
    return [
        Span(cell.start, cell.end, said["status"], said["label"], said.get("value"))
        for cell, said in zip(cells, answer(model, scores), strict=True)
    ]


def best_path(evidence: Floats, change_costs: Floats) -> Integers:
    """Viterbi: the labels with the most evidence, less `change_costs[i]` if i and i + 1 differ."""
    totals, origins = evidence[0], []
    for own, cost in zip(evidence[1:], change_costs, strict=True):
        changed = totals.max() - cost
        origins.append(np.where(totals >= changed, np.arange(len(totals)), totals.argmax()))
        totals = np.maximum(totals, changed) + own
    path = [totals.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return np.array(path[::-1])


def _cells(stretch: Stretch, cell_s: float) -> list[_Cell]:
    """The stretch's silent margins belong to its outer cells, but are not scored."""
    first, last = sounding(stretch.signal)
    count = max(1, round((last - first) / (cell_s * RATE)))
    cuts = [first + (last - first) * cut // count for cut in range(count + 1)]
    times = [(stretch.start + at) / RATE for at in (0, *cuts[1:-1], len(stretch.signal))]
    return [
        _Cell(start, end, stretch.signal[a:b])
        for (start, end), (a, b) in zip(pairwise(times), pairwise(cuts), strict=True)
    ]


def _change_costs(stretches: list[list[_Cell]], typical_s: float) -> Floats:
    """A change is cheaper at a pause, and free if each side is as long as a training example."""
    costs = [_CHANGE_NATS] * (len(stretches[0]) - 1)
    for before, after in pairwise(stretches):
        shorter_s = min(side[-1].end - side[0].start for side in (before, after))
        costs.append(_CHANGE_NATS * max(1 - shorter_s / typical_s, 0))
        costs += [_CHANGE_NATS] * (len(after) - 1)
    return np.array(costs)


def _scores(signals: list[Floats], model: "Model") -> Floats:
    rows = [row for signal in signals for row in window_rows(0, 0, signal, model.extraction)]
    return row_scores(Batch.of(rows), np.arange(len(rows)), model.scorer)


def _turn_scores(
    turns: list[Integers], cells: list[_Cell], seconds: Floats, scores: Floats, model: "Model"
) -> Floats:
    """Each cell gets its turn's scores, pooled over windows as long as the training examples."""
    scores, typical_s = scores.copy(), model.provenance.typical_s
    windows = []
    for turn in turns:
        total_s, middles = seconds[turn].sum(), np.cumsum(seconds[turn]) - seconds[turn] / 2
        numbers = (middles / total_s * max(1, round(total_s / typical_s))).astype(int)
        windows += [turn[members] for members in indices_by(numbers) if len(members) > 1]
    if windows:
        joined = [np.concatenate([cells[at].signal for at in window]) for window in windows]
        for window, own in zip(windows, _scores(joined, model), strict=True):
            scores[window] = own
    for turn in turns:
        scores[turn] = np.average(scores[turn], axis=0, weights=seconds[turn])
    return scores


def _smoothed(scores: Floats, seconds: Floats) -> Floats:
    steps = np.abs(np.arange(len(scores))[:, None] - np.arange(len(scores)))
    weights = seconds * np.select([steps == 0, steps == 1], [1, _NEIGHBOUR_WEIGHT])
    smoothed: Floats = weights @ scores / weights.sum(axis=1, keepdims=True)
    return smoothed
