"""Why a model answered as it did: the views, the seconds and the nearest training recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, indices_by
from utterkin.foundations.compute import current
from utterkin.foundations.errors import RecordingError
from utterkin.foundations.progress import track
from utterkin.frames.conditioning import power, sounding
from utterkin.frames.extraction import Batch, Extraction, Rows, extract, window_rows
from utterkin.frames.frameset import audible
from utterkin.frames.windows import windows
from utterkin.input.audio.streams import blocks
from utterkin.input.recording import RATE, Recording
from utterkin.learners.calibration import Calibration
from utterkin.tasks.explanation.seconds import adds_up, piece_count, piece_scores
from utterkin.tasks.prediction import Prediction
from utterkin.tasks.scorer import Term

if TYPE_CHECKING:
    from utterkin.tasks.model import Model

_TYPICAL_REFERENCES = 256
_typical: WeakKeyDictionary[Term, Floats] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class _Contrast:
    """margin = scores @ direction + offset: the log odds of two classes, or a regressed value."""

    label: str | None
    runner_up: str | None
    direction: Floats
    offset: float


@dataclass(frozen=True, eq=False)
class _Evidence:
    view_scores: Floats  # (views, scores)
    times: Floats  # the start and end of each piece
    pieces: Floats  # each one's margin, and then its share of each view's frames
    nearest: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class _Window:
    """The same for one window."""

    rows: Rows
    view_scores: Floats
    times: Floats
    pieces: Floats
    sketch: Any  # None if the model keeps no neighbours


def explained(
    model: "Model",
    recordings: Sequence[Recording],
    predictions: Sequence[Prediction],
    speakers: Integers | None,
) -> list[Prediction]:
    """The predictions, with an explanation for each that has scores."""
    scored = [at for at, each in enumerate(predictions) if each.status in ("ok", "unknown")]
    contrasts = {at: _contrast(model, predictions[at]) for at in scored}
    jobs = ((recordings[at], contrasts[at].direction) for at in scored)
    gathered = track(current().map(_gather, jobs, model), "Explaining", len(scored))
    evidence = {at: found for at, found in zip(scored, gathered, strict=True) if found}
    # A view speaks by how far it moves from a typical recording, of the corpus or of the speaker.
    typical = np.stack([_typical_scores(model, at) for at in range(len(model.scorer.terms))])
    baselines = dict.fromkeys(evidence, (typical, model.scorer.bias + typical.sum(axis=0)))
    normalised = np.array([at for at in evidence if predictions[at].form == "normalised"], int)
    for members in [] if speakers is None else indices_by(speakers[normalised]):
        own = np.mean([evidence[at].view_scores for at in normalised[members]], axis=0)
        baselines |= dict.fromkeys(normalised[members].tolist(), (own, model.scorer.bias))
    return [
        replace(each, explanation=_explanation(model, contrasts[at], evidence[at], *baselines[at]))
        if at in evidence
        else each
        for at, each in enumerate(predictions)
    ]


def _explanation(
    model: "Model", contrast: _Contrast, evidence: _Evidence, baseline: Floats, constant: Floats
) -> dict[str, Any]:
    by_view = (evidence.view_scores - baseline) @ contrast.direction
    bias = float(constant @ contrast.direction + contrast.offset)
    by_piece = evidence.pieces[:, 0] - evidence.pieces[:, 1:] @ baseline @ contrast.direction
    return {
        "label": contrast.label,
        "runner_up": contrast.runner_up,
        "margin": bias + float(by_view.sum()),
        "bias": bias,
        "views": [
            {"name": model.scorer.terms[at].view.name, "contribution": float(by_view[at])}
            for at in np.argsort(-by_view, kind="stable")
        ],
        "seconds": [
            {"start": start, "end": end, "contribution": own}
            for (start, end), own in zip(
                evidence.times.round(3).tolist(), by_piece.tolist(), strict=True
            )
        ],
        "seconds_exact": all(adds_up(term.view.coder) for term in model.scorer.terms),
        "nearest": evidence.nearest,
    }


def _contrast(model: "Model", prediction: Prediction) -> _Contrast:
    scorer, first = model.scorer, 0
    calibration: Calibration = scorer.calibration
    if prediction.form == "normalised" and scorer.normalised:
        calibration, first = scorer.normalised, scorer.outputs
    signs, label, runner_up = np.ones(1), prediction.label, None
    if prediction.probabilities:
        best, second = np.argsort(-np.array([*prediction.probabilities.values()]), stable=True)[:2]
        signs = np.zeros(scorer.outputs)
        signs[[best, second]] = 1, -1
        label, runner_up = model.classes[best], model.classes[second]
    direction = np.zeros(len(scorer.bias))
    direction[first : first + scorer.outputs] = calibration.slope * signs
    return _Contrast(label, runner_up, direction, float(calibration.offsets @ signs))


def _typical_scores(model: "Model", number: int) -> Floats:
    """A view's mean scores over training recordings, as far as the model still knows them."""
    term = model.scorer.terms[number]
    if term not in _typical:
        if term.references is not None and len(term.references):
            codes = term.references[:: len(term.references) // _TYPICAL_REFERENCES + 1]
            _typical[term] = term.scores(codes).mean(axis=0)
        elif term.references is None and model.neighbours:
            # A dot product is linear, so the mean code has the mean scores.
            rows = model.neighbours.centres[number].reshape(-1, len(term.coefficients))
            _typical[term] = term.scores(rows if len(rows) == 1 else rows[None])[0]
        else:
            return np.zeros(len(model.scorer.bias))
    return _typical[term]


def _gather(job: tuple[Recording, Floats], model: "Model") -> _Evidence | None:
    recording, direction = job
    cut = _sounding_windows(recording, model.extraction)
    try:
        found = list(current().map(_window_evidence, cut, model, direction))
    except RecordingError:
        return None  # the file has changed since it was scored
    rows = np.concatenate([window.rows for window in found])
    weights = rows["seconds"] * audible(rows)
    weights /= weights.sum()
    nearest = []
    if model.neighbours:
        nearest = model.neighbours.nearest(np.concatenate([w.sketch for w in found]), weights)
    return _Evidence(
        np.tensordot(weights, [window.view_scores for window in found], axes=1),
        np.concatenate([found[at].times for at in np.flatnonzero(weights)]),
        np.concatenate([found[at].pieces * weights[at] for at in np.flatnonzero(weights)]),
        nearest,
    )


def _window_evidence(
    window: tuple[float, float, Batch], model: "Model", direction: Floats
) -> _Window:
    (start_s, end_s, batch), terms = window, model.scorer.terms
    codes = [term.view.encode(batch, np.zeros(1, int)) for term in terms]
    scores = [term.scores(own)[0] for term, own in zip(terms, codes, strict=True)]
    count = piece_count(end_s - start_s)
    parts = [piece_scores(t, batch, s, count) for t, s in zip(terms, scores, strict=True)]
    margins = sum(own @ direction for own, _ in parts)
    return _Window(
        batch.rows,
        np.array(scores),
        np.array(list(pairwise(np.linspace(start_s, end_s, count + 1)))),
        np.column_stack([margins, *(shares for _, shares in parts)]),
        model.neighbours and model.neighbours.sketch([term.view for term in terms], codes),
    )


def _sounding_windows(
    recording: Recording, plan: Extraction
) -> Iterator[tuple[float, float, Batch]]:
    """Each row of the recording, with the times in the user's file that its frames cover."""
    if recording.holds_frames:
        batch = Batch.of([row for _, rows in extract([recording], plan) for row in rows])
        yield 0.0, float(batch.rows["seconds"][0]), batch
        return
    audio, offset = plan.audio, recording.start or 0.0
    cut = windows(blocks(recording), audio.whole_s, audio.window_s, trim=audio.condition)
    for start, signal in cut:
        if power(signal):
            first, last = sounding(signal) if audio.condition else (0, len(signal))
            batch = Batch.of(list(window_rows(0, start, signal, plan)))
            yield offset + (start + first) / RATE, offset + (start + last) / RATE, batch
