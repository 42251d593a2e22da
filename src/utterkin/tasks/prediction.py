"""Scoring new recordings with a model, in constant memory, one answer for each input."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from utterkin.foundations.arrays import Floats, Integers, indices_by
from utterkin.foundations.compute import current, in_blocks
from utterkin.foundations.errors import RecordingError, SilenceError, UsageError
from utterkin.foundations.progress import log
from utterkin.frames.extraction import Batch, Extracted, Extraction, Rows, extract
from utterkin.input.audio.streams import in_batches
from utterkin.input.corpora.corpus import Corpus
from utterkin.input.corpora.sources import recordings
from utterkin.input.recording import Recording
from utterkin.input.sheets.cells import column_key
from utterkin.tasks.options import AudioInput, checked_rate
from utterkin.tasks.scorer import LEAST_FOR_NORMALISING, pool, row_scores
from utterkin.tasks.study import numbered

if TYPE_CHECKING:
    from utterkin.tasks.model import Model

Status = Literal["ok", "unknown", "silent", "error"]
Measure = Callable[..., Floats]  # (batch, rows, *shared) to a vector for each row

_FRAMES_AT_ONCE = 2**13


@dataclass(frozen=True)
class Prediction:
    path: str
    status: Status
    label: str | None = None
    probabilities: dict[str, float] | None = None
    reason: str | None = None
    # Fields that only some inputs and models have.
    start: float | None = None
    end: float | None = None
    value: float | None = None  # of a regression; `label` is the same as text
    form: str | None = None  # "plain" or "normalised", for a model with both
    explanation: dict[str, Any] | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        always = ("path", "status", "label", "probabilities", "reason")
        return {key: v for key, v in vars(self).items() if key in always or v is not None}


def flattened(entries: Sequence[dict[str, Any]], classes: Sequence[str]) -> list[dict[str, Any]]:
    """Predictions as the rows of a table, which ends with a column `p_CLASS` for each class."""
    keys = dict.fromkeys(key for entry in entries for key in entry)
    plain = [key for key in keys if key not in ("probabilities", "explanation")]
    return [
        {key: entry.get(key) for key in plain}
        | {f"p_{name}": (entry["probabilities"] or {}).get(name) for name in classes}
        for entry in entries
    ]


def failure_status(error: RecordingError) -> Status:
    return "silent" if isinstance(error, SilenceError) else "error"


def predict(
    model: "Model", audio: AudioInput, channel: int | None, normalize_by: str | None, explain: bool
) -> list[Prediction]:
    corpus = recordings(audio, channel=channel)
    speakers = _speakers(model, corpus, normalize_by)
    found = recording_scores(model, corpus.recordings)
    scored = [at for at, scores in enumerate(found) if not isinstance(scores, RecordingError)]
    answers = {}
    if scored:
        scores = np.stack([found[at] for at in scored])  # type: ignore[misc]
        whose = None if speakers is None else speakers[scored]
        answers = dict(zip(scored, answer(model, scores, whose), strict=True))
    predictions = [
        Prediction(
            recording.name,
            start=recording.start,
            end=recording.end,
            **(
                {"status": failure_status(scores), "reason": str(scores)}
                if isinstance(scores, RecordingError)
                else answers[at]
            ),
        )
        for at, (recording, scores) in enumerate(zip(corpus.recordings, found, strict=True))
    ]
    if not explain:
        return predictions
    from utterkin.tasks.explanation.evidence import explained

    return explained(model, corpus.recordings, predictions, speakers)


def deciding(model: "Model", false_accept: float | None, closed_set: bool) -> "Model":
    """The model with the caller's rule for strangers: another rate, or none at all."""
    voices = model.voices
    if checked_rate(false_accept) and not voices:
        raise UsageError("A false-accept rate needs a model of speakers.")
    if closed_set or voices is None:
        return replace(model, voices=None)
    if voices.strangers is None:
        log.warning(voices.caveat)
        return replace(model, voices=None)
    return replace(model, voices=replace(voices, false_accept=false_accept or voices.false_accept))


def answer(
    model: "Model", scores: Floats, speakers: Integers | None = None
) -> list[dict[str, Any]]:
    """The fields of a Prediction for each row of scores."""
    answers, forms = model.scorer.answers(scores, speakers)
    known = model.voices.known(scores) if model.voices else np.ones(len(scores), bool)
    entries = []
    for row, form, is_known in zip(answers.tolist(), forms, known, strict=True):
        entry: dict[str, Any] = {"status": "ok", "form": form if model.normalize_by else None}
        if model.task == "regression":
            entry |= {"value": row[0], "label": f"{row[0]:.6g}"}
        else:
            entry["probabilities"] = dict(zip(model.classes, row, strict=True))
            entry["label"] = model.classes[row.index(max(row))]
        if not is_known:
            entry |= {
                "status": "unknown",
                "label": None,
                "reason": "the voice is not close enough to anyone enrolled",
            }
        entries.append(entry)
    return entries


def _speakers(model: "Model", corpus: Corpus, column: str | None) -> Integers | None:
    if column is not None and column_key(column) == "none":
        return None
    if model.normalize_by is None:
        if column:
            raise UsageError("This model has no normalised form. Train it with --normalize-by.")
        return None
    if column is None and column_key(model.normalize_by) not in map(column_key, corpus.columns):
        log.warning(
            "The plain form of the model answered. For the normalised one, give a manifest with a"
            f" {model.normalize_by} column and {LEAST_FOR_NORMALISING} or more recordings of each."
        )
        return None
    return numbered(corpus.column(column or model.normalize_by), blank=-1)


def recording_scores(model: "Model", items: Sequence[Recording]) -> list[Floats | RecordingError]:
    """Each recording's scores, pooled over its windows, or why it has none."""
    return [
        found if isinstance(found, RecordingError) else pool(found[1], found[0])[1][0]
        for found in measure(items, model.extraction, row_scores, model.scorer)
    ]


def measure(
    items: Sequence[Recording], plan: Extraction, how: Measure, *shared: Any
) -> list[tuple[Rows, Floats] | RecordingError]:
    """For each recording, its windows and `how` they measure, or why it has none."""
    if plan.encoder:
        plan.encoder.load()  # so that missing weights are one error, and not one a recording
    return in_batches(plan.compute, _measure_batch, items, "Scoring", plan, how, shared)


def _measure_batch(
    items: list[Recording], plan: Extraction, how: Measure, shared: tuple[Any, ...]
) -> list[tuple[Rows, Floats] | RecordingError]:
    found: dict[int, tuple[Rows, Floats] | RecordingError] = {}

    def extracted() -> Iterator[Extracted]:
        for owner, rows in extract(items, plan):
            try:
                yield from rows
            except RecordingError as error:
                found[owner] = type(error)(str(error))  # lets go of its traceback

    blocks = in_blocks(extracted(), lambda each: each[0].frames, _FRAMES_AT_ONCE)
    if parts := list(current().map(_measure_rows, blocks, how, shared)):
        table, measured = (np.concatenate(each) for each in zip(*parts, strict=True))
        for own in indices_by(table["owner"]):
            found.setdefault(int(table["owner"][own[0]]), (table[own], measured[own]))
    return [found[owner] for owner in range(len(items))]


def _measure_rows(
    rows: list[Extracted], how: Measure, shared: tuple[Any, ...]
) -> tuple[Rows, Floats]:
    batch = Batch.of(rows)
    return batch.rows, how(batch, np.arange(len(rows)), *shared)
