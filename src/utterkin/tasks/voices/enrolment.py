"""Adding a person to a model of speakers, removing one, and checking a claim.

The vocabularies, view weights and λ stay as trained. Only the machine is solved again, from the
stored codes, and with it the calibration and the threshold for strangers.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

import numpy as np

from utterkin.foundations.arrays import Integers
from utterkin.foundations.errors import DataError, RecordingError, UsageError
from utterkin.foundations.progress import log
from utterkin.foundations.wording import some
from utterkin.frames.extraction import Batch
from utterkin.frames.frameset import FrameSet, audible, frameset
from utterkin.input.corpora.sources import recordings
from utterkin.input.sheets.cells import spelling_key, tidy
from utterkin.learners.examples import Examples
from utterkin.tasks.fitting.exact import solve
from utterkin.tasks.options import AudioInput, checked_rate
from utterkin.tasks.prediction import Status, answer, failure_status, recording_scores
from utterkin.tasks.preparation import parted
from utterkin.tasks.scorer import FittedView, scores_of
from utterkin.tasks.voices.gallery import Gallery, StoredCodes
from utterkin.tasks.voices.strangers import Voices, strangers_of

if TYPE_CHECKING:
    from utterkin.tasks.model import Model

_MOST_ROWS = 16_000
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Verification:
    path: str
    status: Status
    score: float | None = None  # in deviations above a stranger's
    accepted: bool = False
    threshold: float | None = None
    reason: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


def verify(
    model: "Model", name: str, audio: AudioInput, channel: int | None, false_accept: float | None
) -> list[Verification]:
    voices, person = _voices(model), _person(model, name)
    if voices.strangers is None:
        raise DataError(f"A claim cannot be judged. {voices.caveat}")
    threshold = voices.strangers.threshold(
        checked_rate(false_accept) or voices.false_accept, claim=True
    )
    items, verdicts = recordings(audio, channel=channel).recordings, []
    for item, scores in zip(items, recording_scores(model, items), strict=True):
        if isinstance(scores, RecordingError):
            verdicts.append(Verification(item.name, failure_status(scores), reason=str(scores)))
        else:
            score = float(voices.strangers.normalise(scores[None])[0, person])
            verdicts.append(Verification(item.name, "ok", score, score > threshold, threshold))
    return verdicts


def enroll(model: "Model", name: str, audio: AudioInput, channel: int | None) -> "Model":
    gallery, name = _gallery(model), tidy(str(name))
    if not name:
        raise UsageError("The person needs a name.")
    names = {spelling_key(known): known for known in (name, *model.classes)}
    name = names[spelling_key(name)]
    classes = model.classes if name in model.classes else (*model.classes, name)
    items = recordings(audio, channel=channel).recordings
    if not items:
        raise UsageError("Give at least one recording of the person.")
    plan = replace(model.extraction, audio=model.recipe.audio, seed=model.provenance.seed)
    frames = frameset(items, plan)
    if frames.failures:
        faults = (f"  {items[at].title}: {error}" for at, error in sorted(frames.failures.items()))
        raise DataError("\n".join([f"{name} was not enrolled. Mend or leave out these:", *faults]))
    rows, old = np.flatnonzero(audible(frames.rows)), gallery.examples
    if len(old) + len(rows) > _MOST_ROWS:
        raise DataError(
            f"A model can be enrolled into up to {_MOST_ROWS} rows. Train it again on all the"
            " audio."
        )
    owners, copies = frames.rows["owner"][rows], frames.rows["copy"][rows]
    new = parted(
        Examples(np.full(len(rows), classes.index(name)), owners, owners, copies), frames.rows[rows]
    )
    examples = Examples(
        np.concatenate([old.labels, new.labels]),
        np.concatenate([old.groups, old.groups.max() + 1 + new.groups]),
        np.concatenate([old.recordings, old.recordings.max() + 1 + new.recordings]),
        np.concatenate([old.copies, new.copies]),
    )
    views = [term.view for term in model.scorer.terms]
    parts = list(frames.map(_stored_codes, rows, views))
    codes = tuple(
        StoredCodes.joined([kept, *(part[v] for part in parts)])
        for v, kept in enumerate(gallery.codes)
    )
    if other := _taken_for(model, frames, rows[copies == 0], name):
        log.warning(
            f"The recordings given for {name} sound like {other}, who is already enrolled. If that"
            " is who speaks, forget the wrong name."
        )
    grown = _solved(model, classes, Gallery(codes, examples))
    return replace(
        grown, neighbours=model.neighbours and model.neighbours.adding(grown, items, name)
    )


def forget(model: "Model", name: str) -> "Model":
    gallery, person = _gallery(model), _person(model, name)
    if len(model.classes) <= 2:
        raise DataError("A model needs two people. To remove these, delete its file.")
    kept = gallery.examples.labels != person
    rest = Gallery(
        tuple(codes[kept] for codes in gallery.codes), gallery.examples[kept].renumbered()
    )
    shrunk = _solved(model, model.classes[:person] + model.classes[person + 1 :], rest)
    return replace(
        shrunk, neighbours=model.neighbours and model.neighbours.without(model.classes[person])
    )


def _taken_for(model: "Model", frames: FrameSet, rows: Integers, name: str) -> str | None:
    """The other person, if there is one, whom the model names for nearly all of these rows."""
    if _voices(model).strangers is None:
        return None
    scores = scores_of(frames, rows, model.scorer)
    ((label, count),) = Counter(said["label"] for said in answer(model, scores)).most_common(1)
    return label if label != name and count >= _NEARLY_ALL * len(rows) else None


def _stored_codes(batch: Batch, rows: Integers, views: Sequence[FittedView]) -> list[StoredCodes]:
    return [StoredCodes.of(view, view.encode(batch, rows)) for view in views]


def _solved(model: "Model", classes: tuple[str, ...], gallery: Gallery) -> "Model":
    views, penalty = [term.view for term in model.scorer.terms], model.scorer.regularisation
    learner = model.recipe.learner
    codes = [stored.restored() for stored in gallery.codes]
    fit = solve(
        views, codes, gallery.examples, learner, penalty, model.provenance.seed, people=True
    )
    voices = _voices(model)
    voices = replace(voices, strangers=strangers_of(fit, voices.optimism), gallery=gallery)
    if voices.caveat:
        log.warning(voices.caveat)
    provenance = replace(model.provenance, recordings=gallery.examples.recordings_of_each())
    return replace(model, classes=classes, scorer=fit.scorer, voices=voices, provenance=provenance)


def _voices(model: "Model") -> Voices:
    if model.voices is None:
        raise DataError(
            f"This is a model of {model.task}, not of speakers. Train one with --task speakers."
        )
    return model.voices


def _gallery(model: "Model") -> Gallery:
    gallery = _voices(model).gallery
    if gallery is None:
        raise DataError(
            "This model keeps no codes of its people, since its recipe fits a mixture to each or"
            " its corpus was too large. Train it again with the people you want."
        )
    return gallery


def _person(model: "Model", name: str) -> int:
    name, keys = str(name), [spelling_key(known) for known in model.classes]
    if spelling_key(name) not in keys:
        nearest = get_close_matches(name, model.classes, n=len(model.classes), cutoff=0)
        raise DataError(f"Nobody called {name!r} is enrolled. The model knows {some(nearest, 12)}.")
    return keys.index(spelling_key(name))
